"""Which conditions are diseases, and which are something else, such as diet, age or a drug."""

import re
from functools import cache

from microbelink.core.text import make_disease_key
from microbelink.resolution.aliases import read_aliases, read_packaged_table

NOT_A_DISEASE = "not a disease"

#: Ontologies whose terms are all diseases or clinical abnormalities.
_DISEASE_PREFIXES = frozenset(["MONDO", "DOID", "ORPHANET", "OMIM", "HP"])
#: Ontologies with terms of both kinds. An organism's term may stand for the infection with it.
_MIXED_PREFIXES = frozenset(["", "EFO", "NCIT", "MESH", "NCBITAXON", "MP", "SYMP"])
#: The endings of diseases' names, for those that MONDO lacks.
DISEASE_ENDING = re.compile(
    r"(?:\b(?:disease|disorder|syndrome|infection|allergy)|\w{3}(?:itis|pathy|iasis))s?$",
    re.IGNORECASE,
)


def classify_term_id(term_id: str) -> bool | None:
    """Return whether an identifier such as `EFO:0000384` is a disease, or None if undecided."""
    regex_match = re.fullmatch(r"([A-Z]+)[:_](\w+)", term_id.upper())
    prefix, number = regex_match.groups() if regex_match else ("", "")
    if prefix in _DISEASE_PREFIXES or (prefix == "EFO" and number in _load_efo_diseases()):
        return True
    # EFO files some diseases, such as preterm birth, under phenotype.
    return None if prefix in _MIXED_PREFIXES else False


@cache
def _load_efo_diseases() -> frozenset[str]:
    return frozenset(number for row in read_packaged_table("efo_diseases") for number in row)


def is_disease_name(name: str) -> bool:
    """Return false only if every item in `name` is a listed non-disease condition."""
    keys, pattern, alias_targets = _load_rules()
    for item in re.split(r",(?! )|;", name):
        key = make_disease_key(alias_targets.get(item.casefold(), item))
        if key not in keys and not pattern.search(key):
            return True
    return False


@cache
def _load_rules() -> tuple[set[str], re.Pattern[str], dict[str, str]]:
    keys: dict[str, list[str]] = {"is": [], "starts": [], "ends": [], "suffix": []}
    for rule, *names in read_packaged_table("not_diseases"):
        keys[rule] += map(make_disease_key, names)
    starts, ends, suffixes = ("|".join(keys[rule]) for rule in ("starts", "ends", "suffix"))
    pattern = re.compile(rf"^(?:{starts})\b|\b(?:{ends})$|^\w{{2,}}(?:{suffixes})$")
    aliases = (alias for alias in read_aliases("diseases") if alias.relation == "same")
    return set(keys["is"]), pattern, {alias.name.casefold(): alias.target for alias in aliases}
