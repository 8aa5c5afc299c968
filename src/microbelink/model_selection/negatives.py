"""Negative sampling: the unknown pairs against which held-out links are ranked."""

from typing import NamedTuple

import numpy as np

from microbelink.core.typing import BoolArray, IntArray
from microbelink.model_selection.splits import Split, SplitConfig


class EvaluationPairs(NamedTuple):
    """The cells of a split's block that enter the metrics."""

    #: Every pair that a candidate list would contain.
    candidates: BoolArray
    link_rows: IntArray
    link_columns: IntArray
    #: A mask or indices into the flattened block.
    negatives: BoolArray | IntArray


def sample_evaluation_pairs(split: Split, config: SplitConfig) -> EvaluationPairs | None:
    """Return the split's links and negatives, or None if either set is empty."""
    candidates, (rows, columns) = split.get_candidate_mask(), split.links.nonzero()
    unknown = candidates.copy()
    unknown[rows, columns] = False
    if not len(rows) or not unknown.any():
        return None
    rng = np.random.default_rng([config.seed, split.repeat, 1, split.number])
    negatives: BoolArray | IntArray = unknown.ravel()
    if config.negatives == "fold":
        # All splits of a repeat use one seed, so that their negatives are disjoint.
        repeat_rng = np.random.default_rng([config.seed, split.repeat, 2])
        fold_ids = repeat_rng.integers(0, config.folds, split.train.shape, dtype=np.int32)
        in_fold = fold_ids[split.rows][:, split.columns] == split.fold % config.folds
        negatives = np.flatnonzero(unknown & in_fold)
    elif config.negatives == "balanced":
        pool = np.flatnonzero(unknown)
        negatives = rng.choice(pool, min(len(rows), len(pool)), replace=False)
    elif config.negatives == "degree":
        matches = _match_degrees(split, unknown, rng)
        rows, columns, negatives = (array[matches >= 0] for array in (rows, columns, matches))
    return EvaluationPairs(candidates, rows, columns, negatives) if len(negatives) else None


def _match_degrees(split: Split, unknown: BoolArray, rng: np.random.Generator) -> IntArray:
    """Return, for each link, the flat index of an unknown pair in the same degree bins, or -1."""
    row_bins = _compute_degree_bins(split.train.degrees("disease")[split.rows])
    column_bins = _compute_degree_bins(split.train.degrees("microbe")[split.columns])
    link_rows, link_columns = split.links.nonzero()
    link_bins = np.c_[row_bins[link_rows], column_bins[link_columns]]
    matches = np.full(len(link_bins), -1)
    for bins in np.unique(link_bins, axis=0):
        rows, columns = np.flatnonzero(row_bins == bins[0]), np.flatnonzero(column_bins == bins[1])
        if len(pool := np.flatnonzero(unknown[np.ix_(rows, columns)])):
            links = np.flatnonzero((link_bins == bins).all(axis=1))
            sample = rng.choice(pool, len(links), replace=len(pool) < len(links))
            row, column = np.divmod(sample, len(columns))
            matches[links] = rows[row] * unknown.shape[1] + columns[column]
    return matches


def _compute_degree_bins(degrees: IntArray) -> IntArray:
    """Return the half-octave bin ⌊2·log₂ d⌋ + 1 in exact arithmetic, or 0 for degree 0."""
    return np.asarray(np.frexp(degrees.astype(np.float64) ** 2)[1])
