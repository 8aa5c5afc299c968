"""Enrichment of taxon sets at either end of a study's whole ranking."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr

from microbelink.core.statistics import compute_q_values
from microbelink.core.typing import FloatArray, IntArray, SparseMatrix
from microbelink.matching.alignment import Alignment
from microbelink.matching.taxon_sets import MIN_SET_SIZE, TaxonSets

_MAX_LEADING_TAXA = 10


def average_statistics(alignment: Alignment, rows: pd.DataFrame) -> FloatArray:
    """Return the mean `statistic` of the rows of each of `alignment.taxa`, or NaN."""
    # Clipping keeps an infinite fold change at its end of the ranking without overflow.
    statistics = rows["statistic"].astype(float).clip(-1e300, 1e300)
    means = statistics.groupby(alignment.row_taxa).mean()
    return np.asarray(means.reindex(range(len(alignment.taxa))), dtype=np.float64)


def compute_rank_tests(
    statistics: FloatArray, members: SparseMatrix
) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return the size, rank-biserial correlation and p-value of each row of `members`.

    The test is the two-sided Mann–Whitney U test of the members against the other taxa, in its
    normal approximation with corrections for ties and continuity. A taxon whose statistic is NaN
    is ignored. A set that cannot be tested has NaN as its effect and p-value.
    """
    ranks = pd.Series(statistics).rank().fillna(0).to_numpy()
    is_ranked = ranks > 0
    count, sizes = int(is_ranked.sum()), (members @ is_ranked).astype(np.intp)
    tie_sizes = np.unique(ranks[is_ranked], return_counts=True)[1].astype(float)
    is_testable = (np.minimum(sizes, count - sizes) >= MIN_SET_SIZE) & (len(tie_sizes) > 1)
    pair_counts = np.where(is_testable, sizes * (count - sizes), np.nan)
    tie_term = (tie_sizes**3 - tie_sizes).sum() / max(count * (count - 1), 1)
    deviations = members @ ranks - sizes * (count + 1) / 2
    z_scores = (np.abs(deviations) - 0.5) / np.sqrt(pair_counts / 12 * (count + 1 - tie_term))
    return sizes, 2 * deviations / pair_counts, np.minimum(2 * ndtr(-z_scores), 1.0)


def tabulate_enrichment(sets: TaxonSets, statistics: FloatArray, names: list[str]) -> pd.DataFrame:
    """Return the table `enrichment`: a row for each testable set, by ascending p-value."""
    labels = sets.labels
    sizes = np.zeros(len(labels), np.intp)
    effects, p_values = np.full((2, len(labels)), np.nan)
    leading_taxa = np.full(len(labels), "", dtype=object)
    for indices, background in sets.iter_backgrounds():
        values, members = np.where(background, statistics, np.nan), sets.members[indices]
        sizes[indices], effects[indices], p_values[indices] = compute_rank_tests(values, members)
        leading_taxa[indices] = _list_leading_taxa(values, members, effects[indices], names)
    # The sets of the disease under study were chosen in advance, so they are a family of their own.
    q_values = pd.Series(p_values).groupby(sets.is_preselected).transform(compute_q_values)
    table = labels[["set"]].assign(
        size=sizes,
        effect=effects,
        p_value=p_values,
        q_value=q_values.to_numpy(float),
        leading_taxa=pd.array(leading_taxa, dtype="str"),
        **labels.reindex(columns=["disease", "direction"]).astype("str"),
        min_margin=labels.reindex(columns=["min_margin"])["min_margin"].astype("Int64"),
    )
    return table.dropna(subset="p_value").sort_values(["p_value", "set"], ignore_index=True)


def _list_leading_taxa(
    statistics: FloatArray, members: SparseMatrix, effects: FloatArray, names: list[str]
) -> list[str]:
    """Return each set's most extreme members on the side of the ranking that its effect is on."""
    ranks = pd.Series(statistics).rank()
    centered = (ranks - ranks.mean()).fillna(0).to_numpy()
    name_order = np.argsort(np.argsort(names))
    entries = sparse.coo_array(members)
    distances = centered[entries.col] * np.sign(np.nan_to_num(effects))[entries.row]
    order = np.lexsort((name_order[entries.col], -distances))
    order = order[distances[order] > 0]
    leading: list[list[str]] = [[] for _ in effects]
    for row, column in zip(entries.row[order].tolist(), entries.col[order].tolist(), strict=True):
        leading[row].append(names[column])
    return ["; ".join(taxa[:_MAX_LEADING_TAXA]) for taxa in leading]
