"""The statistics of `evidence`, against plain loops over the records and against SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import microbelink as ml

IBD, CROHNS, COLITIS = "Inflammatory bowel disease", "Crohn's disease", "Ulcerative colitis"
SUBTYPES = {IBD: {CROHNS, COLITIS}, CROHNS: set(), COLITIS: set(), "Gout": set(), "Acne": set()}


def simulate_records(seed, study_count, microbe_count, bias=0.0):
    """Return studies of one or two diseases each. `bias` is the spread of P(raised)."""
    rng = np.random.default_rng(seed)
    report_rates = np.linspace(0.7, 0.02, microbe_count)
    raised_rates = 0.5 + bias * rng.uniform(-1, 1, microbe_count)
    rows = [
        (disease, f"M{index}", f"s{study}", ("gut", "gut", "oral")[study % 3], direction)
        for study in range(study_count)
        for disease in rng.choice(list(SUBTYPES), 1 + (study % 4 == 0), replace=False).tolist()
        for index in np.flatnonzero(rng.random(microbe_count) < report_rates)
        for direction in ["raised" if rng.random() < raised_rates[index] else "lowered"]
    ]
    return pd.DataFrame(rows, columns=["disease", "microbe", "study", "body_site", "direction"])


@pytest.fixture(scope="module")
def data():
    return ml.load(simulate_records(0, 90, 12, bias=0.5))


def get_relatives(disease):
    parents = {parent for parent, subtypes in SUBTYPES.items() if disease in subtypes}
    return {disease} | SUBTYPES[disease] | parents


def count_directions(records):
    directions = {}
    for record in records:
        directions.setdefault(record.study, set()).add(record.direction)
    votes = list(directions.values())
    return len(votes), votes.count({"raised"}), votes.count({"lowered"})


def get_consensus(raised, lowered):
    if raised == lowered:
        return ""
    is_clear = max(raised, lowered) >= 2 * min(raised, lowered)
    if is_clear or stats.binomtest(raised, raised + lowered).pvalue < 0.05:
        return "raised" if raised > lowered else "lowered"
    return ""


def compute_expected(records, disease, exact):
    """Return the expected columns for one disease, from the `records` of one site."""
    pooled = {disease} if exact else {disease} | SUBTYPES[disease]
    own_studies = {r.study for r in records if r.disease in pooled}
    other_studies = {r.study for r in records}
    other_studies -= {r.study for r in records if r.disease in get_relatives(disease)}
    rows = {}
    for microbe in {r.microbe for r in records}:
        reports = [r for r in records if r.microbe == microbe]
        a, raised, lowered = count_directions(r for r in reports if r.disease in pooled)
        c = len({r.study for r in reports} & other_studies)
        b, d = len(own_studies) - a, len(other_studies) - c
        others = [
            get_consensus(*count_directions(r for r in reports if r.disease == other)[1:])
            for other in set(SUBTYPES) - get_relatives(disease)
        ]
        total = raised + lowered
        rows[microbe] = {
            "studies": a,
            "raised": raised,
            "lowered": lowered,
            "direction": get_consensus(raised, lowered),
            "direction_p": stats.binomtest(raised, total).pvalue if total else np.nan,
            "direction_q": 1.0 if total else np.nan,
            "specificity": np.log2((a + 0.5) * (d + 0.5) / (b + 0.5) / (c + 0.5)),
            "specificity_q": stats.fisher_exact([[a, b], [c, d]], "greater").pvalue,
            "other_raised": others.count("raised"),
            "other_lowered": others.count("lowered"),
        }
    table = pd.DataFrame.from_dict(rows, orient="index")
    table["specificity_q"] = stats.false_discovery_control(table["specificity_q"])
    mask = table["raised"] + table["lowered"] >= 6
    table.loc[mask, "direction_q"] = stats.false_discovery_control(table["direction_p"][mask])
    return table[table["studies"] > 0].sort_index()


@pytest.mark.parametrize("exact", [False, True])
def test_statistics_equal_scipy(data, exact):
    summary = ml.evidence(data, exact=exact).evidence.set_index("microbe").rename_axis(None)
    assert (summary["direction_q"] < 0.05).any()
    for (disease, site), actual in summary.groupby(["disease", "body_site"]):
        records = list(data.records[data.records["body_site"] == site].itertuples())
        expected = compute_expected(records, disease, exact)
        pd.testing.assert_frame_equal(actual[expected.columns].sort_index(), expected)


@pytest.mark.parametrize(
    ("query", "condition"),
    [
        ({"disease": IBD}, "disease == @IBD"),
        ({"microbe": "M1"}, "microbe == 'M1'"),
        ({"direction": "lowered"}, "direction == 'lowered'"),
    ],
)
def test_statistics_do_not_depend_on_query(data, query, condition):
    expected = ml.evidence(data).evidence.query(condition).reset_index(drop=True)
    assert len(expected)
    pd.testing.assert_frame_equal(ml.evidence(data, **query).evidence, expected)


def test_statistics_are_calibrated_without_signal():
    summary = ml.evidence(simulate_records(1, 300, 150)).evidence
    assert 0.005 < (summary["direction_p"] < 0.05).mean() <= 0.05
    families = summary.groupby(["disease", "body_site"])[["direction_q", "specificity_q"]].min()
    assert (families < 0.05).sum().max() <= 1


def test_similar_diseases_equal_dense_cosine_and_exclude_relatives(data):
    filed = ml.evidence(data, exact=True).evidence.query("body_site == 'gut'")
    filed = filed.assign(margin=filed["raised"] - filed["lowered"])
    margins = filed.pivot_table("margin", "disease", "microbe", fill_value=0)
    profiles = np.sign(margins) * np.sqrt(margins.abs())
    profiles = profiles.div(np.linalg.norm(profiles, axis=1), axis=0)
    expected = (profiles @ profiles.loc[CROHNS]).drop([CROHNS, IBD]).sort_values(ascending=False)
    actual = ml.evidence(data, disease=CROHNS).similar_diseases.query("body_site == 'gut'")
    assert actual["similar_disease"].tolist() == expected.index.tolist()
    np.testing.assert_allclose(actual["similarity"], expected)
    studies = data.records.query("body_site == 'gut'").groupby("disease")["study"].unique()
    shared = [len(set(studies[CROHNS]) & set(studies[name])) for name in expected.index]
    assert actual["shared_studies"].tolist() == shared
