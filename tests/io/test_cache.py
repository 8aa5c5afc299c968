"""The disk cache and its serialization."""

import os
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import microbelink as ml
from microbelink.core.notes import Note, Severity
from microbelink.io import cache
from microbelink.io.serialization import deserialize_value, hash_value, serialize_value

pytestmark = pytest.mark.usefixtures("cache_directory")

texts = st.text('a\u00e9"\n\0')
values = st.recursive(
    st.none() | st.booleans() | st.integers() | texts | st.frozensets(texts),
    lambda items: st.lists(items) | st.tuples(items, items) | st.dictionaries(texts, items),
    max_leaves=8,
)


def copy_value(value):
    return deserialize_value(serialize_value(value))


def list_entries():
    return sorted(cache.get_entry_directory().iterdir())


@given(values)
def test_builtin_values_round_trip(value):
    assert copy_value(value) == value


@given(st.lists(st.tuples(st.none() | texts, st.none() | st.integers(0, 9999))))
def test_tables_round_trip_with_dtypes(rows):
    table = pd.DataFrame(rows, columns=["text", "year"]).astype({"text": "str", "year": "Int16"})
    table = table.assign(group=table["text"].astype("category"), label=np.int8(1))
    for expected in (table, table.set_index("text"), table.iloc[::-2]):
        pd.testing.assert_frame_equal(copy_value(expected), expected, check_index_type=True)
        assert hash_value(copy_value(expected)) == hash_value(expected)


def test_note_keeps_severity_and_page_text():
    note = copy_value(Note("`site`", Severity.WARNING, ""))
    assert (note, note.severity, note.page_text) == ("`site`", Severity.WARNING, "")


def test_entry_is_reused_for_equal_inputs_only():
    compute = Mock(side_effect=range(9))
    results = [cache.load_or_compute("test", key, compute) for key in ("a", "b", "a", ["a"])]
    assert results == [0, 1, 0, 2]


def test_editing_source_changes_installation_hash(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGE_DIRECTORY", tmp_path)
    compute_hash = cache.hash_installation.__wrapped__
    (tmp_path / "module.py").write_text("a = 1")
    before = compute_hash()
    (tmp_path / "__pycache__").mkdir()
    (tmp_path / "__pycache__/module.pyc").touch()
    assert compute_hash() == before
    (tmp_path / "module.py").write_text("a = 22")
    assert compute_hash() != before


def test_entry_of_another_installation_is_not_read(monkeypatch):
    cache.load_or_compute("test", "key", lambda: "old")
    monkeypatch.setattr(cache, "hash_installation", lambda: "other")
    assert cache.load_or_compute("test", "key", lambda: "new") == "new"


@pytest.mark.parametrize(
    "corrupt",
    [lambda _: b"", lambda data: data[:-1], lambda data: data.replace(b"Dorea", b"Doria")],
)
def test_corrupt_entry_is_rebuilt(corrupt):
    cache.load_or_compute("test", "key", lambda: "Dorea")
    [path] = list_entries()
    content = path.read_bytes()
    path.write_bytes(corrupt(content))
    assert cache.load_or_compute("test", "key", lambda: "Dorea") == "Dorea"
    assert path.read_bytes() == content


def test_unwritable_cache_is_ignored(write, monkeypatch):
    monkeypatch.setenv("MICROBELINK_CACHE", str(write("not a directory")))
    assert cache.load_or_compute("test", "key", lambda: 1) == 1


@pytest.mark.parametrize("value", [object(), np.array([object()])])
def test_value_that_needs_pickling_is_not_stored(value):
    assert cache.load_or_compute("test", "key", lambda: value) is value
    assert cache.load_or_compute("test", value, lambda: 1) == 1
    assert not cache.get_entry_directory().exists()


def test_entries_are_private():
    cache.load_or_compute("test", "key", lambda: 1)
    modes = [path.stat().st_mode & 0o777 for path in (cache.get_entry_directory(), *list_entries())]
    assert modes == [0o700, 0o600]


def test_least_recently_used_entry_is_evicted(cache_directory, monkeypatch):
    monkeypatch.setenv("MICROBELINK_CACHE_MB", "1")
    for timestamp, kind in enumerate("ab"):
        cache.load_or_compute(kind, None, lambda: np.zeros(50_000))
        os.utime(list_entries()[-1], (timestamp, timestamp))
    (download := cache_directory / "download.csv").write_bytes(bytes(2_000_000))
    for kind in "ac":
        cache.load_or_compute(kind, None, lambda: np.zeros(50_000))
    cache.load_or_compute("oversized", None, lambda: np.zeros(200_000))
    assert [path.name[0] for path in list_entries()] == ["a", "c"]
    assert download.exists()


def test_limit_is_validated_and_zero_disables_cache(cache_directory, monkeypatch):
    monkeypatch.setenv("MICROBELINK_CACHE_MB", "0")
    assert cache.load_or_compute("test", "key", lambda: 1) == 1
    assert not cache_directory.exists()
    monkeypatch.setenv("MICROBELINK_CACHE_MB", "1GB")
    with pytest.raises(ml.InputError, match="MICROBELINK_CACHE_MB is '1GB'"):
        cache.load_or_compute("test", "key", lambda: 1)


def test_concurrent_writes_and_evictions_return_correct_values(monkeypatch):
    monkeypatch.setenv("MICROBELINK_CACHE_MB", "1")

    def load_mean(key):
        return cache.load_or_compute("test", key, lambda: np.full(50_000, key)).mean()

    keys = [0, 1, 2, 3] * 15
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(load_mean, keys)) == keys
