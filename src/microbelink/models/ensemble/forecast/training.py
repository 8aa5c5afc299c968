"""Training of the forecast: each signature is predicted from the other studies up to its year."""

from collections.abc import Callable, Iterable, Sequence
from operator import call
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from microbelink.core.typing import BoolArray, Float32Array, FloatArray, IntArray
from microbelink.models.ensemble.features import MAX_THREADS
from microbelink.models.ensemble.forecast.corpus import Corpus
from microbelink.models.ensemble.forecast.features import (
    Cells,
    Feature,
    iter_direction_features,
    iter_level_inputs,
    iter_report_features,
)
from microbelink.models.ensemble.forecast.weights import SignatureWeights
from microbelink.parallel.threads import run_in_threads
from microbelink.solvers.logistic import fit_logistic_ridge
from microbelink.solvers.mlp import MLPEnsemble

#: Training costs held-out signatures × records. Beyond this budget the signatures are sampled.
_MAX_COST, _MIN_SIGNATURES = 7e7, 400
#: The unreported taxa that are sampled for a signature: a constant, and more for each report.
_BASE_NEGATIVES, _NEGATIVES_PER_REPORT = 20, 1.5
#: With fewer reports than this, the networks are not trained.
_MIN_NETWORK_REPORTS = 300
#: The reports of one signature are correlated, so each weighs its number to this power.
_REPORT_EXPONENT, _DIRECTION_EXPONENT = -0.15, -0.75
#: The weight of a taxon that the disease already has, relative to a candidate.
_KNOWN_WEIGHT = 0.25
_NETWORK_PENALTY, _DIRECTION_PENALTY = 30.0, 25.0
#: Of the calibration's inputs that vary within a signature, of the study counts and of the 1.
_CELL_PENALTY, _COUNT_PENALTY, _INTERCEPT_PENALTY = 20.0, 75.0, 0.2
#: Calibration ignores rarer taxa: they would determine the slope, and they head no list.
_MIN_CALIBRATED_PROBABILITY = 0.01
#: The floor of a standard deviation keeps a nearly constant feature from dominating.
_MIN_DEVIATION = 0.2


class Parameters(NamedTuple):
    """Everything that training produces."""

    #: Standardize the report features.
    means: Float32Array
    gains: Float32Array
    #: The fields of the `MLPEnsemble` that orders the taxa of a query.
    direct: Float32Array
    hidden: Float32Array
    output: Float32Array
    #: The regressions on the logits and `iter_level_inputs`, and on the direction features.
    level_weights: FloatArray
    direction_weights: FloatArray

    @property
    def networks(self) -> MLPEnsemble:
        """The networks."""
        return MLPEnsemble(self.direct, self.hidden, self.output)


class _Samples(NamedTuple):
    """The reported taxa of held-out signatures, and a sample of the others."""

    #: Each field has a value for each cell.
    signatures: IntArray
    studies: IntArray
    features: Float32Array
    prior_logits: Float32Array
    level_inputs: Float32Array
    labels: Float32Array
    #: The probability with which an unreported taxon is drawn.
    sampling_rates: Float32Array
    is_known: BoolArray


def stack_features(features: Iterable[Feature], shape: tuple[int, ...]) -> Float32Array:
    """Return features × `shape`."""
    return np.stack([np.broadcast_to(feature.values, shape) for feature in features], dtype="f4")


def standardize_features(
    features: Sequence[Float32Array],
    shape: tuple[int, ...],
    means: Float32Array,
    gains: Float32Array,
) -> Float32Array:
    """Map arrays that broadcast to `shape` to `shape` × inputs. The last input is 1."""
    inputs = np.empty((len(features) + 1, *shape), np.float32)
    inputs[-1] = 1
    for index, values in enumerate(features):
        np.multiply(values - means[index], gains[index], out=inputs[index])
    return np.moveaxis(inputs, 0, -1)


def train_parameters(corpus: Corpus, seed: int) -> Parameters:
    """Fit the probability of a report and, concurrently, that of its direction."""
    indices = _choose_signatures(corpus, seed)
    blocks = corpus.group_queries(corpus.hold_out_signatures(indices))

    def sample_block(block: IntArray) -> _Samples:
        return _sample_block(corpus, indices[block], np.random.default_rng([seed, 1, block[0]]))

    parts = run_in_threads(sample_block, blocks, "Learning", MAX_THREADS)
    samples = _Samples._make(map(np.concatenate, zip(*parts, strict=True)))
    fits: list[Callable[[], tuple[NDArray[Any], ...]]] = [
        lambda: _fit_reports(samples, seed),
        lambda: (_fit_directions(corpus, [indices[block] for block in blocks]),),
    ]
    reports, directions = run_in_threads(call, fits, "Fitting", MAX_THREADS)
    return Parameters._make(reports + directions)


