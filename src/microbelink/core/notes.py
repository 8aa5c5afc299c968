"""Messages that accompany a result."""

from enum import IntEnum
from typing import Self


class Severity(IntEnum):
    """How much a note bears on the result."""

    #: How the data was loaded. A command prints it only with `--verbose`.
    DETAIL = 0
    #: Needed to interpret the result.
    INFO = 1
    #: Limits the use of the result. A page shows it above its content.
    WARNING = 2


class Note(str):
    """The terminal wording of a message, with its severity and its wording for HTML pages.

    Parameter names in the terminal wording are in backticks, as in `InputError`. `page_text`
    names no parameter and no table; if it is empty, pages omit the note.
    """

    severity: Severity
    page_text: str

    def __new__(
        cls, text: str, severity: Severity = Severity.INFO, page_text: str | None = None
    ) -> Self:
        """Create a note whose `page_text` defaults to `text`."""
        note = super().__new__(cls, text)
        note.severity = severity
        note.page_text = text if page_text is None else page_text
        return note


def to_note(text: str) -> Note:
    """Return `text` as a `Note`. A plain string has the default severity."""
    return text if isinstance(text, Note) else Note(text)
