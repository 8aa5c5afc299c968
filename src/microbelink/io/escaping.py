"""Escaping of input text, so that spreadsheets and terminals do not interpret it."""

import re

_FORMULA_PREFIXES = ("=", "+", "-", "@")
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_control_characters(text: str) -> str:
    """Replace control and bidirectional formatting characters by their Python escapes."""
    return _CONTROL_CHARACTER.sub(lambda match: repr(match[0])[1:-1], text)


def escape_formula(text: str) -> str:
    """Escape control characters, and put an apostrophe before a spreadsheet formula."""
    text = escape_control_characters(text)
    return "'" + text if text.lstrip().startswith(_FORMULA_PREFIXES) else text


def unescape_formula(text: str) -> str:
    is_escaped = text.startswith("'") and text[1:].lstrip().startswith(_FORMULA_PREFIXES)
    return text[1:] if is_escaped else text
