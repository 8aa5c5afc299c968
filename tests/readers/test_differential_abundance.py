"""The tables have each program's layout, with synthetic values."""

import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import seeds

import microbelink as ml
from microbelink.matching.alignment import align_table
from microbelink.readers.differential_abundance.contrasts import HitReadOptions
from microbelink.readers.differential_abundance.dispatch import read_hits
from microbelink.readers.differential_abundance.terms import orient_term, parse_term

SIGNED = {"Escherichia coli": 1, "Roseburia": -1}

MAASLIN_2 = """\
"feature"\t"metadata"\t"value"\t"coef"\t"stderr"\t"N"\t"N.not.0"\t"pval"\t"qval"
"Escherichia.coli"\t"diagnosis"\t"CD"\t1.5\t0.2\t90\t70\t1e-05\t0.0004
"Blautia"\t"age"\t"age"\t0.5\t0.1\t90\t80\t0.0001\t0.002
"Roseburia"\t"diagnosis"\t"CD"\t-0.8\t0.3\t90\t60\t0.04\t0.2
"Blautia"\t"diagnosis"\t"CD"\t0.1\t0.3\t90\t80\t0.7\t0.9
"""
MAASLIN_3 = """\
feature\tmetadata\tvalue\tname\tcoef\tnull_hypothesis\tstderr\tpval_individual\tqval_individual\t\
pval_joint\tqval_joint\terror\tmodel\tN\tN_not_zero
Escherichia_coli\tgroup\tcase\tgroupcase\t-0.2\t-1.4\t0.2\t0.001\t0.01\t0.002\t0.02\tNA\tabundance\t90\t70
Escherichia_coli\tgroup\tcase\tgroupcase\t-0.1\t0\t0.4\t0.8\t0.9\t0.002\t0.02\tNA\tprevalence\t90\t70
Roseburia\tgroup\tcase\tgroupcase\t-2\t0\t0.4\t0.001\t0.09\t0.002\t0.09\tNA\tprevalence\t90\t60
Blautia\tgroup\tcase\tgroupcase\t19\t0\t1\t1e-12\t1e-10\t0.6\t0.7\t"Too\nlarge"\tprevalence\t90\t3
Blautia\treads\treads\treads\t1\t0\t0.1\t0.001\t0.01\t0.002\t0.02\tNA\tabundance\t90\t3
"""
ANCOM_2 = """\
"","taxon","lfc_(Intercept)","lfc_age","lfc_groupIBD","q_(Intercept)","q_age","q_groupIBD",\
"diff_(Intercept)","diff_age","diff_groupIBD","passed_ss_age","passed_ss_groupIBD"
"1","Species:Escherichia coli",1,0.1,2,0,1,0.001,TRUE,FALSE,TRUE,TRUE,TRUE
"2","Genus:Roseburia",1,0.1,-1,0,1,0.01,TRUE,FALSE,TRUE,TRUE,TRUE
"3","Genus:Blautia",1,0.1,-1,0,0.01,0.02,TRUE,TRUE,TRUE,TRUE,FALSE
"4","Genus:Prevotella",1,0.1,-1,0,1,1,TRUE,FALSE,FALSE,TRUE,TRUE
"""
ANCOM_1 = """\
"","lfc.taxon","lfc..Intercept.","lfc.statusControl","q_val.taxon","q_val..Intercept.",\
"q_val.statusControl","diff_abn.taxon","diff_abn..Intercept.","diff_abn.statusControl"
"1","Escherichia coli",1,-2,"Escherichia coli",0,0.001,"Escherichia coli",TRUE,TRUE
"2","Roseburia",1,1,"Roseburia",0,0.01,"Roseburia",TRUE,TRUE
"3","Blautia",1,1,"Blautia",0,1,"Blautia",TRUE,FALSE
"""
EARLY_ANCOM = """\
"","groupCD","groupCD.1","groupCD.2","groupCD.3","groupCD.4","groupCD.5"
"Escherichia coli",2,0.5,4,0.0001,0.001,TRUE
"Roseburia",-2,0.5,-4,0.0001,0.001,TRUE
"Blautia",0.1,0.5,0.2,0.8,1,FALSE
"""
DESEQ = """\
"baseMean"\t"log2FoldChange"\t"lfcSE"\t"stat"\t"pvalue"\t"padj"
"Escherichia coli"\t120.5\t2.5\t0.5\t5\t1e-06\t1e-05
"Roseburia"\t80\t-1.5\t0.6\t-2.5\t0.01\t0.08
"Blautia"\t300\t0.1\t0.5\t0.2\t0.8\t0.9
"Prevotella"\t0.4\t3\t1\t3\t0.002\tNA
"""
PHYLOSEQ = """\
"","baseMean","log2FoldChange","pvalue","padj","Kingdom","Class","Genus","Species"
"ASV1",120,2.5,1e-06,1e-05,"Bacteria","Gammaproteobacteria","Escherichia","coli"
"ASV2",80,-1.5,0.001,0.01,"Bacteria","Clostridia","Roseburia",NA
"ASV3",80,0.5,0.7,0.8,"Bacteria","Clostridia","Roseburia",NA
"ASV4",300,0.1,0.8,0.9,"Bacteria","Clostridia","Blautia",NA
"""
LEFSE = """\
Bacteria.Firmicutes.Clostridia.Clostridiales.Lachnospiraceae.Blautia\t4.5\t\t\t-
Bacteria.Proteobacteria.Gammaproteobacteria.Escherichia.Escherichia_coli\t4.1\tCRC\t3.6\t0.002
Bacteria.Firmicutes.Clostridia.Clostridiales.Lachnospiraceae.Roseburia\t4.4\thealthy\t3.9\t0.04
"""
TABLES = {
    "MaAsLin 2": MAASLIN_2,
    "MaAsLin 3": MAASLIN_3,
    "ANCOM-BC2": ANCOM_2,
    "ANCOM-BC": ANCOM_1,
    "ANCOM-BC, early": EARLY_ANCOM,
    "DESeq2": DESEQ,
    "DESeq2, indented": "".join(f"\t{line}\n" for line in DESEQ.splitlines()),
    "DESeq2, with spaces": DESEQ.replace("\t", " "),
    "DESeq2, by write.csv2": '"";' + DESEQ.replace("\t", ";").replace(".", ","),
    "DESeq2, with a taxonomy": PHYLOSEQ,
    "LEfSe": LEFSE,
    "LEfSe, edited": LEFSE.replace("4.1", "NA"),
    "MaAsLin 2, edited": MAASLIN_2.replace('"diagnosis"\t"CD"', "Diagnosis\tＣＤ.", 1),
    "table, with unnamed notes": "taxon,coef,q,\nEscherichia coli,1.5,0.01,a\n"
    "Roseburia,-1.5,0.02,b\nBlautia,0.5,0.9,c\n",
    "DESeq2, by taxid": "taxid\t"
    + DESEQ.replace('"Escherichia coli"', "562").replace('"Roseburia"', "841"),
    "table": "Table 2\n\nTaxon,Enriched in,P value\nEscherichia coli,cases,<0.001\n"
    "Roseburia,controls,0.03*\nBlautia,cases,0.6\n",
}


