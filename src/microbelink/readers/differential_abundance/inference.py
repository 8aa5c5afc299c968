"""Assignment of a role to every column, from the options, the producer, headers and values."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from microbelink.io.headers import make_header_key
from microbelink.readers.differential_abundance.contrasts import NO_COLUMN, HitReadOptions
from microbelink.readers.differential_abundance.headers import (
    classify_header,
    has_test_name,
    is_result_header,
    split_measure,
)
from microbelink.readers.differential_abundance.phrases import parse_phrase, parse_word_signs
from microbelink.readers.differential_abundance.schema import Column, Role
from microbelink.readers.differential_abundance.table import NOT_SIGNIFICANT, RANK, Sheet
from microbelink.readers.differential_abundance.terms import COVARIATE, GROUP_VARIABLE, VERSUS

SIGNIFICANCE_ROLES: tuple[Role, ...] = ("q", "p", "joint_q", "flag", "filter", "error", "marker")
EFFECT_ROLES: tuple[Role, ...] = ("effect", "ratio", "magnitude")
DIRECTION_ROLES: tuple[Role, ...] = (*EFFECT_ROLES, "statistic", "direction", "class", "mean")
COMPARISON_ROLES: tuple[Role, ...] = ("variable", "level", "reference", "pair", "stratum")

_CLASS = re.compile(
    r".*(?:enrich|higher|highest|elevated|increased|abundant|overrep|favou?r|associatedwith).*"
)
DEPLETED_CLASS = re.compile(
    r"(?!.*enrich)(?:group)?(?:depleted|lower|decreased|reduced)(?:in|group)"
)
_DIRECTION = re.compile(r".*(?:direction|change|trend|regulat|enrichment).*|sign|shift|updown")
_TEXT_ROLES: dict[Role, str] = {
    "variable": r"metadata|(?:variable|covariate|term|comparison|contrast|predictor|factor|outcome"
    r"|exposure|trait|coef(?:ficient)?|parameter|var)s?(?:name)?",
    "level": "value|level",
    "reference": "ref(?:erence)?(?:group|level)?|baseline|denominator|control(?:group)?",
    "pair": "(?:group|cond(?:ition)?|level|class|sample|treatment)[12ab]",
    "stratum": r"(?:cohort|study|dataset|time(?:point)?|visit|week|day|(?:body|sample)?site|tissue"
    r"|sampletype|subgroup|subset|analysis)(?:name|id)?",
}
#: Values that subdivide one comparison: ranks, and the two models of MaAsLin 3.
_SUBDIVISION = re.compile(rf"{RANK}|strain|asv|otu|abundance|prevalence|linear|logistic")
_LEVEL_WORD = re.compile(r"high|low|pos(?:itive)?|neg(?:ative)?|[+-]", re.IGNORECASE)
_ASSOCIATION = re.compile(r"associat|correlat|relation|effect|result|vs|(?:status|abundance)in")
_GROUP_HEADER = re.compile(rf"{GROUP_VARIABLE}|.*(?:group|class)")
_SUMMARY = re.compile(r"\b(?:all|total|overall|base|log)\b", re.IGNORECASE)
_MAX_GROUPS = 12
_MIN_ROWS_FOR_CLASS = 8
#: A column with more distinct values is no column of labels.
MAX_LABELS = 200


def assign_roles(
    sheet: Sheet,
    declared: Sequence[Column],
    taxon_columns: Collection[int],
    options: HitReadOptions,
) -> list[Column]:
    """Return the role of each column other than the taxon's."""
    assigned = {column.index for column in declared} | set(taxon_columns)
    indices = [index for index in range(len(sheet.header)) if index not in assigned]
    columns = [*declared, *(_infer_measurement(sheet, index) for index in indices)]
    columns = [
        _infer_labels(sheet, c.index) if _is_label_candidate(sheet, c) else c for c in columns
    ]
    # The role of a column of group names depends on the directions beside it.
    columns = [
        _infer_groups(sheet, c.index, columns, options) if _is_label_candidate(sheet, c) else c
        for c in columns
    ]
    if not any(column.role == "mean" for column in columns):
        means = _find_group_means(sheet, columns, options)
        columns = [means.get(column.index, column) for column in columns]
    return _apply_column_options(sheet, columns, options)


def _list_directional_texts(sheet: Sheet, index: int) -> set[str]:
    cells = sheet.body.iloc[:, index].drop_duplicates()
    texts = sheet.parse_texts(index).loc[cells.index]
    return set(texts[(parse_word_signs(cells) != 0) | texts.map(parse_phrase).notna()])


