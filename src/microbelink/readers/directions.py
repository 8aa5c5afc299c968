"""Parser of free text into the direction in cases. The word lists are model-compiled.

Every word of a phrase must be accounted for. One that is not may name the other group or another
comparison ("higher in B", "increased after treatment"), so the phrase gets no direction.
"""

import re

from microbelink.core.schema import LOWERED, OPPOSITE_DIRECTIONS, RAISED
from microbelink.io.cells import normalize_number_text
from microbelink.resolution.body_sites import is_site_word

_DIRECTION_PATTERNS = {
    RAISED: re.compile(
        r"rais(e|ed)|increas\w+|elevat\w+|enrich\w*|high(er|est)?|up(regulat\w+|wards?)?|more"
        r"|over(represent\w+|abundan\w+|grow\w+|express\w+)?|greater|pos(itive(ly)?)?|expan[ds]\w+"
        r"|[↑▲]+"
    ),
    LOWERED: re.compile(
        r"low(er(ed)?|est)?|decreas\w+|reduc\w+|deplet\w+|down(regulat\w+|wards?)?|less|fewer"
        r"|under(represent\w+|abundan\w+|express\w+)?|neg(ative(ly)?)?|diminish\w+|declin\w+|[↓▼]+"
    ),
}
_SIGNS = {"+": RAISED, "1": RAISED, "+1": RAISED, "-1": LOWERED, "−1": LOWERED}
_FILLER = re.compile(
    r"in|the|a|an|of|to|with|is|are|was|were|among|for|when|as|th(at|ose)|groups?|cohorts?|arm"
    r"|subjects?|individuals?|participants?|people|children|adults?|samples?|tissues?|levels?"
    r"|abundan\w+|relative(ly)?|(significant|marked|strong|slight|high|great|moderate)ly|much|s"
    r"|significant|sig|(regulat|represent|associat|correlat|express)\w+|prevalen\w+|frequen\w+"
    r"|common|counts?|matched|age|sex|trend|fold|p|q|fdr|padj|\d+x?|microbi\w+|mucosal?|overall"
    r"|taxa|genera|species|bacteria"
)
_CONTROL = re.compile(
    r"controls?|ctr?ls?|ctr|con|health|healthy|normals?|hcs?|hvs?|ncs?|unaffected|volunteers?"
)
_CASE = re.compile(r"cases?|patients?|diseased?|affected|sick")
#: Words that denote the cases only if no other word names the group: "control patients".
_GENERIC_CASE = re.compile(r"cases?|patients?")
_NEGATED_GROUP = re.compile(r"\b(?:non|without)[ -]?(.+)|(.+)[ -]free\b")
_COMPARATOR = re.compile(
    r"\b(?:than|vs|versus|compared|relative to|in comparison|with respect to|against)\b"
)
_STATISTICS = re.compile(r"\b(?:p|q|fdr|padj)(?:[ -]?val(?:ue)?)? ?[<=≤] ?[\d.,e-]+")
_INEQUALITY = re.compile(r"([^<>]*[a-z][^<>]*)([<>])([^<>]*[a-z][^<>]*)")
_WORD = re.compile(r"[^\W_]+|[↑▲]+|[↓▼]+|[?<>]")
_CASES, _CONTROLS, _UNKNOWN = "cases", "controls", "unknown"


def parse_direction(cell: str, disease: str = "") -> str | None:
    """Return the direction in cases that `cell` states, or None if it is not unambiguous.

    `disease` identifies the cases in a phrase such as "enriched in CRC".
    """
    text = _STATISTICS.sub("", normalize_number_text(cell).casefold().replace("_", " "))
    if sign := _SIGNS.get(text.removesuffix(".0")):
        return sign
    if inequality := _INEQUALITY.fullmatch(text):
        left, operator, right = inequality.groups()
        text = f"{'higher' if operator == '>' else 'lower'} in {left} than {right}"
    subject, *reference = _COMPARATOR.split(text, maxsplit=1)
    words = _WORD.findall(subject)
    stated = {word: direction for word in words if (direction := _get_word_direction(word))}
    # "Less depleted" is not lowered, and "not increased" is not raised.
    if len(set(stated.values())) != 1 or ("less" in stated and len(stated) > 1):
        return None
    if {"no", "not", "never", "neither", "ns", "?"}.intersection(words):
        return None
    [direction] = set(stated.values())
    # In "HIV positive", the direction word names a group.
    if stated.keys() <= {"positive", "negative", "pos", "neg"} and words[0] not in stated:
        return (
            None if any(not _FILLER.fullmatch(w) for w in words if w not in stated) else direction
        )
    subject = " ".join(word for word in words if word not in stated)
    groups = _identify_group(subject, disease), _identify_group("".join(reference), disease)
    if groups in [(None, None), (None, _CONTROLS), (_CASES, None), (_CASES, _CONTROLS)]:
        return direction
    if groups in [(_CONTROLS, None), (_CONTROLS, _CASES), (_CONTROLS, _UNKNOWN)]:
        return OPPOSITE_DIRECTIONS[direction]
    # A short name that is compared with the controls is that of the cases.
    is_name = len([word for word in subject.split() if not _FILLER.fullmatch(word)]) == 1
    is_named_case = groups == (_UNKNOWN, _CONTROLS) and is_name and " in " in f" {subject}"
    return direction if is_named_case else None


def parse_enriched_group(cell: str) -> str | None:
    """Return the direction in cases if `cell` is only a group, such as "disease" or "health"."""
    word = normalize_number_text(cell).casefold()
    return RAISED if _CASE.fullmatch(word) else LOWERED if _CONTROL.fullmatch(word) else None


def _get_word_direction(word: str) -> str | None:
    matches = (name for name, pattern in _DIRECTION_PATTERNS.items() if pattern.fullmatch(word))
    return next(matches, None)


def _identify_group(text: str, disease: str) -> str | None:
    """Return the group that `text` names, or None if it names none."""
    if negated := _NEGATED_GROUP.search(text):
        # "Non-gout" is the control group of gout, but "non-alcoholic" may be part of the disease.
        if re.search(r"\bnon|without", disease.casefold()):
            return _UNKNOWN
        group = _identify_group(negated[1] or negated[2], disease)
        return _CONTROLS if group == _CASES else _UNKNOWN
    words = [word for word in _WORD.findall(text) if not _FILLER.fullmatch(word)]
    specific = [word for word in words if not _GENERIC_CASE.fullmatch(word)]
    groups = set[str]()
    for word in specific:
        is_control = bool(_CONTROL.fullmatch(word))
        is_case = bool(_CASE.fullmatch(word)) or _is_disease_word(word, disease)
        if is_control != is_case:
            groups.add(_CONTROLS if is_control else _CASES)
        elif is_control or not is_site_word(word):
            return _UNKNOWN
    if len(groups) > 1:
        return _UNKNOWN
    return groups.pop() if groups else _CASES if len(words) > len(specific) else None


def _is_disease_word(word: str, disease: str) -> bool:
    """Return whether `word` occurs in `disease`, or abbreviates it as CRC does."""
    disease_words = _WORD.findall(disease.casefold())
    if word in disease_words:
        return True
    if not 2 <= len(word) <= 5 or len(disease_words) < 2:
        return False
    # An acronym has the initial of each word, and possibly further letters from within them.
    pattern = "".join(
        re.escape(name[0]) + "".join(f"{re.escape(letter)}?" for letter in name[1:])
        for name in disease_words
        if name not in ("s", "of", "mellitus")
    )
    return re.fullmatch(f"{pattern}m?", word) is not None