@pytest.fixture(scope="module")
def example():
    return ml.load("example", pd.DataFrame({"disease": ["Obesity"], "microbe": ["Prevotella"]}))


@pytest.fixture
def read(example, write):
    """Return a function that gives the signs by microbe, the tested taxa and the parsed table."""

    def read_signs(source, **options):
        source = write(source, "hits.txt") if isinstance(source, str | bytes) else source
        _, table = read_hits(source, HitReadOptions(**options))
        alignment = align_table(table, example)
        tested = {taxon.name for taxon in alignment.taxa} if table.complete else None
        return {hit.name: hit.sign for hit in alignment.hits}, tested, table

    return read_signs


@pytest.mark.parametrize("name", TABLES)
def test_read_hits_returns_significant_rows_and_background(read, name):
    signs, tested, table = read(TABLES[name])
    assert signs == SIGNED
    assert table.format == name.split(",")[0]
    assert tested == {*SIGNED, "Blautia", *["Prevotella"] * ("Prevotella" in TABLES[name])}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: gzip.compress((text + "\n\n").encode()),
    ],
)
def test_read_hits_ignores_encoding_and_compression(read, name, encode):
    assert read(encode(TABLES[name]))[:2] == read(TABLES[name])[:2]


def test_read_hits_from_dataframe_and_workbook(read, write, tmp_path):
    frame = pd.read_table(write(DESEQ))
    assert read(frame)[0] == SIGNED
    with pd.ExcelWriter(path := tmp_path / "hits.xlsx") as workbook:
        pd.DataFrame(["Blautia", "Prevotella"]).to_excel(workbook, index=False, header=False)
        frame.to_excel(workbook, sheet_name="DESeq")
    assert read(path)[0] == {"Blautia": 0, "Prevotella": 0}
    assert read(path, sheet="deseq")[0] == SIGNED


