"""The direction of each row of a comparison, from its effect, its words or its groups."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.notes import Note, Severity
from microbelink.core.schema import LOWERED, RAISED
from microbelink.core.typing import BoolArray, FloatArray
from microbelink.io.headers import make_header_key
from microbelink.readers.differential_abundance.comparisons import Comparison
from microbelink.readers.differential_abundance.contrasts import (
    GroupKind,
    HitReadOptions,
    assign_group_signs,
    is_literal_control,
)
from microbelink.readers.differential_abundance.inference import (
    DEPLETED_CLASS,
    EFFECT_ROLES,
)
from microbelink.readers.differential_abundance.phrases import parse_phrase, parse_word_signs
from microbelink.readers.differential_abundance.schema import Column, Producer
from microbelink.readers.differential_abundance.table import NOT_SIGNIFICANT, Sheet
from microbelink.readers.differential_abundance.terms import VERSUS

#: The fraction of hits on which two sources of direction must agree, or must disagree.
_MIN_AGREEMENT = 0.8
#: From this number of rows that are not hits, a signed effect has negative values.
_MIN_ROWS_FOR_MAGNITUDE = 20
_GROUP_FIX = "Set `contrast` to the disease's group, or `control` to the control group."
_SIGN_FIX = (
    "Set `effect_column` to a column whose positive values are raised in the disease, and add "
    "`reverse=True` if they are lowered. Set it to 'none' to use no directions."
)


@dataclass(frozen=True)
class Directions:
    """The directions of a comparison's rows."""

    #: 1 for raised in the disease, -1 for lowered, 0 for unknown.
    signs: FloatArray
    note: str = ""
    #: The compared groups, cases first, if columns or classes name them.
    groups: str = ""
    #: The rows that are enriched in a group outside the comparison.
    is_excluded: BoolArray | bool = False


def compute_directions(
    table: Comparison, producer: Producer, is_hit: BoolArray, options: HitReadOptions
) -> Directions:
    """Prefer a source that names the groups to one that relies on a sign convention."""
    means = _compare_means(table, options) if table.find_columns("mean") else None
    if classes := table.find_columns("class"):
        directions = _read_classes(table, classes[0], options)
        if means is not None and (directions.signs * means.signs < 0)[is_hit].any():
            raise InputError(
                f"{table.sheet.source_name}: {table.get_header(classes[0])!r} contradicts the "
                f"abundances of {means.groups} for some hits. Set `effect_column` to the column "
                "that gives the direction."
            )
        return directions
    effect = _find_signed_effect(table, is_hit)
    if words := table.find_columns("direction"):
        return _read_words(table, words, effect, options)
    if effect is None:
        if options.effect_column is None and (means is None or not means.signs.any()):
            _check_has_no_effect(table)
        return means or Directions(np.zeros(len(is_hit)))
    signs, subject = _compute_effect_signs(table, effect), _describe_effect(table, effect)
    if means is not None and (means.signs.any() or not table.orientation):
        if not means.signs.any():
            raise _make_group_error(table, f"compares {means.groups}")
        # Medians of sparse counts tie, so other rows decide if no hit has a difference.
        rows = is_hit if (signs * means.signs)[is_hit].any() else np.ones_like(is_hit)
        orientation = _compute_agreement(table, effect, signs[rows], means.signs[rows])
        note = (
            f"{subject} counts as {_format_sign(orientation)} in the disease, as the abundances "
            f"in the groups {means.groups} show."
        )
        return Directions(signs * orientation, note, means.groups)
    if table.orientation is None and options.effect_column is None:
        _check_sign_convention(table, producer, effect)
    orientation = _get_orientation(table)
    if orientation < 0:
        note = f"{subject} for {table.term} means higher in the controls, so it counts as lowered."
    else:
        term = "" if table.orientation is None else f" for {table.term}"
        note = f"{subject}{term} counts as raised in the disease."
    if table.orientation is None and not options.reverse:
        fix = "The table names no groups: if the cases were the reference, set `reverse=True`."
        note = Note(f"{note} {fix}", page_text=note)
    return Directions(signs * orientation, note)


def _get_orientation(table: Comparison) -> int:
    if table.orientation == 0:
        raise _make_group_error(table, f"has the comparison {format_values([table.term])}")
    return table.orientation or 1


def _make_group_error(table: Comparison, cause: str) -> InputError:
    return InputError(
        f"{table.sheet.source_name} {cause}, in which neither the disease's group nor the control "
        f"group is identified. {_GROUP_FIX}"
    )


def _format_sign(sign: float) -> str:
    return RAISED if sign > 0 else LOWERED


