"""Output of results to standard output or a file, and of notes to standard error."""

import shutil
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import click

from microbelink.cli.messages import to_command_wording
from microbelink.cli.terminal import format_table
from microbelink.core.notes import Severity, to_note
from microbelink.io.escaping import escape_control_characters
from microbelink.io.inputs import register_input

if TYPE_CHECKING:
    import pandas as pd

    from microbelink.io.result import Result

_PREVIEW_ROW_COUNT = 20


def print_notes(*notes: str) -> None:
    """Print each note once per command. Those of severity `DETAIL` require `--verbose`."""
    context = click.get_current_context()
    printed: set[str] = context.meta.setdefault("printed_notes", set())
    min_severity = Severity.DETAIL if context.params.get("verbose") else Severity.INFO
    for note in map(to_note, notes):
        if note.severity >= min_severity and note not in printed:
            printed.add(note)
            text = to_command_wording(note, context.command)
            click.secho(escape_control_characters(text), err=True, dim=True)


def check_output(path: str, formats: tuple[str, ...] | None = None) -> None:
    """Validate `path` before any work starts, also against the files that the arguments name."""
    from microbelink.io.write import TABLE_FORMATS, check_output_path

    context = click.get_current_context()
    for parameter in context.command.params:
        value = context.params.get(parameter.name or "")
        is_file = isinstance(parameter, click.Argument) or parameter.metavar in ("FILE", "PATH")
        values: Iterable[object] = value if isinstance(value, tuple) else [value]
        if isinstance(value, dict):  # --set, whose values may be paths.
            values = value.values()
        elif not is_file or "-o" in parameter.opts:
            continue
        for item in values:
            if isinstance(item, str):
                register_input(0 if item == "-" else item)
    check_output_path(path, formats or TABLE_FORMATS)


@dataclass(frozen=True)
class Output:
    """The destination that -o and --table select."""

    path: str | None = None
    table: str | None = None
    #: The accepted extensions of `path`, if not those of `io.write.TABLE_FORMATS`.
    formats: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if self.path is not None:
            check_output(self.path, self.formats)

    def write_result(self, result: pd.DataFrame | Result, *, preview: bool = False) -> None:
        """Print the notes of `result`, then save it or print its selected table.

        With `preview` and no --table, a terminal gets only the first rows, so that the notes stay
        on the screen.
        """
        from microbelink.io.result import Result
        from microbelink.io.write import flatten_index, save, select_table, write_delimited

        if isinstance(result, Result):
            frame, notes = select_table(result.tables, self.table), result.notes
        else:
            frame, notes = result, result.attrs.get("notes", ())
        print_notes(*notes)
        if self.path is not None and isinstance(result, Result):
            command = click.get_current_context().command
            result.notes = tuple(to_command_wording(note, command) for note in notes)
            result.save(self.path, self.table)
        elif self.path is not None:
            save(frame, self.path)
        elif sys.stdout.isatty():
            row_limit = _PREVIEW_ROW_COUNT if preview and self.table is None else None
            _print_on_terminal(flatten_index(frame), row_limit)
        else:
            with click.open_file("-", "w", encoding="utf-8") as stream:
                write_delimited(flatten_index(frame), stream)
                stream.flush()


def _print_on_terminal(frame: pd.DataFrame, row_limit: int | None) -> None:
    """Print the part of `frame` that fits the terminal, and a note on what is omitted."""
    shown = frame.iloc[:row_limit]
    text, omitted_columns = format_table(shown, shutil.get_terminal_size().columns)
    click.echo(text)
    omitted = [f"{len(frame) - len(shown):,} of {len(frame):,} rows"] * (len(shown) < len(frame))
    if omitted_columns:
        omitted.append(f"the columns {', '.join(omitted_columns)}")
    if omitted:
        print_notes(f"Not shown: {'; '.join(omitted)}. A pipe or -o FILE gives the whole table.")
