"""Validation of the results that figures and pages are made from."""

from microbelink.core.exceptions import InputError
from microbelink.io.result import Result


def check_result(result: object, parameter: str, producer: str, *tables: str) -> None:
    """Raise unless `result` has the `tables` that the function named by `producer` returns."""
    if not isinstance(result, Result) or not set(tables) <= set(result.tables):
        expected = f"a result of {producer}, with the tables {', '.join(tables)}"
        raise InputError(f"`{parameter}` must be {expected}.")
