"""The decision of which rows of a comparison are hits."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import BoolArray, FloatArray
from microbelink.readers.differential_abundance.comparisons import Comparison
from microbelink.readers.differential_abundance.contrasts import HitReadOptions
from microbelink.readers.differential_abundance.headers import classify_header, split_measure
from microbelink.readers.differential_abundance.schema import DEFAULT_MAX_Q, Column, Producer
from microbelink.readers.differential_abundance.table import NOT_SIGNIFICANT

#: The largest threshold in common use. A table with a larger q-value has not been filtered.
MAX_THRESHOLD = 0.25
#: With fewer rows, another measure may rise with the p-values by chance.
_MIN_ROWS_FOR_ADJUSTMENT = 10
_FIX = "Set `significance_column` to the column of q-values, p-values or flags"


@dataclass(frozen=True)
class Significance:
    """The hits of a comparison, with NaN for the probabilities that the table lacks."""

    is_hit: BoolArray
    rule: str
    q_values: FloatArray
    p_values: FloatArray
    #: Whether the table lists rows that are far from significant.
    is_complete: bool
    #: False where the program reported that the model failed.
    is_valid: BoolArray


def compute_significance(
    table: Comparison, producer: Producer, features: pd.Series[str], options: HitReadOptions
) -> Significance:
    """Apply the table's flag, else its q-values, else its p-values."""
    sheet, missing = table.sheet, np.full(len(features), np.nan)
    p_columns = table.find_columns("p")
    p_values = sheet.parse_probabilities(p_columns[0].index) if p_columns else missing
    q_columns = table.find_columns("q")
    if p_columns and not q_columns and options.significance_column is None:
        q_columns = _find_adjusted_columns(table, p_values)
    q_values = sheet.parse_probabilities(q_columns[0].index) if q_columns else missing
    is_declared_column = producer.max_q is None or any(c.is_declared for c in q_columns)
    max_q = options.max_q or (producer.max_q if is_declared_column else DEFAULT_MAX_Q)
    if options.significance_column is not None:
        max_q = max_q or DEFAULT_MAX_Q

    conditions: dict[str, BoolArray] = {}
    flags = table.find_columns("flag") if options.max_q is None else []
    if flags and not _is_raw_flag(table, flags[0], p_values, q_values):
        masks = [sheet.parse_flags(column.index) for column in flags]
        conditions[f"{table.get_header(flags[0])} is TRUE"] = _merge_masks(table, flags, masks)
    elif (columns := q_columns or p_columns) and max_q is not None:
        masks = [sheet.parse_probabilities(column.index) <= max_q for column in columns]
        rule = f"{table.get_header(columns[0])} ≤ {max_q:g}"
        is_hit = _merge_masks(table, columns, masks)
        for joint in table.find_columns("joint_q"):
            joint_values = sheet.parse_probabilities(joint.index)
            is_joint_hit = _find_best_rows(features, q_values, p_values) & (joint_values <= max_q)
            q_values = np.where(is_joint_hit & ~is_hit, joint_values, q_values)
            is_hit = is_hit | is_joint_hit
            rule = f"{table.get_header(columns[0])} or {table.get_header(joint)} ≤ {max_q:g}"
        conditions[rule] = is_hit
    elif options.max_q is not None:
        raise sheet.make_missing_column_error("q-values for `max_q`", f" {_FIX}.")
    if options.significance_column is None:
        conditions |= _find_marked_rows(table, producer, has_test=bool(conditions))
        if not conditions and producer.max_q is not None:
            _check_has_no_test(table)
    is_marked = np.all([*conditions.values(), np.ones(len(features), dtype=bool)], axis=0)
    for column in table.find_columns("filter"):
        conditions[f"{table.get_header(column)} is TRUE"] = sheet.parse_flags(column.index)
    is_valid = np.ones(len(features), dtype=bool)
    for column in table.find_columns("error"):
        # MaAsLin 3 keeps rows with this warning among its significant results.
        is_valid = sheet.parse_texts(column.index).str.match(r"$|<4 average obs").to_numpy()
        conditions["no error"] = is_valid
    # A table that marks its hits is complete if it has other rows, which then have no p-value.
    is_complete = bool((~is_marked & np.isnan(q_values) & np.isnan(p_values)).any())
    if q_columns or p_columns:
        is_complete &= bool(table.find_columns("class"))
    for column in table.find_columns("marker"):
        is_complete = bool(sheet.parse_texts(column.index).eq("").any())
    is_hit = np.all([*conditions.values(), is_valid], axis=0)
    rule = " and ".join(conditions) or "every row"
    return Significance(is_hit, rule, q_values, p_values, is_complete, is_valid)


def has_large_probabilities(table: Comparison) -> bool:
    """Return whether `table` has a row that no usual threshold would have kept."""
    # MaAsLin 3 filters its significant results by the joint q-value.
    columns = table.find_columns("joint_q", "q", "p")
    return any((table.sheet.parse_values(column.index) > MAX_THRESHOLD).any() for column in columns)


