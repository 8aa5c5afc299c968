"""Model terms: parsing of their labels, selection of the disease's, and their orientation."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.io.headers import make_header_key
from microbelink.readers.differential_abundance.contrasts import (
    GroupKind,
    HitReadOptions,
    is_literal_control,
    is_negated_disease,
    is_same_name,
    make_group_key,
)

#: Common names of the variable that separates cases from controls.
GROUP_VARIABLE = (
    r"(?:(?:study|sample|subject|host|health|case|clinical)[ _.]?)?"
    r"(?:(?:diagnosis|disease|condition|phenotype|group|status|class|cohort|dx|case[ _.]?control)"
    r"[ _.]?){1,3}(?:state|type)?"
)
VERSUS = re.compile(r"(?i:[\s_.-]+(?:vs?|versus)[\s_.-]+)|(?<=[A-Z\d])vs|vs(?=[A-Z])")
#: Common covariates, which are never the comparison of cases with controls.
COVARIATE = re.compile(
    r"\W?intercept\W?|age(?:[\W_].*)?|bmi|(?:sex|gender|smok|antibiotic|batch|reads?[\W_]).*",
    re.IGNORECASE,
)
_GROUP_PREFIX = re.compile(GROUP_VARIABLE, re.IGNORECASE)
#: patsy's `status[T.CD]` and `C(status, Treatment('HC'))[T.CD]`.
_PATSY = re.compile(
    r"(?:C\()?([^,()\[]+)(?:, ?Treatment\(\W*(?:reference=\W)?(.*?)\W*\))?\)?\[T\.(.+)\]"
)
_BOUNDARY = re.compile(
    r"(?<=[_. ])(?=\w)|(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[a-z])"
    r"|(?=non|control|healthy|(?:case|yes|TRUE|FALSE|mild|moderate|severe)$)"
)
_NEGATING_PREFIX = re.compile(r"(?i)(?:non?|not|un|ab|fe|without|poor|good|pre|post)[\W_]*$")
#: A shorter prefix or suffix of a label may match by chance.
_MIN_AFFIX_LENGTH = 3
_TRUE = re.compile(r"yes|y|true|1|pos(?:itive)?|present")
_FALSE = re.compile(r"no|false|neg(?:ative)?|absent")
_NOT_A_COMPARISON = re.compile(r"(?:x|model)?intercept|const(?:ant)?|.*differentialvariability")


@dataclass(frozen=True)
class Term:
    """One comparison: a level of a variable against a reference level, where these are known."""

    #: The spelling in the table.
    label: str
    variable: str = ""
    level: str = ""
    reference: str = ""
    #: The values of further columns that separate comparisons, such as the cohort.
    strata: tuple[str, ...] = ()

    def __str__(self) -> str:
        return " | ".join(filter(None, [self.label, *self.strata])) or "(empty)"

    @property
    def is_comparison(self) -> bool:
        return not _NOT_A_COMPARISON.fullmatch(make_header_key(self.label))


def parse_term(label: str, options: HitReadOptions) -> Term:
    """Parse a label such as `groupCD`, `diagnosis=CD`, `status[T.CD]` or `CD_vs_control`."""
    label = label.removesuffix(" Differential Abundance")
    if patsy := _PATSY.fullmatch(label):
        return Term(label, patsy[1], patsy[3], patsy[2] or "")
    first, *others = VERSUS.split(label, maxsplit=1)
    parts = re.split("::|=", first, maxsplit=1)
    variable, level = parts if len(parts) == 2 else _split_joined_label(first, options)
    if others:
        reference = _split_joined_label(others[0], options)[1] or others[0]
        return Term(label, variable if level else "", level or variable, reference)
    # ANCOM-BC2's pairwise test labels CD against UC as `groupCD_groupUC`.
    if variable and f"_{variable}" in level and len(parts) == 1:
        return Term(label, variable, *level.split(f"_{variable}", 1))
    return Term(label, variable, "" if is_same_name(level, variable) else level)


def select_term(terms: Collection[Term], options: HitReadOptions, source_name: str) -> Term:
    """Return the requested term, the only term, or the only one that can be the disease's."""
    terms = sorted(terms, key=str)
    if options.contrast is not None:
        requested = next(filter(None, _match_contrast(terms, options.contrast)), [])
        requested = _filter_by_controls(requested, options)
        if len(requested) == 1:
            return requested[0]
        # The reference level has no term, so `contrast` may name it.
        if not requested and len(controls := _find_control_terms(terms, options)) == 1:
            is_implicit = not controls[0].reference
            if is_implicit and (options.control or options.classify_name(options.contrast) > 0):
                return controls[0]
        cause = f"{source_name} has no unique contrast {options.contrast!r}. It has"
        fix = " If the disease's group is the reference level, set `control` instead."
        raise _make_selection_error(cause, terms, "" if requested else fix)
    if len(terms) == 1:
        return terms[0]
    controls = _find_control_terms(terms, options)
    # If the controls have a coefficient, they are not the reference of the variable's other terms.
    variables = {term.variable for term in controls if not term.reference}
    eligible = [term for term in terms if term.reference or term.variable not in variables]
    candidates = [[t for t in eligible if GroupKind.DISEASE in _classify_term(t, options)]]
    if options.disease:
        candidates.append([t for t in eligible if GroupKind.CASE in _classify_term(t, options)])
    # A control term compares with the disease unless the disease has a term of its own.
    if options.control and not any(GroupKind.DISEASE in _classify_term(t, options) for t in terms):
        candidates.append([t for t in terms if _has_group(t, options.control)])
    candidates.append(
        [t for t in terms if _GROUP_PREFIX.match(t.variable) or any(_classify_term(t, options))]
    )
    matches = _filter_by_controls(next(filter(None, candidates), []), options)
    if len(matches) == 1:
        return matches[0]
    fix = ""
    if variables:
        fix = (
            f" If the disease's group is the reference level, set `control={controls[0].level!r}`."
        )
    raise _make_selection_error(f"{source_name} has several comparisons:", terms, fix)


