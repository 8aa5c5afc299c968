"""Writing of tables."""

import io
import math

import numpy as np
import openpyxl
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

import microbelink as ml
from microbelink.io.escaping import escape_formula
from microbelink.io.write import map_text, write_delimited


def test_outputs_escape_formulas_markup_and_control_characters(run, write, tmp_path):
    table = write("disease,microbe\n=1+1,<img src=x>\x1b[2J\n")
    assert "'=1+1\t<img src=x>\\x1b[2J" in run("evidence", table).stdout
    run("evidence", table, "-o", tmp_path / "out.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")
    assert "<img" not in ml.evidence(table)._repr_html_()


CELLS = st.tuples(
    st.none() | st.text('ab ,"\t\n=é', min_size=1),
    st.floats(-1e300, 1e300) | st.sampled_from([math.nan, math.inf]),
    st.none() | st.integers(-(2**62), 2**62),
    st.booleans(),
)


@given(st.lists(CELLS), st.sampled_from(",\t"))
def test_write_delimited_matches_pandas(rows, delimiter):
    dtypes = {"a,b": object, "=score": float, "count": "Int64", "flag": bool}
    frame = pd.DataFrame(rows, columns=list(dtypes), dtype=object).astype(dtypes)
    write_delimited(frame, stream := io.StringIO(), delimiter)
    expected = map_text(frame, escape_formula).to_csv(sep=delimiter, index=False)
    actual, reference = (
        pd.read_csv(io.StringIO(text), sep=delimiter, dtype=str).astype({"'=score": float})
        for text in (stream.getvalue(), expected)
    )
    pd.testing.assert_frame_equal(actual, reference, rtol=1e-11, atol=0)


def test_write_delimited_keeps_column_order_across_dtypes_and_blocks(monkeypatch):
    monkeypatch.setattr("microbelink.io.write._BLOCK_CELLS", 10)
    columns = [[0.5, 1.5, np.nan], [1, 2, 3], list("xyz"), [2.5, 3.5, 4.5], [4, 5, 6]]
    frame = pd.DataFrame(dict(zip("abcde", columns, strict=True)))
    write_delimited(frame, stream := io.StringIO())
    assert stream.getvalue() == frame.to_csv(sep="\t", index=False, lineterminator="\n")