def _merge_masks(table: Comparison, columns: list[Column], masks: list[BoolArray]) -> BoolArray:
    if any((mask != masks[0]).any() for mask in masks):
        headers = format_values(map(table.get_header, columns))
        raise InputError(
            f"{table.sheet.source_name} has several columns of significance that give different "
            f"hits: {headers}. Set `significance_column` to one of them."
        )
    return masks[0]


def _is_raw_flag(
    table: Comparison, flag: Column, p_values: FloatArray, q_values: FloatArray
) -> bool:
    """Return whether a user's flag marks raw p-values although the table has adjusted ones."""
    if flag.is_declared:
        return False
    flags = table.sheet.parse_flags(flag.index)
    follows_p = (flags == (p_values <= DEFAULT_MAX_Q)).all()
    return bool((q_values[flags] > (DEFAULT_MAX_Q if follows_p else MAX_THRESHOLD)).any())


def _find_best_rows(
    features: pd.Series[str], q_values: FloatArray, p_values: FloatArray
) -> BoolArray:
    """Return the mask of each feature's most significant row, which gives its direction."""
    values = pd.Series(np.where(np.isnan(p_values), q_values, p_values), features.index)
    return (values == values.groupby(features).transform("min")).to_numpy()


def _find_adjusted_columns(table: Comparison, p_values: FloatArray) -> list[Column]:
    """Find unknown columns that exceed the p-values and rise with them, as q-values do."""
    order = np.argsort(p_values)[: np.isfinite(p_values).sum()]
    columns = []
    for column in _list_unknown_probabilities(table):
        values = table.sheet.parse_values(column.index)
        is_increasing = (np.diff(values[order])[np.diff(p_values[order]) > 0] >= 0).all()
        if is_increasing and (values[order] >= p_values[order]).all():
            columns.append(column)
    if columns and len(order) < _MIN_ROWS_FOR_ADJUSTMENT:
        headers = format_values(map(table.get_header, columns))
        raise InputError(
            f"{table.sheet.source_name}: {headers} may hold adjusted p-values. {_FIX}."
        )
    return columns


def _list_unknown_probabilities(table: Comparison) -> list[Column]:
    return [
        column
        for column in table.find_columns("unknown")
        if table.sheet.has_probabilities(column.index)
        and not split_measure(table.get_header(column))[0]
    ]


def _find_marked_rows(
    table: Comparison, producer: Producer, has_test: bool
) -> dict[str, BoolArray]:
    """Return the condition of a table that gives a class or a direction to its hits only."""
    sheet = table.sheet
    for column in table.find_columns("marker"):
        rule = "LEfSe gave it a class and an LDA score"
        rule = rule if producer.name == "LEfSe" else f"{producer.name} marked it as significant"
        cells = [sheet.parse_texts(c.index) for c in (column, *table.find_columns("class"))]
        return {rule: np.all([texts.ne("") for texts in cells], axis=0)}
    is_lefse = any("lda" in table.get_header(c).lower() for c in table.find_columns("magnitude"))
    for column in table.find_columns("class", "direction") if is_lefse or not has_test else ():
        texts = sheet.parse_texts(column.index)
        is_marked = ~texts.str.fullmatch(NOT_SIGNIFICANT.pattern)
        # A missing direction word leaves a listed taxon without a direction.
        is_marked &= texts.ne("") | (column.role == "direction")
        if not is_marked.all():
            return {f"it has a {column.role} in {table.get_header(column)}": is_marked.to_numpy()}
    return {}


def _check_has_no_test(table: Comparison) -> None:
    """Raise `InputError` unless every row can be a hit."""
    sheet, unknown = table.sheet, table.find_columns("unknown")
    if any("intercept" in cell.lower() for cell in sheet.header):
        raise InputError(
            f"{sheet.source_name} is one part of an ANCOM-BC result, or other coefficients without "
            "a test. From R, save all parts with write.csv(out$res). From QIIME 2, pass the .qza "
            "artifact or its exported directory."
        )
    has_effects = table.find_columns("effect", "ratio", "magnitude", "direction", "class")
    numeric = [table.get_header(column) for column in unknown if sheet.has_numbers(column.index)]
    has_abundances = table.find_columns("mean") or any(split_measure(h)[0] for h in numeric)
    if not has_effects and (has_abundances or len(numeric) > 3):
        fix = f" Pass test results, not abundances. {_FIX}, or to 'none' if every row is a hit."
        raise sheet.make_missing_column_error("q-values or effects", fix)
    suspects = [
        *_list_unknown_probabilities(table),
        *(c for c in unknown if sheet.has_flags(c.index)),
        *(c for c in unknown if classify_header(table.get_header(c))[0] in ("p", "q", "flag")),
        *table.find_columns("statistic"),
        *table.find_columns("dispersion"),
    ]
    if suspects:
        headers = format_values(dict.fromkeys(map(table.get_header, suspects)))
        raise InputError(
            f"{sheet.source_name} has no recognized column of significance, but {headers} may come "
            f"from a test. {_FIX}, or to 'none' if every row is a hit."
        )
