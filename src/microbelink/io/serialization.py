"""Conversion of tables, arrays and records to JSON and numeric arrays, without pickling.

Equal values have equal encodings, whatever their layout in memory, so an encoding can be hashed.
"""

import hashlib
import io
import json
from collections.abc import Mapping
from dataclasses import fields
from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from microbelink.core.entities import Entities, Identity, get_identity_fields
from microbelink.core.notes import Note, Severity
from microbelink.core.records import Exclusion, Records

type Arrays = list[NDArray[Any]]

#: The only classes that an encoding can instantiate by name.
_CLASSES: dict[str, Any] = {cls.__name__: cls for cls in (Entities, Records)}


def serialize_value(value: object) -> bytes:
    """Return `value` as a line of JSON, followed by its arrays in NumPy's format."""
    arrays: Arrays = []
    stream = io.BytesIO()
    tree = _encode_value(value, arrays)
    stream.write(json.dumps([len(arrays), tree], check_circular=False).encode() + b"\n")
    for array in arrays:
        np.save(stream, array, allow_pickle=False)
    return stream.getvalue()


def deserialize_value(content: bytes) -> Any:
    """Invert `serialize_value`."""
    stream = io.BytesIO(content)
    array_count, tree = json.loads(stream.readline())
    return _decode_value(tree, [np.load(stream, allow_pickle=False) for _ in range(array_count)])


def hash_value(value: object) -> str:
    """Return the SHA-256 digest of any value that `serialize_value` accepts."""
    return hashlib.sha256(serialize_value(value)).hexdigest()


def _encode_value(value: Any, arrays: Arrays) -> Any:
    """Return a JSON scalar, or a list of a type name and its arguments. Appends to `arrays`."""

    def encode_items(type_name: str, *items: Any) -> list[Any]:
        return [type_name, *(_encode_value(item, arrays) for item in items)]

    match value:
        case Note():
            return ["note", str(value), int(value.severity), value.page_text]
        case None | str() | int() | float() if not isinstance(value, Enum):
            return value
        case np.integer() | np.bool_():
            return value.item()
        case np.ndarray():
            arrays.append(value)
            return ["array", len(arrays) - 1]
        case sparse.csr_array():
            return encode_items("sparse", value.data, value.indices, value.indptr, value.shape)
        case Exclusion():
            return ["exclusion", *value]
        case (Identity(), *_):
            # An axis has thousands of these, so they skip the recursion.
            return ["identities", *map(get_identity_fields, value)]
        case tuple() | list() if type(value) in (tuple, list):
            return encode_items(type(value).__name__, *value)
        case frozenset():
            return encode_items("frozenset", *sorted(value))
        case Mapping():
            return encode_items("dict", *value.items())
        case pd.DataFrame():
            columns = [_get_values(column) for _, column in value.items()]
            return encode_items("table", value.index, value.columns, *columns)
        case pd.RangeIndex():
            return encode_items("range", value.start, value.stop, value.step, value.name)
        case pd.Index():
            return encode_items("index", _get_values(value), value.name)
        case pd.Categorical():
            return encode_items("categorical", value.codes, value.categories, value.ordered)
        case pd.arrays.IntegerArray():
            return encode_items("nullable", value.fillna(0).to_numpy(), value.isna())
        case pd.api.extensions.ExtensionArray() if value.dtype.name == "str":
            return [
                "strings",
                *(text if isinstance(text, str) else None for text in value.tolist()),
            ]
        case Entities() | Records():
            return encode_items(
                type(value).__name__, *(getattr(value, item.name) for item in fields(value))
            )
    raise TypeError(f"Cannot serialize a value of type {type(value).__name__}.")


def _get_values(values: pd.Series[Any] | pd.Index[Any]) -> Any:
    return values.to_numpy() if isinstance(values.dtype, np.dtype) else values.array


def _decode_value(node: Any, arrays: Arrays) -> Any:
    if not isinstance(node, list):
        return node
    type_name, *items = node
    if type_name == "strings":
        return pd.array(items, dtype="str")
    if type_name == "identities":
        values = (
            map(tuple, column) if type(column[0]) is list else column
            for column in zip(*items, strict=True)
        )
        return tuple(map(Identity, *values, strict=True))
    items = [_decode_value(item, arrays) if type(item) is list else item for item in items]
    match type_name:
        case "note":
            return Note(items[0], Severity(items[1]), items[2])
        case "array":
            return arrays[items[0]]
        case "sparse":
            return sparse.csr_array(tuple(items[:3]), shape=items[3])
        case "exclusion":
            return Exclusion(*items)
        case "list":
            return items
        case "tuple":
            return tuple(items)
        case "frozenset":
            return frozenset(items)
        case "dict":
            return dict(items)
        case "table":
            index, names, *columns = items
            return pd.DataFrame(dict(enumerate(columns)), index, copy=False).set_axis(names, axis=1)
        case "range":
            start, stop, step, name = items
            return pd.RangeIndex(start, stop, step, name=name)
        case "index":
            return pd.Index(items[0], name=items[1])
        case "categorical":
            return pd.Categorical.from_codes(*items)
        case "nullable":
            return pd.arrays.IntegerArray(*items)
    return _CLASSES[type_name](*items)
