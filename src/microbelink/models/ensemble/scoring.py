"""Scoring of blocks of pairs, each pair by the ranker for its kind."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from microbelink.core.associations import Associations
from microbelink.core.typing import BoolArray, FloatArray, IntArray
from microbelink.models.ensemble.context import FoldContext
from microbelink.models.ensemble.entity_features import EntityFeatures
from microbelink.models.ensemble.features import MAX_THREADS, FeatureBlock, FeatureGroups, State
from microbelink.models.ensemble.ranker import Ranker, compute_log_total
from microbelink.models.ensemble.training_data import MAX_FOLDS, sample_training_set
from microbelink.parallel.threads import run_in_threads

#: The split that simulates a pair, by whether its disease and its microbe are unseen.
_UNSEEN_SPLITS = {(True, False): "diseases", (False, True): "microbes", (True, True): "both"}
#: A candidate with a positive specificity is known for at least this many diseases.
_MIN_SUPPORT = 2
#: At 1, popular microbes lead every list; at 0, the rarest do.
_SHARE_EXPONENT = 0.25


class EnsembleScorer:
    """The fitted state of an `Ensemble` on pairs. An entity is unseen if it has no link.

    It is trained on construction, unless `state` holds the result of `get_state`.
    """

    def __init__(
        self, data: Associations, groups: FeatureGroups, seed: int, state: State | None = None
    ) -> None:
        self.context = FoldContext(data, EntityFeatures(data))
        self.groups, self._seed = groups, seed
        self.unseen_diseases = self.context.disease_degrees == 0
        self.unseen_microbes = self.context.microbe_degrees == 0
        #: For each disease: the log of its candidates' total odds, or NaN until it is scored.
        self.log_totals = np.full(data.shape[0], np.nan)
        splits = {name.partition(".")[0] for name in state or ()}
        self._rankers: dict[str, Ranker | None] = {
            split: Ranker.from_state(split, state or {}) for split in sorted(splits)
        }
        self.get_ranker(unseen_disease=False, unseen_microbe=False)

    def get_state(self) -> dict[str, NDArray[Any]]:
        """Return the arrays of the rankers that have been trained, by name."""
        states = (ranker.get_state() for ranker in self._rankers.values() if ranker)
        return {name: array for state in states for name, array in state.items()}

    def get_ranker(self, unseen_disease: bool, unseen_microbe: bool) -> Ranker | None:
        """Return the ranker for this kind of pair, or None if the data is too small to train it.

        Those for unseen entities are trained on first use: most folds have such entities, and
        few evaluations score them.
        """
        split = _UNSEEN_SPLITS.get((unseen_disease, unseen_microbe), "pairs")
        if split not in self._rankers:
            samples = sample_training_set(self.context, self.groups, split, self._seed)
            # The products are small, and the result must not depend on the number of cores.
            with threadpool_limits(1, "blas"):
                self._rankers[split] = samples and Ranker.fit(
                    samples, self.context, split, self._seed
                )
        return self._rankers[split]

    def train_rankers(
        self, unseen_diseases: Iterable[bool], unseen_microbes: Iterable[bool]
    ) -> None:
        """Train the ranker for each combination of these flags, unless it is trained."""
        for kind in product(set(unseen_diseases), set(unseen_microbes)):
            self.get_ranker(*kind)

    def split_blocks(self, rows: IntArray) -> list[IntArray]:
        """Return indices into `rows`, in blocks of diseases that are all seen or all unseen."""
        unseen = self.unseen_diseases[rows]
        split = self.context.split_blocks
        return split(np.flatnonzero(~unseen)) + split(np.flatnonzero(unseen))

    def mask_candidates(self, rows: IntArray) -> BoolArray:
        """Return microbes × `rows`: the unlabeled pairs whose microbe has a link."""
        labels = self.context.data.matrix[rows] + self.context.data.negatives[rows]
        return np.asarray((labels.T.toarray() == 0) & ~self.unseen_microbes[:, None])

    def score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """Return the scores as `rows` × `columns`."""
        scores = np.empty((len(rows), len(columns)))
        # Train first, so that two threads never train the same ranker.
        self.train_rankers(self.unseen_diseases[rows], self.unseen_microbes[columns])

        def fill_block(indices: IntArray) -> None:
            block = FeatureBlock(self.context, self.groups, rows[indices])
            scores[indices] = self.score_block(block, columns).T

        run_in_threads(fill_block, self.split_blocks(rows), "Scoring", MAX_THREADS)
        return scores

    def score_block(self, block: FeatureBlock, columns: IntArray) -> FloatArray:
        """Return the scores as `columns` × rows, for a block from `split_blocks`."""
        context, rows = self.context, block.rows
        candidates, unseen_disease = self.mask_candidates(rows), self.unseen_diseases[rows[0]]
        offsets = context.compute_log_popularity(rows, np.arange(block.shape[0])[:, None])
        scores = np.empty((len(columns), len(rows)))
        for unseen_microbe in np.unique(self.unseen_microbes[columns]).tolist():
            if ranker := self.get_ranker(unseen_disease, unseen_microbe):
                logits = ranker.score(block, offsets, candidates)
                logits += self._compute_unseen_offset(unseen_disease, unseen_microbe)
            else:
                logits = offsets - np.log(MAX_FOLDS * (context.links.nnz + 1.0))
            if not unseen_microbe:
                logits = logits + context.compute_regression_term(rows)
                self.log_totals[rows] = compute_log_total(logits, candidates)
            mask = self.unseen_microbes[columns] == unseen_microbe
            scores[mask] = logits[columns[mask]]
        return scores

    def compute_lifts(
        self, scores: FloatArray, rows: IntArray, columns: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the lift and the specificity of the pairs at these indices, which broadcast.

        The lift is a pair's share of its disease's odds, over its share under popularity. The
        specificity is log₂ lift, weighted by that share.
        """
        data, degrees = self.context.data, self.context.data.degrees("microbe")
        weights = degrees + 0.5
        seen_weights = weights * ~self.unseen_microbes
        if len(unscored := np.unique(rows[np.isnan(self.log_totals[rows])])):
            self.score(unscored, np.argmax(seen_weights, keepdims=True))
        totals = seen_weights.sum() - (data.matrix + data.negatives) @ seen_weights
        baseline = weights[columns] / np.maximum(totals[rows], weights[columns])
        log_totals = self.log_totals[rows]
        shares = np.where(np.isnan(log_totals), baseline, np.exp(scores - log_totals))
        bits = shares**_SHARE_EXPONENT * np.log2(np.maximum(shares, 1e-300) / baseline)
        is_supported = degrees[columns] >= _MIN_SUPPORT
        return shares / baseline, np.where(is_supported, bits, np.minimum(bits, 0))

    def _compute_unseen_offset(self, unseen_disease: bool, unseen_microbe: bool) -> float:
        """Return the offset that puts pairs with an unseen entity on the scale of the others.

        In training, an unseen entity has the mean degree and all its links are held out. The
        offset rescales that to popularity's assumption: half a link, of which one fold is held out.
        """
        axes = [self.context.disease_degrees] * int(unseen_disease)
        axes += [self.context.microbe_degrees] * int(unseen_microbe)
        ratios = [0.5 / degrees[degrees > 0].mean() for degrees in axes]
        return float(np.log(np.prod(ratios) / MAX_FOLDS)) if ratios else 0.0
