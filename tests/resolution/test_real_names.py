"""Names in the real data sets."""

import re

import pytest

import microbelink as ml

pytestmark = pytest.mark.usefixtures("real_data")


@pytest.mark.parametrize(
    ("name", "microbes", "diseases", "diseases_with_ancestors"),
    [
        ("hmdad-paper", 0.98, 0.74, 0.85),
        ("disbiome-paper", 0.94, 0.76, 0.85),
        ("combined-paper", 0.88, 0.81, 0.85),
    ],
)
def test_load_resolves_most_names_without_merging_paper_sets(
    name, microbes, diseases, diseases_with_ancestors
):
    data = ml.load(name)

    def compute_fraction(entity_type, test):
        return sum(map(bool, map(test, data.axis(entity_type).identities))) / len(
            data.axis(entity_type)
        )

    assert compute_fraction("microbe", lambda entry: entry.id) >= microbes
    assert compute_fraction("disease", lambda entry: entry.id) >= diseases
    assert (
        compute_fraction("disease", lambda entry: entry.id or entry.ancestors)
        >= diseases_with_ancestors
    )
    assert data.shape == ml.load(name, resolve=False).shape


@pytest.fixture(scope="module")
def atlas(real_data):
    return ml.load("atlas", taxon_rank="genus", site="gut"), ml.load("atlas", resolve=False).records


@pytest.mark.parametrize(
    ("disease", "labels"),
    [
        ("Crohn's disease", "crohn|inflammatory bowel"),
        ("Parkinson's disease", "parkinson"),
        ("colorectal cancer", r"(?:colo|rect)\w* (?:cancer|\w*carcinoma|neoplasm)|crc"),
    ],
)
def test_predict_flags_candidates_reported_under_other_labels(atlas, disease, labels):
    """Check the databases' raw text, independently of the flag rules."""
    data, records = atlas
    reported = " ".join(
        records.loc[records["disease"].str.contains(labels, case=False), "microbe"].unique()
    )
    # A genus counts whether entry stands alone, in a lineage, or at the start of a species' name.
    # Brackets mark a species that does not belong to that genus.
    reported = re.sub(r"\[\w+\]", "", reported)
    words = set(re.findall(r"[a-z]+(?:-thermus)?", reported.casefold()))
    ranked = ml.Popularity().fit(data).predict(disease, top=None)
    unflagged = ranked[(ranked["flags"] == "") & ranked["taxid"].notna()]
    assert len(unflagged) > 100
    assert [
        name
        for name, current in zip(unflagged["microbe"], unflagged["current_name"], strict=True)
        if {name.casefold(), current.casefold()} & words
    ] == []


def test_load_leaves_drug_target_sets_unchanged(real_data):
    paths = sorted((real_data / "yamanishi").glob("*admat*"))
    assert paths
    for path in paths:
        data, plain = (ml.load(path, rows="microbes", resolve=resolve) for resolve in (True, False))
        assert data.fingerprint() == plain.fingerprint()
