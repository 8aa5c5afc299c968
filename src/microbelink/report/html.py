"""Rendering of a template, its styles and its scripts as one self-contained HTML file."""

import json
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from microbelink.core.formatting import format_count
from microbelink.core.notes import Severity, to_note
from microbelink.core.typing import FilePath
from microbelink.core.version import __version__
from microbelink.io.atomic import write_file_atomically
from microbelink.io.escaping import escape_control_characters
from microbelink.report.packing import encode_payload

PAGE_FORMATS = (".html", ".htm")
_ASSETS = Path(__file__).parent / "assets"


def write_page(
    path: FilePath, page_name: str, payload: Mapping[str, Any], notes: Sequence[str], **context: Any
) -> None:
    """Render a page of `assets/bundles.json` atomically. Its scripts read `payload` as PAYLOAD."""
    bundle = json.loads((_ASSETS / "bundles.json").read_bytes())[page_name]
    style, script = (
        "\n".join((_ASSETS / name).read_text(encoding="utf-8") for name in bundle[key])
        for key in ("styles", "scripts")
    )
    environment = Environment(
        loader=PackageLoader("microbelink.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: escape_control_characters(value) if type(value) is str else value,
    )
    page = environment.get_template(f"{page_name}.html").render(
        style=Markup(style),
        script=Markup(script),
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
        encoded_payload=encode_payload(payload),
        payload=payload,
        notes=get_page_texts(notes),
        warnings=get_page_texts(notes, Severity.WARNING),
        version=__version__,
        format_count=format_count,
        **context,
    )
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text(page, encoding="utf-8", errors="backslashreplace", newline="\n")


def get_page_texts(notes: Iterable[str], min_severity: Severity = Severity.DETAIL) -> list[str]:
    """Return the non-empty `page_text` of each note of at least `min_severity`."""
    selected = (note for note in map(to_note, notes) if note.severity >= min_severity)
    return [note.page_text for note in selected if note.page_text]
