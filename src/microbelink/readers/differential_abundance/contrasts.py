"""The options for reading hits, and identification of the case and control groups by name.

The word lists are model-compiled.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from numbers import Real
from unicodedata import normalize

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.io.headers import make_header_key
from microbelink.readers.groups import is_control_group

#: The value of a column option which states that the table has no such column.
NO_COLUMN = "none"

_FILLER = re.compile(
    r"\b(?:patients? with|patients?|subjects?|individuals?|participants?|children|groups?|samples?"
    r"|donors?|volunteers?|cases?|active|stool|fa?ecal|the|in)\b",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"(?:healthy|normal|household)?(?:controls?|ctrls?)|healthy|hcs?")
#: Abbreviations that mean controls only if they do not abbreviate the disease under study.
_CONTROL_CODE = re.compile(r"td|nt|ngt|hhc")
_CASE = re.compile(
    r"cases?|patients?|diseased?|affected|infected|sick|unhealthy|tumou?r|mild|moderate|severe"
)
#: Common names of disease groups, each with a pattern of the diseases that it can represent.
_DISEASES_BY_GROUP = {
    "ibd": "inflammatory bowel|crohn|colitis",
    "cd|crohns?": "crohn|o?eliac|inflammatory bowel",
    "uc": "ulcerative|inflammatory bowel",
    "ibs[cdm]?": "irritable",
    "crc": "colo|rect",
    "hcc": "hepatocell|liver cancer",
    "oscc": "oral|mouth|squamous",
    "pdac": "pancrea",
    "nsclc": "lung",
    "cancer|carcinoma": "cancer|carcinoma|neoplas|tumou?r",
    "t1dm?": "type (?:1|i) |diabetes(?: mellitus)?$",
    "t2dm?": "type (?:2|ii) |diabetes(?: mellitus)?$",
    "gdm": "gestational",
    "diabet(?:es|ic)": "diabet",
    "obes(?:e|ity)": "obes",
    "nafld|masld|nash": "fatty liver|steato",
    "pd|parkinsons?": "parkinson|periodont",
    "ad|alzheimers?": "alzheimer|atopic",
    "ms": "multiple sclerosis|metabolic syndrome",
    "asd|autism|autistic": "autis",
    "adhd": "attention",
    "mdd|depress(?:ed|ion)": "depress",
    "scz": "schizo",
    "ra": "rheumatoid",
    "sle": "lupus",
    "copd": "obstructive",
    "asthma(?:tic)?": "asthma",
    "cf": "cystic",
    "ckd|esrd": "kidney|renal",
    "a?cvd|cad": "cardiovascular|coronary|athero",
    "htn|hypertensi(?:on|ve)": "hypertens",
    "pcos": "polycystic",
    "bv": "vaginosis",
    "cdi": "difficile|clostridi",
    "nec": "necroti",
    "hiv": "hiv|immunodeficiency",
    "covid(?:19)?": "covid|sars",
}
_DISEASE_NAME = re.compile(
    r"(?!no|un|pre|anti)\w{2,}(?:itis|(?<!diagn|progn)osis|oma|cancer|disease|syndrome|disorder"
    r"|phrenia|caries)"
)
_STATUS = re.compile(
    r"(?P<disease>.{2,60}?)[ _.-]?(?:\+|pos(?:itive)?|(?P<negative>-|neg(?:ative)?|free))",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"\b(?:non?|not|without|free|neg\w*)\b", re.IGNORECASE)


class GroupKind(IntEnum):
    """What is known about a group. Of two groups, the one with the higher value is the cases."""

    STATED_CONTROL = -2
    CONTROL = -1
    UNKNOWN = 0
    CASE = 1
    DISEASE = 2
    STATED_CASE = 3


@dataclass(frozen=True)
class HitReadOptions:
    """The parameters of `match` that control how hits are read."""

    contrast: str | None = None
    max_q: float | None = None
    reverse: bool = False
    column: str | None = None
    sheet: str | None = None
    #: All names and aliases of the diseases under study, if any is specified.
    disease: Sequence[str] = ()
    significance_column: str | None = None
    effect_column: str | None = None
    comparison_column: str | None = None
    control: str | None = None

    def __post_init__(self) -> None:
        if self.max_q is not None and not (isinstance(self.max_q, Real) and 0 < self.max_q <= 1):
            raise InputError(f"`max_q` must be above 0 and at most 1, not {self.max_q!r}.")
        for name in ("contrast", "control", *COLUMN_OPTIONS):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, str) and value.strip()):
                raise InputError(f"`{name}` must be a non-empty string, not {value!r}.")
        if self.control is not None and is_same_name(self.control, self.contrast):
            raise InputError(
                f"`contrast` and `control` are both {self.control!r}. Set `contrast` to the "
                "disease's group, or omit it."
            )

    def classify_group(self, name: str) -> GroupKind:
        """Classify a group by `control` and `contrast`, or else by its name."""
        if is_same_name(name, self.control):
            return GroupKind.STATED_CONTROL
        if is_same_name(name, self.contrast):
            return GroupKind.STATED_CASE
        return self.classify_name(name)

    def classify_name(self, name: str) -> GroupKind:
        """Classify a group by its name and `disease` alone."""
        if (status := _STATUS.fullmatch(name)) and self.classify_name(status["disease"]) > 0:
            return GroupKind.CONTROL if status["negative"] else GroupKind.CASE
        words = split_words(name)
        if make_header_key(words) == "casecontrol":  # The name of a variable.
            return GroupKind.UNKNOWN
        key = make_header_key(_FILLER.sub("", words)) or make_header_key(words)
        # HC is the controls even where it is the acronym of hepatocellular carcinoma.
        if _CONTROL.fullmatch(key):
            return GroupKind.CONTROL
        if key and key in self._list_disease_keys():
            return GroupKind.DISEASE
        if _CASE.fullmatch(key) or self._is_disease_group(key, words):
            return GroupKind.CASE
        if self.disease and _CONTROL_CODE.fullmatch(key):
            return GroupKind.CONTROL
        # "Lean NAFLD" and "normal-weight PCOS" are patients.
        is_qualified_disease = any(map(_find_disease_pattern, words.lower().split()[1:]))
        if is_qualified_disease and not re.search("(?i)^no|without|control", words):
            return GroupKind.UNKNOWN
        is_control = is_control_group(name, next(iter(self.disease), ""), is_level=True)
        return GroupKind.CONTROL if is_control else GroupKind.UNKNOWN

    def _list_disease_keys(self) -> set[str]:
        phrases = (name.split() for name in self.disease if " " in name)
        acronyms = ("".join(word[0] for word in words) for words in phrases)
        return set(map(make_header_key, (*self.disease, *acronyms)))

    def _is_disease_group(self, key: str, words: str) -> bool:
        """Return whether `key` names a disease, which is the one under study if that is given."""
        if pattern := _find_disease_pattern(key):
            return not self.disease or any(re.search(pattern, d.lower()) for d in self.disease)
        return not (self.disease or _NEGATION.search(words) or not _DISEASE_NAME.fullmatch(key))


COLUMN_OPTIONS = ("significance_column", "effect_column", "comparison_column")


def split_words(text: str) -> str:
    """Replace underscores, points and camel-case boundaries by spaces."""
    return re.sub(r"[\s_.]+|(?<=[a-z])(?=[A-Z])", " ", normalize("NFKC", text)).strip()


def is_same_name(name: str, other: str | None) -> bool:
    """Compare letters and digits, and a final sign, which distinguishes HIV+ from HIV-."""
    return other is not None and make_group_key(name) == make_group_key(other)


def make_group_key(name: str) -> str:
    return make_header_key(name) + (name[-1] if name.endswith(("+", "-")) else "")


def is_negated_disease(name: str, options: HitReadOptions) -> bool:
    """Match `nonIBD` and `HIV-negative`."""
    status = _STATUS.fullmatch(name)
    subject = status["disease"] if status else re.sub(r"(?i)^(?:non?|not|without)[\W_]*", "", name)
    return (
        bool(_find_disease_pattern(make_header_key(subject))) or options.classify_name(subject) > 0
    )


def is_literal_control(name: str) -> bool:
    """Return whether `name` can mean nothing but the controls."""
    return bool(_CONTROL.fullmatch(make_header_key(_FILLER.sub("", split_words(name)))))


def assign_group_signs(
    groups: Iterable[str], options: HitReadOptions, source_name: str
) -> dict[str, int]:
    """Map the groups of the comparison to 1 for cases and -1 for controls, or all groups to 0."""
    kinds = {name: options.classify_group(name) for name in sorted(set(groups) - {""})}
    stated = {"contrast": GroupKind.STATED_CASE, "control": GroupKind.STATED_CONTROL}
    for option, kind in stated.items():
        value = getattr(options, option)
        # With one group in the table, the other may have no hit.
        if value is not None and kind not in kinds.values() and len(kinds) > 1:
            raise InputError(
                f"{source_name} has no group {value!r}. It has {format_values(kinds)}. "
                f"Set `{option}` to one of them."
            )
    highest, lowest = max(kinds.values(), default=0), min(kinds.values(), default=0)
    cases = [name for name, kind in kinds.items() if kind == highest]
    controls = [name for name, kind in kinds.items() if kind == lowest]
    if len(kinds) == 1:
        is_other_stated = (options.control is not None) - (options.contrast is not None)
        sign = highest if highest in stated.values() else is_other_stated or highest
        return {cases[0]: (sign > 0) - (sign < 0)}
    if len(kinds) <= 2 and highest == lowest:
        return dict.fromkeys(kinds, 0)
    if len(kinds) > 2 and (len(cases) > 1 or lowest >= GroupKind.UNKNOWN):
        if len(cases) == 1 and highest >= GroupKind.DISEASE:
            return {cases[0]: 1}
        raise InputError(
            f"{source_name} has several classes: {format_values(kinds)}. Set `contrast` to the "
            "disease's group, and `control` to the control group."
        )
    return {cases[0]: 1} | dict.fromkeys(controls, -1)


def _find_disease_pattern(key: str) -> str | None:
    matches = (
        names
        for group, names in _DISEASES_BY_GROUP.items()
        if re.fullmatch(f"(?:{group})(?:disease)?", key)
    )
    return next(matches, None)
