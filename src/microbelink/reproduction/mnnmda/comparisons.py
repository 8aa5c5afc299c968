"""MNNMDA against its comparators: Tables 3 and 4, and Figures 3 and 4."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from microbelink.io.result import Result
from microbelink.reproduction.claims import DETERMINISTIC_TOLERANCE, Comparison
from microbelink.reproduction.context import RunContext, Section
from microbelink.reproduction.figures import plot_claims, plot_protocol_curves, tabulate_curves
from microbelink.reproduction.mnnmda.inputs import load_similarity_variants, load_with_authors_files
from microbelink.reproduction.mnnmda.published import CLASSICAL, DATASETS, NEURAL, TABLE_3, TABLE_4

_CURVE_FIGURES = {"HMDAD": "Figure 3", "Disbiome": "Figure 4"}
_SIMILARITY_REMARK = (
    "`mnnmda, real similarities` replaces the files with semantic similarity from the disease "
    "ontology and taxonomic similarity from NCBI's tree, neither of which depends on the links."
)
_NEURAL_REMARK = (
    "GATMDA receives the files, as in the authors' program, but averages them with the training "
    "kernel, where that program uses them alone. KGNMDA's graph is built from the taxonomy and the "
    "ontology, since the original is unavailable. Each is run for one repeat."
)


def evaluate_held_out_pairs(context: RunContext) -> Section:
    """Reproduce Table 3 and Figures 3 and 4."""
    claims, figures, tables = [], {}, {}
    for name, published in TABLE_3.items():
        comparators = _get_comparators(context) if name in _CURVE_FIGURES else ()
        results, labels = _evaluate_protocols(context, name, "cvs1", comparators)
        comparison = Comparison("Table 3", f"{name} CVS1", {"mnnmda": published}, results)
        claims += comparison.make_claims(*labels)
        if comparators:
            curves, key = replace(comparison, source=_CURVE_FIGURES[name]), f"curves_{name.lower()}"
            claims += curves.make_claims(*comparators)
            claims += [curves.make_rank_claim("mnnmda", comparators, m) for m in ("auroc", "aupr")]
            figures[key] = plot_protocol_curves(results, f"{curves.source}, CVS1 on {name}")
            tables[key] = tabulate_curves(results)
    description = (
        "Known and unknown pairs are each split into five folds, and one fold of each is the test "
        "set. The classical comparators never read the similarity files, so their two columns "
        "agree; the paper gives their results only in plots. Disbiome's microbe file is not in the "
        "authors' repository, so the complete kernel replaces it. On Combined their program uses "
        "no file, and the row with real similarities has one repeat."
    )
    title = "Table 3, Figures 3 and 4: held-out pairs"
    figures = {"table3": plot_claims(claims, title), **figures}
    paragraphs = [description, _SIMILARITY_REMARK, _NEURAL_REMARK if context.neural else ""]
    return Section(title, paragraphs, claims, tables=tables, figures=figures)


def evaluate_new_entities(context: RunContext) -> Section:
    """Reproduce Table 4."""
    claims = []
    for split, published in TABLE_4.items():
        results, labels = _evaluate_protocols(context, "HMDAD", split, _get_comparators(context))
        comparison = Comparison("Table 4", f"HMDAD {split.upper()}", published, results)
        claims += comparison.make_claims(*labels, *CLASSICAL, tolerance=DETERMINISTIC_TOLERANCE)
        claims += comparison.make_claims(*NEURAL)
    description = (
        "As in the authors' program, one disease (CVS2) or one microbe (CVS3) is held out at a "
        "time, its pairs are the test set, and the metrics are averaged. (The paper's text holds "
        "out a fifth at a time.)"
    )
    title = "Table 4: new diseases and new microbes"
    paragraphs = [description, _SIMILARITY_REMARK, _NEURAL_REMARK if context.neural else ""]
    return Section(title, paragraphs, claims, figures={"table4": plot_claims(claims, title)})


def _get_comparators(context: RunContext) -> tuple[str, ...]:
    return (*CLASSICAL, *NEURAL) if context.neural else CLASSICAL


def _evaluate_protocols(
    context: RunContext, name: str, split: str, comparators: Sequence[str]
) -> tuple[tuple[Result, Result], list[str]]:
    """Return the results of the two protocols, and the labels of their MNNMDA rows."""
    associations, models = context.load_data(DATASETS[name]), ["mnnmda", *comparators]
    common = [context.evaluate(associations, [m for m in models if m not in NEURAL], split)]
    if neural := [model for model in models if model in NEURAL]:
        common.append(context.evaluate(associations, neural, split, single_repeat=True))
    # Only these two models read the authors' files, and on Combined neither does.
    leaked = [
        context.evaluate(load_with_authors_files(context, name), [m], split, m in NEURAL, True)
        for m in ("mnnmda", "gatmda")
        if name != "Combined" and m in models
    ]
    # A similarity prevents the merging of duplicate profiles, so Combined is 40 times as slow.
    variants = {
        label: context.evaluate(
            data, {label: context.make_model("mnnmda")}, split, name == "Combined"
        )
        for label, data in load_similarity_variants(context, name).items()
    }
    results = _merge_results(*leaked, *common), _merge_results(*common, *variants.values())
    return results, ["mnnmda", *variants]


def _merge_results(*results: Result) -> Result:
    """Take each model's summary row and curves from the first result that has the model."""
    keys = {"summary": ["model"], "curves": ["model", "curve", "x"]}
    tables = {name: pd.concat(result.tables[name] for result in results) for name in keys}
    return Result({name: table.drop_duplicates(keys[name]) for name, table in tables.items()})
