"""Selection of one comparison from a table that has several, in its rows or in its columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.text import normalize_name
from microbelink.core.typing import BoolArray
from microbelink.readers.differential_abundance.contrasts import (
    NO_COLUMN,
    HitReadOptions,
    make_group_key,
)
from microbelink.readers.differential_abundance.inference import (
    COMPARISON_ROLES,
    EFFECT_ROLES,
    MAX_LABELS,
    SIGNIFICANCE_ROLES,
)
from microbelink.readers.differential_abundance.schema import Column, Producer, Role
from microbelink.readers.differential_abundance.table import Sheet
from microbelink.readers.differential_abundance.terms import (
    Term,
    is_group_term,
    orient_term,
    parse_term,
    select_term,
)

_DESEQ_TITLE = re.compile(r"log2 fold change \(\w+\): (\S+) ([^\t]+ vs [^\t]+)")


@dataclass(frozen=True)
class Comparison:
    """The rows and columns of one comparison."""

    sheet: Sheet
    columns: Sequence[Column]
    #: The comparison's name, if the table has one.
    term: Term | None = None
    #: The result of `orient_term`, or None if the table names no groups for its effects.
    orientation: int | None = None

    def find_columns(self, *roles: Role) -> list[Column]:
        """Return the columns of the first role that has any. Declared ones exclude others."""
        for role in roles:
            if matches := [column for column in self.columns if column.role == role]:
                return [column for column in matches if column.is_declared] or matches
        return []

    def get_header(self, column: Column) -> str:
        return self.sheet.header[column.index] or f"column {column.index + 1}"


def select_comparison(
    table: Comparison, producer: Producer, features: pd.Series[str], options: HitReadOptions
) -> Comparison:
    """Return the disease's comparison in `table`. `features` identifies the feature of each row."""
    table = _assign_strata(table, features, options)
    row_terms = _list_row_terms(table, options)
    column_terms = _list_column_terms(table, producer, options)
    if not row_terms and not column_terms:
        if title := _DESEQ_TITLE.search(table.sheet.title):
            term = parse_term(f"{title[1]}={title[2].strip()}", options)
            return replace(table, term=term, orientation=orient_term(term, [term], options))
        return table
    every_row = np.ones(len(features), dtype=bool)
    choices = {
        _combine_terms(column_term, row_term): (columns, mask)
        for column_term, columns in (column_terms or {Term(""): list(table.columns)}).items()
        for row_term, mask in (row_terms or {Term(""): every_row}).items()
    }
    term = select_term(choices, options, table.sheet.source_name)
    columns, mask = choices[term]
    orientation = orient_term(term, choices, options) if term.label else None
    return Comparison(table.sheet.select_rows(mask), columns, term, orientation)


def _combine_terms(first: Term, second: Term) -> Term:
    if not first.label:
        return second
    return replace(first, strata=tuple(filter(None, [second.label, *second.strata])))


