"""Invented and real result tables, each with its known hits."""

import csv
import json
import shlex
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import microbelink as ml
from microbelink.io.inputs import check_not_input, protect_inputs
from microbelink.matching.alignment import align_table
from microbelink.readers.differential_abundance.contrasts import HitReadOptions
from microbelink.readers.differential_abundance.dispatch import read_hits

FIXTURES = Path(__file__).parents[1] / "fixtures"
with (FIXTURES / "hits.tsv").open() as stream:
    CASES = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
SIGNS = {"raised": 1, "lowered": -1, "undirected": 0}
CROHN = {"disease": ["Crohn's disease"]}


def read_table(source, **options):
    return read_hits(source, HitReadOptions(**options))[1]


def get_hit_signs(table):
    return table.rows.loc[table.rows["significant"], "sign"].tolist()


@pytest.fixture(scope="module")
def example():
    return ml.load("example")


def align_signs(table, data):
    return {hit.name: hit.sign for hit in align_table(table, data).hits}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_listed_case_gives_its_hits_or_stops(example, case):
    arguments = shlex.split(case["options"])
    options = {
        name.removeprefix("--"): [value] if name == "--disease" else value
        for name, value in zip(arguments[::2], arguments[1::2], strict=True)
    }
    path = FIXTURES / "hits" / case["file"]
    errors = {
        "stacked_deseq2.csv": "'T2D_vs_control', 'prediabetes_vs_control'.*`contrast`",
        "corncob_p_fdr.csv": "'x' may come from a test.*`significance_column`",
        "ancombc2_structural_zeros.csv": r"structural zeros.*out\$res",
    }
    if case["error"] != "no" and case["file"] in errors:
        with pytest.raises(ml.InputError, match=errors[case["file"]]):
            read_table(path, **options)
        return
    expected = {
        name: sign for key, sign in SIGNS.items() for name in filter(None, case[key].split("; "))
    }
    signs = align_signs(read_table(path, **options), example)
    assert signs == align_signs(read_table(expected), example)
    assert len(signs) == len(expected)


@pytest.mark.parametrize(
    ("name", "options", "counts"),
    [
        ("wallen_ANCOM-BC.txt", {}, (18, 8, 0)),
        ("wallen_ANCOM.txt", {}, (0, 0, 37)),
        ("wallen_KW_TSS.txt", {}, (14, 7, 0)),
        ("wallen_LEfSe.txt", {}, (14, 7, 0)),
        ("wallen_DESeq2.txt", {}, (19, 10, 0)),
        ("hmp2_v4_maaslin2.tsv.gz", CROHN, (23, 130, 0)),
        ("zeller14.res", {}, (13, 21, 0)),
        ("ancombc.qza", {"contrast": "feces"}, (45, 56, 0)),
    ],
)
def test_real_result_gives_its_hit_counts(real_data, name, options, counts):
    table = read_table(real_data / "results" / name, **options)
    assert tuple(map(get_hit_signs(table).count, SIGNS.values())) == counts
    assert table.complete


def test_real_artifact_lists_its_comparisons(real_data):
    with pytest.raises(ml.InputError, match=r"feces'.*oral cavity'.*saliva'.*vagina'.*`contrast`"):
        read_table(real_data / "results" / "ancombc.qza")


def test_rows_keep_every_tested_feature_and_its_values():
    rows = read_table(FIXTURES / "hits" / "asv_deseq2.csv").rows
    assert (len(rows), rows["significant"].sum()) == (16, 14)
    assert rows.iloc[13][["name", "sign", "significant"]].tolist() == ["ASV14", 1, True]
    assert rows.iloc[0][["effect", "q_value", "statistic"]].tolist() == pytest.approx(
        [-3.1, 1e-7, -7], rel=1e-3
    )
    assert rows["name"].iloc[-1].endswith("g__Coprococcus")
    assert np.isnan(rows["q_value"].iloc[-1])


@pytest.mark.parametrize("reverse", [False, True])
def test_statistic_follows_disease_while_effect_is_unchanged(reverse):
    rows = read_table(FIXTURES / "hits" / "aldex2_case_control.csv", reverse=reverse).rows
    assert rows["effect"].tolist() == [-1.8, 1.9, 0.05]
    assert rows["statistic"].rank(ascending=not reverse).tolist() == [3, 1, 2]


