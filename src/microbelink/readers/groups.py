"""Classification of the names of study groups.

The word lists are model-compiled.
"""

import re
from functools import lru_cache


def compile_stems(stems: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{'|'.join(stems.split())})")


_CONTROL = compile_stems(
    r"\w?controls?\b contol contorl ctrl heal\w?th?y\b healhty normal normo hcs?\b lean\b neurotyp "
    r"typically euglyc unaffected un-?infected disease-free never full-term "
    r"neoplasia[-\s]free non-?\s?(infected|disease|ibd\b|inflammatory\sbowel)"
)
#: Patients' relatives are controls, although their group's name has that of the disease.
_RELATIVES = re.compile(r"\b(relative|sibling|spouse|partner)s?( \(\w+\))? of\b")
_PRETERM = re.compile(r"\bpre-?(term|mature)\b", re.IGNORECASE)
_FULL_TERM = re.compile(r"\bterm\b|(≥|>/?=?) ?3[67]\b")
_CONTROL_CODE = re.compile(
    r"(healthy|normal)(controls?|donors?|subjects?|volunteers?)?|health|ctr?ls?|ctr|cont?|ncs?|hv"
    r"|no|negative|false",
    re.IGNORECASE,
)
#: Qualifiers that start the name of a disease, or of a group that is no control group.
_NON_QUALIFIERS = (
    "alcohol|hodgkin|small|melanoma|cardia|segmental|erosive|ulcer|muscle|specific|syndrom"
    "|radiograph|isch|obstruct|tubercul|atopic|allergic|cf|cystic|resp|smok|surviv|e$"
)
_NON_DISEASE = re.compile(rf"non[-\s]*(?:{_NON_QUALIFIERS})", re.IGNORECASE)
#: One negated term, such as `nonIBD` or `non-diabetic subjects`.
_NEGATED_CODE = re.compile(
    rf"non(?![-\s]*(?:{_NON_QUALIFIERS}))[-\s]*\w{{2,15}}(?: (?:group|subjects?))?", re.IGNORECASE
)
_NEGATED = re.compile(
    r"\b(?:no|not|without|free of|free from|negative for)"
    r"((?:\s+(?!with|among|at\b|in\b|and\b)[\w'-]+){1,6})(?:\s*\(\w+\))?"
    r"|\bno(?:n[-\s]*|-)(\w+)(?:\s*\((?:non?-?\w+|[^()]* disease)\))?"
    r"|\b((?:[\w'-]+ ){1,3}(?:syndrome|disease)) negative\b"
    r"|\b([a-z]+)(?:-\d+)?(?:[-\s]+(?:(?:sero)?negative|free(?! of| from)|uninfected)|\s?-ve)\b"
    r"|\b((?-i:[A-Z]+))[-–](?!\w|\s*\[)",
    re.IGNORECASE,
)
#: Tissue of the patients themselves is not a control group.
PATIENT_TISSUE = compile_stems(
    r"adjacent peri-?tumo para-?cancer normal\s(tissue|mucosa) (non-?)?lesional"
)
SEVERITY = compile_stems(
    r"sever mild moderate critical (in|non-?)?activ remission quiescent stage grades?\b advanced "
    r"early\b invasive metasta exacerbat progress aggressive icu\b (un|non-?)?inflamed "
    r"a?symptomatic persistent recurren malignant benign"
)
_CANCER = re.compile(r"\b\w*(cancer|carcinom|neoplasm|tumou?r|malignan)\w*")
_GENERIC_WORD = compile_stems(
    r"disease disorder syndrome chronic acute infect type$ human$ with$ virus mellitus cell$ and$ "
    r"the$"
)


@lru_cache(maxsize=16_384)
def is_control_group(name: str, disease: str = "", *, is_level: bool = False) -> bool:
    """Return whether the group `name` is a control group for `disease`.

    `is_level` says that `name` is a level of the case-control variable in a result table. Only
    there do codes such as `ctr`, `no` and `nonIBD` identify controls without naming `disease`.
    """
    if is_level:
        name = re.sub(r"[_.]+|(?<=[a-z])(?=[A-Z][a-z])", " ", name).strip()
        if _CONTROL_CODE.fullmatch(name.replace(" ", "")) or _NEGATED_CODE.fullmatch(name):
            return True
        if _NON_DISEASE.match(name):
            return bool(re.search(r"\bcontrols?$", name, re.IGNORECASE))
    text = name.lower()
    if PATIENT_TISSUE.search(text) and "control" not in text:
        return False
    if _RELATIVES.search(text):
        return True
    if _PRETERM.search(disease) and _FULL_TERM.search(text) and not _PRETERM.search(text):
        return True
    if re.match(r"(\w+ )?healthy\b", text) and not re.search(r"\b(with|cancer)\b", text):
        return True
    if prefix := re.search(r"\bnon[-\s]*(\w+)", disease, re.IGNORECASE):
        # The "non" of non-alcoholic fatty liver disease is not a negation.
        name = re.sub(rf"\bnon[-\s]*(?={prefix[1]})", "", name, flags=re.IGNORECASE)
    affirmed_text, negated_text = _split_negations(name)
    affirmed, negated = (
        find_disease_words(disease, affirmed_text),
        find_disease_words(disease, negated_text),
    )
    if (negated - affirmed and len(negated) >= len(affirmed)) or 0 in negated - affirmed:
        return not SEVERITY.search(negated_text.lower())
    # "Parkinson disease, normal cognition" names patients; "COVID-19 controls" does not.
    return bool(_CONTROL.search(text)) and (not affirmed or bool(re.search(r"controls?\b", text)))


def remove_negations(name: str) -> str:
    """Return the group `name` without its negated phrases, such as "without cirrhosis"."""
    return _split_negations(name)[0]


@lru_cache(maxsize=16_384)
def _split_negations(name: str) -> tuple[str, str]:
    """Return `name` without its negated phrases, and the words that those negate."""
    affirmed, count = _NEGATED.subn(" ", name)
    return affirmed, " ".join(map("".join, _NEGATED.findall(name))) if count else ""


def find_disease_words(disease: str, name: str) -> set[int]:
    """Return the indices of the specific words of `disease` in `name`; all for its acronym."""
    stems, prefix = _list_stems(disease), disease[:80].lower()
    acronyms, text = _parse_group_name(name)
    for letters in acronyms:
        # The cheap tests come first, because each acronym compiles a pattern.
        is_possible = len(letters) > 1 and prefix[:1] == letters[0] and set(letters) <= set(prefix)
        if is_possible and re.match(r"(?:\w*?|.*?\b)".join(letters), prefix):
            return set(range(len(stems)))
    return {index for index, stem in enumerate(stems) if f" {stem}" in text}


@lru_cache(maxsize=16_384)
def _parse_group_name(name: str) -> tuple[tuple[str, ...], str]:
    """Return the letters of each acronym in `name`, and its words, each after a space."""
    acronyms = re.findall(r"[A-Z][A-Z\d]{1,5}(?![a-z]{2})", name)
    text = " " + re.sub(r"\W", " ", _CANCER.sub("cancer", name.lower()))
    return tuple(re.sub(r"\d", "", acronym).lower() for acronym in acronyms), text


@lru_cache(maxsize=4096)
def _list_stems(disease: str) -> tuple[str, ...]:
    words = re.findall(r"[a-z]{3,}", _CANCER.sub("cancer", disease.lower()))
    return tuple(word[:4] for word in words if not _GENERIC_WORD.match(word))
