"""The ensemble model: a simple rate, with a correction learned by inner cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self, cast

import pandas as pd
from numpy.typing import NDArray

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.forecast import Forecast
from microbelink.core.typing import FloatArray, IntArray
from microbelink.datasets.load import Source
from microbelink.models.base import Model
from microbelink.models.ensemble.feature_groups import FEATURE_GROUPS
from microbelink.models.ensemble.features import FeatureGroups, State
from microbelink.models.ensemble.forecast.forecaster import (
    MAX_MEMO_BYTES,
    MIN_SPECIFICITY,
    Forecaster,
)
from microbelink.models.ensemble.scoring import EnsembleScorer
from microbelink.models.parameters import define_parameter


@dataclass(kw_only=True, eq=False)
class Ensemble(Model):
    """A learned ranker over sites, studies, relatives, related diseases and similarities.

    Where the data names its studies, it forecasts the next one: the probability that it reports a
    taxon, and that the taxon is raised. Otherwise it only ranks pairs. A score is on a logarithmic
    scale, and is not a probability. There is nothing to tune.

    Parameters
    ----------
    seed : int, default 0
        Seed of the inner folds, the negative sampling and the network weights.
    max_gb : float, default 8.0
        Limit on the estimated memory of a fit, in gigabytes.

    Attributes
    ----------
    training_split_ : {"studies", "pairs"}
        The unit that the inner cross-validation holds out.
    """

    name = "ensemble"
    uses_similarity = True
    ranks_unseen_entities = True
    supports_specific_sort = True
    #: The features for data that does not name its studies.
    feature_groups: ClassVar[FeatureGroups] = FEATURE_GROUPS

    seed: int = define_parameter(0, at_least=0)

    def get_state(self) -> dict[str, NDArray[Any]]:
        """Return what `fit` has learned, for `restore`.

        Returns
        -------
        dict of str to ndarray
            Numeric arrays, which `numpy.savez` stores without pickling.

        Raises
        ------
        InputError
            If the model is not fitted.
        """
        self._get_training_data()
        return self.scorer_.get_state()

    def restore(self, data: Source, state: State) -> Self:
        """Become the model that `fit(data)` gives, without training.

        Parameters
        ----------
        data : Associations, or any source that `load` accepts
            The training data.
        state : mapping of str to ndarray
            The result of `get_state`, after a fit to the same data by the same version.

        Returns
        -------
        Ensemble
            This model.

        Raises
        ------
        InputError
            If `state` does not have the arrays of a fit to such data.
        """
        associations = self._set_training_data(data)
        try:
            self._build_scorer(associations, state)
        except (KeyError, TypeError, ValueError) as error:
            del self.data_
            raise InputError(
                f"`state` is not from a fit to {associations.name}. Call fit(data) instead."
            ) from error
        return self

    def _refit_extended(self, data: Associations) -> Self:
        # Entities without links change no weight.
        return replace(self).restore(data, self.get_state())

    def _estimate_memory(self, data: Associations) -> float:
        similarities = data.disease_axis.similarity, data.microbe_axis.similarity
        similarity_bytes = sum(matrix.nbytes for matrix in similarities if matrix is not None)
        # A forecast memoizes four float64 values for each pair.
        memo_bytes = min(32 * data.shape[0] * data.shape[1], MAX_MEMO_BYTES)
        return 5e8 + 500 * len(data.evidence) + similarity_bytes / 2 + memo_bytes

    def _can_forecast(self, data: Associations) -> bool:
        return data.all_sites.can_split_by_study()

    def _fit(self, data: Associations) -> None:
        self._build_scorer(data, None)

    def _build_scorer(self, data: Associations, state: State | None) -> None:
        self.scorer_: Forecaster | EnsembleScorer
        if self._can_forecast(data):
            self.training_split_, self.scorer_ = "studies", Forecaster(data, self.seed, state)
        else:
            self.training_split_ = "pairs"
            self.scorer_ = EnsembleScorer(data, self.feature_groups, self.seed, state)

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return self.scorer_.score(rows, columns)

    def _forecast(self, rows: IntArray, sites: Sequence[str]) -> Forecast:
        return cast("Forecaster", self.scorer_).forecast(rows, sites)

    def _forecast_pairs(self, rows: IntArray, columns: IntArray) -> Forecast:
        return cast("Forecaster", self.scorer_).forecast_pairs(rows, columns)

    def _compute_specificity(
        self, scores: FloatArray, rows: IntArray, columns: IntArray
    ) -> FloatArray:
        return self.scorer_.compute_lifts(scores, rows, columns)[1]

    def _get_min_specificity(self) -> float:
        return MIN_SPECIFICITY if isinstance(self.scorer_, Forecaster) else 0.0

    def _get_extra_columns(
        self, ranked: pd.DataFrame, rows: IntArray, columns: IntArray
    ) -> dict[str, Any]:
        lift, specificity = self.scorer_.compute_lifts(ranked["score"].to_numpy(), rows, columns)
        support = self.data_.degrees("microbe")[columns]
        return {"lift": lift, "specificity": specificity, "support": support}
