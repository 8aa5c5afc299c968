"""The layout of a table within a terminal's width."""

from typing import TYPE_CHECKING

import click

from microbelink.io.escaping import escape_control_characters

if TYPE_CHECKING:
    import pandas as pd

_SEPARATOR = "  "
#: The label column and other text are truncated to these widths before any column is omitted.
_MIN_LABEL_WIDTH, _MIN_TEXT_WIDTH = 30, 20
#: Columns whose values are useless when truncated. They may overflow the line.
_UNTRUNCATED_COLUMNS = {"file"}
#: Identifiers, lists of studies and other details, which are omitted first.
_DETAIL_COLUMNS = {
    *("taxid", "current_name", "taxon_rank", "disease_id", "sources", "given_as"),
    *("raised_in", "lowered_in", "other_in", "first_year", "last_year"),
    *("auroc_sd", "aupr_sd", "recall_at_20_sd", "seconds"),
}
#: Columns that repeat the query if all their values are equal.
_QUERY_COLUMNS = {"disease", "microbe", "body_site"}
#: Columns that hold or qualify the answer, which are omitted last.
_KEY_COLUMNS = {
    *("disease", "microbe", "body_site", "rank", "status", "direction", "probability", "flags"),
    *("direction_q", "q_value", "because", "title", "model", "verdict", "signature_ap"),
    *("studies", "raised", "lowered", "same_direction", "opposite_direction"),
}


def format_table(frame: pd.DataFrame, line_width: int) -> tuple[str, list[str]]:
    """Return `frame` as aligned lines of at most `line_width`, and the omitted columns' names."""
    from rich.cells import cell_len

    names = [str(name) for name in frame.columns]
    columns = [_format_column(name, column) for name, column in frame.items()]
    full_widths = [max(map(cell_len, cells)) for cells in columns]
    is_constant = [len(frame) > 1 and len(set(cells[1:])) == 1 for cells in columns]
    # The first column that is not constant identifies the rows, and is never omitted.
    label_index = is_constant.index(False) if False in is_constant else 0
    widths = {
        index: width
        if names[index] in _UNTRUNCATED_COLUMNS
        else min(width, _MIN_LABEL_WIDTH if index == label_index else _MIN_TEXT_WIDTH)
        for index, width in enumerate(full_widths)
    }
    omission_order = sorted(
        (i for i in widths if i != label_index and names[i] not in _UNTRUNCATED_COLUMNS),
        key=lambda i: (_get_priority(names[i], columns[i], is_constant[i]), -i),
    )
    spare_width = line_width - sum(widths.values()) - len(_SEPARATOR) * (len(widths) - 1)
    for index in omission_order:
        if spare_width >= 0:
            break
        spare_width += widths.pop(index) + len(_SEPARATOR)
    for index in widths:
        increment = max(min(full_widths[index] - widths[index], spare_width), 0)
        widths[index] += increment
        spare_width -= increment

    is_numeric = [dtype.kind in "iuf" for dtype in frame.dtypes]
    padded_columns = [
        [_fit_cell(cell, width, is_numeric[index]) for cell in columns[index]]
        for index, width in widths.items()
    ]
    header, *rows = (_SEPARATOR.join(row).rstrip() for row in zip(*padded_columns, strict=True))
    omitted_names = [name for index, name in enumerate(names) if index not in widths]
    return "\n".join([click.style(header, bold=True), *rows]), omitted_names


def _get_priority(name: str, cells: list[str], is_constant: bool) -> int:
    """Return a column's priority. Columns are omitted from the lowest, and then from the right."""
    if not any(cells[1:]) or name in _DETAIL_COLUMNS or (is_constant and name in _QUERY_COLUMNS):
        return 0
    return 2 if name in _KEY_COLUMNS else 1


def _format_column(name: object, column: pd.Series) -> list[str]:
    """Return the header and the cells of `column` as text."""
    return [
        _format_cell(value) for value in (name, *column.astype(object).where(column.notna(), ""))
    ]


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1e4 else f"{value:.0f}"
    return escape_control_characters(str(value))


def _fit_cell(text: str, width: int, is_number: bool) -> str:
    """Truncate or pad `text` to `width` terminal cells. Numbers are right-aligned."""
    from rich.cells import cell_len, set_cell_size

    padding = width - cell_len(text)
    if padding < 0:
        return set_cell_size(text, width - 1) + "…"
    return " " * padding + text if is_number else text + " " * padding
