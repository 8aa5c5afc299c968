"""The direction and the disease specificity of findings.

A family of tests is one disease at one body site. The q-values are computed before any filter on
microbe or direction, so they do not depend on the query.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from microbelink.analysis.findings import (
    Findings,
    count_groups,
    count_site_codes,
    expand_to_groups,
    get_group_indices,
    split_groups,
)
from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.schema import LOWERED, RAISED, to_directions
from microbelink.core.statistics import (
    compute_fisher_p_values,
    compute_q_values,
    compute_sign_test_p_values,
)
from microbelink.core.typing import FloatArray, IntArray, SparseMatrix

#: A majority is a consensus from this ratio of studies, or below this p-value of the sign test.
_MIN_MAJORITY_RATIO, _MAX_P_VALUE = 2, 0.05
#: With fewer studies, the sign test cannot reach `_MAX_P_VALUE` even if all of them agree.
_MIN_TESTABLE_STUDIES = 6


def compute_consensus_signs(raised_counts: ArrayLike, lowered_counts: ArrayLike) -> IntArray:
    """Return 1 where the consensus is raised, -1 where it is lowered, and 0 where there is none."""
    raised, lowered = np.asarray(raised_counts), np.asarray(lowered_counts)
    is_clear = np.maximum(raised, lowered) >= _MIN_MAJORITY_RATIO * np.minimum(raised, lowered)
    is_significant = compute_sign_test_p_values(raised, lowered) < _MAX_P_VALUE
    return np.asarray(np.sign(raised - lowered) * (is_clear | is_significant))


def compute_consensus(
    findings: Findings, filed: Findings, pooling: SparseMatrix, related: SparseMatrix
) -> pd.DataFrame:
    """Return the statistics of each row of `findings.table`.

    `findings` was counted with `pooling`, and `filed` with none. `related` is diseases × diseases,
    nonzero for a disease itself, its subtypes and its parents.
    """
    associations, table = findings.associations, findings.table
    related = expand_to_groups(associations, related)
    p_values = compute_sign_test_p_values(table[RAISED], table[LOWERED])
    specificity, specificity_q = _compute_specificity(findings, pooling, related)
    filed_signs = compute_consensus_signs(filed.table[RAISED], filed.table[LOWERED])
    columns = {
        "direction": to_directions(compute_consensus_signs(table[RAISED], table[LOWERED])),
        "direction_p": p_values,
        "direction_q": _compute_direction_q_values(p_values, table),
        "specificity": specificity,
        "specificity_q": specificity_q,
    }
    group_sites = split_groups(associations, np.arange(count_groups(associations)))[1]
    for name, sign in (("other_raised", 1), ("other_lowered", -1)):
        reports = filed.build_matrix(filed_signs == sign)
        columns[name] = _count_unrelated(findings, reports, group_sites, related)
    return pd.DataFrame(columns, index=table.index)


def build_group_studies(associations: Associations, pooling: SparseMatrix) -> SparseMatrix:
    """Return the groups × studies indicator. Column 0 stands for the records without a study."""
    signatures = associations.signatures
    groups = get_group_indices(associations, signatures.disease_indices, signatures.site_codes)
    shape = count_groups(associations), len(signatures.study_names) + 1
    filed = build_indicator(groups, signatures.study_codes + 1, shape)
    return _to_indicator(expand_to_groups(associations, pooling) @ filed)


def _compute_direction_q_values(p_values: FloatArray, table: pd.DataFrame) -> FloatArray:
    """Adjust the sign tests that have enough studies. The q-value of any other test is 1.

    Most microbes have one or two studies, and would only enlarge the family. Selecting on the
    number of studies keeps the FDR, because that number says nothing about their directions.
    """
    is_testable = (table[RAISED] + table[LOWERED]).to_numpy() >= _MIN_TESTABLE_STUDIES
    q_values = np.where(np.isnan(p_values), np.nan, 1.0)
    groups = table["group"].to_numpy()[is_testable]
    q_values[is_testable] = compute_q_values(p_values[is_testable], groups)
    return q_values


def _compute_specificity(
    findings: Findings, pooling: SparseMatrix, related: SparseMatrix
) -> tuple[FloatArray, FloatArray]:
    """Return the log₂ odds ratio of a report against unrelated studies, and its q-value."""
    associations, signatures = findings.associations, findings.associations.signatures
    groups, site_count = findings.table["group"].to_numpy(), count_site_codes(associations)
    sites = split_groups(associations, groups)[1]
    # A unit is one study at one site, whatever its diseases, or one signature without a study.
    indices = np.arange(len(signatures))
    study_codes = np.where(signatures.study_codes < 0, -1 - indices, signatures.study_codes)
    unit_keys = study_codes * site_count + signatures.site_codes + 1
    unit_keys, units = np.unique(unit_keys, return_inverse=True)
    unit_sites = unit_keys % site_count
    unit_signatures = build_indicator(units, indices, (len(unit_keys), len(signatures)))
    reports = _to_indicator(unit_signatures @ signatures.reported)
    filed = get_group_indices(associations, signatures.disease_indices, signatures.site_codes)
    filed_units = build_indicator(filed, units, (count_groups(associations), len(unit_keys)))
    related_units = _to_indicator(related @ filed_units)

    own_reports = findings.table["studies"].to_numpy()
    own_totals = np.diff(build_group_studies(associations, pooling).indptr)[groups]
    other_reports = _count_unrelated(findings, reports, unit_sites, related_units)
    other_totals = np.bincount(unit_sites)[sites] - np.diff(related_units.indptr)[groups]
    tables = np.column_stack(
        [own_reports, own_totals - own_reports, other_reports, other_totals - other_reports]
    )
    # Haldane's correction keeps the ratio finite.
    log_ratios = np.log2(tables + 0.5) @ [1, -1, -1, 1]
    q_values = compute_q_values(compute_fisher_p_values(tables), groups)
    # A finding exists only because it was reported. The site's other microbes are tests too, with
    # p = 1, and adding those scales the q-values by the ratio of the family sizes.
    family_sizes = np.diff(_sum_by_site(reports, unit_sites, site_count).indptr)[sites]
    q_values = np.minimum(q_values * family_sizes / np.bincount(groups)[groups], 1.0)
    has_others = other_totals > 0
    return np.where(has_others, log_ratios, np.nan), np.where(has_others, q_values, np.nan)


def _count_unrelated(
    findings: Findings, reports: SparseMatrix, report_sites: IntArray, related: SparseMatrix
) -> IntArray:
    """Count the rows of `reports` with each finding's microbe and site, except the `related` ones.

    `reports` has a column for each microbe, and `related` is groups × rows of `reports`.
    """
    if findings.table.empty:
        return np.zeros(0, dtype=np.int64)
    groups, columns = findings.table[["group", "column"]].to_numpy().T
    totals = _sum_by_site(reports, report_sites, count_site_codes(findings.associations))
    totals, excluded = totals.sorted_indices(), (related @ reports).sorted_indices()
    sites = split_groups(findings.associations, groups)[1]
    return np.asarray(totals[sites, columns] - excluded[groups, columns], dtype=np.int64)


def _sum_by_site(matrix: SparseMatrix, sites: IntArray, site_count: int) -> SparseMatrix:
    totals: SparseMatrix = (
        build_indicator(sites, np.arange(len(sites)), (site_count, len(sites))) @ matrix
    )
    return totals


def _to_indicator(matrix: SparseMatrix) -> SparseMatrix:
    rows, columns = matrix.nonzero()
    return build_indicator(rows, columns, matrix.shape)
