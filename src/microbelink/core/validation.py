"""Validation of arguments that several public functions share."""

from numbers import Integral

from microbelink.core.exceptions import InputError


def check_integer(parameter: str, value: object, minimum: int, maximum: int | None = None) -> None:
    """Raise `InputError` unless `value` is an integer within the bounds, which are inclusive."""
    if not (isinstance(value, Integral) and minimum <= int(value) <= (maximum or int(value))):
        bounds = f"of at least {minimum}" if maximum is None else f"from {minimum} to {maximum}"
        raise InputError(f"`{parameter}` must be an integer {bounds}, not {value!r}.")