def make_csv(header, *rows):
    """Return a table whose rows are those of Escherichia, Roseburia and Blautia."""
    names = ["Escherichia", "Roseburia", "Blautia", "Escherichia"]
    return "\n".join([header, *(f"{name},{row}" for name, row in zip(names, rows, strict=False))])


MAASLIN = "feature,metadata,value,coef,qval"
#: In each, Escherichia is raised, Roseburia is lowered, and nothing else is a hit.
READABLE_LAYOUTS = {
    "QIIME 1": make_csv(
        "OTU,Test-Statistic,P,FDR_P,Bonferroni_P,CD_mean,Control_mean",
        "9,0.0001,0.001,0.002,5,1",
        "8,0.001,0.01,0.2,1,5",
    ),
    "effect oriented by means": make_csv(
        "Genus,Healthy: mean rel. freq. (%),Healthy: std. dev. (%),CD: mean rel. freq. (%),"
        "p-values,p-values (corrected),Difference between means,95.0% lower CI",
        "1,1,5,0.001,0.01,-4,-5",
        "5,1,1,0.001,0.01,4,3",
        "1,1,1.1,0.03,0.4,-0.1,-1",
    ),
    "means with spread": make_csv(
        "taxon,CD (n=20),Controls (n=30),P", "5 ± 1,1 ± 0.3,<0.001", "1 ± 1,4 ± 1,0.02", "1,1,NS"
    ),
    "means of named levels": make_csv(
        "taxon,Level1,Level2,mean.level1,mean.level2,q", "HC,B,1,5,0.01", "HC,B,5,1,0.01"
    ),
    "phrases": make_csv("taxon,Result", "Enriched in CD", "Enriched in controls"),
    "phrases about one group": make_csv("taxon,Result", "control-depleted", "control-enriched"),
    "depleted group": make_csv("taxon,p,Depleted in", "0.01,Control", "0.01,CD"),
    "words with NS": make_csv("taxon,logFC,threshold", "2,Up", "-2,Down", "0.1,NoSig"),
    "columns per comparison": make_csv(
        "taxon,CD_vs_HC_log2FC,CD_vs_HC_padj,UC_vs_HC_log2FC,UC_vs_HC_padj",
        "1,0.01,-1,0.01",
        "-1,0.01,1,0.9",
        "1,0.9,1,0.01",
    ),
    "pairwise test": make_csv(
        "taxon,lfc_groupCD,lfc_groupUC_groupCD,q_groupCD,q_groupUC_groupCD",
        "1,1,0.01,1",
        "-1,1,0.01,0.01",
    ),
    "groups in header": make_csv("taxon,log2FC (Control/CD),FDR", "-1,0.01", "1,0.01"),
    "interval in cell": make_csv(
        "taxon,OR (95% CI),P value", "2.1 (1.2-3),0.01", "0.4 (0.2-0.8),0.02", "1 (0.5-2),>0.05"
    ),
    "logarithm of q": make_csv("taxon,coef,-log10(FDR),p", "1,3,1e-4", "-1,2,1e-3", "1,0.5,0.04"),
    "stars of raw p": make_csv(
        "taxon,coef,p,q,sig", "1,0.001,0.01,**", "-1,0.001,0.01,**", "1,0.04,0.1,*"
    ),
    "terms of lm": make_csv(
        "taxon,term,estimate,std.error,Pr(>|t|)",
        "groupHealthy,-1,0.1,0.001",
        "groupHealthy,1,0.1,0.001",
        "age,1,0.1,0.001",
        "(Intercept),1,0.1,0.001",
    ),
    "stacked diseases": make_csv("taxon,disease,direction", "CD,up", "CD,down", "UC,up"),
    "class against sign": make_csv("taxon,Group,LDA", "CD,-3", "Control,3"),
    "sections": "taxon,coef,se,q\nCD vs HC\nEscherichia,1,1,0.01\nRoseburia,-1,1,0.01\n"
    "UC vs HC\nBlautia,1,1,0.01",
    "sections by group": "taxon,p\nHigher in CD,\nEscherichia,0.01\nHigher in controls,\n"
    "Roseburia,0.01",
    "list with headings": "Increased:\nEscherichia\nDecreased:\nRoseburia",
    "trait words": make_csv("taxon,coef,Gram stain", "1,negative", "-1,positive"),
    "association words": make_csv("taxon,Association", "positive", "negative"),
    "row names last": "effect,q,\n1.5,0.01,Escherichia\n-1.5,0.01,Roseburia",
    "unnamed row names": "\toverall\nEscherichia\tdisease\nRoseburia\thealth\nBlautia\t",
}


