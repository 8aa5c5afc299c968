"""The base class of results."""

from collections.abc import Callable, Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count
from microbelink.core.typing import FilePath
from microbelink.core.version import __version__
from microbelink.io.escaping import escape_control_characters
from microbelink.io.write import TABLE_FORMATS, check_output_path, flatten_index, map_text, save

type TableWriter = Callable[[pd.DataFrame, FilePath], None]


class Result:
    """Named DataFrames, each also available as an attribute.

    Parameters
    ----------
    tables : mapping of str to pandas.DataFrame
        The tables by name. The first is the main table.
    about : mapping, optional
        Metadata. The package version is added.
    notes : iterable of str, optional
        Messages that accompany the result. Duplicates are dropped.

    Attributes
    ----------
    tables : dict of str to pandas.DataFrame
        The tables by name.
    about : dict
        The metadata needed to reproduce the result: version, settings, seed and data.
    notes : tuple of str
        Messages needed to interpret the result.
    """

    #: By extension: the one table that a further output format holds, and its writer.
    _table_formats: ClassVar[Mapping[str, tuple[str, TableWriter]]] = {}

    def __init__(
        self,
        tables: Mapping[str, pd.DataFrame],
        about: Mapping[str, Any] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self.tables = dict(tables)
        self.notes = tuple(dict.fromkeys(notes))
        self.about = {"version": __version__, **(about or {})}

    @property
    def main(self) -> pd.DataFrame:
        """The first table."""
        return next(iter(self.tables.values()))

    def save(self, path: FilePath, table: str | None = None) -> None:
        """Write the result to a file, atomically.

        Parameters
        ----------
        path : str or path-like
            The output file. `.tsv`, `.csv` and `.parquet` hold one table. `.json` and `.xlsx`
            hold all tables, the metadata and the notes. The results of `evidence` and `match` write
            their table `studies` to `.bib` and `.ris`, and that of `evidence` its taxon sets to
            `.gmt`.
        table : str, optional
            The table to write to a single-table format. Defaults to the main table.

        Raises
        ------
        InputError
            If the extension or `table` is unknown, `path` cannot be written, or there is no study
            or taxon set to write.
        """
        check_output_path(path, (*TABLE_FORMATS, *self._table_formats))
        if (suffix := Path(path).suffix.lower()) in TABLE_FORMATS:
            return save(self.tables, path, table, {**self.about, "notes": list(self.notes)})
        name, write_table = self._table_formats[suffix]
        if table not in (None, name):
            raise InputError(
                f"A {suffix} file holds the table {name!r}, not {table!r}. Omit `table`."
            )
        if self.tables[name].empty:
            raise InputError(
                f"Cannot write {path}: the table {name!r} is empty. "
                "Widen the query, or use data that names its studies, such as atlas."
            )
        return write_table(self.tables[name], path)

    def __getattr__(self, name: str) -> pd.DataFrame:
        tables: dict[str, pd.DataFrame] = self.__dict__.get("tables", {})
        if name not in tables:
            raise AttributeError(f"This result has no {name!r}. Its tables are {list(tables)}.")
        return tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        footer = map(escape_control_characters, [*self.notes, f"Tables: {', '.join(self.tables)}"])
        return "\n".join([repr(map_text(self.main, escape_control_characters)), *footer])

    def _repr_html_(self) -> str:
        """Render the main table and the notes, followed by the other tables, collapsed."""
        parts = [_render_table(self.main)]
        parts += (f"<p>{escape(escape_control_characters(note))}</p>" for note in self.notes)
        for name, table in list(self.tables.items())[1:]:
            title = f"<code>.{escape(name)}</code>: {format_count(len(table), 'row')}"
            parts.append(f"<details><summary>{title}</summary>{_render_table(table)}</details>")
        # These classes stop a notebook from rendering text between dollar signs as TeX.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _render_table(table: pd.DataFrame) -> str:
    escaped = map_text(flatten_index(table), escape_control_characters)
    html = escaped.to_html(index=False, max_rows=30, na_rep="")
    return html.replace("<td>&lt;NA&gt;</td>", "<td></td>")
