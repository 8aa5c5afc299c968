"""Model parameters: dataclass fields with a valid range."""

import math
import operator
from dataclasses import Field, field
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values

_COMPARISONS = {"above": operator.gt, "at_least": operator.ge, "at_most": operator.le}


def define_parameter[Value](
    default: Value,
    *,
    above: float | None = None,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Value:
    """Return a dataclass field whose value must be within these bounds."""
    bounds = {"above": above, "at_least": at_least, "at_most": at_most}
    return field(default=default, metadata=bounds)


def check_parameter(model_name: str, parameter: Field[Any], value: object) -> None:
    """Raise `InputError` unless `value` has the type of `parameter` and is within its bounds."""
    types = get_args(parameter.type) or (parameter.type,)
    if get_origin(parameter.type) is Literal:
        is_valid, expected = value in types, f"one of {format_values(types)}"
    elif value is None and type(None) in types:
        return
    elif bool in types:
        is_valid, expected = isinstance(value, bool), "true or false"
    elif int in types or float in types:
        number_type, noun = (Real, "a number") if float in types else (Integral, "an integer")
        metadata = parameter.metadata
        bounds = {key: metadata[key] for key in _COMPARISONS if metadata.get(key) is not None}
        is_valid = (
            isinstance(value, number_type)
            and not isinstance(value, bool)
            and math.isfinite(value)
            and all(_COMPARISONS[key](value, bound) for key, bound in bounds.items())
        )
        conditions = (f" {key.replace('_', ' ')} {bound:g}" for key, bound in bounds.items())
        expected = noun + " and".join(conditions)
    else:
        return
    if not is_valid:
        raise InputError(f"{model_name}: {parameter.name} must be {expected}, not {value!r}.")
