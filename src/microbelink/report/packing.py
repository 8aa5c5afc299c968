"""The encoding of a page's data, which `assets/payload.js` decodes."""

import json
import math
import zlib
from base64 import b64encode
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from microbelink.io.escaping import escape_control_characters

#: The default level takes three times as long, to save about a tenth.
_COMPRESSION_LEVEL = 4


def encode_payload(payload: Mapping[str, Any]) -> str:
    """Return `payload` as compressed JSON in base64, which cannot end a script element."""
    text = json.dumps(payload, separators=(",", ":"), allow_nan=False, default=np.ndarray.tolist)
    return b64encode(zlib.compress(text.encode(), _COMPRESSION_LEVEL)).decode()


def pack_table(table: pd.DataFrame) -> dict[str, Any]:
    """Encode `table` by column. Text and tuples are indices into `labels`, with -1 for missing."""
    columns = {name: _pack_column(column) for name, column in table.items()}
    return {"length": len(table), "columns": columns}


def _pack_column(column: pd.Series[Any]) -> dict[str, list[Any]]:
    codes, unique_values = pd.factorize(column)
    if column.dtype.kind not in "biuf":
        return {"values": codes.tolist(), "labels": list(map(_escape_label, unique_values))}
    numbers = np.array([*map(_round_number, unique_values.tolist()), None], dtype=object)
    return {"values": numbers[codes].tolist()}


def _escape_label(cell: object) -> str | list[str]:
    if isinstance(cell, tuple):
        return list(map(escape_control_characters, cell))
    return escape_control_characters(str(cell))


def _round_number(value: float) -> float | None:
    """Keep integers exact and other numbers to four significant digits. JSON has no infinity."""
    if math.isinf(value):
        return None
    return int(value) if value == int(value) else float(f"{value:.4g}")