def orient_term(term: Term, terms: Collection[Term], options: HitReadOptions) -> int:
    """Return 1 if a positive effect of `term` is raised in cases, -1 if lowered, 0 if unknown."""
    level, reference = _classify_term(term, options)
    if is_same_name(term.level, options.control):
        return -1
    if options.control is not None and (
        not term.reference or is_same_name(term.reference, options.control)
    ):
        # `control` names the reference level, so it cannot identify a covariate such as age.
        has_groups = term.level and not COVARIATE.fullmatch(term.variable)
        return int(bool(has_groups or options.contrast or level > 0))
    contrast = options.contrast
    if contrast is not None and not is_same_name(term.label, contrast):
        if is_same_name(term.reference, contrast):
            return -1
        # With several levels, `contrast` is needed to select the controls' term.
        has_siblings = sum(other.variable == term.variable for other in terms) > 1
        selects_controls = level < 0 and (has_siblings or is_literal_control(term.level))
        if is_same_name(term.level, contrast) and not selects_controls:
            return 1
    if level != reference:
        return 1 if level > reference else -1
    names_only_variable = is_same_name(term.variable, contrast) and term.level
    if contrast is None or (names_only_variable and not _TRUE.fullmatch(term.level.lower())):
        return 0
    return -1 if _FALSE.fullmatch(term.level.lower()) else 1


def is_group_term(term: Term, options: HitReadOptions) -> bool:
    """Return whether the label of `term` names groups or a covariate, and not a method."""
    is_group_level = term.level and _GROUP_PREFIX.match(term.variable)
    is_covariate = COVARIATE.fullmatch(term.label)
    return bool(
        term.reference or is_group_level or is_covariate or any(_classify_term(term, options))
    )


def _classify_term(term: Term, options: HitReadOptions) -> tuple[int, int]:
    """Return the `GroupKind` of the level and of the reference, from their names alone."""
    reference = options.classify_name(term.reference) if term.reference else 0
    key = make_header_key(term.level)
    is_false = bool(_FALSE.fullmatch(key))
    if key and not is_false and not _TRUE.fullmatch(key):
        kind = options.classify_name(term.level)
        # `normal` and `never` are also levels of covariates.
        if kind < 0 and not (is_literal_control(term.level) or _is_group_variable(term, options)):
            kind = kind if is_negated_disease(term.level, options) else GroupKind.UNKNOWN
        return kind, reference
    # An indicator variable carries the meaning: `IBD=yes`, `healthy=TRUE`, or 0 and 1 in `disease`.
    name = re.sub(r"(?i)[ _.]?(status|state|diagnosis|binary)$", "", term.variable)
    kind = options.classify_name(name) if name else GroupKind.UNKNOWN
    kind = GroupKind.CASE if term.variable.lower() == "diagnosis" else kind
    if not kind and key not in ("", "1") and _GROUP_PREFIX.fullmatch(term.variable):
        kind = GroupKind.CASE
    return (-kind if is_false else kind), 0


