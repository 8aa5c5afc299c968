"""Conversion of a result table with a header to the rows of one comparison."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from microbelink.core.exceptions import InputError
from microbelink.core.typing import FloatArray
from microbelink.readers.differential_abundance.comparisons import Comparison, select_comparison
from microbelink.readers.differential_abundance.contrasts import HitReadOptions
from microbelink.readers.differential_abundance.directions import compute_directions
from microbelink.readers.differential_abundance.formats import DifferentialAbundanceTable
from microbelink.readers.differential_abundance.inference import EFFECT_ROLES, assign_roles
from microbelink.readers.differential_abundance.producers import detect_producer
from microbelink.readers.differential_abundance.schema import Column
from microbelink.readers.differential_abundance.significance import (
    Significance,
    compute_significance,
    has_large_probabilities,
)
from microbelink.readers.differential_abundance.table import Sheet
from microbelink.readers.differential_abundance.taxa import find_taxa

_EARLY_ANCOM_STEMS = ("beta", "se", "W", "p_val", "q_val", "diff_abn")


def read_table(sheet: Sheet, options: HitReadOptions) -> DifferentialAbundanceTable:
    """Read the disease's comparison, or raise `InputError` where the reading is uncertain."""
    if sheet.body.empty:
        raise InputError(f"{sheet.source_name} has a header but no rows.")
    sheet = _restore_early_ancom_header(sheet)
    producer, declared = detect_producer(sheet.header)
    if producer.rejection:
        raise InputError(f"{sheet.source_name} {producer.rejection}")
    taxa = find_taxa(sheet, {column.index for column in declared}, options.column)
    columns = assign_roles(sheet, declared, taxa.columns, options)
    # The marker of a hit is its score.
    columns += [
        Column(c.index, "magnitude" if producer.name == "LEfSe" else "effect", is_declared=True)
        for c in declared
        if c.role == "marker" and options.effect_column is None
    ]
    whole = Comparison(sheet, columns)
    table = select_comparison(whole, producer, taxa.features, options)
    index = table.sheet.body.index
    significance = compute_significance(table, producer, taxa.features.loc[index], options)
    directions = compute_directions(table, producer, significance.is_hit, options)

    effect_columns = table.find_columns(*EFFECT_ROLES)
    effects = np.full(len(index), np.nan)
    if effect_columns:
        effects = table.sheet.parse_numbers(effect_columns[0].index)
    rows = pd.DataFrame(
        {
            "name": taxa.names.loc[index],
            "sign": directions.signs.astype(np.int8),
            "significant": significance.is_hit & ~np.asarray(directions.is_excluded),
            "effect": effects,
            "q_value": significance.q_values,
            "statistic": _compute_statistics(table, significance, effects, directions.signs),
        }
    )
    is_tested = ~(
        np.isnan(effects) & np.isnan(significance.q_values) & np.isnan(significance.p_values)
    )
    if significance.is_complete or not table.find_columns("q", "p"):
        is_tested[:] = True
    return DifferentialAbundanceTable(
        producer.name,
        rows[is_tested | significance.is_hit],
        significance.rule,
        significance.is_complete or has_large_probabilities(whole),
        str(table.term or directions.groups),
        directions.note,
        taxa.has_taxids,
    )


def _restore_early_ancom_header(sheet: Sheet) -> Sheet:
    """With one coefficient, early versions of ANCOM-BC name all six columns after it."""
    header = sheet.header
    for start, term in enumerate(header):
        if term and header[start + 1 : start + 6] == [f"{term}.{i}" for i in range(1, 6)]:
            restored = [f"{stem}.{term}" for stem in _EARLY_ANCOM_STEMS]
            return replace(sheet, header=[*header[:start], *restored, *header[start + 6 :]])
    return sheet


def _compute_statistics(
    table: Comparison, significance: Significance, effects: FloatArray, signs: FloatArray
) -> FloatArray:
    """Sign the test statistic, or else the z-score of the p-value, or else the effect."""
    candidates = [
        values
        for column in table.find_columns("statistic")
        if ((values := table.sheet.parse_values(column.index)) < 0).any()
    ]
    for probabilities in (significance.p_values, significance.q_values):
        candidates.append(ndtri(np.maximum(probabilities, 1e-300) / 2))
    is_ratio = not table.find_columns("effect") and table.find_columns("ratio")
    candidates.append(np.log(np.maximum(effects, 1e-300)) if is_ratio else effects)
    values = next((values for values in candidates if np.isfinite(values).any()), effects)
    has_direction = (signs != 0) | ((effects == 0) & signs.any())
    # Adjusted p-values have many ties, which the size of the effect breaks.
    magnitudes = np.abs(values) + 1e-9 * np.arctan(np.abs(np.nan_to_num(candidates[-1])))
    return np.where(has_direction & significance.is_valid, magnitudes * signs, np.nan)
