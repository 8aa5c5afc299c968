"""The table of `predict`, from the scores and the optional forecasts of a fitted model."""

from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.forecast import call_directions
from microbelink.core.schema import RAISED, to_directions
from microbelink.core.typing import IntArray
from microbelink.models.flags import annotate_candidates
from microbelink.models.ranking import ListRequest, ScoreBlock, rank_candidates

if TYPE_CHECKING:
    from microbelink.models.base import Model


def check_request(model: Model, request: ListRequest, data: Associations) -> None:
    """Raise `InputError` if a fit to `data` could not answer `request`."""
    if request.sort == "specific" and not model.supports_specific_sort:
        raise InputError("This model does not support `sort='specific'`. Use `model='ensemble'`.")
    if request.direction and not (model._can_forecast(data) and data.all_sites.has("direction")):
        if data.all_sites.has("direction") and data.all_sites.can_split_by_study():
            raise InputError(
                f"{model.name} predicts no direction. Omit `direction`, or use `model='ensemble'`."
            )
        raise InputError(
            "`direction` needs data that names its studies and their directions, and "
            f"{data.name} does not. Omit `direction`, or use data such as 'atlas'."
        )


def tabulate_candidates(model: Model, request: ListRequest) -> pd.DataFrame:
    """Return the table of `Model.predict`. The model's data must have the requested names."""
    data = model.data_
    ranked, rows, columns = rank_candidates(data, partial(_score_block, model, request), request)
    ranked = ranked.assign(**model._get_extra_columns(ranked, rows, columns))
    return annotate_candidates(data, ranked).assign(**_get_forecast_columns(model, rows, columns))


def _score_block(
    model: Model, request: ListRequest, rows: IntArray, columns: IntArray
) -> ScoreBlock:
    """Return the scores of `rows` × `columns`, and how `request` orders and selects them."""
    data, keys, mask = model.data_, None, None
    scores = model._score_indices(rows, columns)
    if request.direction or (request.by_microbe and model._can_forecast(data)):
        forecast = model._forecast_pairs(rows[:, None], columns[None])
        # A score would favor the diseases with the most studies.
        keys = forecast.probability if request.by_microbe else None
        if request.direction:
            if forecast.probability_raised is None:
                raise InputError(f"{data.name} has too few directions. Omit `direction`.")
            sign = 1 if request.direction == RAISED else -1
            mask = call_directions(forecast.probability_raised) == sign
    if request.sort == "specific":
        keys = model._compute_specificity(scores, rows[:, None], columns)
        if request.top is not None or not request.include_implied:
            is_specific = keys > model._get_min_specificity()
            mask = is_specific if mask is None else mask & is_specific
    return ScoreBlock(scores, keys, mask)


def _get_forecast_columns(model: Model, rows: IntArray, columns: IntArray) -> dict[str, Any]:
    """Return those of `body_site`, the probabilities and `direction` that have a meaning."""
    data, table = model.data_, dict[str, Any]()
    can_forecast = model._can_forecast(data)
    if data.has("body_site") and (can_forecast or model.scores_one_site or len(data.sites) == 1):
        table["body_site"] = data.disease_sites.array.take(rows)
    if can_forecast:
        table["probability"], raised = model._forecast_pairs(rows, columns)
        if raised is not None:
            table["probability_raised"] = raised
            table["direction"] = to_directions(call_directions(raised))
    return table