def _describe_effect(table: Comparison, effect: Column) -> str:
    header = table.get_header(effect)
    return f"A {header} above 1" if effect.role == "ratio" else f"A positive {header}"


def _compute_effect_signs(table: Comparison, effect: Column) -> FloatArray:
    null_effects = [table.sheet.parse_numbers(c.index) for c in table.find_columns("null_effect")]
    null_effect = np.nan_to_num(null_effects[0]) if null_effects else effect.role == "ratio"
    return np.nan_to_num(np.sign(table.sheet.parse_numbers(effect.index) - null_effect))


def _find_signed_effect(table: Comparison, is_hit: BoolArray) -> Column | None:
    """Return the column whose sign is the direction. Raise if equal candidates disagree."""
    for role in (*EFFECT_ROLES, "statistic"):
        columns = [c for c in table.find_columns(role) if _is_signed(table, c, is_hit)]
        signs = np.array([_compute_effect_signs(table, column)[is_hit] for column in columns])
        if columns and (signs.max(axis=0) * signs.min(axis=0) < 0).any():
            raise InputError(
                f"{table.sheet.source_name} has several effects with different signs: "
                f"{format_values(map(table.get_header, columns))}. Set `effect_column` to one."
            )
        if columns:
            return columns[0]
    return None


def _is_signed(table: Comparison, column: Column, is_hit: BoolArray) -> bool:
    # A plain `ratio` need not compare the groups: SIMPER's divides a mean by its deviation.
    if make_header_key(table.get_header(column)) == "ratio" and not column.is_declared:
        return False
    if (_compute_effect_signs(table, column) < 0).any():
        return True
    if column.role not in ("effect", "ratio"):
        return False
    return column.is_declared or int((~is_hit).sum()) < _MIN_ROWS_FOR_MAGNITUDE


def _read_words(
    table: Comparison, words: list[Column], effect: Column | None, options: HitReadOptions
) -> Directions:
    sources = [_parse_words(table, column, options) for column in words]
    all_signs = np.array([source.signs for source in sources])
    if (all_signs.max(axis=0) * all_signs.min(axis=0) < 0).any():
        raise InputError(
            f"{table.sheet.source_name} has several columns of directions that disagree: "
            f"{format_values(map(table.get_header, words))}. Set `effect_column` to one."
        )
    directions = sources[0]
    if effect is None or not directions.signs.any():
        return directions
    # The effect gives the direction of the rows that have no word, such as those marked "NS".
    signs = _compute_effect_signs(table, effect)
    if not (signs < 0).any():
        return directions
    signs = signs * _compute_agreement(table, effect, signs, directions.signs)
    return replace(directions, signs=np.where(directions.signs == 0, signs, directions.signs))


def _parse_words(table: Comparison, column: Column, options: HitReadOptions) -> Directions:
    sheet, header = table.sheet, table.get_header(column)
    signs = parse_word_signs(sheet.body.iloc[:, column.index])
    note = f"Directions are from the column {header!r}."
    texts = sheet.parse_texts(column.index)
    phrases = {text: phrase for text in set(texts) if (phrase := parse_phrase(text))}
    if not phrases:
        is_absolute = texts.str.contains(r"(?i)than|[ _]vs|[<>]").any()
        if is_absolute or _get_orientation(table) > 0:
            return Directions(signs, note)
        note = f"Directions are the opposite of the column {header!r}, which describes controls."
        return Directions(-signs, note)
    group_signs = _assign_signs(table, {group for _, group in phrases.values()}, options)
    phrase_signs = {text: sign * group_signs.get(g, np.nan) for text, (sign, g) in phrases.items()}
    is_phrase = texts.isin(phrases).to_numpy()
    signs = np.where(is_phrase, texts.map(phrase_signs).to_numpy(dtype=float), signs)
    note = note if any(group_signs.values()) else _make_group_note(group_signs)
    return Directions(np.nan_to_num(signs), note, " / ".join(group_signs), np.isnan(signs))


def _assign_signs(
    table: Comparison, groups: Collection[str], options: HitReadOptions
) -> dict[str, int]:
    """Call `assign_group_signs`, given that `contrast` may have named the term and not a group."""
    term, kinds = table.term, set(map(options.classify_group, groups))
    if term is not None and term.reference and table.orientation:
        cases, controls = (term.level, term.reference)[:: table.orientation]
        stated = HitReadOptions(cases, disease=options.disease, control=controls)
        if all(abs(stated.classify_group(name)) > 1 for name in groups if name):
            return assign_group_signs(groups, stated, table.sheet.source_name)
    if term is not None and GroupKind.STATED_CASE not in kinds:
        options = replace(options, contrast=None)
    return assign_group_signs(groups, options, table.sheet.source_name)


