"""Columns of auxiliary tables."""

import pandas as pd
import pytest

import microbelink as ml
from microbelink.readers.columns import TableSchema, read_columns


@pytest.mark.parametrize(
    "ids",
    [
        ["562", "1,000", "12,345"],
        ["562.000", "1000.000", "12345.000"],
        ["５６２", "1'000", "12\u00a0345"],
        ["5.62E+02", "1.000E+03", "12.345"],
    ],
)
def test_read_columns_normalizes_ids_formatted_as_numbers(ids):
    schema = TableSchema("gene table", {"gene": "gene"})
    genes = read_columns(pd.DataFrame({"gene": ids}), schema).rows["gene"]
    assert genes.tolist() == ["562", "1000", "12345"]
    with pytest.raises(ml.InputError, match=r"row 4: the id '1.23E\+05' has been rounded"):
        read_columns(pd.DataFrame({"gene": [*ids, "1.23E+05"]}), schema)
