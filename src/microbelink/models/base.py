"""The base class of the models."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from math import ceil
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.forecast import Forecast
from microbelink.core.formatting import format_values
from microbelink.core.typing import ENTITY_TYPES, EntityType, FloatArray, IntArray
from microbelink.datasets.load import Source, load
from microbelink.models.candidate_table import check_request, tabulate_candidates
from microbelink.models.parameters import check_parameter
from microbelink.models.ranking import (
    Direction,
    ListRequest,
    Names,
    Sort,
    to_name_list,
)
from microbelink.models.scorer import score_by_name, validate_scores
from microbelink.preprocessing.extend import replace_unknown_strains, with_new


def estimate_gram_memory(data: Associations) -> float:
    """Return the bytes needed to invert the Gram matrix of the shorter axis, as EASE does."""
    return 8 * 3 * min(data.shape) ** 2


@dataclass(kw_only=True, eq=False)
class Model(ABC):
    """Base class of the models.

    A subclass declares its parameters as dataclass fields, and implements `_fit` and `_score`.
    The names of fitted attributes end in an underscore.

    Parameters
    ----------
    max_gb : float, default 8.0
        Limit on the estimated memory of a fit, in gigabytes.

    Attributes
    ----------
    data_ : Associations
        The training data.
    notes_ : list of str
        Messages about the fit.
    """

    name: ClassVar[str] = "model"
    uses_similarity: ClassVar[bool] = False
    #: Whether the model can score an entity from the taxonomy or the ontology alone.
    ranks_unseen_entities: ClassVar[bool] = False
    #: Whether the model implements `_compute_specificity`.
    supports_specific_sort: ClassVar[bool] = False
    #: Whether each disease's scores refer to its entry in `Associations.disease_sites`.
    scores_one_site: ClassVar[bool] = False

    max_gb: float = field(default=8.0, metadata={"above": 0}, repr=False)

    @abstractmethod
    def _fit(self, data: Associations) -> None:
        """Fit the model to `data`."""

    @abstractmethod
    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """Return the scores as `rows` × `columns`."""

    def _estimate_memory(self, data: Associations) -> float:
        """Estimate the bytes that a fit needs in addition to `data`."""
        return 0.0

    def _refit_extended(self, data: Associations) -> Self:
        """Return a copy fitted to `data`, which is `data_` with additional unlinked entities."""
        return replace(self).fit(data)

    def _can_forecast(self, data: Associations) -> bool:
        """Return whether `_forecast` is available after a fit to `data`."""
        return False

    def _forecast(self, rows: IntArray, sites: Sequence[str]) -> Forecast:
        """Forecast all microbes for the disease `rows[i]` at `sites[i]`, where "" is unstated."""
        raise NotImplementedError

    def _forecast_pairs(self, rows: IntArray, columns: IntArray) -> Forecast:
        """Forecast the pairs of the broadcast indices, each at its disease's site."""
        diseases, inverse = np.unique(rows, return_inverse=True)
        # Without any pair, one disease is still forecast, to show whether there are directions.
        diseases = diseases if rows.size else np.zeros(1, np.intp)
        probability, raised = self._forecast(diseases, self.data_.disease_sites[diseases].tolist())
        pairs = inverse, columns
        return Forecast(probability[pairs], None if raised is None else raised[pairs])

    def _get_extra_columns(
        self, ranked: pd.DataFrame, rows: IntArray, columns: IntArray
    ) -> dict[str, Any]:
        """Return additional columns for the ranked pairs at these indices."""
        return {}

    def _compute_specificity(
        self, scores: FloatArray, rows: IntArray, columns: IntArray
    ) -> FloatArray:
        """Return the sort key of `sort="specific"` for the pairs at these indices."""
        raise NotImplementedError

    def _get_min_specificity(self) -> float:
        """Return the value of `_compute_specificity` that a listed pair must exceed."""
        return -np.inf

    def fit(self, data: Source) -> Self:
        """Fit the model.

        Parameters
        ----------
        data : Associations, or any source that `load` accepts
            The training data.

        Returns
        -------
        Model
            This model.

        Raises
        ------
        InputError
            If a parameter is invalid, or the memory estimate exceeds `max_gb`.
        """
        self._fit(self._set_training_data(data))
        return self

    def _set_training_data(self, data: Source) -> Associations:
        self.check_params()
        self.__dict__.pop("scores_", None)
        associations = load(data)
        self.notes_ = self.check_input(associations)
        self.data_ = associations
        return associations

    def check_input(self, data: Associations) -> list[str]:
        """Check that the model can be fitted to `data`.

        Parameters
        ----------
        data : Associations
            The training data.

        Returns
        -------
        list of str
            Notes on the parts of `data` that the model ignores.

        Raises
        ------
        InputError
            If the memory estimate exceeds `max_gb`.
        """
        if (required_gb := self._estimate_memory(data) / 1e9) > self.max_gb:
            fallback = "ease" if estimate_gram_memory(data) / 1e9 <= self.max_gb else "popularity"
            raise InputError(
                f"{self.name} would need about {required_gb:.2g} GB for {data.shape[0]:,} × "
                f"{data.shape[1]:,}, over the {self.max_gb:g} GB limit.\nUse `model={fallback!r}`, "
                f"which fits, or raise the limit with `settings={{'max_gb': {ceil(required_gb)}}}`."
            )
        has_similarity = any(data.axis(name).similarity is not None for name in ENTITY_TYPES)
        if has_similarity and not self.uses_similarity:
            return [f"{self.name} cannot use a similarity, so the given one is ignored."]
        return []

    def score(self, diseases: Names = None, microbes: Names = None) -> pd.DataFrame:
        """Score a block of pairs, including the known ones.

        Parameters
        ----------
        diseases, microbes : str or iterable of str, optional
            The names of the rows and of the columns. The default is all.

        Returns
        -------
        pandas.DataFrame
            The scores, diseases × microbes.

        Raises
        ------
        InputError
            If the model is not fitted, or a name is not in the training data.
        """
        rows, columns = map(self._find_indices, ENTITY_TYPES, (diseases, microbes), strict=True)
        return pd.DataFrame(
            self._score(rows, columns),
            index=self.data_.diseases[rows].rename("disease"),
            columns=self.data_.microbes[columns].rename("microbe"),
            copy=False,
        )

    @cached_property
    def scores_(self) -> pd.DataFrame:
        """All scores, diseases × microbes, computed on first use."""
        return self.score()

    def predict(
        self,
        disease: Names = None,
        microbe: Names = None,
        top: int | None = 10,
        sort: Sort = "score",
        *,
        direction: Direction | None = None,
        include_implied: bool | None = None,
    ) -> pd.DataFrame:
        """Rank the unknown pairs that are new and testable.

        Parameters
        ----------
        disease : str or iterable of str, optional
            The diseases to rank microbes for. The default is all.
        microbe : str or iterable of str, optional
            With `disease`, the microbes to report. Without it, the microbes to rank diseases for.
            A strain that the data lacks falls back to its species, with a note.
        top : int or None, default 10
            The length of each list. None returns all candidates.
        sort : {"score", "specific"}, default "score"
            "specific" lists only the candidates that are particular to the disease, so a list may
            be short or empty. Only `Ensemble` supports it.
        direction : {"raised", "lowered"}, optional
            List only the candidates with this predicted direction.
        include_implied : bool, optional
            Whether to include the pairs that a lower taxon, a subtype or another name implies, and
            the taxa above genus. The default is true only if `top` is None.

        Returns
        -------
        pandas.DataFrame
            The columns `disease`, `microbe`, `rank` and `score`, followed by the model's own
            columns, the identifiers and `flags`; then `body_site`, `probability`,
            `probability_raised` and `direction`, where the model and the data give them. Notes are
            in `attrs["notes"]`.

        Raises
        ------
        InputError
            If the model is not fitted, an argument is invalid, or a name cannot be ranked for.
        """
        data, diseases = self._get_training_data(), to_name_list(disease)
        microbes, strain_notes = replace_unknown_strains(data, to_name_list(microbe))
        request = ListRequest(diseases, microbes, top, sort, direction, include_implied)
        check_request(self, request, data)
        model = self.refit_with_unseen_entities(diseases, microbes)
        ranked = tabulate_candidates(model, request)
        ranked.attrs["notes"] = [*strain_notes, *model.data_.notes[len(data.notes) :]]
        return ranked

    def add_unseen_entities(
        self, data: Associations, disease: Names, microbe: Names
    ) -> Associations:
        """Add an entity without links for each name that resolves but is not in `data`.

        Parameters
        ----------
        data : Associations
            The data to extend.
        disease, microbe : str, iterable of str or None
            The requested names.

        Returns
        -------
        Associations
            The extended data, or `data` itself if it has every name.

        Raises
        ------
        InputError
            If a name does not resolve, or the model cannot rank unseen entities.
        """
        extended = with_new(data, "disease", to_name_list(disease))
        extended = with_new(extended, "microbe", to_name_list(microbe))
        if extended is not data and not self.ranks_unseen_entities:
            names = [*extended.diseases[data.shape[0] :], *extended.microbes[data.shape[1] :]]
            raise InputError(
                f"{data.name} has no record of {format_values(names)}, and {self.name} cannot rank "
                "unseen entities. Use `model='ensemble'`."
            )
        return extended

    def refit_with_unseen_entities(self, disease: Names, microbe: Names) -> Self:
        """Return a model whose training data has all the requested names.

        Parameters
        ----------
        disease, microbe : str, iterable of str or None
            The requested names.

        Returns
        -------
        Model
            This model, or a copy fitted to the result of `add_unseen_entities`.
        """
        data = self.add_unseen_entities(self._get_training_data(), disease, microbe)
        return self if data is self.data_ else self._refit_extended(data)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the model's parameters.

        Parameters
        ----------
        deep : bool, default True
            Ignored. It is part of scikit-learn's interface.

        Returns
        -------
        dict
            The values by parameter name.
        """
        return {parameter.name: getattr(self, parameter.name) for parameter in fields(self)}

    def set_params(self, **settings: Any) -> Self:
        """Set parameters. Their values are validated by the next `fit`.

        Parameters
        ----------
        **settings
            The values by parameter name.

        Returns
        -------
        Model
            This model.

        Raises
        ------
        InputError
            If the model has no parameter of that name.
        """
        for key, value in settings.items():
            if key not in self.get_params():
                choices = format_values(self.get_params(), 20)
                raise InputError(f"{self.name} has no parameter {key!r}. It has {choices}.")
            setattr(self, key, value)
        return self

    def check_params(self) -> None:
        """Validate the model's parameters.

        Raises
        ------
        InputError
            If a value has the wrong type or is out of range.
        """
        for parameter in fields(self):
            check_parameter(self.name, parameter, getattr(self, parameter.name))

    def _score_indices(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """Return `rows` × `columns`, validated. A subclass may have overridden `score`."""
        if type(self).score is not Model.score:
            return score_by_name(self, self.data_, rows, columns)
        return validate_scores(self, self._score(rows, columns), (len(rows), len(columns)))

    def _get_training_data(self) -> Associations:
        if not hasattr(self, "data_"):
            raise InputError(f"{self.name} is not fitted yet. Call fit(data) first.")
        return self.data_

    def _find_indices(self, entity_type: EntityType, names: Names) -> IntArray:
        data = self._get_training_data()
        if names is None:
            return np.arange(len(data.axis(entity_type)))
        requested = to_name_list(names)
        indices = data.axis(entity_type).names.get_indexer(pd.Index(requested))
        for inexact in np.flatnonzero(indices < 0):
            indices[inexact] = data.find(entity_type, requested[inexact])
        return indices
