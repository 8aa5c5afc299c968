"""Header matching."""

import pandas as pd
import pytest

from microbelink.io.headers import find_columns, match_header, shift_row_name_header


def test_find_columns_orders_by_pattern_then_index():
    assert find_columns(["p", "FDR", "q-value", "fdr"], "q(value)? fdr") == [2, 1, 3]


def test_match_header_assigns_each_column_to_one_role():
    roles = {"microbe": "taxon taxid", "taxid": "taxid ncbiid", "year": "year"}
    assert match_header(["NCBI id", "TaxID", "taxid"], roles) == {"microbe": [1, 2], "taxid": [0]}


def test_match_header_ignores_brackets_only_on_request():
    header, roles = ["Disease (MeSH)"], {"disease": "disease"}
    assert match_header(header, roles) == {}
    assert match_header(header, roles, ignore_brackets=True) == {"disease": [0]}


@pytest.mark.parametrize(
    ("header", "last_cells", "expected"),
    [
        (["a", "b", ""], ["1", "2"], ["", "a", "b"]),
        (["a", "b", ""], ["comment", ""], ["a", "b", ""]),
        (["", "a", ""], ["1", "2"], ["", "a", ""]),
        (["a", "b", "c"], ["1", "2"], ["a", "b", "c"]),
    ],
)
def test_shift_row_name_header_requires_filled_unnamed_column(header, last_cells, expected):
    body = pd.DataFrame([["x", "y", cell] for cell in last_cells])
    assert shift_row_name_header(header, body) == expected