@pytest.mark.parametrize(
    "source",
    [
        "Escherichia coli\tup\nRoseburia\tdown\n",
        "Escherichia coli increased\nRoseburia decreased\n",
        "# mine\n- Escherichia coli (+)\n- Roseburia (-)\n",
        "Escherichia coli;1,5\nRoseburia;-0,5\n",
        "Direction,Organism\nElevated,562\nReduced,g__Roseburia\n",
        "taxon,fold change\nEscherichia coli,3\nRoseburia,0.5\n",
        "features,scores\nEscherichia coli,3\nRoseburia,-2.5\n",
        {"Escherichia coli": "raised", "Roseburia": "lowered"},
        {"Escherichia coli": 0.2, "Roseburia": -np.inf},
        pd.Series({"Escherichia coli": 1, "Roseburia": -1}),
        [("Escherichia coli", "up"), ("Roseburia", "down")],
    ],
)
def test_read_list_with_directions(read, source):
    assert read(source)[:2] == (SIGNED, None)


@pytest.mark.parametrize(
    "source",
    [
        "Escherichia coli\nRoseburia",
        "My hits\n\nTaxon name\nEscherichia coli\n\nRoseburia\nroseburia\n",
        "Escherichia coli, Roseburia\n",
        '"","x"\n"1","Escherichia coli"\n"2","Roseburia"\n',
        "562\n841\n",
        "Taxon;Notes\nEscherichia coli;seen before\nRoseburia;\n",
        "Bacteria,Notes\nEscherichia coli,seen before\nRoseburia,\n",
        "Escherichia coli,0.01\nRoseburia,0.04\n",
        "d__Bacteria; g__Escherichia; s__coli\nd__Bacteria; g__Roseburia; s__\n",
        "taxon\nk__Bacteria|g__Escherichia|s__Escherichia_coli\nk__Bacteria|p__Firmicutes|g__Roseburia\n",
        ["Escherichia coli", "Roseburia"],
        {"Escherichia coli", "Roseburia"},
    ],
)
def test_read_list_without_directions(read, source):
    assert read(source)[:2] == (dict.fromkeys(SIGNED, 0), None)


@pytest.mark.parametrize(
    "names",
    [
        ["Escherichia coli", "Clostridiales bacterium", "Prevotella 9", "Negativicutes sp."],
        ["Bacteria;Firmicutes", "Bacteria;Firmicutes;Clostridia", "Bacteria;Bacteroidetes"],
        ["Archaea|Euryarchaeota", "Bacteria|Firmicutes", "Bacteria|Bacteroidetes"],
        ["Lachnospiraceae NK4A136 group", "Ruminococcus torques group"],
    ],
)
def test_read_list_preserves_names_with_delimiters(read, names):
    assert read("\n".join(names))[2].rows["name"].tolist() == names
    signed = read("".join(f"{name}\tup\n" for name in [*names, "Bacteria"]))[2].rows
    assert signed[["name", "sign"]].to_numpy().tolist() == [
        [name, 1] for name in [*names, "Bacteria"]
    ]


