"""Signatures: the taxa, with directions, that one study reported for one disease at one site."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_indicator
from microbelink.core.schema import BOTH, LOWERED, RAISED
from microbelink.core.typing import BoolArray, IntArray, SparseMatrix


@dataclass(frozen=True, eq=False)
class StudySignatures:
    """The signatures of a data set, ordered by study, disease and body site.

    A missing study or site is a value of its own, with the code -1. The records of one disease
    and site that name no study are therefore one signature.
    """

    #: The signature index of each row of `Associations.evidence`.
    record_signatures: IntArray
    #: For each signature: its index on the disease axis, in `study_names` and in `site_names`.
    disease_indices: IntArray
    study_codes: IntArray
    site_codes: IntArray
    study_names: pd.Index[str]
    site_names: pd.Index[str]
    #: Signatures × microbes, 0 or 1. A taxon reported in both directions is in all three.
    reported: SparseMatrix
    raised: SparseMatrix
    lowered: SparseMatrix

    @classmethod
    def from_evidence(cls, evidence: pd.DataFrame, shape: tuple[int, int]) -> Self:
        """Group the rows of `evidence`, whose indices refer to a matrix of `shape`."""
        rows, columns = evidence["row"].to_numpy(), evidence["column"].to_numpy()
        optional = evidence.reindex(columns=["study", "body_site", "direction"])
        studies, study_names = pd.factorize(optional["study"], sort=True)
        sites, site_names = pd.factorize(optional["body_site"], sort=True)
        keys = ((studies.astype(np.int64) + 1) * shape[0] + rows) * (len(site_names) + 1) + sites
        _, first, signatures = np.unique(keys, return_index=True, return_inverse=True)

        def build_matrix(mask: BoolArray | slice) -> SparseMatrix:
            return build_indicator(signatures[mask], columns[mask], (len(first), shape[1]))

        return cls(
            record_signatures=signatures,
            disease_indices=rows[first],
            study_codes=studies[first],
            site_codes=sites[first],
            study_names=study_names.astype("str"),
            site_names=site_names.astype("str"),
            reported=build_matrix(slice(None)),
            raised=build_matrix(optional["direction"].isin([RAISED, BOTH]).to_numpy()),
            lowered=build_matrix(optional["direction"].isin([LOWERED, BOTH]).to_numpy()),
        )

    @property
    def sites(self) -> pd.Index[str]:
        """The body site of each signature, or "" if it has none."""
        return _take_names(self.site_names, self.site_codes)

    @property
    def studies(self) -> pd.Index[str]:
        """The study of each signature, or "" if it has none."""
        return _take_names(self.study_names, self.study_codes)

    def find_main_sites(self, disease_count: int) -> pd.Index[str]:
        """Return the most studied site of each disease, as `Associations.disease_sites` does."""
        counts = np.zeros((disease_count, len(self.site_names) + 1))
        np.add.at(counts, (self.disease_indices, self.site_codes), 1)
        stated = counts[:, :-1]
        # The fraction breaks ties in favor of the site that is most studied overall.
        codes = np.argmax(stated + stated.sum(axis=0) / (len(self) + 1), axis=1)
        codes[(counts[:, -1] > 0) & ~stated.any(axis=1)] = -1
        return _take_names(self.site_names, codes)

    def __len__(self) -> int:
        return len(self.disease_indices)


def _take_names(names: pd.Index[str], codes: IntArray) -> pd.Index[str]:
    """Return the name of each code, and "" for -1."""
    return pd.Index([*names, ""], dtype="str")[codes]
