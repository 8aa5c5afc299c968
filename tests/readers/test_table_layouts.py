"""Association tables in common layouts, and the readers on arbitrary input."""

import contextlib
import json

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import get_pairs, read_stdout_table

import microbelink as ml
from microbelink.readers.databases.comparisons import classify_comparison
from microbelink.readers.fields import parse_publication_id

PAIRS = {("Gout", "Dorea"), ("Acne", "Rothia")}
CSV = "disease,microbe\nGout,Dorea\nAcne,Rothia\n"
JSON = json.dumps([{"disease": disease, "microbe": microbe} for disease, microbe in PAIRS])
LAYOUTS = {
    "markdown": "| Disease | Microbe |\n|---|:--|\n| Gout | Dorea |\n| Acne | Rothia |\n",
    "fenced": f"```csv\n{CSV}```\n",
    "fenced json": f"```json\n{JSON}\n```\n",
    "commented json": f"// exported today\n{JSON}",
    "json lines with cr": JSON[1:-1].replace("}, ", "}\r"),
    "nested json": json.dumps([{"disease": {"name": d, "id": 1}, "taxon": m} for d, m in PAIRS]),
    "comments": CSV + "# see above, and below, for more\n",
    "bracketed headers": CSV.replace("disease,microbe", "Disease (MeSH),Taxon [NCBI]"),
    "bracketed twin": "Disease (id),Disease,Microbe\n1,Gout,Dorea\n2,Acne,Rothia\n",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_load_pasted_or_annotated_table(write, layout):
    data = ml.load(write(LAYOUTS[layout]))
    assert (get_pairs(data), data.shape) == (PAIRS, (2, 2))
    has_id_column = layout in ("nested json", "bracketed twin")
    assert ["ignored 1 column" in note for note in data.notes] == [True] * has_id_column


@pytest.mark.parametrize("disease", ["Condition", "PHENOTYPE", "disease_name"])
@pytest.mark.parametrize("microbe", ["Organism", "taxon", "BACTERIA"])
def test_load_header_aliases_in_any_case_and_order(write, disease, microbe):
    assert get_pairs(ml.load(write(f"{microbe},{disease}\nDorea,Gout\nRothia,Acne\n"))) == PAIRS


def test_load_valid_utf8_is_not_decoded_as_cp1252(write):
    gmt = write("bsdb:66666666/1/1_Gout:cases_vs_controls_UP\tNA\tBlautia 规唉狠沧\n", "a.gmt")
    assert ml.load(gmt).microbes.tolist() == ["Blautia 规唉狠沧"]


def test_load_rank_columns_uses_lowest_filled_rank(write):
    table = write(
        "Disease,Family,Genus,Species\nGout,Enterobacteriaceae,Escherichia,coli\n"
        "Gout,,Dorea,Dorea longicatena\nGout,,g__Rothia,s__\nGout,Lachnospiraceae,NA,\n"
        "Acne,Lachnospiraceae,uncultured,\nAcne,Oscillospiraceae,uncultured,\nAcne,,,\n"
    )
    data = ml.load(table)
    expected = {"Escherichia coli", "Dorea longicatena", "Rothia", "Lachnospiraceae"}
    assert {microbe for disease, microbe in get_pairs(data) if disease == "Gout"} == expected
    assert data.matrix.nnz == 6
    assert data.skipped == {"no disease or no microbe": 1}


@pytest.mark.parametrize(
    ("cell", "names"),
    [
        ("Dorea, Escherichia coli, and Rothia", ["Dorea", "Escherichia coli", "Rothia"]),
        ("Dorea; Rothia; UCG-002", ["Dorea", "Rothia", "UCG-002"]),
        ("Escherichia coli, strain 1917", None),
        ("Bacteria; Firmicutes; Dorea", None),
        ("1,2-dichloroethane, pure", None),
    ],
)
def test_load_splits_microbe_list_in_one_cell(cell, names):
    data = ml.load(pd.DataFrame({"disease": ["Gout"], "microbes": [cell]}))
    assert data.microbes.tolist() == (names or [cell])


def test_load_association_column_with_directions(write):
    data = ml.load(write("disease,microbe,association\nGout,Dorea,Increased\nAcne,Rothia,down\n"))
    assert data.records["direction"].tolist() == ["raised", "lowered"]
    with pytest.raises(ml.InputError, match="'negative' is not a label"):
        ml.load(write("disease,microbe,association\nGout,Dorea,negative\n"))


def test_load_json_error_names_record_number(write):
    rows = [{"disease": "X", "microbe": "a", "label": label} for label in (1, None)]
    with pytest.raises(ml.InputError, match="row 2: the label is empty"):
        ml.load(write(json.dumps(rows)))


def test_load_matrix_ignores_code_fence(write):
    assert ml.load(write("```\ndisease,Dorea,Rothia\nGout,1,0\nAcne,0,1\n```\n")).shape == (2, 2)


def test_disease_without_links_has_no_evidence_and_finite_scores(run, write):
    table = write("disease,microbe,label\nX,a,1\nX,b,1\nY,b,1\nY,c,1\nZ,a,0\n")
    assert "no record" in run("evidence", table, "--disease", "Z").stderr
    scores = read_stdout_table(run("predict", table, "--disease", "Z"))["score"]
    assert scores.notna().tolist() == [True] * 3


TOKENS = [
    *(b"disease", b"microbe", b"label", b"pmid", b"genus", b"species", b"Gout", b"Dorea", b"1"),
    *(b",", b",", b"\t", b";", b"|", b"\n", b"\n", b"\r", b" ", b'"', b"# ", b"```", b"\xe9"),
    *(b"[", b"]", b"{", b"}", b":", b"null", b"bsdb:1/1/1_a:b_vs_c_UP", b"\0"),
]
PREFIXES = [
    b"",
    b"disease,microbe\n",
    b"disease,genus,species,label,pmid\n",
    b'[{"disease":',
    b"PK",
]


@settings(max_examples=200)
@given(st.sampled_from(PREFIXES), st.lists(st.sampled_from(TOKENS), max_size=20))
def test_load_arbitrary_bytes_returns_links_or_raises_input_error(write, prefix, tokens):
    with contextlib.suppress(ml.InputError):
        assert ml.load(write(prefix + b"".join(tokens)), resolve=False).matrix.nnz


@given(st.integers(1, 10**8), st.sampled_from(["{}", "{}.0", "{:,}", "PMID:{}", "{:.8E}"]))
def test_parse_publication_id_in_spreadsheet_number_formats(pmid, template):
    assert parse_publication_id(template.format(pmid)) == str(pmid)


@given(
    st.sampled_from(["asthma", "colorectal cancer", "Parkinson's disease", "COVID-19"]),
    st.sampled_from(["{}", "patients with {}", "severe {}", "untreated {} cases"]),
    st.sampled_from(["healthy controls", "subjects without {}", "non-{}", "HC"]),
)
def test_classify_comparison_reverses_when_groups_are_swapped(disease, cases, controls):
    cases, controls = cases.format(disease), controls.format(disease)
    assert classify_comparison(disease, cases, controls) == ("case-control", False)
    assert classify_comparison(disease, controls, cases) == ("case-control", True)