def test_read_hits_preserves_comma_in_cell(read):
    names = ["Blautia, type 2", "Roseburia"]
    assert set(read(pd.DataFrame({"taxon": names}))[0]) == set(read(names)[0]) == set(names)


def test_read_hits_applies_max_q_contrast_and_reverse(read):
    signs, _, table = read(MAASLIN_2, max_q=0.05)
    assert (signs, table.rule) == ({"Escherichia coli": 1}, "qval ≤ 0.05")
    assert read(MAASLIN_2, contrast="age")[0] == read(ANCOM_2, contrast="age")[0] == {"Blautia": 1}
    assert read(ANCOM_2, max_q=0.005)[0] == read(LEFSE, max_q=0.01)[0] == {"Escherichia coli": 1}
    reversed_signs = {name: -sign for name, sign in SIGNED.items()}
    assert (
        read(DESEQ, reverse=True)[0] == read(MAASLIN_2.replace("CD", "nonIBD"))[0] == reversed_signs
    )


def test_filtered_table_has_no_background(read):
    significant = "".join(MAASLIN_2.splitlines(keepends=True)[:-1])
    assert read(significant, max_q=0.05)[1] is None
    assert read("".join(LEFSE.splitlines(keepends=True)[1:]))[:2] == (SIGNED, None)


def test_multiple_levels_require_disease_or_contrast(read):
    table = MAASLIN_2 + "Blautia\tdiagnosis\tUC\t-1\t0.3\t90\t80\t0.001\t0.01\n"
    with pytest.raises(ml.InputError, match=r"'diagnosis=CD', 'diagnosis=UC'.*`contrast`"):
        read(table)
    assert read(table, disease=["Ulcerative colitis"])[0] == {"Blautia": -1}
    assert read(table, contrast="cd")[0] == read(table, contrast="diagnosis=CD")[0] == SIGNED
    with pytest.raises(ml.InputError, match="several comparisons"):
        read(table.replace("CD", "nonIBD"), disease=["Ulcerative colitis"])


def test_read_lefse_assigns_class_signs(read):
    ambiguous = LEFSE.replace("CRC", "A").replace("healthy", "B")
    signs, _, table = read(ambiguous)
    assert signs == dict.fromkeys(SIGNED, 0)
    assert "`contrast`" in table.direction_note
    reversed_note = read(ambiguous, reverse=True)[2].direction_note
    assert "`reverse=True`" in reversed_note
    assert "`" not in reversed_note.page_text
    assert read(ambiguous, contrast="A")[0] == SIGNED
    three_classes = LEFSE + "Bacteria.Bacteroidetes.Prevotella\t4\tadenoma\t3\t0.01\n"
    assert read(three_classes, contrast="crc")[0] == SIGNED
    with pytest.raises(ml.InputError, match="several classes"):
        read(three_classes)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("\n\n", {}, "empty"),
        ("taxon\n", {}, "names no taxon"),
        (DESEQ.splitlines()[0], {}, "no rows"),
        (DESEQ, {"max_q": 5}, "`max_q` must be"),
        (
            DESEQ.replace("0.08", "8"),
            {},
            "column 'padj', row 3: '8' should be a number from 0 to 1",
        ),
        (DESEQ.replace("0.08", "low"), {}, "column 'padj', row 3.*'low'"),
        (DESEQ, {"column": "bug"}, "no column 'bug'"),
        (DESEQ, {"contrast": "CD"}, "Omit `contrast`"),
        (MAASLIN_2, {"contrast": "sex"}, "no unique contrast 'sex'.*'age'"),
        (ANCOM_2.replace("TRUE,FALSE\n", "TRUE,maybe\n"), {}, "row 4: 'maybe'"),
        ("id,(Intercept),groupB\nBlautia,0.1,0.5\n", {}, "one part of an ANCOM-BC result"),
        ("taxon,s1,s2,s3,s4\nBlautia,1,2,3,4\n", {}, "not abundances"),
        ("coef,qval\n1,0.01\n", {}, "no column of taxa"),
        (
            "Blautia,Obesity\nRoseburia,Asthma\n",
            {},
            "row 1 has several names: 'Blautia', 'Obesity'",
        ),
        ("Blautia\n", {"max_q": 0.1}, "no q-values"),
        pytest.param(
            "\n".join(f"m{index}" for index in range(5001)), {}, "exceeds the limit", id="long"
        ),
    ],
)
def test_read_hits_raises_on_invalid_input(read, text, options, message):
    with pytest.raises(ml.InputError, match=message):
        read(text, **options)


