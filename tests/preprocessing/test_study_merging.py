import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import microbelink as ml


def test_identical_findings_merge_doi_with_pmid():
    findings = pd.DataFrame({"disease": "Gout", "microbe": list("abcd")})
    by_doi, by_pmid = (
        findings.assign(doi="10.1000/a", source="x"),
        findings.assign(pmid=7, source="y"),
    )
    assert set(ml.load(by_doi, by_pmid).records["study"]) == {"7"}
    for other in (by_pmid[:2], by_pmid.assign(source="x")):
        assert set(ml.load(by_doi, other).records["study"]) == {"7", "10.1000/a"}


record_strategy = st.tuples(
    st.sampled_from("XY"),
    st.sampled_from("ab"),
    st.sampled_from([1, 2, None]),
    st.sampled_from([2010, 2011, None]),
    st.sampled_from(["up", "down", None]),
    st.sampled_from(["gut", "oral", None]),
    st.sampled_from("pq"),
)


@settings(max_examples=15)
@given(st.lists(record_strategy, min_size=1, max_size=14))
def test_deduplication_preserves_findings_and_ignores_order(records):
    table = pd.DataFrame(
        records, columns=["disease", "microbe", "pmid", "year", "direction", "site", "source"]
    )
    data, with_duplicates = ml.load(table), ml.load(table, keep_all=True)
    assert ml.load(table[::-1]).fingerprint() == data.fingerprint()
    before, after = (
        ml.evidence(source).records.dropna(subset="study") for source in (with_duplicates, data)
    )
    keys = ["disease", "microbe", "study", "body_site"]
    assert not after.duplicated(keys).any()
    for columns in (keys, keys[:3]):
        assert set(map(tuple, before[columns].dropna().values)) == set(
            map(tuple, after[columns].dropna().values)
        )
