"""Construction of models from names, classes or instances, and settings."""

import pkgutil
import sys
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import FloatArray, IntArray
from microbelink.models.base import Model
from microbelink.models.choices import MODELS
from microbelink.models.scorer import Scorer, score_by_name

type ModelSpec = str | Scorer | type[Scorer]
type Settings = Mapping[str, Any] | None


@dataclass(eq=False)
class CustomModel(Model):
    """An adapter from a user's `Scorer` to `Model`."""

    uses_similarity = True  # The scorer receives the similarities, and may use them.

    scorer: Scorer

    def _fit(self, data: Associations) -> None:
        self.scorer.fit(data)

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return score_by_name(self.scorer, self.data_, rows, columns)


def make_models(
    specs: Sequence[ModelSpec] | Mapping[str, ModelSpec],
    settings: Settings = None,
    shared: Settings = None,
) -> dict[str, Model]:
    """Return unfitted models by label. Instances in `specs` are copied.

    A key of `settings` is `model.parameter`, or `parameter` for every model that has it. `shared`
    holds defaults, such as the seed, for the models that are specified by name and accept them.
    """
    models: dict[str, Model] = {}
    unused_keys, all_parameters = dict.fromkeys(settings or {}), dict[str, Any]()
    labeled_specs = specs.items() if isinstance(specs, Mapping) else [("", spec) for spec in specs]
    for label, spec in labeled_specs:
        scorer = _create_scorer(spec)
        model = scorer if isinstance(scorer, Model) else CustomModel(scorer)
        label = label or (type(scorer).__name__ if model.name == Model.name else model.name)
        parameters = model.get_params() if model is scorer else getattr(scorer, "__dict__", {})
        all_parameters |= parameters
        defaults = shared if shared and isinstance(spec, str) else {}
        for key, value in [*defaults.items(), *(settings or {}).items()]:
            prefix, _, parameter = key.rpartition(".")
            if prefix.casefold() in ("", label.casefold()) and parameter in parameters:
                setattr(scorer, parameter, value)
                unused_keys.pop(key, None)
        model.check_params()
        copy_count = sum(existing.split(" #")[0] == label for existing in models)
        models[f"{label} #{copy_count + 1}" if copy_count else label] = model
    if unused_keys:
        raise InputError(
            f"{format_values(unused_keys)} is not a parameter of {' or '.join(models)}. "
            f"The parameters are: {format_values(all_parameters, 30) or 'none'}."
        )
    return models


def make_model(spec: ModelSpec, settings: Settings = None, shared: Settings = None) -> Model:
    """Return one unfitted model. See `make_models`."""
    [model] = make_models([spec], settings, shared).values()
    return model


def _create_scorer(spec: ModelSpec) -> Scorer:
    prototype: Any = _import_model(spec) if isinstance(spec, str) else spec
    try:
        scorer = prototype() if isinstance(prototype, type) else deepcopy(prototype)
    except TypeError as error:
        raise InputError(f"Cannot make the model {spec!r}: {error}.") from error
    if not isinstance(scorer, Scorer):
        raise InputError(
            f"{spec!r} is not a model: it needs fit(data) and score(diseases, microbes)."
        )
    return scorer


def _import_model(name: str) -> Any:
    if name.casefold() in MODELS:
        return pkgutil.resolve_name(MODELS[name.casefold()])
    if ":" not in name:
        raise InputError(
            f"There is no model named {name!r}. Choose from {', '.join(MODELS)}, or pass your own "
            "as package.module:Class. To run several models, pass each name separately."
        )
    # Unlike `python`, a console script does not have the working directory on its path.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name.replace(".py:", ":"))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import the model {name!r}: {error}.") from error
