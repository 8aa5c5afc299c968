"""The diseases under study, pooled with their subtypes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from microbelink.core.arrays import build_membership
from microbelink.core.associations import Associations
from microbelink.core.typing import IntArray, SparseMatrix
from microbelink.resolution.subtypes import build_subtype_matrix


@dataclass(frozen=True)
class DiseaseGroup:
    """The diseases that `match` treats as one, as indices on the disease axis."""

    label: str
    #: The diseases that the user named, in order.
    named_indices: IntArray
    #: `named_indices` and their subtypes, sorted.
    indices: IntArray
    disease_count: int

    @classmethod
    def from_names(cls, associations: Associations, names: Sequence[str], exact: bool) -> Self:
        """Look up `names`, and add their subtypes unless `exact` is true."""
        named = np.array([*dict.fromkeys(associations.find("disease", name) for name in names)])
        indices = np.unique(build_disease_groups(associations, exact)[named].indices)
        return cls(" + ".join(associations.diseases[named]), named, indices, associations.shape[0])

    @property
    def membership(self) -> SparseMatrix:
        """The group as a matrix of one row."""
        return build_membership([self.indices.tolist()], self.disease_count)

    def pool_indices(self, disease_indices: IntArray) -> IntArray:
        """Replace each member of the group with the first named disease."""
        is_member = np.isin(disease_indices, self.indices)
        return np.where(is_member, self.named_indices[0], disease_indices)

    def pool_records(self, associations: Associations) -> Associations:
        """Move the group's records to the first named disease."""
        if len(self.indices) == 1:
            return associations
        records = associations.evidence
        records["row"] = self.pool_indices(records["row"].to_numpy())
        return associations.replace_evidence(records.drop_duplicates())


def build_disease_groups(associations: Associations, exact: bool) -> SparseMatrix:
    """Return diseases × diseases: each disease and, unless `exact` is true, its subtypes."""
    if exact:
        return sparse.eye_array(associations.shape[0], format="csr")
    return build_subtype_matrix(associations.disease_axis)
