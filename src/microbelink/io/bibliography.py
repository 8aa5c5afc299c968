"""BibTeX and RIS output of a table of studies."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from microbelink.core.typing import FilePath
from microbelink.io.atomic import write_file_atomically
from microbelink.io.escaping import escape_control_characters
from microbelink.io.write import check_output_path

#: Shorter integers are more likely a user's own numbering than a PMID.
_PMID = re.compile(r"[1-9][0-9]{5,8}")
_ET_AL = re.compile(r"[\s,;]*\bet\.? al\b\.?$")
_SUFFIXES = ("Jr", "Sr", "2nd", "3rd", "4th")
#: Bibliography styles read the `doi` field verbatim, so these characters need no escape.
_VERBATIM_DOI = re.compile(r"[A-Za-z0-9./_:;()<>+\-]+")
_TEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_"}
    # BibTeX counts escaped braces too, so `\{` could still end a field.
    | {"{": r"\textbraceleft{}", "}": r"\textbraceright{}", "\\": r"\textbackslash{}"}
    | {"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}"}
)


class _Author(NamedTuple):
    family: str
    given: str = ""
    suffix: str = ""


def format_bibtex(studies: pd.DataFrame) -> str:
    """Return one BibTeX entry per row of `studies`, with a key that depends only on `study`."""
    entries = []
    for study in _iterate_studies(studies):
        fields = {name: text.translate(_TEX_ESCAPES) for name, text in study.items()}
        fields["author"] = _format_bibtex_authors(study.get("authors", ""))
        if "title" in fields:  # Braces keep the capitals of taxa and acronyms.
            fields["title"] = f"{{{fields['title']}}}"
        if _VERBATIM_DOI.fullmatch(study.get("doi", "")):
            fields["doi"] = study["doi"]
        lines = [
            f"  {name} = {{{fields[name]}}},\n"
            for name in ("author", "title", "journal", "year", "doi", "pmid", "url", "note")
            if fields.get(name)
        ]
        entry_type = "article" if {"authors", "title", "journal", "year"} <= set(study) else "misc"
        entries.append(f"@{entry_type}{{{study['key']},\n{''.join(lines)}}}\n")
    return "\n".join(entries)


def format_ris(studies: pd.DataFrame) -> str:
    """Return one RIS record per row of `studies`."""
    tags = {"title": "TI", "journal": "T2", "year": "PY", "doi": "DO"}
    tags |= {"pmid": "AN", "url": "UR", "note": "N1"}
    records = []
    for study in _iterate_studies(studies):
        authors, is_truncated = _parse_authors(study.get("authors", ""))
        fields = [("TY", "JOUR" if "journal" in study else "GEN"), ("ID", study["key"])]
        fields += [("AU", ", ".join(filter(None, author))) for author in authors]
        fields += [("AU", "et al.")] * is_truncated
        fields += [(tag, study[name]) for name, tag in tags.items() if name in study]
        records.append("".join(f"{tag}  - {text}\r\n" for tag, text in [*fields, ("ER", "")]))
    return "\r\n".join(records)


_FORMATTERS: dict[str, Callable[[pd.DataFrame], str]] = {".bib": format_bibtex, ".ris": format_ris}
BIBLIOGRAPHY_FORMATS = tuple(_FORMATTERS)


def write_bibliography(studies: pd.DataFrame, path: FilePath) -> None:
    """Write `studies` atomically, as BibTeX or RIS according to the extension of `path`."""
    check_output_path(path, BIBLIOGRAPHY_FORMATS)
    text = _FORMATTERS[Path(path).suffix.lower()](studies)
    with write_file_atomically(path) as temporary_path:
        temporary_path.write_text(text, encoding="utf-8", newline="")


def _iterate_studies(studies: pd.DataFrame) -> Iterator[dict[str, str]]:
    """Yield the non-empty fields of each distinct study, each as a single line of text."""
    table = studies.dropna(subset="study").drop_duplicates("study")
    table = table.reindex(columns=["study", "authors", "title", "journal", "year", "doi"])
    for row in table.astype({"year": "Int64"}).to_dict("records"):
        texts = {str(name): " ".join(str(x).split()) for name, x in row.items() if pd.notna(x)}
        study = {name: escape_control_characters(text) for name, text in texts.items() if text}
        identifier = str(row["study"])
        if _PMID.fullmatch(identifier):
            url = f"https://pubmed.ncbi.nlm.nih.gov/{identifier}/"
            study |= {"key": f"pmid{identifier}", "pmid": identifier, "url": url}
        else:
            # The digest separates identifiers that differ only in case or punctuation.
            stem = re.sub(rb"[^a-z0-9]", b"", _to_ascii(identifier).lower())[:24].decode()
            digest = hashlib.sha256(identifier.encode(errors="replace")).hexdigest()[:8]
            study["key"] = f"{stem or 'study'}-{digest}"
        if "title" not in study:  # Otherwise the reference could print as an empty line.
            study["note"] = f"{'PMID' if 'pmid' in study else 'Study'} {study.get('study', '')}"
        yield study


def _to_ascii(text: str) -> bytes:
    return unicodedata.normalize("NFKD", text).encode("ascii", errors="ignore")


def _format_bibtex_authors(text: str) -> str:
    def escape_part(part: str) -> str:
        part = part.translate(_TEX_ESCAPES)
        return f"{{{part}}}" if re.search(r"(?i)\b(and|others)\b", part) else part

    authors, is_truncated = _parse_authors(text)
    names = [
        ", ".join(map(escape_part, filter(None, (family, suffix, given))))
        for family, given, suffix in authors
    ]
    return " and ".join(names + ["others"] * is_truncated)


def _parse_authors(text: str) -> tuple[list[_Author], bool]:
    """Return the authors in a list, and whether it ends in "et al.".

    Accepts "Jiang H, Ling Z", "Jiang, H., Ling, Z." and "Hai Jiang, Zong Ling".
    """
    text, et_al_count = _ET_AL.subn("", text)
    # In a list with semicolons, a comma separates the family name from the given name.
    if ";" in text:
        parts = [part.strip() for part in text.split(";")]
    else:
        parts = [part.strip() for part in re.split(r",|(?<=[A-Z.]) (?:and|&) ", text)]
    authors: list[_Author] = []
    for part in filter(None, (re.sub(r"^(and|&) ", "", part) for part in parts)):
        if _is_initials(part) and authors and not authors[-1].given:
            authors[-1] = authors[-1]._replace(given=_format_initials(part))
        else:
            authors.append(_parse_author(part))
    return authors, bool(et_al_count and authors)


def _parse_author(name: str) -> _Author:
    if "," in name:
        family, _, given = name.partition(",")
        return _Author(family.strip() or "?", " ".join(given.replace(",", " ").split()))
    words = name.split()
    suffix = words.pop() if len(words) > 2 and words[-1].rstrip(".") in _SUFFIXES else ""
    if len(words) > 1 and _is_initials(words[-1]):
        return _Author(" ".join(words[:-1]), _format_initials(words[-1]), suffix)
    # The order of a full name is unknown, so it stays as written.
    return _Author(name)


def _is_initials(text: str) -> bool:
    letters = re.sub(r"[. -]", "", text)
    return letters.isalpha() and letters.isupper() and len(letters) <= 4


def _format_initials(text: str) -> str:
    """Return "LC" as "L. C.". A style would abbreviate "LC" to "L."."""
    return re.sub(r"(\w)\.? ?", r"\1. ", text).replace(". -", ".-").strip()
