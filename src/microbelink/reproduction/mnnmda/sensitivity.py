"""The sensitivity of MNNMDA to its parameters and to false associations."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.typing import FloatArray
from microbelink.evaluation.fitting import Estimator
from microbelink.io.result import Result
from microbelink.model_selection.splits import Split, SplitConfig
from microbelink.models.base import Model
from microbelink.reproduction.claims import Comparison
from microbelink.reproduction.context import RunContext, Section, mask_test_cells
from microbelink.reproduction.figures import plot_claims
from microbelink.reproduction.grid_search import search_grid
from microbelink.reproduction.mnnmda.inputs import load_with_authors_files
from microbelink.reproduction.mnnmda.published import DATASETS, TABLE_2


def run_grid_search(context: RunContext) -> Section:
    """Reproduce Figure 2."""
    description = "CVS1 on HMDAD, with every point on the same folds."
    return search_grid(context, "mnnmda", partial(_evaluate_protocols, context), description)


def evaluate_false_links(context: RunContext) -> Section:
    """Reproduce Table 2."""
    claims, config = [], context.make_config("cvs1")
    for percent, published in TABLE_2.items():
        estimators = {
            name: partial(_score_with_false_links, context.make_model(name), config, percent)
            for name in ("mnnmda", "popularity")
        }
        results = _evaluate_protocols(context, estimators)
        comparison = Comparison("Table 2", f"{percent}% false", {"mnnmda": published}, results)
        claims += comparison.make_claims("mnnmda")
    description = (
        "CVS1 on HMDAD. As in the authors' program, a fraction of each fold's unknown training "
        "pairs become links, the test set is unchanged, and the similarity files remain those of "
        "the true links. (The paper's text adds the false links before splitting.) Popularity is "
        "trained on the same false links."
    )
    figure = plot_claims(claims, "Table 2: false associations among HMDAD's training pairs")
    return Section("Table 2: false associations", [description], claims, figures={"table2": figure})


def add_false_links(split: Split, config: SplitConfig, percent: int) -> Associations:
    """Return the training data with `percent` of the unknown non-test pairs labeled as links."""
    labels = split.train.matrix.toarray()
    pool = np.flatnonzero((labels == 0) & ~mask_test_cells(split, config))
    # The permutation is independent of `percent`, so the sets of false links are nested.
    rng = np.random.default_rng([config.seed, split.repeat, 3, split.number])
    labels.flat[rng.permutation(pool)[: len(pool) * percent // 100]] = 1
    return Associations.from_labels(split.train.disease_axis, split.train.microbe_axis, labels)


def _score_with_false_links(
    model: Model, config: SplitConfig, percent: int, split: Split
) -> FloatArray:
    return model.fit(add_false_links(split, config, percent)).scores_.to_numpy()


def _evaluate_protocols(
    context: RunContext, models: Mapping[str, Estimator]
) -> tuple[Result, Result]:
    """Run CVS1 on HMDAD with and without the authors' files."""
    authors = context.evaluate(load_with_authors_files(context, "HMDAD"), models, allow_leak=True)
    return authors, context.evaluate(context.load_data(DATASETS["HMDAD"]), models)