def _fit_reports(samples: _Samples, seed: int) -> tuple[NDArray[Any], ...]:
    """Fit the order of the taxa, then the level. Return all `Parameters` but the last."""
    # There is no sample if no two studies share a taxon.
    count = max(len(samples.labels), 1)
    means = (samples.features.sum(axis=0, dtype=float) / count).astype(np.float32)
    variances = np.square(samples.features - means).sum(axis=0, dtype=float) / count
    gains = (1 / (np.sqrt(variances) + _MIN_DEVIATION)).astype(np.float32)
    inputs = standardize_features(list(samples.features.T), samples.labels.shape, means, gains)
    lists = np.unique(samples.signatures, return_inverse=True)[1]
    log_rates = np.log(samples.sampling_rates)
    networks = _fit_networks(inputs, samples, lists, samples.prior_logits - log_rates, seed)

    # The networks' output has an arbitrary constant in each list: restore the prior's total odds.
    corrections = networks(inputs).astype(float)
    odds = np.exp(samples.prior_logits) / np.where(samples.labels > 0, 1, samples.sampling_rates)
    shifts = np.log(np.bincount(lists, odds) / np.bincount(lists, odds * np.exp(corrections)))
    logits = samples.prior_logits + corrections + shifts[lists]
    level_weights = _fit_calibration(logits, samples)
    return means, gains, networks.direct, networks.hidden, networks.output, level_weights


def _fit_directions(corpus: Corpus, blocks: list[IntArray]) -> FloatArray:
    """Regress the direction of each report in these blocks of signatures on its features."""
    parts = []
    for indices in blocks:
        signs = corpus.taxa.signs[:, indices].tocoo()
        weights = SignatureWeights(corpus, corpus.hold_out_signatures(indices))
        features = iter_direction_features(Cells(weights, signs.row, signs.col))
        sizes = corpus.sizes[indices[signs.col]]
        parts.append((stack_features(features, signs.row.shape).T, signs.data > 0, sizes))
    inputs, is_raised, sizes = (
        np.concatenate(arrays, dtype=float) for arrays in zip(*parts, strict=True)
    )
    importance = sizes**_DIRECTION_EXPONENT
    importance *= len(importance) / max(importance.sum(), 1e-9)
    return fit_logistic_ridge(inputs, is_raised, _DIRECTION_PENALTY, sample_weights=importance)


def _fit_calibration(logits: FloatArray, samples: _Samples) -> FloatArray:
    """Return the weights of `logits` and of `samples.level_inputs` in the calibrated log-odds."""
    mask = logits > logit(_MIN_CALIBRATED_PROBABILITY)
    logits, labels = logits[mask], samples.labels[mask].astype(float)
    # The level of a study's reports is one observation, whatever their number.
    report_counts = np.bincount(samples.studies[mask], labels)
    dispersion = max(report_counts @ report_counts / max(labels.sum(), 1), 1)
    count_penalty = _COUNT_PENALTY * dispersion
    penalties = np.array(
        [_CELL_PENALTY, count_penalty, count_penalty, _CELL_PENALTY, _INTERCEPT_PENALTY]
    )
    inputs = np.column_stack([logits, samples.level_inputs[mask]])
    offsets = logits - np.log(samples.sampling_rates[mask])
    weights = fit_logistic_ridge(inputs, labels, penalties, offsets)
    weights[0] += 1
    return weights


def _fit_networks(
    inputs: Float32Array, samples: _Samples, lists: IntArray, offsets: Float32Array, seed: int
) -> MLPEnsemble:
    report_counts = np.bincount(lists, samples.labels)
    if report_counts.sum() < _MIN_NETWORK_REPORTS:
        return MLPEnsemble.build_zero(inputs.shape[1])
    mask = report_counts[lists] > 0
    importance = report_counts[lists[mask]] ** _REPORT_EXPONENT
    importance *= np.where(samples.is_known[mask], _KNOWN_WEIGHT, 1)
    importance *= report_counts.sum() / (importance @ samples.labels[mask])
    return MLPEnsemble.fit(
        np.ascontiguousarray(inputs[mask]),
        samples.labels[mask],
        offsets[mask],
        lists[mask],
        importance.astype(np.float32),
        np.array([], np.intp),
        _NETWORK_PENALTY,
        np.random.default_rng([seed, 2]),
    )


def _choose_signatures(corpus: Corpus, seed: int) -> IntArray:
    """Return the indices of the signatures to hold out."""
    indices = np.flatnonzero(corpus.signatures.study_codes >= 0)
    count = max(int(_MAX_COST / corpus.taxa.reported.nnz), _MIN_SIGNATURES)
    if len(indices) > count:
        indices = np.sort(np.random.default_rng([seed, 0]).permutation(indices)[:count])
    return indices


def _sample_block(corpus: Corpus, indices: IntArray, rng: np.random.Generator) -> _Samples:
    weights = SignatureWeights(corpus, corpus.hold_out_signatures(indices))
    linked = np.flatnonzero(corpus.is_linked)
    reported = corpus.taxa.reported[linked]
    labels = reported[:, indices].toarray()
    # A taxon that only the held-out study reports is on the axis because of that report.
    counts = reported @ (weights.at_site + np.float32(0.1) * weights.visible)
    rates = counts**0.8
    negative_counts = _BASE_NEGATIVES + _NEGATIVES_PER_REPORT * corpus.sizes[indices]
    rates = np.minimum(rates * (negative_counts / np.maximum(rates.sum(axis=0), 1e-9)), 1)
    is_sampled = (labels * counts > 0) | (rng.random(rates.shape, np.float32) < rates)
    queries, rows = np.nonzero(is_sampled.T)
    cells = Cells(weights, linked[rows], queries)
    return _Samples(
        signatures=indices[queries],
        studies=weights.queries.held_out_studies[queries],
        features=stack_features(iter_report_features(cells), rows.shape).T,
        prior_logits=cells.prior_logits,
        level_inputs=np.column_stack([*iter_level_inputs(cells)]),
        labels=labels[rows, queries],
        sampling_rates=rates[rows, queries],
        is_known=cells.is_known,
    )
