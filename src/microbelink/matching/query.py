"""The hits and the earlier studies in the form that the scores and tables are computed from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from microbelink.core.arrays import build_membership
from microbelink.core.associations import Associations
from microbelink.core.typing import BoolArray, IntArray, SparseMatrix
from microbelink.matching.alignment import Alignment, Hits
from microbelink.matching.site_inference import weight_by_site
from microbelink.matching.vectors import SignatureVectors


@dataclass(frozen=True)
class Query:
    """An alignment, with the arrays that several tables share."""

    alignment: Alignment

    @property
    def associations(self) -> Associations:
        """The earlier studies, on a microbe axis that includes the hits."""
        return self.alignment.associations

    @cached_property
    def names(self) -> list[str]:
        """The name of each hit."""
        return [hit.name for hit in self.alignment.hits]

    @cached_property
    def indices(self) -> IntArray:
        """The index of each hit on the microbe axis."""
        return np.array([hit.index for hit in self.alignment.hits], np.intp)

    @cached_property
    def signs(self) -> IntArray:
        """1 for a raised hit, -1 for a lowered hit, and 0 for no direction or both."""
        return np.array([hit.sign for hit in self.alignment.hits], np.intp)

    @cached_property
    def taxon_reports(self) -> SparseMatrix:
        """`Alignment.taxa` × microbes: 1 where a record of the microbe is a report of the taxon."""
        members = [taxon.report_indices for taxon in self.alignment.taxa]
        return build_membership(members, self.associations.shape[1])

    @cached_property
    def reports(self) -> SparseMatrix:
        """The rows of `taxon_reports` that are hits."""
        return self.taxon_reports[: len(self.indices)]

    @cached_property
    def relatives(self) -> SparseMatrix:
        """Hits × microbes: 1 where the microbe only contains or overlaps the hit."""
        members = [hit.related_indices for hit in self.alignment.hits]
        return build_membership(members, self.associations.shape[1])

    @cached_property
    def has_records(self) -> BoolArray:
        """For each hit: whether the data has a record of it, or of one of its `relatives`."""
        return np.asarray(
            (self.reports + self.relatives) @ self.associations.degrees("microbe") > 0
        )

    @cached_property
    def hits(self) -> Hits:
        """One microbe per hit, so that a name that spans several taxa is scored once."""
        record_counts = np.bincount(
            self.associations.evidence_indices[1], minlength=self.associations.shape[1]
        )
        indices = np.array(
            [
                max((taxon.index, *taxon.report_indices), key=lambda i: i >= 0 and record_counts[i])
                for taxon in self.alignment.taxa
            ],
            np.intp,
        )
        columns, codes = np.unique(indices[: len(self.signs)], return_inverse=True)
        is_raised, is_lowered = (np.bincount(codes, self.signs == sign) > 0 for sign in (1, -1))
        tested = np.setdiff1d(indices, [-1]) if self.alignment.is_complete else None
        return Hits(columns, is_raised.astype(np.intp) - is_lowered, tested)

    @cached_property
    def vectors(self) -> SignatureVectors:
        """The earlier signatures, weighted by how well their body site fits the hits."""
        return weight_by_site(SignatureVectors.from_associations(self.associations), self.hits)
