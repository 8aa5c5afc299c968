"""Detection of LEfSe's `.res` format, which has no header."""

from dataclasses import replace

from microbelink.io.cells import RawTable
from microbelink.readers.differential_abundance.table import NUMBER, Sheet

_LEFSE_HEADER = ["feature", "log of highest mean", "class", "LDA score", "p"]
_MAASLIN_HEADER = ["feature", "coef", "term", "coef of hit", "p"]


def detect_lefse(raw_table: RawTable) -> Sheet | None:
    """Return the table with a header if its numeric columns are those of a `.res` file."""
    is_filled = raw_table.cells.ne("")
    body = raw_table.cells.loc[is_filled.sum(axis=1) > 1].iloc[:, :5]
    if body.empty or body.shape[1] < 4 or is_filled.iloc[:, 5:].any(axis=None):
        return None
    sheet = Sheet(raw_table.source_name, _LEFSE_HEADER[: body.shape[1]], body)
    means, classes, scores = map(sheet.parse_texts, (1, 2, 3))
    is_hit = classes.ne("")
    is_lefse_row = means.str.fullmatch(NUMBER) & (scores.str.fullmatch(NUMBER) == is_hit)
    # In a table of numbers, the third column is no class.
    has_measurements = (
        classes.str.fullmatch(NUMBER).any() and classes.str.contains(r"\d[.,e]").any()
    )
    if is_lefse_row.mean() <= 0.5 or has_measurements:
        return None
    # MaAsLin 3 imitates the format, with a term as the class and its coefficient as both numbers.
    if is_hit.any() and (means.eq(scores) & classes.str.contains("_"))[is_hit].all():
        return replace(sheet, header=_MAASLIN_HEADER[: body.shape[1]])
    return sheet
