from dataclasses import replace

import pandas as pd

import microbelink as ml
from microbelink.analysis.citations import get_citations


def test_citations_are_distinct_ordered_and_free_of_formatting_tags():
    data = ml.load(pd.DataFrame({"disease": "Gout", "microbe": ["a", "b"], "study": ["x", "y"]}))
    studies = pd.DataFrame({"title": ["<i>Dorea</i> at p<0.05"]}, index=["y"])
    data = ml.Associations.from_records(replace(data.to_records(), studies=studies))
    citations = get_citations(data, ["y", None, "x", "y"])
    assert citations["study"].tolist() == ["y", "x"]
    assert citations["title"][0] == "Dorea at p<0.05"
    assert citations.iloc[1, 1:].isna().all()
