"""The ranker's training set: each inner fold's held-out links, with features from the rest."""

from collections.abc import Iterator
from contextlib import suppress
from math import ceil
from typing import NamedTuple

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.typing import BoolArray, Float32Array, IntArray
from microbelink.model_selection.splits import Split, SplitConfig
from microbelink.models.ensemble.context import FoldContext
from microbelink.models.ensemble.entity_features import EntityFeatures
from microbelink.models.ensemble.features import MAX_THREADS, FeatureBlock, FeatureGroups
from microbelink.parallel.threads import run_in_threads

#: The splits that test all candidates of a disease, which can then be ranked as one list.
LISTWISE_SPLITS = ("pairs", "diseases")
MAX_FOLDS = 10

#: Small data is split repeatedly to reach `_MIN_LINKS`; large data is sampled to `_MAX_LINKS`.
_MIN_LINKS, _MAX_LINKS, _MAX_REPEATS = 3000, 20_000, 4
_NEGATIVES_PER_LINK = 12
#: The unknown pairs of popular entities are the hard negatives, so they are oversampled.
_POPULARITY_EXPONENT = 0.6


class TrainingSet(NamedTuple):
    """Held-out links and sampled unknown pairs, with a list for each disease in each fold."""

    #: For each pair. `probabilities` are those with which an unknown pair is sampled.
    features: Float32Array
    labels: Float32Array
    log_popularity: Float32Array
    probabilities: Float32Array
    #: For each list.
    list_lengths: IntArray
    disease_features: Float32Array
    log_exposure: Float32Array
    #: For each feature: whether the score must be non-decreasing in it.
    monotonic_features: BoolArray


def count_repeats(data: Associations) -> int:
    """Return the number of repeats of the inner cross-validation."""
    return min(ceil(_MIN_LINKS / max(data.matrix.nnz, 1)), _MAX_REPEATS)


def sample_training_set(
    context: FoldContext, groups: FeatureGroups, split: str, seed: int
) -> TrainingSet | None:
    """Sample a training set, or return None if the data is too small for `split`."""

    def sample_fold(fold: Split) -> list[TrainingSet]:
        return list(_sample_blocks(fold, context.entities, groups, split, seed))

    # Small data spends its time in the interpreter, where threads do not help.
    max_workers = MAX_THREADS if count_repeats(context.data) == 1 else 1
    if not (folds := list(_iter_folds(context.data, split, seed))):
        return None
    samples = run_in_threads(sample_fold, folds, "Learning", max_workers)
    blocks = [block for sample in samples for block in sample]
    *arrays, monotonic_masks = zip(*blocks, strict=True)
    training_set = TrainingSet._make([*map(np.concatenate, arrays), monotonic_masks[0]])
    return training_set if 0 < training_set.labels.sum() < len(training_set.labels) else None


def _iter_folds(data: Associations, split: str, seed: int) -> Iterator[Split]:
    unit_counts: dict[str, int] = {
        "pairs": data.matrix.nnz,
        "diseases": int(np.count_nonzero(data.degrees("disease"))),
        "microbes": int(np.count_nonzero(data.degrees("microbe"))),
        "both": 3,  # On each axis, which makes nine folds.
    }
    fold_count = max(min(unit_counts[split], MAX_FOLDS), 2)
    config = SplitConfig(split, folds=fold_count, repeats=count_repeats(data), seed=seed)
    link_count = 0
    with suppress(InputError):  # The data is too small for the split.
        for fold in config.iter_splits(data):
            if fold.links.nnz:
                yield fold
            if (link_count := link_count + fold.links.nnz) >= _MAX_LINKS:
                return


def _sample_blocks(
    fold: Split, entities: EntityFeatures, groups: FeatureGroups, split: str, seed: int
) -> Iterator[TrainingSet]:
    context = FoldContext(fold.train, entities)
    rng = np.random.default_rng([seed, 1, fold.repeat, fold.number])
    row_sample = np.flatnonzero(rng.random(len(fold.rows)) * fold.links.nnz < _MAX_LINKS)
    row_weights = (context.disease_degrees[fold.rows] + 0.5) ** _POPULARITY_EXPONENT
    column_weights = (context.microbe_degrees[fold.columns] + 0.5) ** _POPULARITY_EXPONENT
    column_weights /= column_weights.sum()
    negative_counts = _NEGATIVES_PER_LINK * fold.links.nnz * row_weights / row_weights.sum()
    if split in LISTWISE_SPLITS:
        # Only lists with a link train the order. The intercept of each list undoes this bias.
        negative_counts = (negative_counts + 2 * _NEGATIVES_PER_LINK * fold.links.sum(axis=1)) / 3
    for indices in context.split_blocks(row_sample):
        rows, link_mask = fold.rows[indices], fold.links[indices].toarray() > 0
        probabilities = np.outer(negative_counts[indices], column_weights).clip(max=1)
        sample_mask = link_mask | (rng.random(probabilities.shape, np.float32) < probabilities)
        sample_mask[fold.excluded[indices].nonzero()] = False
        block_rows, _ = cells = np.nonzero(sample_mask)
        columns, nonempty = fold.columns[cells[1]], sample_mask.any(axis=1)
        block = FeatureBlock(context, groups, rows)
        yield TrainingSet(
            features=block.take_pairs(block_rows, columns),
            labels=link_mask[cells].astype(np.float32),
            log_popularity=context.compute_log_popularity(rows[block_rows], columns),
            probabilities=probabilities[cells].astype(np.float32),
            list_lengths=sample_mask.sum(axis=1)[nonempty],
            disease_features=block.stack_disease_features()[nonempty],
            log_exposure=context.compute_log_exposure(rows)[nonempty],
            monotonic_features=np.equal(block.scopes, "pair"),
        )
