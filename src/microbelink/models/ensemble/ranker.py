"""The map from features to scores for one kind of pair: both ends seen, or one or both unseen."""

from dataclasses import asdict
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from microbelink.core.typing import BoolArray, Float32Array, FloatArray
from microbelink.models.ensemble.context import FoldContext
from microbelink.models.ensemble.features import FeatureBlock, State
from microbelink.models.ensemble.scaling import AsinhScaler
from microbelink.models.ensemble.training_data import LISTWISE_SPLITS, TrainingSet, count_repeats
from microbelink.solvers.mlp import MLPEnsemble, fit_intercepts
from microbelink.solvers.poisson import fit_poisson_ridge

#: By split. The links of one entity are correlated, so they carry less information per link.
_PENALTIES = {"pairs": 10.0, "diseases": 100.0, "microbes": 30.0, "both": 100.0}
#: With and without side information, which adds disease features to regularize.
_POISSON_PENALTY, _BARE_POISSON_PENALTY = 100.0, 30.0


class Ranker(NamedTuple):
    """Networks that order a disease's candidates, and a regression of its number of new links.

    The two are fitted separately. The number of new links depends on which links are held out,
    and a network that also predicts it overfits that noise. For a split that is not listwise, one
    intercept replaces the regression.
    """

    split: str
    scaler: AsinhScaler
    networks: MLPEnsemble
    disease_scaler: AsinhScaler
    #: The regression's weights, or the intercept.
    level_weights: FloatArray

    @classmethod
    def fit(cls, training_set: TrainingSet, context: FoldContext, split: str, seed: int) -> Self:
        """Train a ranker on the samples of `split`."""
        repeats = count_repeats(context.data)
        scaler = AsinhScaler.fit(training_set.features)
        disease_scaler = AsinhScaler.fit(training_set.disease_features)
        inputs, labels = scaler.transform_rows(training_set.features), training_set.labels
        offsets = training_set.log_popularity - np.log(training_set.probabilities)
        lengths, is_listwise = training_set.list_lengths, split in LISTWISE_SPLITS
        list_ids = np.repeat(np.arange(len(lengths)) * is_listwise, lengths)
        link_counts = np.bincount(list_ids, labels).astype(np.float64)
        mask = link_counts[list_ids] > 0
        # The links of one long list are correlated, so each has a lower weight.
        sample_weights = link_counts[list_ids[mask]] ** -0.5
        sample_weights *= labels.sum() / (sample_weights @ labels[mask])
        networks = MLPEnsemble.fit(
            inputs[mask],
            labels[mask],
            offsets[mask],
            list_ids[mask],
            sample_weights.astype(np.float32),
            np.flatnonzero(training_set.monotonic_features),
            _PENALTIES[split] * repeats,
            np.random.default_rng([seed, 2]),
        )
        logits = offsets + networks(inputs)
        if not is_listwise:
            intercept = fit_intercepts(logits, labels, list_ids).astype(float)
            return cls(split, scaler, networks, disease_scaler, intercept)
        # Estimate the total odds of each list from its sample.
        odds = np.exp(logits.astype(float)) * np.where(labels > 0, training_set.probabilities, 1)
        log_rates = np.log(np.bincount(list_ids, odds)) - training_set.log_exposure
        dispersion = link_counts @ link_counts / link_counts.sum()
        penalty = _BARE_POISSON_PENALTY if context.entities.is_bare else _POISSON_PENALTY
        poisson_weights = fit_poisson_ridge(
            np.c_[log_rates, disease_scaler.transform_rows(training_set.disease_features)],
            link_counts,
            training_set.log_exposure.astype(float),
            penalty * dispersion * repeats,
        )
        return cls(split, scaler, networks, disease_scaler, poisson_weights)

    @classmethod
    def from_state(cls, split: str, state: State) -> Self:
        """Invert `get_state`."""
        scaler, networks, disease_scaler = (
            select_state(state, f"{split}.{name}")
            for name in ("scaler", "networks", "disease_scaler")
        )
        parts = AsinhScaler(**scaler), MLPEnsemble(**networks), AsinhScaler(**disease_scaler)
        return cls(split, *parts, state[f"{split}.level_weights"])

    def get_state(self) -> dict[str, NDArray[Any]]:
        """Return the trained arrays, by names that start with the split."""
        parts = {
            "scaler": self.scaler._asdict(),
            "networks": asdict(self.networks),
            "disease_scaler": self.disease_scaler._asdict(),
        }
        return {f"{self.split}.level_weights": self.level_weights} | {
            f"{self.split}.{part}.{name}": array
            for part, arrays in parts.items()
            for name, array in arrays.items()
        }

    def score(self, block: FeatureBlock, offsets: Float32Array, mask: BoolArray) -> FloatArray:
        """Return microbes × rows. A disease's expected links are shared within `mask`."""
        inputs = self.scaler.transform(block.values, block.shape)
        outputs = self.networks(inputs.reshape(len(inputs), -1).T)
        logits: FloatArray = outputs.reshape(block.shape).astype(float) + offsets
        if self.split not in LISTWISE_SPLITS:
            return np.asarray(logits + self.level_weights)
        log_exposure = block.context.compute_log_exposure(block.rows)
        log_rates = compute_log_total(logits, mask) - log_exposure
        disease_inputs = self.disease_scaler.transform_rows(block.stack_disease_features())
        levels = np.c_[log_rates, disease_inputs] @ self.level_weights
        return np.asarray(logits - log_rates + levels)


def select_state(state: State, prefix: str) -> dict[str, NDArray[Any]]:
    """Return the arrays whose names start with `prefix` and a dot, by the rest of the name."""
    prefix += "."
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}


def compute_log_total(logits: FloatArray, candidates: BoolArray) -> FloatArray:
    """Return log Σ exp over each column's candidates, or over all rows if it has none."""
    mask = candidates | ~candidates.any(axis=0)
    return np.asarray(logsumexp(np.where(mask, logits, -np.inf), axis=0))
