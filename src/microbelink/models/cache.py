"""Fitting that reuses the ensemble's cached weights. Training folds do not use it."""

from microbelink.core.associations import Associations
from microbelink.core.typing import ENTITY_TYPES
from microbelink.io.cache import load_or_compute
from microbelink.models.base import Model
from microbelink.models.ensemble.features import State
from microbelink.models.ensemble.model import Ensemble
from microbelink.models.ensemble.scoring import EnsembleScorer


def fit_cached[Estimator: Model](
    model: Estimator, data: Associations, training_data: Associations | None = None
) -> Estimator:
    """Fit `model` to `data`, and return it. The result does not depend on the cache's content.

    The ensemble's weights are those of `training_data`, and only its features come from `data`, if
    it can forecast from both or if `data` only adds entities without links.
    """
    # The code of a subclass is not part of the key.
    if isinstance(model, Ensemble) and type(model) is Ensemble:
        _fit_ensemble(model, data, data if training_data is None else training_data)
    else:
        model.fit(data)
    return model


def _fit_ensemble(model: Ensemble, data: Associations, training_data: Associations) -> None:
    model.check_params()
    model.check_input(data)
    can_forecast = all(map(model._can_forecast, (data, training_data)))
    if not can_forecast and data._table is not training_data._table:
        training_data = data
    # Without studies, entities without links have rankers of their own.
    has_unseen = [not can_forecast and not data.degrees(name).all() for name in ENTITY_TYPES]
    is_fitted = False

    def train_state() -> State:
        nonlocal is_fitted
        if isinstance(scorer := model.fit(training_data).scorer_, EnsembleScorer):
            scorer.train_rankers(*({False, flag} for flag in has_unseen))
        is_fitted = training_data is data
        return model.get_state()

    key = model.get_params(), has_unseen, _list_training_inputs(training_data)
    state = load_or_compute("model", key, train_state)
    if not is_fitted:
        model.restore(data, state)


def _list_training_inputs(data: Associations) -> list[object]:
    """Return what a fit can read. Unlike `fingerprint`, it has lineages and the records' order."""
    axes = [(axis.digest, axis.similarity) for axis in (data.disease_axis, data.microbe_axis)]
    other_sites = data._other_sites and _list_training_inputs(data._other_sites)
    return [axes, data._table, data._studies, data.sites, data.exact, other_sites]
