"""The cache of parsed and resolved records."""

from dataclasses import fields
from unittest.mock import Mock

import pandas as pd
import pytest
from support import get_pairs

import microbelink as ml
from microbelink.datasets import catalog
from microbelink.datasets import load as load_module

pytestmark = pytest.mark.usefixtures("cache_directory")

HEADER = "Disease\tMicrobe\tPosition\tEvidence\tPMID\n"


@pytest.fixture
def export_path(write, monkeypatch):
    """Return a file that replaces the download of the data set `hmdad`."""
    path = write(f"{HEADER}Gout\tDorea\tGut\tIncrease\t1\nDiet\tRothia\tGut\tIncrease\t2\n")
    monkeypatch.setattr(catalog.Dataset, "fetch", lambda _: [path])
    return path


@pytest.fixture
def large_table():
    rows = [("Gout", name, study) for name in ("Dorea", "E. coli") for study in range(300)]
    return pd.DataFrame(rows, columns=["disease", "microbe", "study"])


def assert_values_equal(actual, expected):
    """Compare every field, recursively."""
    assert type(actual) is type(expected)
    if isinstance(expected, pd.DataFrame):
        pd.testing.assert_frame_equal(actual, expected)
    elif isinstance(expected, pd.Index):
        pd.testing.assert_index_equal(actual, expected)
    elif isinstance(expected, ml.Associations) or hasattr(expected, "identities"):
        for field in fields(expected):
            assert_values_equal(getattr(actual, field.name), getattr(expected, field.name))
    else:
        assert actual == expected


def test_data_set_is_reused_for_equal_settings_only(export_path):
    expected = ml.load("hmdad")
    assert ml.load("hmdad", keep_all=True).shape == (2, 2)
    assert ml.load("hmdad", mapping={"Diet": "Acne"}).shape == (2, 2)
    assert not ml.load("hmdad", resolve=False).microbe_axis.identities[0].id
    export_path.write_text(export_path.read_text().replace("Dorea", "Blautia"))
    assert_values_equal(ml.load("hmdad"), expected)


def test_file_is_resolved_again_only_after_change(large_table, write, monkeypatch):
    resolve_names = Mock(wraps=load_module.resolve_names)
    monkeypatch.setattr(load_module, "resolve_names", resolve_names)
    path = write(large_table.to_csv(index=False))
    expected = ml.load(path)
    assert_values_equal(ml.load(path), expected)
    assert resolve_names.call_count == 1
    path.write_text(path.read_text().replace("Dorea", "Blautia"))
    assert ("Gout", "Blautia") in get_pairs(ml.load(path))


def test_frame_and_standard_input_are_not_cached(large_table, cache_directory, run):
    ml.load(large_table)
    run("data", "show", "-", stdin=large_table.to_csv(index=False))
    assert not list(cache_directory.rglob("data-*"))


@pytest.mark.parametrize("name", ["atlas", "hmdad-paper"])
def test_cached_data_equals_parsed_data(real_data, cache_directory, name):
    parsed = ml.load(name)
    assert list(cache_directory.rglob("data-*"))
    cached = ml.load(name)
    assert_values_equal(cached, parsed)
    assert [getattr(note, "__dict__", None) for note in cached.notes] == [
        getattr(note, "__dict__", None) for note in parsed.notes
    ]