def _is_group_variable(term: Term, options: HitReadOptions) -> bool:
    variable = term.variable
    return bool(not variable or _GROUP_PREFIX.match(variable) or options.classify_name(variable))


def _split_joined_label(label: str, options: HitReadOptions) -> tuple[str, str]:
    """Split R's concatenation of a variable and its level. Either part may be empty."""
    if is_same_name(label, options.control) or options.classify_name(label) == GroupKind.DISEASE:
        return "", label
    if prefix := _GROUP_PREFIX.match(label):
        level = label[prefix.end() :].lstrip(" _.:")
        if level not in ("d", "s"):  # `diseased` and `groups` are single words.
            return prefix[0].rstrip(" _."), level
    if options.classify_name(label) == GroupKind.CASE:
        return "", label
    for start in _list_level_starts(label, options):
        variable, level = label[:start].rstrip(" _."), label[start:]
        key = make_header_key(level)
        is_known = options.classify_group(level) or _TRUE.fullmatch(key)
        # In `age:groupCD`, the coefficient is an interaction's.
        is_interaction = ":" in variable and not is_same_name(level, options.contrast)
        if variable and is_known and not (is_interaction or _NEGATING_PREFIX.search(variable)):
            return variable, level
    return ("", label) if options.classify_group(label) < 0 else (label, "")


def _list_level_starts(label: str, options: HitReadOptions) -> list[int]:
    starts = {boundary.start() for boundary in _BOUNDARY.finditer(label)}
    if options.control and _has_level_suffix(label, options.control):
        return [len(label) - len(options.control)]
    # The longest suffix comes first, so that `nonIBD` precedes `IBD`.
    return sorted(start for start in starts if start and not _is_partial_control(label, start))


def _has_level_suffix(label: str, level: str) -> bool:
    """Match `armB` with B and `dietvegan` with vegan, but not `age` with E or `nonIBD` with IBD."""
    start = len(label) - len(level)
    if start <= 0 or label[start:].lower() != level.lower():
        return False
    is_separate = len(level) >= _MIN_AFFIX_LENGTH or _BOUNDARY.match(label, start)
    return bool(is_separate and not _NEGATING_PREFIX.search(label[:start]))


def _is_partial_control(label: str, start: int) -> bool:
    """Match `statusControl` in `Case_statusControl`, which still holds a part of the variable."""
    return bool(_GROUP_PREFIX.match(label, start))


def _match_contrast(terms: Collection[Term], contrast: str) -> Iterator[list[Term]]:
    """Yield the terms that `contrast` can denote, for each way to denote one, strictest first."""
    key = make_group_key(contrast)
    yield [term for term in terms if make_group_key(str(term)) == key]
    yield [term for term in terms if key in map(make_group_key, (term.label, term.level))]
    yield [term for term in terms if make_group_key(term.variable + term.level) == key]
    yield [term for term in terms if key in map(make_group_key, (term.reference, *term.strata))]
    yield [term for term in terms if make_group_key(term.variable) == key]
    unsplit = [term for term in terms if not term.level or ":" in term.level]
    yield [term for term in unsplit if _has_level_suffix(term.level or term.label, contrast)]
    if len(key) >= _MIN_AFFIX_LENGTH:
        yield [term for term in terms if make_group_key(term.variable).startswith(key)]


def _has_group(term: Term, name: str) -> bool:
    return is_same_name(term.level, name) or is_same_name(term.reference, name)


def _find_control_terms(terms: Collection[Term], options: HitReadOptions) -> list[Term]:
    return [
        term
        for term in terms
        if is_same_name(term.level, options.control) or _classify_term(term, options)[0] < 0
    ]


def _filter_by_controls(terms: list[Term], options: HitReadOptions) -> list[Term]:
    """Keep `CD vs control` rather than `CD vs UC`."""

    def has_controls(term: Term) -> bool:
        if options.control is not None:
            return _has_group(term, options.control)
        return bool(term.reference) and min(_classify_term(term, options)) < 0

    # In a pairwise test, a term with no stated reference is against the model's reference level.
    return list(filter(has_controls, terms)) or [t for t in terms if not t.reference] or terms


def _make_selection_error(cause: str, terms: Collection[Term], fix: str = "") -> InputError:
    return InputError(
        f"{cause} {format_values(terms, 30)}. Set `contrast` to the disease's group, or to one of "
        f"these.{fix}"
    )
