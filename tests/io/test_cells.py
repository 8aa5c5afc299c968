"""Number parsing."""

import math

import numpy as np
import pandas as pd
import pytest

import microbelink as ml
from microbelink.io.cells import parse_number, parse_numbers


@pytest.mark.parametrize(
    ("cells", "scores"),
    [
        (["1,087", "0,5"], [1.087, 0.5]),
        (["1,087", "-2,345", "0"], [1.087, -2.345, 0]),
        (["1,087", "3.5"], [1087, 3.5]),
        (["1,087", "1,000,000"], [1087, 1e6]),
        (["1.087,49", "2,5"], [1087.49, 2.5]),
        (["1\u00a0087,5", "2 000 000"], [1087.5, 2e6]),
    ],
)
def test_parse_numbers_infers_comma_meaning_from_column(cells, scores):
    assert parse_numbers(pd.Series(cells, dtype=object), "scores").tolist() == scores


def test_parse_numbers_raises_for_ambiguous_comma():
    with pytest.raises(ml.InputError, match="row 1: the comma in '1,087' may mark"):
        parse_numbers(pd.Series(["321", "1,087"], dtype=object), "scores")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("−1,5", -1.5), (" ２ ", 2), ("NA", math.nan), ("", math.nan), ("up", None)],
)
def test_parse_number_distinguishes_missing_values_from_text(cell, expected):
    np.testing.assert_equal(parse_number(cell), expected)
