"""Counts of the studies that report each taxon, in which one study has one vote."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.typing import IntArray, SparseMatrix


@dataclass(frozen=True)
class StudyVotes:
    """The reports of some taxa, with a row for each disease group and study.

    A study that reports a taxon in both directions, for any diseases of the group and at any
    sites, has no direction. The records of one disease that name no study count as one study.
    """

    group_count: int
    #: For each row: its group, and its index in `StudySignatures.study_names` or -1.
    group_indices: IntArray
    study_codes: IntArray
    #: Rows × taxa, 0 or 1.
    reported: SparseMatrix
    raised: SparseMatrix
    lowered: SparseMatrix

    @classmethod
    def from_associations(
        cls, associations: Associations, groups: SparseMatrix, taxa: SparseMatrix
    ) -> Self:
        """Count votes for `groups` (groups × diseases) and `taxa` (taxa × microbes)."""
        signatures = associations.signatures
        group_indices, indices = groups[:, signatures.disease_indices].nonzero()
        study_codes = signatures.study_codes[indices]
        study_keys = np.where(
            study_codes < 0, -1 - signatures.disease_indices[indices], study_codes
        )
        _, first, rows = np.unique(
            [group_indices, study_keys], axis=1, return_index=True, return_inverse=True
        )
        membership = build_indicator(rows, indices, (len(first), len(signatures)))
        reported, raised, lowered = (
            (membership @ matrix @ taxa.T).sign()
            for matrix in (signatures.reported, signatures.raised, signatures.lowered)
        )
        both = raised.multiply(lowered)
        keys = group_indices[first], study_codes[first]
        return cls(groups.shape[0], *keys, reported, raised - both, lowered - both)

    @property
    def study_counts(self) -> IntArray:
        """The number of studies of each group."""
        return np.bincount(self.group_indices, minlength=self.group_count)

    def sum_by_group(self) -> list[SparseMatrix]:
        """Return groups × taxa counts of the studies that report, raise and lower each taxon."""
        rows = np.arange(len(self.group_indices))
        membership = build_indicator(self.group_indices, rows, (self.group_count, len(rows)))
        return [
            sparse.csr_array(membership @ matrix, dtype=np.int64).sorted_indices()
            for matrix in (self.reported, self.raised, self.lowered)
        ]


def join_row_names(matrix: SparseMatrix, names: Sequence[str], sort: bool = True) -> list[str]:
    """Join the distinct `names` of each row's positive columns, sorted or else in column order."""
    matrix = sparse.csr_array(matrix > 0).sorted_indices()
    columns = matrix.indices.tolist()
    rows = (
        dict.fromkeys(names[column] for column in columns[start:end])
        for start, end in pairwise(matrix.indptr.tolist())
    )
    return ["; ".join(sorted(row) if sort else row) for row in rows]


def tabulate_agreement(
    reported: SparseMatrix, margins: SparseMatrix, signs: IntArray
) -> dict[str, IntArray]:
    """Count each row's shared hits, and those whose margin has the same or the opposite sign."""
    agreement = sparse.csr_array(margins.multiply(signs))
    return {
        "overlap": (reported > 0).sum(axis=1),
        "same_direction": (agreement > 0).sum(axis=1),
        "opposite_direction": (agreement < 0).sum(axis=1),
    }
