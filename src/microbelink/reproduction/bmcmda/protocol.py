"""The paper's cross-validation, in which a test cell is unobserved, whether it is a link or not.

The paper has labels of +1 and −1 but does not define its −1 labels. Here every unknown pair is −1.
For a model without negative labels, masking an unknown pair has no effect.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.typing import ENTITY_TYPES, BoolArray, FloatArray, IntArray
from microbelink.evaluation.fitting import evaluate_split
from microbelink.evaluation.summary import EvaluationSummary
from microbelink.io.result import Result
from microbelink.model_selection.splits import Split, SplitConfig
from microbelink.models.base import Model
from microbelink.models.bmcmda import BMCMDA
from microbelink.parallel.processes import run_tasks
from microbelink.reproduction.context import mask_test_cells
from microbelink.similarity.duplicates import find_duplicate_profiles


def score_with_mask(model: Model, data: Associations, mask: BoolArray) -> FloatArray:
    """Return all scores of a fit in which the cells of `mask` are unobserved."""
    if isinstance(model, BMCMDA):
        return model.complete(np.where(mask, 0, 2 * data.matrix.toarray() - 1))[0].astype(float)
    return model.fit(data.drop_pairs(*np.nonzero(mask))).scores_.to_numpy()


def score_masked_split(model: Model, config: SplitConfig, split: Split) -> FloatArray:
    """Return the scores of one split of the paper's five-fold protocol."""
    return score_with_mask(model, split.train, mask_test_cells(split, config))


def score_each_cell(model: Model, data: Associations, jobs: int = 1) -> FloatArray:
    """Return each cell's score from a fit in which only that cell is unobserved.

    Entities with equal profiles are interchangeable, so one of each group is refitted.
    """
    diseases, microbes = (
        find_duplicate_profiles(data, entity_type) for entity_type in ENTITY_TYPES
    )
    block = np.ix_(diseases.first, microbes.first)
    scores = score_with_mask(model, data, np.zeros(data.shape, dtype=bool))[block]
    needs_refit = (data.matrix.toarray()[block] > 0) | isinstance(model, BMCMDA)
    rows, columns = np.nonzero(needs_refit)
    cells, task = (
        np.c_[diseases.first[rows], microbes.first[columns]],
        partial(_score_cell, model, data),
    )
    scores[needs_refit] = run_tasks(task, cells, "Refitting", len(cells), jobs)
    return np.asarray(scores[np.ix_(diseases.group, microbes.group)])


def evaluate_each_cell(models: Mapping[str, Model], data: Associations, jobs: int = 1) -> Result:
    """Run the paper's leave-one-out, which tests each cell once and ranks all cells together."""
    rows, columns = map(np.arange, data.shape)
    split = Split(0, 0, 0, data, rows, columns, data.matrix, data.negatives, left_out=0)
    estimators = {
        label: lambda split, model=model: score_each_cell(model, split.train, jobs)
        for label, model in models.items()
    }
    return Result(
        EvaluationSummary([evaluate_split(estimators, SplitConfig(), split)]).build_tables()
    )


def _score_cell(model: Model, data: Associations, cell: IntArray) -> float:
    mask = np.zeros(data.shape, dtype=bool)
    mask[*cell] = True
    return float(score_with_mask(model, data, mask)[*cell])
