"""Loading, fitting and ranking in one call."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from microbelink.datasets.load import Source, load
from microbelink.models.cache import fit_cached
from microbelink.models.candidate_table import check_request
from microbelink.models.choices import DEFAULT_MODEL
from microbelink.models.ranking import Direction, ListRequest, Names, Sort, to_name_list
from microbelink.models.registry import ModelSpec, make_model
from microbelink.preprocessing.extend import replace_unknown_strains


def predict(
    data: Source,
    model: ModelSpec = DEFAULT_MODEL,
    *,
    disease: Names = None,
    microbe: Names = None,
    top: int | None = 10,
    sort: Sort = "score",
    direction: Direction | None = None,
    include_implied: bool | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "cpu",
) -> pd.DataFrame:
    """Fit a model, and rank the unknown pairs that are new and testable.

    Parameters
    ----------
    data : Associations, or any source that `load` accepts
        The training data.
    model : str, class or instance, default "ensemble"
        A built-in model's name, `package.module:Class`, or an object with `fit` and `score`. An
        instance is copied.
    disease : str or iterable of str, optional
        The diseases to rank microbes for. The default is all.
    microbe : str or iterable of str, optional
        With `disease`, the microbes to report. Without it, the microbes to rank diseases for.
        A strain that the data lacks falls back to its species, with a note.
    top : int or None, default 10
        The length of each list. None returns all candidates.
    sort : {"score", "specific"}, default "score"
        "specific" lists only the candidates that are particular to the disease, so a list may be
        short or empty. Only the ensemble supports it.
    direction : {"raised", "lowered"}, optional
        List only the candidates with this predicted direction.
    include_implied : bool, optional
        Whether to include the pairs that a lower taxon, a subtype or another name implies, and the
        taxa above genus. The default is true only if `top` is None.
    settings : mapping, optional
        The model's parameters by name.
    seed : int, default 0
        The random seed, for a model that is specified by name and has one.
    device : str, default "cpu"
        The compute device, for a model that is specified by name and has one.

    Returns
    -------
    pandas.DataFrame
        The table of `Model.predict`. Notes on the fit are in `attrs["notes"]`.

    Raises
    ------
    InputError
        If an argument is invalid, or a name cannot be ranked for. Both are checked before the fit.
    """
    estimator = make_model(model, settings, {"seed": seed, "device": device})
    associations = load(data)
    microbes, strain_notes = replace_unknown_strains(associations, to_name_list(microbe))
    names = to_name_list(disease), microbes
    request = ListRequest(*names, top, sort, direction, include_implied)
    check_request(estimator, request, associations)
    extended = estimator.add_unseen_entities(associations, *names)
    ranked = fit_cached(estimator, extended, associations).predict(
        *names, top, sort, direction=direction, include_implied=include_implied
    )
    notes = [*strain_notes, *extended.notes[len(associations.notes) :], *estimator.notes_]
    if ranked.empty:
        notes.append(_explain_empty_list(request))
    ranked.attrs["notes"] = notes
    return ranked


def _explain_empty_list(request: ListRequest) -> str:
    if request.direction:
        return f"No candidate is predicted to be {request.direction}. Omit `direction` for others."
    if request.sort == "specific":
        return "No candidate is specific enough to list. `sort='score'` lists the likeliest."
    if request.include_implied or (request.diseases and request.microbes):
        return "No candidate is left: every requested pair is already known or ruled out."
    return (
        "No candidate is left: every pair is known, ruled out, implied by a known pair, or above "
        "genus. `include_implied=True` lists the last two kinds."
    )
