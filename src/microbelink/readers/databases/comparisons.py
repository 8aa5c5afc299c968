"""Classification of a database's comparison between two groups.

The word lists are model-compiled.
"""

import re
from functools import lru_cache
from itertools import starmap

import pandas as pd
from rapidfuzz import fuzz

from microbelink.core.entities import Identity
from microbelink.core.schema import CASE_CONTROL, COMPARISON, OPPOSITE_DIRECTIONS, UNRELATED
from microbelink.readers.groups import (
    PATIENT_TISSUE,
    SEVERITY,
    compile_stems,
    find_disease_words,
    is_control_group,
    remove_negations,
)
from microbelink.resolution.resolver import identify_names
from microbelink.resolution.subtypes import is_umbrella_term

_LESION = compile_stems(r"tumou?r(al)?\b peri-?tumo cancerous lesions?\b")
_NUISANCE = compile_stems(
    r"(un)?treat therap chemo before after pre\b(?!-term) post baseline (pre|post)-?op "
    r"resect weeks?\b months?\b days?\b (fe)?males?\b aged?\b old young smok bmi\b diet antibiot "
    r"respon nonrespon placebo users?\b dose hispanic specimen"
)
_DISORDER = re.compile(
    r"\b(\w{4,}(itis|osis|plasia|iasis)|flu|influenza|pneumonia|adenomas?|polyps?|atrophy|palsy|bipolar"
    r"|\w+ disease)\b"
)
#: A condition of the mother is not the child's.
_MATERNAL_CONDITION = re.compile(
    r"\b(baby|babies|infants?|newborns?)\b.*\bmothers?\b|\bprenatal\b|\bmaternal\b.*\binfants?\b"
)
#: The control group of a trial has the disease too.
_TRIAL_ARM = compile_stems(r"placebo sham\b")
_EXPOSURE = compile_stems(r"smok treated antibiot after\b post-?(procedure|op)")
_PREDIABETES = re.compile(r"\bpre-? ?(type 2 )?diabet")
#: Marks subjects who are not cases, unless their group is also named after the disease.
_OTHER_CONDITION = re.compile(r"\b(disorder|a?mci|cognitive impairment|risk|prediagnostic)\b")
#: Marks subjects who do not have the disease yet, or no longer have it.
_BEFORE_OR_AFTER = re.compile(
    rf"{_PREDIABETES.pattern}|\b(recovered|convalescent|(post|long).covid)"
)
_HEALTHY_GROUP = re.compile(r"(?!.*(&|\band\b|\bwith\b)).*\b(healthy|lean|hcs?)\b|controls?$")
#: What surrounds the disease in a name such as "adults with psoriasis (PsO)".
_GROUP_FRAME = re.compile(
    r"^(?:\w+ ){1,2}with |\s*\([^()]*\)|\s+(?:(?:fe)?male )?"
    r"(?:patients?|cases?|subjects?|group|infected|women|disease$(?<=\) disease))\b.*",
    re.IGNORECASE,
)
#: From this similarity, out of 100, two names are spellings of one disease.
_MIN_SIMILARITY = 85


def classify_comparisons(
    disease: pd.Series[str],
    group: pd.Series[str],
    reference: pd.Series[str],
    direction: pd.Series[str],
) -> pd.DataFrame:
    """Return each record's `disease`, `kind`, `is_swapped` and `direction` in cases.

    The argument `direction` is that of `group` against `reference`. `is_swapped` marks the records
    whose `group` is the control group.
    """
    columns = (column.fillna("").tolist() for column in (disease, group, reference))
    rows = list(zip(*columns, strict=True))
    results = list(starmap(classify_comparison, rows))
    kind = pd.Series([kind for kind, _ in results], index=disease.index, dtype="str")
    case_disease = pd.Series(_find_case_diseases(rows), index=disease.index, dtype="str")
    kind = kind.mask(case_disease.notna(), CASE_CONTROL)
    is_swapped = pd.Series([swapped for _, swapped in results], index=disease.index, dtype=bool)
    direction = direction.mask(is_swapped, direction.map(OPPOSITE_DIRECTIONS))
    direction = direction.where(kind == CASE_CONTROL)
    return pd.DataFrame(
        {
            "disease": case_disease.fillna(disease),
            "kind": kind,
            "is_swapped": is_swapped,
            "direction": direction,
        }
    )


