"""Normalization of names for comparison.

The packaged indexes store hashes of `make_taxon_key` and `make_disease_key`. After a change to
either function, run scripts/build_indexes.py.
"""

import re
import string
import unicodedata

_APOSTROPHES_AND_DASHES = str.maketrans("’‘`´ʼ‐‑–—−_", "'''''----- ")
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_GENERIC_WORDS = re.compile(r"\b(?:disease|disorder|syndrome|mellitu)\b")

_LOWERCASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_PUNCTUATION = (string.punctuation + " ").encode()

_US_SPELLINGS = {
    "ooesoph": "esoph",
    "oesoph": "esoph",
    "tumour": "tumor",
    "aemi": "emi",
    "coeliac": "celiac",
    "rrhoea": "rrhea",
    "haem": "hem",
    "paed": "ped",
    "oedem": "edem",
    "faec": "fec",
    "isation": "ization",
    "ising": "izing",
    "behaviour": "behavior",
    "type iii": "type 3",
    "type ii": "type 2",
    "type i": "type 1",
}
_VARIANT = re.compile("|".join(text + r"\b" * text.startswith("type") for text in _US_SPELLINGS))
_FINAL_S = re.compile(r"(?:'|(?<=[a-z]{4}))s\b")
# A sign after a word is part of the name: HER2+ is not HER2-.
_SIGNED_WORD = re.compile(r"[^\W_]+(?:[+-](?![^\W_]))?|[<>+]")
_DETACHED_PREFIX = re.compile(r"\b(non|pre|post|gastro|peri) ")


def normalize_spacing(name: str) -> str:
    """Remove redundant spaces, invisible marks and the apostrophe that escapes a formula."""
    visible = unicodedata.normalize("NFC", name).replace("\u200b", "").replace("\ufeff", "")
    return " ".join(visible.split()).removeprefix("'")


def normalize_case(name: str) -> str:
    """Normalize spacing and case."""
    return normalize_spacing(name).casefold()


def normalize_name(name: str) -> str:
    """Normalize case, accents, spacing, apostrophes and dashes."""
    if name.isascii():
        text = name.replace("_", " ").replace("`", "'")
    else:
        text = _remove_accents(name.translate(_APOSTROPHES_AND_DASHES))
    return " ".join(text.casefold().split())


def make_search_key(name: str) -> str:
    """Return the words of `name` without case, accents, punctuation or a final s (Crohn's)."""
    text = re.sub(r"(?:['’`]|(?<=\w{4}))s\b", "", _remove_accents(name).casefold())
    return " ".join(re.findall(r"[^\W_]+", text))


def make_leaf_key(name: str) -> str:
    """Return the search key of the last level of a lineage, or of a plain name."""
    if "__" not in name:
        return make_search_key(name)
    levels = map(make_search_key, re.split(r"(?:^|[|;.]\s*)[a-z]__", name))
    parent, leaf = ["", "", *filter(None, levels)][-2:]
    # Greengenes writes a species as `g__Escherichia; s__coli`.
    return f"{parent} {leaf}".strip() if re.search(r"s__[a-z]+\W*$", name) else leaf


def make_short_key(name: str) -> str:
    """Return the leaf key without generic words: "Crohn's disease (CD)" becomes "crohn"."""
    return " ".join(_GENERIC_WORDS.sub("", make_leaf_key(re.sub(r"\([A-Z]+\)$", "", name))).split())


def make_taxon_key(name: str) -> str:
    """Return `name` without ASCII case, spaces or punctuation."""
    return name.encode(errors="replace").translate(_LOWERCASE, _PUNCTUATION).decode()


def make_disease_key(name: str) -> str:
    """Return the words of `name` without case, punctuation, a final s or British spellings."""
    words = " ".join(_SIGNED_WORD.findall(_FINAL_S.sub("", normalize_name(name))))
    return _VARIANT.sub(
        lambda variant: _US_SPELLINGS[variant[0]], _DETACHED_PREFIX.sub(r"\1", words)
    )


def _remove_accents(text: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