def _assign_strata(
    table: Comparison, features: pd.Series[str], options: HitReadOptions
) -> Comparison:
    """Make a stratum of each unknown column that separates the repeated rows of a feature."""
    sheet = table.sheet
    if (options.comparison_column or "").lower() == NO_COLUMN:
        return table
    keys = {"feature": features} | {
        str(column.index): sheet.parse_texts(column.index)
        for column in table.columns
        if column.role in COMPARISON_ROLES
        or (column.role == "other" and not sheet.has_numbers(column.index))
    }
    repeat_count, columns = int(pd.DataFrame(keys).duplicated().sum()), list(table.columns)
    for position, column in enumerate(columns):
        if not repeat_count or column.role != "unknown":
            continue
        texts, values = sheet.parse_texts(column.index), sheet.list_values(column.index)
        is_numeric = sheet.has_numbers(column.index)
        max_count = min(MAX_LABELS, len(texts) // 2 if is_numeric else len(texts) - 1)
        if not 1 < len(values) <= max_count:
            continue
        count = int(pd.DataFrame(keys | {"candidate": texts}).duplicated().sum())
        # Counts and flags also differ between the sequence variants of one genus.
        is_weak = is_numeric or sheet.has_flags(column.index)
        if count < repeat_count and not (is_weak and (count or repeat_count * 3 < len(texts))):
            keys[str(column.index)], repeat_count = texts, count
            has_variable = any(other.role == "variable" for other in columns)
            is_variable = not has_variable and not is_weak and _has_group_names(values, options)
            columns[position] = Column(column.index, "variable" if is_variable else "stratum")
    counts = pd.DataFrame(keys).value_counts()
    # Sequence variants repeat their genus unevenly, but unlabelled comparisons repeat every row.
    is_even = len(counts) > 2 and counts.min() > 1 and counts.nunique() == 1
    if repeat_count and (is_even or sheet.has_repeated_header) and not table.find_columns("marker"):
        raise InputError(
            f"{sheet.source_name} has several rows for {format_values(counts.index[0][:1])} and "
            "other taxa, so it may hold several comparisons. Set `comparison_column` to the column "
            "that names them, or to 'none' if there is one comparison."
        )
    return replace(table, columns=columns)


def _has_group_names(labels: set[str], options: HitReadOptions) -> bool:
    return any(is_group_term(parse_term(label, options), options) for label in labels)


def _list_row_terms(table: Comparison, options: HitReadOptions) -> dict[Term, BoolArray]:
    """Map each stacked comparison to the mask of its rows."""
    sheet = table.sheet
    variable, level, reference = (
        next(iter(table.find_columns(role)), None) for role in ("variable", "level", "reference")
    )
    if (
        variable is None
        and level is not None
        and not _has_group_names(sheet.list_values(level.index), options)
    ):
        level = None
    if variable is None and level is None:
        reference = None
    main = [variable, level, reference]
    strata = [
        column
        for column in table.columns
        if column.role in ("variable", "pair", "stratum")
        and column not in main
        and len(sheet.list_values(column.index)) > 1
    ]
    if not any(main) and not strata:
        return {}
    is_marked = bool(table.find_columns("marker"))
    empty = pd.Series("", sheet.body.index, dtype="str")
    cells = [
        sheet.parse_texts(c.index)
        if c and (is_marked or c is level)
        else sheet.parse_merged_texts(c.index)
        if c
        else empty
        for c in [*main, *strata]
    ]
    codes, combinations = pd.MultiIndex.from_arrays(cells).factorize()
    terms: dict[Term, BoolArray] = {}
    # A manually edited table may spell one term in two ways.
    terms_by_key: dict[tuple[str, ...], Term] = {}
    for code, values in enumerate(combinations):
        key = tuple(
            make_group_key(normalize_name(text)) + re.sub(r"[^<>+≤≥]", "", text) for text in values
        )
        term = terms_by_key.setdefault(key, _make_row_term(values, options))
        terms[term] = terms.get(term, False) | (codes == code)
    # A table that labels its hits only lists the other tested taxa once for all comparisons.
    unlabelled = terms.pop(Term(""), False) if is_marked else False
    return {term: mask | unlabelled for term, mask in terms.items() if term.is_comparison}


def _make_row_term(values: Sequence[str], options: HitReadOptions) -> Term:
    variable, level, reference, *strata = values
    label = f"{variable}={level}" if variable and level and level != variable else variable or level
    if variable and level == variable:
        term = Term(label, variable)
    else:
        term = (
            parse_term(f"{label} vs {reference}" if reference else label, options)
            if label
            else Term("")
        )
    return replace(term, strata=tuple(strata))


def _list_column_terms(
    table: Comparison, producer: Producer, options: HitReadOptions
) -> dict[Term, list[Column]]:
    """Map each comparison that has columns of its own to these and the shared columns."""
    effects = table.find_columns(*EFFECT_ROLES, "direction")
    tests = table.find_columns("q", "p", "flag")
    terms = {c.label: parse_term(c.label, options) for c in [*effects, *tests] if c.label}
    if not any(column.is_declared and producer.labelled_header for column in [*effects, *tests]):
        paired = {c.label for c in effects} & {c.label for c in tests}
        # Other labels name a method or a unit, as in `shrunken log2FC`.
        terms = {
            label: term
            for label, term in terms.items()
            if is_group_term(term, options) or (label in paired and len(paired) > 1)
        }
    labels = set(terms)
    for columns, name in ((effects, options.effect_column), (tests, options.significance_column)):
        if name is not None and columns and columns[0].label in terms:
            terms = {columns[0].label: terms[columns[0].label]}
    terms = {label: term for label, term in terms.items() if term.is_comparison}
    if producer.is_trend and terms and options.contrast is None:
        terms = _select_extreme_level(table, effects, terms, options)
    term_roles = (*SIGNIFICANCE_ROLES, *EFFECT_ROLES, "statistic", "direction")

    def select_columns(label: str) -> list[Column]:
        labelled_roles = {column.role for column in table.columns if column.label == label}
        return [
            column
            for column in table.columns
            if column.label == label
            or column.role not in term_roles
            or (
                column.role not in labelled_roles
                and column.label not in labels
                and not column.is_declared
            )
            or (column.role not in labelled_roles and not column.label)
        ]

    return {term: select_columns(label) for label, term in terms.items()}


def _select_extreme_level(
    table: Comparison, effects: list[Column], terms: dict[str, Term], options: HitReadOptions
) -> dict[str, Term]:
    """Return the level of a trend that is farthest from the reference, unless one is controls."""
    if any(orient_term(term, terms.values(), options) < 0 for term in terms.values()):
        return terms
    extreme = max(effects, key=lambda c: np.nansum(np.abs(table.sheet.parse_numbers(c.index))))
    return {extreme.label: terms[extreme.label]}