@pytest.mark.parametrize("name", READABLE_LAYOUTS)
def test_layout_gives_its_hits(write, name):
    rows = read_table(write(READABLE_LAYOUTS[name]), **CROHN).rows.query("significant")
    assert rows[["name", "sign"]].to_numpy().tolist() == [["Escherichia", 1], ["Roseburia", -1]]


#: A table, its error, and the options with which it gives the signs 1 and -1.
AMBIGUOUS_LAYOUTS = {
    "unknown level": (
        make_csv(MAASLIN, "group,B,-1,0.01", "group,B,1,0.01"),
        "'group=B'.*`contrast`.*`control`",
        {"control": "B"},
    ),
    "another disease": (
        make_csv(MAASLIN, "diagnosis,UC,-1,0.01", "diagnosis,UC,1,0.01"),
        "'diagnosis=UC'.*`control`",
        {"control": "UC"},
    ),
    "covariate only": (
        make_csv("taxon,coef_age,q_age", "1,0.01", "-1,0.01"),
        "'age'.*`contrast`",
        {"contrast": "age"},
    ),
    "control word in covariate": (
        make_csv(MAASLIN, "weight,normal,1,0.01", "weight,normal,-1,0.01"),
        "'weight=normal'",
        {"contrast": "normal"},
    ),
    "disease is reference": (
        make_csv(MAASLIN, "dx,nonIBD,-1,0.01", "dx,nonIBD,1,0.01", "dx,UC,1,0.01"),
        "several comparisons.*`control='nonIBD'`",
        {"control": "nonIBD"},
    ),
    "unknown stratum": (
        make_csv("taxon,coef,q,country", "1,0.01,US", "-1,0.01,US", "1,0.9,US", "-1,0.01,CN"),
        "'CN', 'US'.*`contrast`",
        {"contrast": "US"},
    ),
    "unlabelled comparisons": (
        "taxon,coef,q\n" + "Dorea,1,0.9\nEscherichia,1,0.01\nRoseburia,1,0.9\n"
        "Dorea,1,0.9\nEscherichia,1,0.9\nRoseburia,-1,0.01\n",
        "`comparison_column`",
        {"comparison_column": "none"},
    ),
    "unknown probabilities": (
        make_csv("taxon,coef,prob", "1,0.01", "-1,0.01", "1,0.7"),
        "'prob'.*`significance_column`",
        {"significance_column": "prob"},
    ),
    "unknown flag": (
        make_csv("taxon,coef,keep", "1,TRUE", "-1,TRUE", "1,FALSE"),
        "'keep'.*`significance_column`",
        {"significance_column": "3"},
    ),
    "standard error only": (
        make_csv("taxon,coef,se", "1,0.1", "-1,0.1"),
        "'se'.*`significance_column`",
        {"significance_column": "none"},
    ),
    "unknown adjustment": (
        make_csv("taxon,coef,p,sidak", "1,0.001,0.01", "-1,0.002,0.02", "1,0.04,0.3"),
        "'sidak'.*`significance_column`",
        {"significance_column": "sidak"},
    ),
    "two adjustments": (
        make_csv("taxon,coef,FDR,FWER", "1,0.01,0.01", "-1,0.01,0.2"),
        "'FDR', 'FWER'.*`significance_column`",
        {"significance_column": "fdr"},
    ),
    "words against effect": (
        make_csv("taxon,coef,direction", "1,up", "-1,up"),
        "'coef' conflicts.*`effect_column`",
        {"effect_column": "coef"},
    ),
    "two effects": (
        make_csv("taxon,Mean_Difference,Cliffs_Delta,q", "1,0.2,0.01", "-1,0.2,0.01"),
        "different signs.*`effect_column`",
        {"effect_column": "Mean_Difference"},
    ),
    "coefficients under their terms": (
        make_csv(
            "taxon,oddsRatio,(Intercept),case_control,scalingFactor,pvalues,adjPvalues",
            "0.6,5,1.2,2,0.001,0.01",
            "2.8,5,-1,-4,0.001,0.01",
        ),
        "'case_control', 'scalingFactor'.*`effect_column`",
        {"effect_column": "case_control"},
    ),
    "class against means": (
        make_csv("taxon,mean_CD,mean_HC,Dominant,q", "5,1,CD,0.01", "2,1,HC,0.01"),
        "'Dominant' contradicts.*`effect_column`",
        {"effect_column": "Dominant"},
    ),
    "pair of groups": (
        make_csv("taxon,group1,group2,estimate,p.adj", "HC,CD,-2,0.01", "HC,CD,2,0.01"),
        "which of its two groups.*`effect_column`",
        {"effect_column": "estimate", "reverse": True},
    ),
    "controls first in title": (
        make_csv("Table 2. Healthy controls vs CD\ntaxon,log2FC,q", "-1,0.01", "1,0.01"),
        "title.*`effect_column`",
        {"effect_column": "log2FC", "reverse": True},
    ),
    "ALDEx2 without groups": (
        make_csv("taxon,effect,we.eBH", "-1,0.01", "1,0.01"),
        "alphabetically.*`effect_column`",
        {"effect_column": "effect", "reverse": True},
    ),
}


