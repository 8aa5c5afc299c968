"""One known result, rendered in every producer's layout, reads back exactly or raises."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import seeds

from microbelink import InputError
from microbelink.readers.differential_abundance.contrasts import HitReadOptions
from microbelink.readers.differential_abundance.dispatch import read_hits
from microbelink.readers.differential_abundance.producers import PRODUCERS

TAXA = ["Escherichia coli", "Roseburia", "Veillonella", "Dorea", "Blautia", "Alistipes"]
EFFECTS = np.array([2.5, -1.5, 1.2, -0.9, 0.3, -0.1])
#: The fourth and fifth rows are significant before adjustment only.
P_VALUES = np.array([1e-6, 1e-5, 1e-4, 0.03, 0.04, 0.8])
Q_VALUES = np.array([1e-5, 1e-4, 1e-3, 0.3, 0.4, 0.9])
IS_HIT = Q_VALUES < 0.05
#: The disease, its group and the control group.
RECOGNIZED_GROUPS = [
    ("Crohn's disease", "CD", "nonIBD"),
    ("Crohn's disease", "CD", "H"),
    ("Colorectal cancer", "CRC", "control"),
    ("Hepatocellular carcinoma", "HCC", "HC"),
    ("Gout", "Case", "Control"),
    ("Gout", "G1", "Healthy"),
    ("Autism", "ASD", "TD"),
    ("Obesity", "obese", "lean"),
    ("Non-alcoholic fatty liver disease", "NAFLD", "non-NAFLD"),
    ("Non-Hodgkin lymphoma", "Non-Hodgkin lymphoma", "healthy controls"),
]
UNRECOGNIZED_GROUPS = [("Gout", "A", "B"), ("Gout", "T2", "T1"), ("Gout", "Ward", "Home")]
DECORATIONS = [str, str.upper, str.lower, " {} ".format, lambda text: text.replace(".", "_")]


@dataclass
class Model:
    """A fitted comparison of `level` with `reference`."""

    variable: str
    level: str
    reference: str
    effects: np.ndarray

    @property
    def term(self):
        return self.variable + self.level

    @property
    def enriched(self):
        return np.where(self.effects > 0, self.level, self.reference)


def make_frame(columns, taxon="", rows=slice(None)):
    return pd.DataFrame({taxon: TAXA, **columns})[rows]


def make_wide(model, template, stems, taxon="taxon"):
    """Return columns for the term, and for an intercept and a covariate with other hits."""
    columns = {}
    for term in ("(Intercept)", "age", model.term):
        for stem, values in stems.items():
            columns[template.format(stem=stem, term=term)] = (
                values if term == model.term else values[::-1]
            )
    return make_frame(columns, taxon)


def make_long(columns, labels, covariate_labels, taxon):
    covariate = {name: np.flip(values) for name, values in columns.items()}
    frames = (columns | labels, covariate | covariate_labels)
    return pd.concat([make_frame(frame, taxon) for frame in frames])


def make_maaslin(model, columns):
    labels = {"metadata": model.variable, "value": model.level}
    return make_long(columns, labels, {"metadata": "age", "value": "age"}, "feature")


def make_res(classes, means, scores):
    cells = [np.where(IS_HIT, values, "") for values in (classes, scores)]
    p_values = np.where(IS_HIT, P_VALUES, "-")
    return "\n".join(map("\t".join, zip(TAXA, means.astype(str), *cells, p_values, strict=True)))


def make_qiime_slices(model):
    slices = {"lfc": model.effects, "q_val": Q_VALUES}
    metadata = {"intercept_groups": [f"{model.variable}::{model.reference}"]}
    return {"datapackage.json": json.dumps({"metadata": metadata})} | {
        f"{stem}_slice.csv": make_wide(model, "{term}", {"": values}, "id").to_csv(index=False)
        for stem, values in slices.items()
    }


def make_qiime_lines(model):
    name = f"{model.variable}::{model.level}"
    extra = {"variable": model.variable, "level": model.level, "reference": model.reference}
    schema = json.dumps({"fields": [{"name": "taxon"}, {"name": name, "extra": extra}]})
    slices = {"lfc": model.effects, "q": Q_VALUES, "diff": IS_HIT}
    return {
        f"{stem}.jsonl": f"{schema}\n"
        + make_frame({name: values}, "taxon").to_json(orient="records", lines=True)
        for stem, values in slices.items()
    }


def list_deseq_columns(model):
    return {
        "baseMean": np.arange(10, 16),
        "log2FoldChange": model.effects,
        "stat": model.effects * 3,
        "pvalue": P_VALUES,
        "padj": Q_VALUES,
    }


LINDA = {"reject": IS_HIT, "df": np.full(6, 40)}
ANCOM_TEST = {"W": np.abs(EFFECTS), "p_val": P_VALUES, "q_val": Q_VALUES, "diff_abn": IS_HIT}
#: Layouts that name their groups, by format.
NAMED_LAYOUTS = {
    "MaAsLin 2": lambda m: make_maaslin(m, {"coef": m.effects, "pval": P_VALUES, "qval": Q_VALUES}),
    "MaAsLin 3": lambda m: make_maaslin(
        m,
        {"coef": m.effects + 2, "null_hypothesis": 2, "qval_individual": Q_VALUES}
        | {"qval_joint": Q_VALUES, "error": "NA"},
    ),
    "MaAsLin 3, contrast test": lambda m: make_frame(
        {"test": f"{m.level}_vs_{m.reference}", "coef": m.effects, "qval_individual": Q_VALUES},
        "feature",
    ),
    "MaAsLin 3, as LEfSe": lambda m: make_res(f"{m.variable}_{m.level}", m.effects, m.effects),
    "ANCOM-BC": lambda m: make_wide(
        m, "{stem}.{term}", {"lfc": m.effects, "q_val": Q_VALUES, "diff_abn": IS_HIT}, "lfc.taxon"
    ),
    "ANCOM-BC2": lambda m: make_wide(
        m, "{stem}_{term}", {"lfc": m.effects, "p": P_VALUES, "q": Q_VALUES, "diff": IS_HIT}
    ),
    "ANCOM-BC2 trend test": lambda m: make_frame(
        {f"lfc_{m.term}": m.effects, f"lfc_{m.variable}mid": m.effects / 2}
        | {f"se_{m.term}": 0.3, **ANCOM_TEST, "passed_ss": True},
        "taxon",
    ),
    "QIIME 2 ANCOM-BC": make_qiime_slices,
    "QIIME 2 ANCOM-BC2": make_qiime_lines,
    "QIIME 1": lambda m: make_frame(
        {"Test-Statistic": 5, "P": P_VALUES, "FDR_P": Q_VALUES, "Bonferroni_P": Q_VALUES**0.2}
        | {f"{m.reference}_mean": 5, f"{m.level}_mean": 5 + m.effects},
        "OTU",
    ),
    "ALDEx2": lambda m: make_frame(
        {f"rab.win.{m.reference}": 5, f"rab.win.{m.level}": 5 + m.effects, "diff.btw": m.effects}
        | {"effect": m.effects / 2, "we.ep": P_VALUES, "we.eBH": Q_VALUES}
    ),
    "ALDEx2 GLM": lambda m: make_wide(
        m,
        "{term}:{stem}",
        {"Est": m.effects, "t.val": m.effects, "pval": P_VALUES, "pval.padj": Q_VALUES},
    ),
    "ALDEx2 GLM, earlier headers": lambda m: make_wide(
        m,
        "model.{term} {stem}",
        {"Estimate": m.effects, "Pr(>|t|)": P_VALUES, "Pr(>|t|).BH": Q_VALUES},
    ),
    "metacoder": lambda m: make_frame(
        {"treatment_1": m.level, "treatment_2": m.reference, "log2_median_ratio": m.effects}
        | {"median_diff": m.effects / 9, "wilcox_p_value": Q_VALUES},
        "taxon_names",
    ),
    "LinDA, output list": lambda m: make_wide(m, "{term}.{stem}", list_deseq_columns(m) | LINDA),
    "DESeq2, stacked": lambda m: make_long(
        list_deseq_columns(m), {"run": f"{m.level}_vs_{m.reference}"}, {"run": "X_vs_Y"}, "genus"
    ),
    "corncob": lambda m: make_frame(
        {"x": m.effects, "xmin": m.effects - 0.5, "xmax": m.effects + 0.5}
        | {"variable": f"{m.term}\nDifferential Abundance"},
        "taxa",
        IS_HIT,
    ),
    "scikit-bio, ancombc": lambda m: make_long(
        {"Log2(FC)": m.effects, "pvalue": P_VALUES, "qvalue": Q_VALUES, "Signif": IS_HIT},
        {"Covariate": f"{m.variable}[T.{m.level}]"},
        {"Covariate": "Intercept"},
        "FeatureID",
    ),
    "microbiomeMarker": lambda m: make_frame(
        {"enrich_group": m.enriched, "ef_lda": np.abs(m.effects), "padj": Q_VALUES}, "feature"
    ),
    "LEfSe": lambda m: make_res(m.enriched, np.full(6, 4.5), np.abs(m.effects)),
    "table, means": lambda m: make_frame(
        {f"Mean ({m.reference})": 5, f"Mean ({m.level})": 5 + m.effects}
        | {"P value": P_VALUES, "q-value (FDR)": Q_VALUES},
        "Genus",
    ),
    "table, phrases": lambda m: make_frame(
        {"Result": np.char.add("Higher in ", m.enriched), "p": P_VALUES, "FDR_BH": Q_VALUES}
    ),
}
#: Layouts in which a positive effect is raised by convention, and those without a direction.
UNNAMED_LAYOUTS = {
    "DESeq2": lambda m: make_frame(list_deseq_columns(m)),
    "DESeq2, s-values": lambda m: make_frame(
        {"baseMean": 9, "log2FoldChange": m.effects, "svalue": Q_VALUES}
    ),
    "LinDA": lambda m: make_frame(list_deseq_columns(m) | LINDA),
    "edgeR": lambda m: make_frame(
        {"logFC": m.effects, "logCPM": 9, "PValue": P_VALUES, "FDR": Q_VALUES}
    ),
    "limma": lambda m: make_frame(
        {"logFC": m.effects, "AveExpr": 9, "P.Value": P_VALUES, "adj.P.Val": Q_VALUES, "B": -2}
    ),
    "metagenomeSeq": lambda m: make_frame(
        {"logFC": m.effects, "fisherAdjP": 0.01, "pvalues": P_VALUES, "adjPvalues": Q_VALUES}
    ),
    "scikit-bio, dirmult_ttest": lambda m: make_frame(
        {"Log2(FC)": m.effects, "CI(2.5)": m.effects - 1, "qvalue": P_VALUES, "Signif": IS_HIT}
    ),
    "SIAMCAT": lambda m: make_frame(
        {"fc": m.effects, "p.val": P_VALUES, "p.adj": Q_VALUES, "pr.shift": 0.2}
    ),
    "SIAMCAT, later headers": lambda m: make_frame(
        {"fc.log10": m.effects, "beta": np.nan, "p.adj": Q_VALUES, "pr.shift": 0.2, "pr.all": 0.4}
    ),
    "lefser": lambda m: make_frame({"scores": m.effects}, "features", IS_HIT),
}
UNDIRECTED_LAYOUTS = {
    "ANCOM": lambda _: make_frame({"W": 30, "detected_0.9": False, "detected_0.7": IS_HIT}),
    "ANCOM, scikit-bio": lambda _: make_frame({"W": 30, "Signif": IS_HIT}),
    "ANCOM-BC global test": lambda _: make_frame(ANCOM_TEST),
    "ALDEx2 Kruskal–Wallis test": lambda _: make_frame(
        {"kw.ep": P_VALUES, "kw.eBH": Q_VALUES, "glm.eBH": P_VALUES}
    ),
}
LAYOUTS = NAMED_LAYOUTS | UNNAMED_LAYOUTS | UNDIRECTED_LAYOUTS
#: Without a signed effect, groups that are not identified give no direction and a warning.
UNSIGNED_LAYOUTS = {"microbiomeMarker", "LEfSe", "QIIME 1", "table, means", "table, phrases"}


def write_layout(layout, directory, rng):
    if isinstance(layout, dict):
        for name, text in layout.items():
            (directory / name).write_text(text)
        return directory
    path = directory / "result.txt"
    if isinstance(layout, str):
        path.write_text(layout)
        return path
    # Row names stay in the first column.
    start = int(layout.columns[0] == "")
    order = [*range(start), *start + rng.permutation(layout.shape[1] - start)]
    shuffled = layout.iloc[rng.permutation(len(layout)), order]
    decorate = DECORATIONS[rng.integers(len(DECORATIONS))]
    shuffled.rename(columns=decorate).to_csv(path, sep=rng.choice([",", "\t"]), index=False)
    return path


def test_every_producer_has_a_layout():
    assert {producer.name for producer in PRODUCERS} <= {name.split(",")[0] for name in LAYOUTS}


@pytest.mark.parametrize("name", LAYOUTS)
@settings(max_examples=4)
@given(seed=seeds, option=st.sampled_from([None, "contrast", "control"]))
def test_layout_reads_back_exactly_or_raises(tmp_path_factory, name, seed, option):
    rng = np.random.default_rng([seed, *name.encode()])
    groups = RECOGNIZED_GROUPS + UNRECOGNIZED_GROUPS
    disease, cases, controls = group = groups[rng.integers(len(groups))]
    variable = str(rng.choice(["group", "diagnosis", "Case_status", "arm"]))
    model = Model(variable, cases, controls, EFFECTS)
    if name in NAMED_LAYOUTS and rng.integers(2):
        model = Model(variable, controls, cases, -EFFECTS)
    stated = {option: cases if option == "contrast" else controls} if option else {}
    options = HitReadOptions(disease=[disease], **stated if name in NAMED_LAYOUTS else {})
    path = write_layout(LAYOUTS[name](model), tmp_path_factory.mktemp("result"), rng)
    try:
        table = read_hits(path, options)[1]
    except InputError as error:
        assert name in NAMED_LAYOUTS
        assert "`contrast`" in str(error)  # noqa: PT017
        # The usual names need no option.
        assert (cases, controls) != ("CRC", "control") or "trend" in name or option == "contrast"
        return
    is_unidentified = name in UNSIGNED_LAYOUTS and group in UNRECOGNIZED_GROUPS and not option
    signs = np.sign(EFFECTS) * (name not in UNDIRECTED_LAYOUTS and not is_unidentified)
    hits = table.rows[table.rows["significant"]]
    assert sorted(zip(hits["name"], hits["sign"], strict=True)) == sorted(
        zip(np.array(TAXA)[IS_HIT], signs[IS_HIT], strict=True)
    )
    assert ("`contrast`" in table.direction_note) == is_unidentified