def _compute_agreement(
    table: Comparison, effect: Column, signs: FloatArray, reference_signs: FloatArray
) -> int:
    """Return 1 if `signs` agree with `reference_signs`, and -1 if they are the opposite."""
    products = (signs * reference_signs)[signs * reference_signs != 0]
    for orientation in (1, -1):
        if (products == orientation).sum() >= _MIN_AGREEMENT * len(products):
            return orientation
    raise InputError(
        f"{table.sheet.source_name}: the sign of {table.get_header(effect)!r} conflicts with the "
        f"table's directions or group abundances. {_SIGN_FIX}"
    )


def _read_classes(table: Comparison, column: Column, options: HitReadOptions) -> Directions:
    classes = table.sheet.parse_texts(column.index)
    classes = classes.mask(classes.str.fullmatch(NOT_SIGNIFICANT.pattern), "")
    group_signs = _assign_signs(table, set(classes), options)
    is_depleted = DEPLETED_CLASS.fullmatch(make_header_key(table.get_header(column)))
    orientation = -1 if is_depleted else 1
    clauses = ", and in ".join(
        f"{name!r} counts as {_format_sign(sign * orientation)}"
        for name, sign in group_signs.items()
        if sign
    )
    note = f"{'Lower' if is_depleted else 'Higher'} in {clauses}."
    if others := sorted(set(classes) - group_signs.keys() - {""}):
        note += f" Rows of {format_values(others)} are not hits."
    signs = classes.map(group_signs).to_numpy(dtype=float) * orientation
    return Directions(
        np.nan_to_num(signs),
        note if clauses else _make_group_note(group_signs),
        " / ".join(group_signs),
        np.isnan(signs) & classes.ne("").to_numpy(),
    )


def _compare_means(table: Comparison, options: HitReadOptions) -> Directions:
    sheet = table.sheet
    indices = {column.label: column.index for column in table.find_columns("mean")}
    try:
        group_signs = _assign_signs(table, indices, options)
    except InputError:
        # The abundances are needed only if nothing else names the groups.
        if not (table.orientation or table.find_columns("class", "direction")):
            raise
        group_signs = {}
    if sorted(group_signs.values()) != [-1, 1]:
        note = _make_group_note(indices)
        return Directions(np.zeros(len(sheet.body)), note, " / ".join(indices))
    cases, controls = group_signs
    differences = sheet.parse_values(indices[cases]) - sheet.parse_values(indices[controls])
    note = f"A higher abundance in {cases!r} than in {controls!r} counts as raised."
    return Directions(np.nan_to_num(np.sign(differences)), note, f"{cases} / {controls}")


def _make_group_note(groups: dict[str, int]) -> str:
    if not groups:
        return ""
    cause = f"No direction is used: of {format_values(groups)}, the disease's group is unknown."
    return Note(f"{cause} {_GROUP_FIX}", Severity.WARNING, page_text=cause)


def _check_sign_convention(table: Comparison, producer: Producer, effect: Column) -> None:
    """Raise `InputError` if something suggests that a positive effect is higher in controls."""
    first_group = re.search(rf"([^\W_]+)(?: \w+)?(?:{VERSUS.pattern})", table.sheet.title)
    if producer.has_sorted_groups:
        cause = f"{producer.name} orders the groups alphabetically, and the table lacks their names"
    elif table.find_columns("pair"):
        cause = "the table does not say which of its two groups is the reference"
    elif first_group and any(map(is_literal_control, VERSUS.sub("", first_group[0]).split())):
        cause = "the title names the controls first"
    else:
        return
    raise InputError(
        f"{table.sheet.source_name}: the sign of {table.get_header(effect)!r} is ambiguous, "
        f"because {cause}. {_SIGN_FIX}"
    )


def _has_inequalities(sheet: Sheet, index: int) -> bool:
    """Match baySeq's `1>0`."""
    return any(re.fullmatch(r"\w+ ?[<>] ?\w+", text) for text in sheet.sample_values(index))


def _check_has_no_effect(table: Comparison) -> None:
    """Raise `InputError` if an unused column could hold directions."""
    sheet = table.sheet
    suspects = [
        table.get_header(column)
        for column in table.columns
        if column.role in ("effect", "ratio")
        or (column.role == "magnitude" and "effect" in table.get_header(column).lower())
        or (column.role == "unknown" and (sheet.parse_values(column.index) < 0).any())
        or (column.role == "unknown" and _has_inequalities(sheet, column.index))
    ]
    if suspects:
        raise InputError(
            f"{sheet.source_name} has no recognized column of directions, but "
            f"{format_values(suspects)} may hold them. {_SIGN_FIX}"
        )
