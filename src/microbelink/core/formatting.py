"""Formatting of counts and values in messages."""

from collections.abc import Iterable


def format_values(items: Iterable[object], limit: int = 12) -> str:
    """List up to `limit` items for a message, truncated and with control characters escaped."""
    texts = [str(item) for item in items]
    joined = ", ".join(repr(truncate_text(text, 60)) for text in texts[:limit])
    return joined if len(texts) <= limit else f"{joined} and {len(texts) - limit:,} more"


def format_count(count: int, noun: str, plural: str | None = None) -> str:
    """Format a count with its noun, as in "1 row" and "2,000 rows"."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def truncate_text(text: str, max_length: int) -> str:
    """Shorten `text` to `max_length` characters, of which the last is then an ellipsis."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"
