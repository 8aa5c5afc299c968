"""The fitted forecast: probabilities of a report and of its direction, for any disease and site."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from microbelink.core.associations import Associations
from microbelink.core.forecast import Forecast
from microbelink.core.typing import Float32Array, FloatArray, IntArray
from microbelink.models.ensemble.features import MAX_THREADS, State
from microbelink.models.ensemble.forecast.corpus import Corpus, Queries
from microbelink.models.ensemble.forecast.drivers import DISEASE_SPECIFIC
from microbelink.models.ensemble.forecast.features import (
    Cells,
    Feature,
    iter_direction_features,
    iter_level_inputs,
    iter_report_features,
)
from microbelink.models.ensemble.forecast.training import (
    Parameters,
    stack_features,
    standardize_features,
    train_parameters,
)
from microbelink.models.ensemble.forecast.weights import SignatureWeights
from microbelink.parallel.threads import run_in_threads

#: A specific list holds only the candidates whose specificity exceeds this.
MIN_SPECIFICITY = 0.2
#: At 1, common taxa lead every specific list; at 0, the rarest do.
_PROBABILITY_EXPONENT = 1 / 3
#: A specific candidate has this many reports at the site, and a feature with this log lift.
_MIN_REPORTS, _MIN_EVIDENCE = 2, 0.2
#: Enough for all queries of ten times the atlas.
MAX_MEMO_BYTES = 420_000_000

type _Compute = Callable[[Cells], FloatArray]


class Forecaster:
    """Learns from the studies of all sites, and forecasts the microbes of `data`.

    It is trained on construction, unless `state` holds the result of `get_state`.
    """

    def __init__(self, data: Associations, seed: int, state: State | None = None) -> None:
        self.data, self.corpus = data, Corpus(data.all_sites)
        self._memo: dict[tuple[object, ...], FloatArray] = {}
        self._memo_bytes = 0
        self.parameters = (
            train_parameters(self.corpus, seed) if state is None else Parameters(**state)
        )
        if state is not None:
            self._check_feature_counts()
        # One direction alone is a property of the source, and no evidence about the next study.
        self.has_directions = np.unique(self.corpus.taxa.signs.data).size == 2

    def get_state(self) -> dict[str, NDArray[Any]]:
        """Return the trained arrays by name."""
        return self.parameters._asdict()

    def forecast(self, rows: IntArray, sites: Sequence[str]) -> Forecast:
        """Forecast all microbes for the disease `rows[i]` at `sites[i]`."""
        return self._build_forecast(
            partial(self._map_queries, queries=self.corpus.build_queries(rows, sites))
        )

    def forecast_pairs(self, rows: IntArray, columns: IntArray) -> Forecast:
        """Forecast the pairs at these indices, which broadcast, each at its disease's site."""
        return self._build_forecast(partial(self._map_pairs, rows=rows, columns=columns))

    def score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """Return `rows` × `columns`: the log-odds at each disease's site, plus its log exposure."""
        logits = self._map_queries(self.compute_logits, self.build_default_queries(rows))
        return np.asarray(logits[:, columns] + self.compute_log_exposure(rows)[:, None])

    def compute_log_exposure(self, rows: IntArray) -> FloatArray:
        """Return a term that makes scores comparable: a much studied disease gets more studies."""
        counts = np.bincount(self.data.signatures.disease_indices, minlength=self.data.shape[0])
        return np.asarray(np.log(counts[rows] + 0.5))

    def compute_lifts(
        self, scores: FloatArray, rows: IntArray, columns: IntArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the lift and the specificity of the pairs at these indices, which broadcast.

        The lift is the factor by which the disease-specific drivers multiply the odds. The
        specificity is log₂ lift, weighted by the probability; it is positive only with evidence.
        """
        bits, is_supported = self._map_pairs(self._compute_lifts, rows, columns, 2)
        probability = expit(self._map_pairs(self.compute_logits, rows, columns))
        specificity = bits * probability**_PROBABILITY_EXPONENT
        return np.exp2(bits), np.where(is_supported, specificity, specificity.clip(max=0))

    def build_default_queries(self, rows: IntArray) -> Queries:
        """Return the next study of each disease in `rows`, at its default site."""
        return self.corpus.build_queries(rows, self.data.disease_sites[rows].tolist())

    def build_cells(self, queries: Queries) -> Cells:
        """Return all taxa × `queries`."""
        return Cells.build_grid(SignatureWeights(self.corpus, queries))

    def compute_inputs(self, cells: Cells, features: list[Feature] | None = None) -> Float32Array:
        """Return the networks' inputs, as `cells.shape` × inputs."""
        values = [feature.values for feature in features or iter_report_features(cells)]
        return standardize_features(
            values, cells.shape, self.parameters.means, self.parameters.gains
        )

    def compute_logits(self, cells: Cells, inputs: Float32Array | None = None) -> FloatArray:
        """Return the calibrated log-odds of a report, for the result of `build_cells`."""
        inputs = self.compute_inputs(cells) if inputs is None else inputs
        priors = cells.prior_logits.astype(float)
        corrections = self.parameters.networks(inputs.reshape(priors.size, -1))
        logits, linked = priors + corrections.reshape(priors.shape), self.corpus.is_linked
        logits += np.log((linked @ np.exp(priors)) / (linked @ np.exp(logits)))
        slope, *weights = self.parameters.level_weights
        logits *= slope
        for weight, values in zip(weights, iter_level_inputs(cells), strict=True):
            logits += weight * values
        return np.asarray(logits)

    def _build_forecast(self, evaluate: Callable[[_Compute], FloatArray]) -> Forecast:
        raised = expit(evaluate(self._compute_direction)) if self.has_directions else None
        return Forecast(expit(evaluate(self.compute_logits)), raised)

    def _compute_lifts(self, cells: Cells) -> FloatArray:
        """Return log₂ lift, and whether evidence supports it, as 2 × `cells.shape`."""
        parameters, features = self.parameters, list(iter_report_features(cells))
        mask = [feature.driver in DISEASE_SPECIFIC for feature in features]
        inputs = self.compute_inputs(cells, features).reshape(-1, len(features) + 1)
        effects = parameters.networks(inputs)
        inputs[:, np.flatnonzero(mask)] = -(parameters.means * parameters.gains)[mask]
        effects -= parameters.networks(inputs)
        bits = effects.reshape(cells.shape) * parameters.level_weights[0] / np.log(2)
        # The networks are not monotonic, so a lift alone does not show that evidence exists.
        evidence = stack_features(compress(features, mask), cells.shape).max(axis=0)
        return np.stack([bits, (evidence > _MIN_EVIDENCE) & (cells.site_count >= _MIN_REPORTS)])

    def _check_feature_counts(self) -> None:
        cells = self.build_cells(self.build_default_queries(np.zeros(1, np.intp)))
        if len(list(iter_report_features(cells))) != len(self.parameters.means):
            raise ValueError("`state` has another number of features than the data.")

    def _compute_direction(self, cells: Cells) -> FloatArray:
        logits = np.zeros(cells.shape)
        features = iter_direction_features(cells)
        for weight, feature in zip(self.parameters.direction_weights, features, strict=True):
            logits += weight * feature.values
        return logits

    def _map_pairs(
        self, compute: _Compute, rows: IntArray, columns: IntArray, *leading_shape: int
    ) -> FloatArray:
        """Return `compute` for the pairs at these indices, which broadcast."""
        rows, columns = np.broadcast_arrays(rows, columns)
        diseases, inverse = np.unique(rows, return_inverse=True)
        queries = self.build_default_queries(diseases)
        # The logits of a query are normalized over all taxa.
        if compute == self.compute_logits or 10 * rows.size > len(diseases) * self.data.shape[1]:
            return self._map_queries(compute, queries, *leading_shape)[..., inverse, columns]
        values = np.empty((*leading_shape, *rows.shape))
        for block in self.corpus.group_queries(queries):
            block, mask = np.sort(block), np.isin(inverse, block)
            weights = SignatureWeights(self.corpus, queries.take(block))
            cells = Cells(weights, columns[mask], np.searchsorted(block, inverse[mask]))
            values[..., mask] = compute(cells)
        return values

    def _map_queries(self, compute: _Compute, queries: Queries, *leading_shape: int) -> FloatArray:
        """Return `compute` for all queries, as `leading_shape` × queries × microbes of `data`.

        Results are memoized: a list's order, its columns and a page's lists share their queries.
        """
        query_count, microbe_count = len(queries.diseases), self.data.shape[1]
        values = np.empty((*leading_shape, query_count, microbe_count))
        keys = [(compute.__name__, *query) for query in np.column_stack(queries).tolist()]
        is_missing = np.array([key not in self._memo for key in keys], dtype=bool)
        for index in np.flatnonzero(~is_missing):
            values[..., index, :] = self._memo[keys[index]]
        missing = np.flatnonzero(is_missing)

        def fill_block(block: IntArray) -> None:
            cells = self.build_cells(queries.take(missing[block]))
            values[..., missing[block], :] = compute(cells).mT[..., :microbe_count]

        if len(blocks := self.corpus.group_queries(queries.take(missing))) > 1:
            run_in_threads(fill_block, blocks, "Scoring", MAX_THREADS)
        elif blocks:
            fill_block(blocks[0])
        for index in missing:
            if self._memo_bytes < MAX_MEMO_BYTES:
                self._memo[keys[index]] = row = values[..., index, :].copy()
                self._memo_bytes += row.nbytes
        return values
