"""GMT output of the evidence, for tools that test taxon sets."""

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.schema import LOWERED, RAISED
from microbelink.core.typing import FilePath
from microbelink.io.atomic import write_file_atomically
from microbelink.io.escaping import escape_formula


def write_taxon_sets(summary: pd.DataFrame, path: FilePath) -> None:
    """Write a set of microbe names for each disease, body site and consensus direction.

    A microbe with no consensus is in no set, unless no study of its disease and site gives a
    direction. Those microbes form a set named "reported".
    """
    keys = [summary["disease"], summary["body_site"].fillna("")]
    is_undirected = (summary[RAISED] + summary[LOWERED]).groupby(keys).transform("sum") == 0
    directions = summary["direction"].mask(is_undirected, "reported")
    lines = []
    for (disease, site, direction), microbes in summary["microbe"].groupby([*keys, directions]):
        if direction:
            name = f"{disease} ({f'{site}, ' if site else ''}{direction})"
            fields = [name, "microbelink evidence", *microbes.tolist()]
            lines.append("\t".join(map(escape_formula, fields)) + "\n")
    if not lines:
        raise InputError(f"Cannot write {path}: no row has a consensus direction. Widen the query.")
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text("".join(lines), encoding="utf-8", newline="")