@pytest.mark.parametrize("name", AMBIGUOUS_LAYOUTS)
def test_ambiguous_layout_stops_until_option_is_set(write, name):
    text, message, options = AMBIGUOUS_LAYOUTS[name]
    with pytest.raises(ml.InputError, match=message):
        read_table(write(text), **CROHN)
    assert get_hit_signs(read_table(write(text), **CROHN, **options)) == [1, -1]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("taxon,coef,,taxon,coef\nDorea,1,,Blautia,1", {}, "columns 1 and 4"),
        (make_csv("taxon,coef", "1", "(2)"), {}, r"row 3.*'\(2\)' should be a number"),
        ("Dorea,0.01\nBlautia,0.9", {}, "may be p-values"),
        ("Higher in B\nDorea\nHigher in A\nBlautia", {}, "row 1.*names a group"),
        ("taxon,coef\nDorea,1", {"effect_column": "beta"}, "no column 'beta'.*`effect_column`"),
        ("taxon,coef\nDorea,1", {"control": "HC"}, "Omit `control`"),
        ("Dorea\nBlautia", {"significance_column": "q"}, "Omit `significance_column`"),
        ("Dorea", {"contrast": "A", "control": "a"}, "both 'a'"),
        ("Dorea", {"control": 0}, "`control` must be a non-empty string, not 0"),
        (make_csv(MAASLIN, "age,age,1,0.01", "arm,B,1,0.01"), {"contrast": "A"}, "no unique"),
        ("taxon,lfc_armuntreated,q_armuntreated\nDorea,1,0", {"contrast": "treated"}, "no unique"),
        (make_csv(MAASLIN, "sex,male,1,0.01"), {"control": "HC"}, "'sex=male'"),
        (make_csv("taxon,class,LDA", "A,3", "B,3"), {"control": "C"}, "no group 'C'"),
    ],
)
def test_invalid_table_or_option_raises(write, text, options, message):
    with pytest.raises(ml.InputError, match=message):
        read_table(write(text), **options)


def test_adjusted_p_values_are_recognized_by_their_values():
    p_values = np.linspace(0.001, 0.045, 12)
    frame = pd.DataFrame({"taxon": [f"Blautia {i}" for i in range(12)], "p": p_values})
    table = read_table(frame.assign(sidak=p_values * 12))
    assert (table.rule, len(get_hit_signs(table))) == ("sidak ≤ 0.05", 1)


