"""What the words of a microbe's name imply, without an index."""

import re
from functools import lru_cache

from microbelink.resolution.lineage import is_placeholder

GROUP_WORD = re.compile(r"\b(?:sub)?group\b|\bcomplex\b|\bcluster\b", re.IGNORECASE)
_ALL_SPECIES = re.compile(r" spp\.?$", re.IGNORECASE)
_INFRASPECIFIC = re.compile(r" (?:strain|str\.?)(?= )|(?<= subsp)ecies(?= )", re.IGNORECASE)
#: SILVA's "Prevotella 9" and GTDB's "Blautia A" are subdivisions of a taxon.
#: Greengenes2 adds a node number, as in "Blautia A 141781".
_SUFFIX = r"(?: [A-Z]{1,2}(?: \d{4,6})?| \d{1,2}| \d{4,6}|(?<=[a-z]{5})\d{1,2})"
_SUBDIVISION = re.compile(rf"(?<=[a-z]){_SUFFIX}(?= |$)")
_GENUS = r"\[?[A-Z][a-z]+\]?"
BINOMIAL = re.compile(rf"{_GENUS} [a-z]{{3,}}")
_SUFFIXED_BINOMIAL = re.compile(rf"(?:Candidatus )?({_GENUS}){_SUFFIX}? ([a-z]{{4,}}){_SUFFIX}?")
_SPECIES_GROUP = re.compile(rf"({BINOMIAL.pattern}) (?:{GROUP_WORD.pattern})")
#: DADA2's "Lactobacillus gasseri/johnsonii", MetaPhlAn's "Streptococcus mitis oralis pneumoniae".
_SPECIES_LIST = re.compile(rf"({_GENUS}) ([a-z]{{4,}}(?:[ /][a-z]{{4,}})+)")
_UNNAMED_MEMBER = re.compile(
    r"^un(?:cultured|classified|identified) |(?:^| )(?:spp?\.?|bacterium|incertae sedis)$"
)
_NOT_EPITHETS = frozenset(["group", "complex", "cluster", "clade", "noname", "phage", "virus"])
_MAX_WORDS = 6


def list_equivalent_spellings(name: str) -> list[str]:
    """Return the spellings that mean exactly the same as `name`, most literal first."""
    if name.startswith("[") and name.endswith("]") and not name.endswith(("aceae]", "ales]")):
        return []  # "[Ruminococcus]" denotes species that were misclassified in that genus.
    bare = _INFRASPECIFIC.sub("", _ALL_SPECIES.sub("", name)) if " " in name else name
    status, _, remainder = bare.partition(" ")
    return [name, bare, remainder if status.casefold() == "candidatus" else f"Candidatus {bare}"]


def split_genera(name: str) -> list[str]:
    """Return the genera in "Escherichia-Shigella" or "Bacteroides/Prevotella group"."""
    first_word = name.partition(" ")[0]
    return re.split(r"[-/]", first_word) if "-" in first_word or "/" in first_word else []


def parse_binomial(name: str) -> tuple[str, str] | None:
    """Return the genus and epithet of a species name, without GTDB's suffixes."""
    match = _SUFFIXED_BINOMIAL.fullmatch(name)
    if match is None or match[2] in _NOT_EPITHETS or is_placeholder(match[2]):
        return None
    return match[1], match[2]


def is_unnamed_member(name: str) -> bool:
    """Return whether `name` denotes any unnamed part of a taxon, as "Blautia sp." does."""
    return _UNNAMED_MEMBER.search(name) is not None


def is_misclassified_group(name: str, species_name: str) -> bool:
    """Return whether `name` is SILVA's genus for a species that is not of its nominal genus.

    "[Ruminococcus] gnavus group" is, even without its brackets. "Bacteroides fragilis group" is
    not: it is a set of named species.
    """
    is_group = _SPECIES_GROUP.match(name) is not None
    return is_group and (name.startswith("[") or name.split()[0] != species_name.split()[0])


def list_named_parts(name: str) -> list[str]:
    """Return the names of the taxa that a composite or subdivided name may refer to."""
    if genera := split_genera(name):
        remainder = name.partition(" ")[2]
        return genera + [f"{genus} {remainder}" for genus in genera if remainder.isalpha()]
    if group := _SPECIES_GROUP.match(name):
        return [group[1]]
    if species := _SPECIES_LIST.fullmatch(name):
        return [f"{species[1]} {epithet}" for epithet in re.split("[ /]", species[2])]
    bare = _SUBDIVISION.sub("", name, count=1)
    return [bare] if bare != name and bare.isalpha() else []


@lru_cache(maxsize=1 << 14)
def get_name_prefixes(name: str) -> tuple[str, ...]:
    """Return the leading words of `name`, longest prefix first."""
    words = _SUBDIVISION.sub("", name, count=1).split()
    if words and is_placeholder(words[0]):
        words = words[1:]
    prefixes = [" ".join(words[:count]) for count in range(min(len(words), _MAX_WORDS), 0, -1)]
    # NCBI lists "Blautia sp." as a species, but "Blautia sp. X1" is no strain of it.
    return tuple(prefix for prefix in prefixes if prefix != name and not is_unnamed_member(prefix))


def infer_rank(name: str, parent_rank: str) -> str:
    """Return the rank of an unresolved name, or "" if its words do not show it."""
    words = name.split()
    if split_genera(name) or (GROUP_WORD.search(name) and name.startswith("[")):
        return "genus"
    if _SUBDIVISION.sub("", name, count=1).isalpha() and not name.isalpha():
        return parent_rank
    if parent_rank == "genus" and len(words) == 2 and words[1].isalpha() and words[1].islower():
        return "species"
    # SILVA's unnamed genera, such as "Lachnospiraceae NK4A136 group".
    return "genus" if parent_rank == "family" and re.search(r" UCG-?\d+$|\d group$", name) else ""
