"""The model-compiled tables that ship with the package."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

DATA_DIRECTORY = Path(__file__).parent / "data"


class Alias(NamedTuple):
    name: str
    #: `same`: merged with the target. `under`: never merged, whatever the index says; the target,
    #: if any, is its ancestor. `within`, for microbes: as `under`, but only if the index lacks the
    #: name. `typed`: finds the target when a user types it, and merges nothing.
    relation: str
    target: str


@cache
def read_packaged_table(name: str) -> list[list[str]]:
    """Return the rows of a packaged TSV file, without its comments."""
    lines = (DATA_DIRECTORY / f"{name}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")]


def read_aliases(table_name: str) -> list[Alias]:
    """Read a table whose rows hold a relation, a target and any number of names."""
    rows = read_packaged_table(table_name)
    return [Alias(name, relation, target) for relation, target, *names in rows for name in names]


@cache
def load_split_genera() -> dict[str, list[str]]:
    """Return the genera that were split from each genus, or that it was split from."""
    genera: dict[str, list[str]] = {}
    for old_genus, *new_genera in read_packaged_table("split_genera"):
        genera.setdefault(old_genus, []).extend(new_genera)
        for new_genus in new_genera:
            genera.setdefault(new_genus, []).append(old_genus)
    return genera
