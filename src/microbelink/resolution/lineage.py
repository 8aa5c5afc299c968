"""Parser of microbe names as profilers write them: `g__Blautia`, or a whole lineage."""

import re
from functools import lru_cache
from typing import NamedTuple

from microbelink.core.exceptions import InputError

_RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species", "strain")
#: The rank of each prefix letter, and the inverse.
RANK_BY_LETTER = dict(zip("dkpcofgst", _RANKS, strict=True))
LETTER_BY_RANK = {rank: letter for letter, rank in RANK_BY_LETTER.items()}

_SEPARATOR = re.compile(r"[|;]|[.,]\s*(?=[a-z]__)")
_RANK_PREFIX = re.compile(r"(?:(sk|[dkpcofgst])__|D_(\d+)__)(.*)", re.IGNORECASE | re.DOTALL)
_SILVA_LETTERS = dict(zip("0123456", "dpcofgs", strict=True))
_CONFIDENCE = re.compile(r"\(\d+(\.\d+)?\)$")
_ABOVE_GENUS = re.compile(
    r"(aceae|ales|ota|etes|cutes|bacteria|archaea|fungi|viruses|root|organisms|^\d+)$", re.I
)
_PLACEHOLDER = re.compile(
    r"^(?:un(?:cultured|classified|identified|known|assigned)|other|incertae sedis|ambiguous)\b"
    r"|metagenome$|\bbacterium$",
    re.IGNORECASE,
)
#: MetaPhlAn's `t__` level: an SGB, a genome accession or the rest of the species.
_GENOME_BIN = re.compile(r"(?:SGB|EUK|GC[AF] ?|PRJ[A-Z]+)\d.*|.*\bunclassified")
#: The empty ranks that microbiomeMarker appends to a name: `f__Ruminococcaceae_g__`.
_EMPTY_RANKS = re.compile(r"(?:_[pcofgs]__){1,6}$")
#: NCBI's deepest lineages have about 40 levels.
_MAX_LEVELS = 64
_EMPTY_NAMES = frozenset(["", "na", "nan", "none", "?", "-"])


class Level(NamedTuple):
    name: str
    rank: str = ""

    def format_with_prefix(self) -> str:
        """Return the name with its rank prefix, such as `g__Blautia`."""
        return (
            f"{LETTER_BY_RANK[self.rank]}__{self.name}"
            if self.rank in LETTER_BY_RANK
            else self.name
        )


def parse_lineage(text: str) -> list[Level]:
    """Return at least one named level, from the top down. A plain name is a single level."""
    levels: list[Level] = []
    if "__" in text or ";" in text or "|" in text:
        for level in map(_parse_level, _SEPARATOR.split(text)):
            if level.name.casefold() in _EMPTY_NAMES:
                continue
            if levels and level.rank == "strain" and _GENOME_BIN.fullmatch(level.name):
                continue
            # Greengenes writes only the epithet, as in `g__Escherichia; s__coli`.
            if levels and _is_epithet(level, levels[-1]):
                level = Level(f"{levels[-1].name} {level.name}", "species")
            levels.append(level)
    is_list = len(levels) > 1 and not (  # Such as "Bacteroides; Prevotella".
        any(level.rank for level in levels)
        or _ABOVE_GENUS.search(levels[0].name)
        or levels[1].name.startswith(levels[0].name)
    )
    if len(levels) > _MAX_LEVELS and not is_list:
        raise InputError(
            f"The lineage that starts {text[:30]!r} has {len(levels):,} levels, but at most "
            f"{_MAX_LEVELS} are read. Give one taxon or one lineage per cell."
        )
    return levels if levels and not is_list else [Level(_replace_underscores(text))]


def is_placeholder(name: str) -> bool:
    """Return whether `name` marks an unnamed taxon, and so recurs throughout the tree."""
    return _PLACEHOLDER.search(name) is not None


@lru_cache(maxsize=1 << 14)
def _parse_level(text: str) -> Level:
    text = text.strip()
    if text.endswith((")", "__")):
        text = _EMPTY_RANKS.sub("", _CONFIDENCE.sub("", text))
    if prefix := _RANK_PREFIX.fullmatch(text):
        letter = (prefix[1] or _SILVA_LETTERS.get(prefix[2], "")).lower().replace("sk", "d")
        return Level(_replace_underscores(prefix[3]), RANK_BY_LETTER.get(letter, ""))
    return Level(_replace_underscores(text))


def _is_epithet(level: Level, parent: Level) -> bool:
    if level.rank not in ("species", "") or parent.rank not in ("genus", ""):
        return False
    if " " in parent.name and not (level.rank and parent.rank and not is_placeholder(parent.name)):
        return False
    first_word = level.name.split()[0]
    return (
        first_word.islower()
        and first_word in (level.name, "sp.")
        and not is_placeholder(level.name)
    )


def _replace_underscores(text: str) -> str:
    return " ".join(text.replace("_", " ").split())