def _infer_measurement(sheet: Sheet, index: int) -> Column:
    """Classify a column of numbers or flags. Any other column stays unknown."""
    header = sheet.header[index]
    role, label = classify_header(header)
    texts = set(sheet.sample_values(index))
    if not texts:
        # An empty column of q-values still shows that there was a test.
        return Column(index, "dispersion" if role in ("p", "q") else "other")
    if sheet.has_flags(index) and not (role in ("p", "q", *EFFECT_ROLES) and texts <= {"0", "1"}):
        is_flag = role in ("flag", "p", "q") or any("*" in text for text in texts)
        return Column(index, "flag", label) if is_flag else Column(index, "unknown")
    if not sheet.has_numbers(index):
        # A column with the exact name of a result keeps its role, so invalid cells are reported.
        is_exact = is_result_header(header) and np.isfinite(sheet.parse_values(index)).any()
        return Column(index, role if is_exact or role == "dispersion" else "unknown")
    if role in ("p", "q") and label and not sheet.has_probabilities(index):
        return Column(index, "unknown")
    is_test = role == "flag" or (role == "unknown" and has_test_name(header))
    if is_test and sheet.has_probabilities(index):
        return Column(index, "p")
    if role == "unknown" and _DIRECTION.fullmatch(make_header_key(header)):
        role, label = "magnitude", ""
    if role == "ratio" and (sheet.parse_values(index) < 0).any():
        role = "effect"
    return Column(index, "unknown" if role == "flag" else role, label)


def _is_label_candidate(sheet: Sheet, column: Column) -> bool:
    return column.role == "unknown" and not sheet.has_flags(column.index)


def _infer_labels(sheet: Sheet, index: int) -> Column:
    """Classify a column that may hold directions, enriched groups or names of comparisons."""
    key = make_header_key(sheet.header[index])
    role = next((role for role, names in _TEXT_ROLES.items() if re.fullmatch(names, key)), None)
    is_class = _CLASS.fullmatch(key) or DEPLETED_CLASS.fullmatch(key)
    if sheet.has_numbers(index):
        codes = sheet.sample_values(index)
        is_code = len(codes) <= _MAX_GROUPS and all(map(str.isdecimal, codes))
        if is_code and (_CLASS.fullmatch(key) or key in ("class", "group")):
            return Column(index, "class")
        return Column(index, role if is_code and role in ("stratum", "level") else "unknown")
    texts = _list_labels(sheet, index)
    if texts and all(_SUBDIVISION.fullmatch(text.lower()) for text in texts):
        return Column(index, "other")
    if not texts or len(texts) > MAX_LABELS:
        return Column(index, role or "unknown")
    directional = _list_directional_texts(sheet, index)
    has_level_words = any(map(_LEVEL_WORD.fullmatch, texts))
    # The levels of a variable may be called high and low, or positive and negative.
    is_level = role in ("variable", "level", "pair") or (
        (is_class or _GROUP_HEADER.fullmatch(key)) and has_level_words
    )
    # Under other headers, such as `Gram stain`, they describe the taxon.
    if has_level_words and not (_ASSOCIATION.search(key) or _DIRECTION.fullmatch(key)):
        directional = set()
    if not is_level and directional and (_DIRECTION.fullmatch(key) or texts <= directional):
        return Column(index, "direction", _find_direction_label(sheet.header[index]))
    if is_class:
        return Column(index, "class")
    term_count = sum(bool(VERSUS.search(text) or COVARIATE.fullmatch(text)) for text in texts)
    return Column(index, role or ("variable" if term_count * 2 >= len(texts) else "unknown"))


def _list_labels(sheet: Sheet, index: int) -> set[str]:
    return {text for text in sheet.list_values(index) if not NOT_SIGNIFICANT.fullmatch(text)}


def _infer_groups(
    sheet: Sheet, index: int, columns: Sequence[Column], options: HitReadOptions
) -> Column:
    """Decide whether group names give each row's enriched group, or its comparison."""
    key = make_header_key(sheet.header[index])
    labels = set() if sheet.has_numbers(index) else _list_labels(sheet, index)
    kinds = list(map(options.classify_group, labels)) if len(labels) <= _MAX_GROUPS else []
    has_group_header = _GROUP_HEADER.fullmatch(key) or options.classify_name(sheet.header[index])
    has_group_names = any(kinds) and not any(map(_LEVEL_WORD.fullmatch, labels))
    if not labels or not (has_group_header or _DIRECTION.fullmatch(key) or has_group_names):
        return Column(index, "unknown")
    indices = {column.role: column.index for column in reversed(columns)}
    if "direction" in indices or "class" in indices:
        return Column(index, "variable")
    has_controls = min(kinds, default=0) < 0
    effects = (
        sheet.parse_values(indices[r]) - (r == "ratio") for r in EFFECT_ROLES if r in indices
    )
    signs = pd.Series(np.sign(next(effects, np.nan)), sheet.body.index).replace(0, np.nan)
    if (signs < 0).any():
        texts = sheet.parse_texts(index)
        ranges = signs.groupby(texts[texts.isin(labels)]).agg(["min", "max"]).dropna()
        is_constant = (ranges["min"] == ranges["max"]).all()
        is_class = is_constant and ranges["min"].nunique() > 1
        # In a short table, stacked comparisons may separate the signs by chance.
        if "magnitude" not in indices:
            is_class &= len(labels) == 2 and (has_controls or signs.count() >= _MIN_ROWS_FOR_CLASS)
    elif "effect" in indices or "ratio" in indices:
        is_class = has_controls and len(labels) > 1
    else:
        is_class = has_controls or "magnitude" in indices or bool(_DIRECTION.fullmatch(key))
    return Column(index, "class" if is_class else "variable")


