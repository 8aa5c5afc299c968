"""BMCMDA's grid and its leave-one-out comparison: Figures 4 to 6."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from microbelink.evaluation.summary import BASELINE
from microbelink.io.result import Result
from microbelink.models.base import Model
from microbelink.reproduction.bmcmda.network import DATASET
from microbelink.reproduction.bmcmda.protocol import evaluate_each_cell, score_masked_split
from microbelink.reproduction.claims import RANDOM_TOLERANCE, Areas, Claim, Comparison, get_areas
from microbelink.reproduction.context import RunContext, Section
from microbelink.reproduction.figures import plot_claims, plot_protocol_curves, tabulate_curves
from microbelink.reproduction.grid_search import search_grid

_COMPARATORS = ("katzhmda", "rknnmda", "svd")
#: BMCMDA's published results, and its lead over KATZHMDA of "~ 7%" and "~ 5%".
_PUBLISHED, _PUBLISHED_LEAD = Areas(0.906, 0.526), Areas(0.07, 0.05)


def run_grid_search(context: RunContext) -> Section:
    """Reproduce Figure 4."""
    associations, config = context.load_data(DATASET), context.make_config("cvs1")

    def evaluate_protocols(models: Mapping[str, Model]) -> tuple[Result, Result]:
        masked = {key: partial(score_masked_split, model, config) for key, model in models.items()}
        return context.evaluate(associations, masked), context.evaluate(associations, models)

    description = (
        "Known and unknown pairs are each split into five folds, and one fold of each is the test "
        "set. The paper does not define its −1 labels, so `authors_protocol` is a reconstruction: "
        "unknown pairs are −1, and the test cells, known or not, are unobserved. That hides their "
        "labels but tells the solver which cells are tested. `leak_free` is the model as `predict` "
        "runs it, with no information on the test set, on the same folds."
    )
    return search_grid(context, "bmcmda", evaluate_protocols, description)


def run_leave_one_out(context: RunContext) -> Section:
    """Reproduce Figures 5 and 6."""
    associations, setting = context.load_data(DATASET), "leave-one-out"
    models = {name: context.make_model(name) for name in ("bmcmda", *_COMPARATORS, BASELINE)}
    authors = evaluate_each_cell(models, associations, context.jobs)
    results = authors, (leak_free := context.evaluate(associations, models, "loo"))
    comparison = Comparison("Figure 5", setting, {"bmcmda": _PUBLISHED}, results)
    claims = comparison.make_claims(*models)
    claims.append(comparison.make_rank_claim("bmcmda", _COMPARATORS, "auroc"))
    leads = [np.subtract(areas["bmcmda"], areas["katzhmda"]) for areas in map(get_areas, results)]
    measures = (f"lead over katzhmda in {metric}" for metric in ("AUROC", "AUPR"))
    rows = zip(measures, _PUBLISHED_LEAD, *leads, Areas(), RANDOM_TOLERANCE, strict=True)
    claims += [Claim("Figure 6", setting, "bmcmda", *row) for row in rows]
    paragraphs = (
        f"`authors_protocol` masks each of the {np.prod(associations.shape):,} cells in turn, "
        "known or not, and ranks all cells by their scores when masked. It is a reconstruction, "
        "as the paper does not define its −1 labels. So are RKNNMDA and the rank of SVD, whose "
        "results the paper gives only in plots. Its lead of “~ 7%” and “~ 5%” is read as "
        "percentage points.",
        "`leak_free` is `evaluate --split loo`: each link is ranked among the unknown pairs of its "
        f"refit. It tests {leak_free.about['links_tested']:,} links, and leaves out "
        f"{leak_free.about['links_left_out']:,} that are an entity's only link, since a degree of "
        "0 leaks the label. The links are graded a fifth at a time, against all unknown pairs, "
        "which lowers every AUPR. Compare values only within a column.",
    )
    figures = {
        "loo": plot_claims(claims, "Figure 5: leave-one-out on HMDAD"),
        "curves": plot_protocol_curves(results, "Figure 6, leave-one-out on HMDAD"),
    }
    title, tables = "Figures 5 and 6: leave-one-out", {"curves": tabulate_curves(results)}
    return Section(title, paragraphs, claims, tables=tables, figures=figures)