def _find_case_diseases(rows: list[tuple[str, str, str]]) -> list[str | None]:
    """Return the disease of each `group` that is named after one and compared with healthy people.

    Each row is `(disease, group, reference)`. The result is `disease` if the two are the same or
    one is a subtype of the other. Otherwise it is the group's own: a study of Parkinson's disease
    may have a second group, with another disease.
    """
    case_names = {
        row: re.sub(r"(?i)^obese$", "Obesity", _GROUP_FRAME.sub("", row[1]).strip())
        for row in set(rows)
        if _HEALTHY_GROUP.match(row[2].lower())
        and not _NUISANCE.search(_remove_shared_words(*row[1:]))
    }
    names = sorted({*case_names.values(), *(row[0] for row in case_names)} - {""})
    identities = dict(zip(names, identify_names("disease", names), strict=True))
    diseases = {}
    for (filed_name, *groups), case_name in case_names.items():
        case, filed = (identities.get(name, Identity()) for name in (case_name, filed_name))
        if not case.id or is_umbrella_term(case.id) or not is_control_group(groups[1], case_name):
            continue
        is_related = case.id in (filed.id, *filed.ancestors) or filed.id in case.ancestors
        diseases[filed_name, *groups] = filed_name if is_related else case_name
    return list(map(diseases.get, rows))


@lru_cache(maxsize=16_384)
def classify_comparison(disease: str, group: str, reference: str) -> tuple[str, bool]:
    """Return the kind of comparison, and whether `group` is the control group."""
    if not group or not reference:
        return COMPARISON, False
    if _TRIAL_ARM.search(f"{group} {reference}".lower()):
        return UNRELATED, False
    first, second = (is_control_group(name, disease) for name in (group, reference))
    if first and second:
        return UNRELATED, False
    if first or second:
        cases, controls = (reference, group) if first else (group, reference)
        if _has_other_disease(disease, cases) or (first and not find_disease_words(disease, cases)):
            return UNRELATED, False
        if not find_disease_words(disease, cases) and _is_other_contrast(disease, cases, controls):
            return UNRELATED, False
        if _LESION.search(cases.lower()) and not re.search("control|healthy", controls.lower()):
            return COMPARISON, False
        return CASE_CONTROL, first
    return (COMPARISON if _is_disease_contrast(disease, group, reference) else UNRELATED), False


def _has_other_disease(disease: str, cases: str) -> bool:
    """Return whether `cases` are other subjects of a study that is filed under `disease`."""
    cases = remove_negations(cases)
    text = cases.lower()
    if _MATERNAL_CONDITION.search(text):
        return True
    if _BEFORE_OR_AFTER.search(text) and not _BEFORE_OR_AFTER.search(disease.lower()):
        return True
    disorder = _DISORDER.search(text)
    if disorder is None or find_disease_words(
        disease, cases[: disorder.start()] + cases[disorder.end() :]
    ):
        return False
    return fuzz.partial_ratio(disorder[0], disease.lower()) < _MIN_SIMILARITY


def _is_other_contrast(disease: str, cases: str, controls: str) -> bool:
    """Return whether `cases`, whose name lacks `disease`, are defined by something else."""
    disease, cases, controls = disease.lower(), cases.lower(), controls.lower()
    if _OTHER_CONDITION.search(cases):
        return not re.search("disorder|cognit", disease)
    # Treated patients against healthy people are still cases; against other patients, they are not.
    is_exposure = _EXPOSURE.search(cases) and not re.search("nicotine|tobacco", disease)
    return bool(is_exposure) and "healthy" not in controls


def _is_disease_contrast(disease: str, group: str, reference: str) -> bool:
    """Return whether two non-control groups differ in the presence or severity of `disease`."""
    both = f"{group} {reference}".lower()
    difference = (
        f"{_remove_shared_words(group, reference)} {_remove_shared_words(reference, group)}"
    )
    if bool(_PREDIABETES.search(group.lower())) != bool(_PREDIABETES.search(reference.lower())):
        return True
    if _NUISANCE.search(difference):
        return False
    if SEVERITY.search(both) or PATIENT_TISSUE.search(both):
        return True
    if re.search(r"\b(high|low|without|positive|negative|no|other)\b", difference):
        return False
    return len(find_disease_words(disease, group)) != len(find_disease_words(disease, reference))


def _remove_shared_words(name: str, other: str) -> str:
    """Return the lowercase words of `name` that `other` lacks."""
    words, other_words = (re.findall(r"[\w-]+", text.lower()) for text in (name, other))
    return " ".join(word for word in words if word not in other_words)
