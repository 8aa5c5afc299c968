"""Extraction of the examples and links in the README and docs/."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: The code blocks of the first release's manual, which must keep running.
RELEASED_PAGES = sorted((ROOT / "tests/fixtures/v1/manual").glob("*.md"))

_FENCE = re.compile(r"^(?:<!-- ([^\n]*?) -->\n+)?```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class CodeBlock:
    """`directive` is the comment above the fence: `file: NAME`, `output` or `not run: REASON`."""

    directive: str
    language: str
    text: str


def read_code_blocks(page):
    return [CodeBlock(*groups) for groups in _FENCE.findall(page.read_text(encoding="utf-8"))]


def read_prose(page):
    return _FENCE.sub("", page.read_text(encoding="utf-8"))


def iter_commands(script):
    """Yield the arguments of each invocation of microbelink in a shell script."""
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        calls = [[]]
        for word in words:
            if set(word) <= set("|&;<>"):
                calls.append([])
            elif calls[-1] or not re.match(r"[A-Z_]+=|(do|time)$", word):
                calls[-1].append(word)
        yield from (call[1:] for call in calls if call and Path(call[0]).name == "microbelink")


def find_links(page):
    text = re.sub(r"`[^`\n]*`", "", read_prose(page))
    return re.findall(r"\]\(([^)\s]+)\)", text)


def find_anchors(page):
    """Return the anchors that GitHub generates from the headings of `page`."""
    headings = re.findall(r"^#+ (.+)$", read_prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