def _find_direction_label(header: str) -> str:
    """Return `controls` for `Direction in controls`."""
    words = re.split(
        r"(?i)direction(?: of change)?|change|trend|regulation|status|abundance", header
    )
    return split_measure(" ".join(words))[1]


def _find_group_means(
    sheet: Sheet, columns: Sequence[Column], options: HitReadOptions
) -> dict[int, Column]:
    """Find columns that hold one measure of abundance for each of several groups."""
    # `mean.level1` is the mean of the group that the column `Level1` names.
    pair_names = {
        make_header_key(sheet.header[column.index]): sheet.sample_values(column.index)[0]
        for column in columns
        if column.role == "pair" and len(sheet.list_values(column.index)) == 1
    }
    by_measure: dict[str, list[Column]] = defaultdict(list)
    for column in columns:
        measure, name = split_measure(sheet.header[column.index])
        is_free = column.role in ("unknown", "other", "dispersion") and not column.is_declared
        is_group = name and classify_header(name)[0] == "unknown" and not _SUMMARY.search(name)
        if not (is_free and is_group and sheet.has_numbers(column.index)):
            continue
        # Only a named measure, such as a mean of log-ratios, can be negative.
        if measure or not (sheet.parse_values(column.index) < 0).any():
            name = pair_names.get(make_header_key(name), name)
            by_measure[measure].append(Column(column.index, "mean", name))
    for measure in sorted(by_measure, key=lambda text: ("prev" in text, not text)):
        group = _strip_common_words(by_measure[measure])
        identified = [column for column in group if options.classify_group(column.label)]
        if not measure and len(group) > 2:
            group = identified
        is_distinct = len({column.label for column in group}) == len(group)
        if 2 <= len(group) <= _MAX_GROUPS and is_distinct and (measure or identified):
            return {column.index: column for column in group}
    return {}


def _strip_common_words(columns: list[Column]) -> list[Column]:
    """Reduce `group CD` and `group control` to their levels."""
    common = set.intersection(*(set(column.label.split()) for column in columns))
    labels = [" ".join(w for w in c.label.split() if w not in common) for c in columns]
    if not all(labels):  # `IBD` and `non IBD`
        return columns
    return [replace(column, label=label) for column, label in zip(columns, labels, strict=True)]


def _apply_column_options(
    sheet: Sheet, columns: list[Column], options: HitReadOptions
) -> list[Column]:
    """Give each column option's column its role, in place of the columns that had the role."""
    by_index = {column.index: column for column in columns}

    def apply_option(option: str, replaced_roles: Collection[Role]) -> Column | None:
        if (name := getattr(options, option)) is None:
            return None
        index = None if name.lower() == NO_COLUMN else sheet.find_named_column(name, option)
        previous = by_index.get(index, Column(index, "unknown")) if index is not None else None
        for column in by_index.values():
            if column.role in replaced_roles:
                by_index[column.index] = replace(column, role="other")
        return previous

    role: Role
    if column := apply_option("significance_column", SIGNIFICANCE_ROLES):
        is_flag = column.role not in ("p", "q") and sheet.has_flags(column.index)
        role = "flag" if is_flag else "p" if column.role == "p" else "q"
        label = column.label if column.role in SIGNIFICANCE_ROLES else ""
        by_index[column.index] = Column(column.index, role, label, is_declared=True)
    name = options.effect_column
    index = (
        None
        if name is None or name.lower() == NO_COLUMN
        else sheet.find_named_column(name, "effect_column")
    )
    replaced = set(DIRECTION_ROLES)
    if index is not None:
        # The groups still give the meaning of an effect's sign, or its missing sign.
        replaced -= {"mean"} if any(c.role == "mean" and c.is_declared for c in columns) else set()
        if sheet.has_numbers(index) and not (sheet.parse_values(index) < 0).any():
            replaced -= {"class"}
    if column := apply_option("effect_column", replaced):
        if column.role in ("ratio", "direction", "class"):
            role = column.role
        elif sheet.has_numbers(column.index):
            role = "effect"
        else:
            role = "direction" if _list_directional_texts(sheet, column.index) else "class"
        label = column.label if column.role in DIRECTION_ROLES else ""
        by_index[column.index] = Column(column.index, role, label, is_declared=True)
    is_none = (options.comparison_column or "").lower() == NO_COLUMN
    if column := apply_option("comparison_column", COMPARISON_ROLES if is_none else ()):
        has_variable = any(other.role == "variable" for other in by_index.values())
        role = "stratum" if has_variable else "variable"
        role = column.role if column.role in ("variable", "level") else role
        by_index[column.index] = Column(column.index, role, is_declared=True)
    return list(by_index.values())