def test_options_override_group_names(write):
    classes = write(make_csv("taxon,class,LDA", "Healthy,3", "CD,3"))
    assert get_hit_signs(read_table(classes, contrast="Healthy", **CROHN)) == [1, -1]
    assert get_hit_signs(read_table(classes, control="CD", **CROHN)) == [1, -1]
    term = write(make_csv(MAASLIN, "group,lean,1,0.01"))
    assert get_hit_signs(read_table(term)) == [-1]
    assert get_hit_signs(read_table(term, contrast="lean")) == [1]
    assert get_hit_signs(read_table(term, effect_column="none")) == [0]


def test_comparison_column_selects_rows_without_repeats(write):
    path = write(make_csv("taxon,coef,q,arm", "1,0.01,x", "-1,0.01,x", "1,0.01,y"))
    assert get_hit_signs(read_table(path, comparison_column="arm", contrast="x")) == [1, -1]


def test_joint_q_value_takes_direction_from_stronger_model(write):
    text = (
        "feature,metadata,value,coef,qval_individual,qval_joint,model\n"
        "Dorea,dx,CD,0.1,0.9,0.09,prevalence\nDorea,dx,CD,-1,0.11,0.09,abundance\n"
    )
    rows = read_table(write(text)).rows.query("significant")
    assert rows[["sign", "q_value"]].to_numpy().tolist() == [[-1, 0.09]]


@pytest.fixture
def export(tmp_path):
    """Return an exported result of `ancombc2` whose reference level is the disease."""
    extra = {"variable": "group", "level": "B", "reference": "CD"}
    schema = {"doctype": {}, "fields": [{"name": "taxon"}, {"name": "group::B", "extra": extra}]}
    slices = {
        "lfc": [-2, 2, 1],
        "q": [0.01, 0.01, 0.01],
        "diff": [True, True, True],
        "passed_ss": [True, True, False],
    }
    directory = tmp_path / "export"
    directory.mkdir()
    for stem, values in slices.items():
        pairs = zip(["Escherichia", "Roseburia", "Blautia"], values, strict=True)
        lines = [schema, *({"taxon": name, "group::B": value} for name, value in pairs)]
        (directory / f"{stem}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return directory


def test_qiime_directory_and_artifact_use_reference_level(export, tmp_path):
    with zipfile.ZipFile(artifact := tmp_path / "result.qza", "w") as archive:
        archive.writestr("id/metadata.yaml", "")
        for file in export.iterdir():
            archive.write(file, f"id/data/{file.name}")
    for source in (export, artifact):
        table = read_table(source, **CROHN)
        assert (table.format, get_hit_signs(table)) == ("QIIME 2 ANCOM-BC2", [1, -1])


def test_qiime_package_names_reference_level(tmp_path):
    (tmp_path / "lfc_slice.csv").write_text("id,(Intercept),armB\nDorea,1,2")
    (tmp_path / "q_val_slice.csv").write_text("id,(Intercept),armB\nDorea,1,0.01")
    (tmp_path / "datapackage.json").write_text('{"metadata": {"intercept_groups": "arm::CD"}}')
    assert get_hit_signs(read_table(tmp_path, **CROHN)) == [-1]


def test_qiime_directory_is_protected_from_output(export):
    with protect_inputs():
        read_table(export, **CROHN)
        with pytest.raises(ml.InputError, match="same file as the input"):
            check_not_input(export / "q.jsonl")


def test_incomplete_qiime_result_raises(export, write):
    with pytest.raises(ml.InputError, match=r"one slice.*\.qza"):
        read_table(FIXTURES / "hits" / "qiime2_lfc.jsonl")
    with pytest.raises(ml.InputError, match="damaged archive"):
        read_table(write((FIXTURES / "hits" / "qiime2_ancombc.qza").read_bytes()[:200]))
    (export / "diff.jsonl").write_text("{")
    with pytest.raises(ml.InputError, match="damaged slice"):
        read_table(export)
    (export / "q.jsonl").unlink()
    with pytest.raises(ml.InputError, match="is not a result of"):
        read_table(export)