@given(seeds, st.sampled_from("\t,;"), st.floats(0.01, 0.9))
def test_read_maaslin_ignores_row_and_column_order(tmp_path_factory, seed, sep, max_q):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "feature": [f"d__Bacteria;g__Taxon{index}" for index in range(12)] * 2,
            "metadata": ["disease"] * 12 + ["bmi"] * 12,
            "value": ["yes"] * 12 + ["bmi"] * 12,
            "coef": rng.normal(size=24),
            "qval": np.append(0.001, rng.random(23)),
        }
    )
    path = tmp_path_factory.mktemp("hits") / "all_results.tsv"
    shuffled = table.iloc[rng.permutation(24), rng.permutation(5)]
    shuffled.to_csv(path, sep=sep, index=bool(rng.integers(2)))
    rows = read_hits(path, HitReadOptions(max_q=max_q))[1].rows.query("significant")
    expected = table.query("metadata == 'disease' and qval <= @max_q")
    assert dict(zip(rows["name"], rows["sign"], strict=True)) == dict(
        zip(expected["feature"], np.sign(expected["coef"]), strict=True)
    )


_TOKENS = ["taxon", "qval", "coef", "metadata", "lfc_a", "q_a", "group", "Genus", "Blautia", "X."]
_TOKENS += ["0.01", "-1", "up", "NA", "__", "#", '"', "|", *"\t\t\t\n\n\n,,; "]


@given(
    st.lists(st.lists(st.sampled_from(_TOKENS), max_size=25).map("".join), min_size=4, max_size=4)
)
def test_read_hits_succeeds_or_raises_input_error(tmp_path_factory, example, texts):
    path = tmp_path_factory.mktemp("hits") / "hits.txt"
    for text in texts:
        path.write_text(text)
        try:
            hits = align_table(read_hits(path)[1], example).hits
        except ml.InputError as error:
            assert "hits.txt" in str(error)  # noqa: PT017
        else:
            assert len({hit.name for hit in hits}) == len(hits)


@pytest.mark.parametrize(
    ("level", "disease", "is_control"),
    [
        ("Non-alcoholic fatty liver disease", "Non-alcoholic fatty liver disease", False),
        ("Non-alcoholic fatty liver disease", None, False),
        ("diagnosisNonalcoholic_steatohepatitis", None, False),
        ("Non-Hodgkin lymphoma", None, False),
        ("NonHodgkin", "lymphoma", False),
        ("non-small cell lung cancer", "lung cancer", False),
        ("Non-celiac gluten sensitivity", None, False),
        ("nonresponder", None, False),
        ("non-NAFLD", "Non-alcoholic fatty liver disease", True),
        ("diagnosisnonIBD", "Crohn's disease", True),
        ("Non-diabetic", None, True),
        ("lean", "obesity", True),
        ("study_groupHealthyControl", None, True),
        ("CTR", None, True),
    ],
)
def test_control_level_classification(level, disease, is_control):
    options = HitReadOptions(disease=[disease] if disease else [])
    term = parse_term(level if level.startswith(("diag", "study")) else f"group={level}", options)
    assert (orient_term(term, [term], options) < 0) == is_control


def test_disease_name_starting_with_non_keeps_directions(write):
    name = "Non-alcoholic fatty liver disease"
    table = f"feature,metadata,value,coef,qval\nDorea,diagnosis,{name},2.1,0.001\n"
    _, result = read_hits(write(table), HitReadOptions(disease=[name]))
    assert result.rows["sign"].tolist() == [1]
