"""Restoration of the punctuation that R, LEfSe and journals change in taxon names."""

import re

from microbelink.resolution.lineage import LETTER_BY_RANK

_RANK = "|".join(LETTER_BY_RANK)
#: ANCOM-BC's `Genus:Blautia`, and a paper's `Genus Blautia`.
_RANK_PREFIX = re.compile(rf"^({_RANK})(?:[:.] ?| (?-i:(?=[A-Z][a-z])))", re.IGNORECASE)
_RANK_SUFFIX = re.compile(rf"([^;| ][^;|]*?) \(({_RANK})\)$", re.IGNORECASE)
#: A paper's `g_Blautia` or `g. Blautia`.
_SHORT_PREFIX = re.compile(r"(?:^|(?<=[;|])) ?([pcofg](?=[_.] ?[A-Z\[])|s(?=_))(?:_(?!_)|\. )")
#: Footnote marks, Markdown's emphasis, and a taxid after the name.
_DECORATION = re.compile(r"^\*+|(?<![*†‡§ ]) ?[*†‡§]+$| \((?i:NCBI|taxid)\D{0,8}\d+ ?\)$")
#: The prefix that R and LEfSe add to a name that does not start with a letter.
_ESCAPE_PREFIX = re.compile(r"^(?:X(?=[\d._])|f_(?=\d|_[A-Z]\w+?_))")
_LEVEL_SEPARATOR = re.compile(r"(?:\.{1,2}|(?<=[a-z\d])_)(?=(?:[dkpcofgst]|D_\d+)__)|\.{1,2}(?=__)")
_BRACKETS = re.compile(r"(?:^|(?<=__)|(?<=;))[._]([A-Z][a-z]+)[._]")
_GENUS_LIST = re.compile(r"(?<![A-Za-z])(?!Candidatus|Incertae)[A-Z][a-z]+(?:[._][A-Z][a-z]{3,})+")
_CODE_HYPHEN = re.compile(r"(?<=[UC][CA]G)[._](?=\d)")
_HIGHER_RANK = (
    r"(?:Bacteria|Archaea|Eukaryota|Fungi|Viruses|Root|{}(?:aceae|ales|ota|tes|bacteria))"
)
_DOTTED_LINEAGE = re.compile(_HIGHER_RANK.format(r"\w+") + r"\.[A-Z]")
_UNDERSCORED_LINEAGE = re.compile(_HIGHER_RANK.format("[A-Z][a-z]+") + r"(?:_[A-Z])?_[A-Z][a-z]{3}")
_UNDERSCORE_SEPARATOR = re.compile(r"(?<!Candidatus)(?<!Incertae)_(?=[A-Z][a-z]{3}|NA(?:_|$))")
#: Consecutive levels of one rank, which were one hyphenated name: two genera after a family, or
#: two orders.
_SPLIT_GENERA = re.compile(r"(?<=aceae;)([A-Z][a-z]+)(?:;(?!\1)[A-Z][a-z]+(?![^;]))+")
_SPLIT_ORDERS = re.compile(r"\b([A-Z][a-z]+ales);(?!\1)([A-Z][a-z]+ales)\b")
#: A sequence's identifier beside its taxon: `ASV12_Blautia`, `Blautia (OTU 7)`.
_FEATURE_ID = r"(?:ASV|[Zz]?O(?:TU|tu)|Zotu|asv|otu)[ _.]?\d+"
_FEATURE_LABEL = re.compile(rf"^{_FEATURE_ID}[ _.:|;-]+(?=\D)|[ _.:|;(-]{{1,3}}{_FEATURE_ID}\)?$")
_MAX_NAME_LENGTH = 1_000


def list_name_variants(name: str) -> list[str]:
    """Return `name`, then its variants with separators, brackets and hyphens restored."""
    if len(name) > _MAX_NAME_LENGTH:
        return [name]
    text = _FEATURE_LABEL.sub("", _ESCAPE_PREFIX.sub("", _DECORATION.sub("", name)))
    text = _SHORT_PREFIX.sub(r"\1__", text)
    if text.endswith(")"):
        text = _RANK_SUFFIX.sub(lambda m: f"{LETTER_BY_RANK[m[2].lower()]}__{m[1]}", text)
    text = _RANK_PREFIX.sub(lambda rank: f"{LETTER_BY_RANK[rank[1].lower()]}__", text)
    if ";" not in text and "|" not in text:
        text = _LEVEL_SEPARATOR.sub(";", _split_bare_lineage(text))
    text = _BRACKETS.sub(r"[\1] ", _strip_empty_levels(text))
    *ancestors, leaf = text.split(";")
    leaves = [leaf, _restore_hyphens(leaf)]
    restored = [";".join([*ancestors, variant]).replace(".", " ") for variant in leaves]
    # What is left of `X562` is a feature ID, and no taxid.
    return list(dict.fromkeys([name, *(v for v in restored if v and not v.isdecimal())]))


def _split_bare_lineage(text: str) -> str:
    """Split `Bacteria.Firmicutes` and `Bacteria_Firmicutes`, but not `Lachnospiraceae.NK4A136`."""
    if _DOTTED_LINEAGE.match(text) and not re.match(r"\w+\.[A-Z]{2}", text) and " " not in text:
        text = re.sub(r"\.+(?=[._]?[A-Za-z])", ";", text)
    elif _UNDERSCORED_LINEAGE.match(text):
        text = _UNDERSCORE_SEPARATOR.sub(";", text)
    else:
        return text
    text = _SPLIT_GENERA.sub(lambda genera: genera[0].replace(";", "-"), text)
    return _SPLIT_ORDERS.sub(r"\1-\2", text)


def _restore_hyphens(name: str) -> str:
    joined = _GENUS_LIST.sub(lambda genera: re.sub("[._]", "-", genera[0]), name)
    return _CODE_HYPHEN.sub("-", joined)


def _strip_empty_levels(text: str) -> str:
    levels = text.split(";")
    while len(levels) > 1 and re.fullmatch(r" ?(?:[a-z]?_*|NA)\.*", levels[-1]):
        levels.pop()
    return ";".join(levels).rstrip("._")
