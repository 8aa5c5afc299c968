"""Findings: the studies that report one microbe for one disease at one body site."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.schema import BOTH, EVIDENCE_COLUMNS, LOWERED, RAISED, SOURCE_SEPARATOR
from microbelink.core.typing import BoolArray, IntArray, SparseMatrix
from microbelink.models.flags import get_identity_columns


@dataclass(frozen=True, eq=False)
class Findings:
    """The study counts of each finding, and the records behind them.

    A *group* is one disease at one body site; see `get_group_indices`.
    """

    associations: Associations
    #: One row per finding, sorted by `group` and `column`, with `studies`, `raised` and `lowered`.
    table: pd.DataFrame
    #: One row per `finding` (a label in the index of `table`) and `record` (a row of
    #: `Associations.evidence`). `sign` is the direction of the record's study in that finding.
    members: pd.DataFrame

    @classmethod
    def from_associations(
        cls, associations: Associations, pooling: SparseMatrix | None = None
    ) -> Self:
        """Count the distinct studies of each finding.

        `pooling` is diseases × diseases, nonzero where the column's records count for the row. By
        default each record counts only for the disease under which it is filed.
        """
        signatures, (rows, columns) = associations.signatures, associations.evidence_indices
        records = np.arange(len(rows))
        if pooling is not None:
            filed = build_indicator(rows, records, (associations.shape[0], len(rows)))
            rows, records = (pooling @ filed).nonzero()
        record_signatures = signatures.record_signatures[records]
        groups = get_group_indices(associations, rows, signatures.site_codes[record_signatures])
        microbe_count, study_count = associations.shape[1], len(signatures.study_names) + 1
        keys, findings = np.unique(groups * microbe_count + columns[records], return_inverse=True)
        # A study has one vote per finding, with no direction if it reports both.
        vote_keys = findings * study_count + signatures.study_codes[record_signatures] + 1
        vote_keys, votes = np.unique(vote_keys, return_inverse=True)
        directions = associations.evidence.reindex(columns=["direction"])["direction"]
        is_raised, is_lowered = (
            np.bincount(votes, directions.isin([direction, BOTH]).to_numpy()[records]) > 0
            for direction in (RAISED, LOWERED)
        )
        signs, vote_findings = is_raised.astype(np.int8) - is_lowered, vote_keys // study_count
        table = {
            "group": keys // microbe_count,
            "column": keys % microbe_count,
            "studies": np.bincount(vote_findings, minlength=len(keys)),
            RAISED: np.bincount(vote_findings[signs > 0], minlength=len(keys)),
            LOWERED: np.bincount(vote_findings[signs < 0], minlength=len(keys)),
        }
        members = {"finding": findings, "record": records, "sign": signs[votes]}
        return cls(associations, pd.DataFrame(table), pd.DataFrame(members))

    def select_rows(self, mask: BoolArray) -> Self:
        """Return the findings whose rows of `table` are in `mask`."""
        table = self.table[mask]
        members = self.members[self.members["finding"].isin(table.index)]
        return replace(self, table=table, members=members)

    def build_matrix(self, values: pd.Series[int] | BoolArray) -> SparseMatrix:
        """Return groups × microbes, with one of `values` for each finding."""
        shape = count_groups(self.associations), self.associations.shape[1]
        indices = self.table["group"].to_numpy(), self.table["column"].to_numpy()
        matrix = sparse.csr_array((np.asarray(values, dtype=float), indices), shape=shape)
        matrix.eliminate_zeros()
        return matrix

    def tabulate_summary(self, with_subtypes: bool = False) -> pd.DataFrame:
        """Return `table` with names, years, studies and sources, best supported first."""
        associations, table = self.associations, self.table.reset_index(drop=True)
        rows, columns = split_groups(associations, table["group"])[0], table["column"].to_numpy()
        records = _get_records(associations).take(self.members["record"].to_numpy())
        records = records.assign(
            finding=self._get_member_positions(),
            sign=self.members["sign"].to_numpy(),
        ).sort_values(["year", "study"])
        years = records.groupby("finding")["year"].agg(first_year="min", last_year="max")
        summary = get_group_names(associations, table["group"])
        summary.insert(1, "microbe", associations.microbes[columns])
        summary = summary.join([table[["studies", RAISED, LOWERED]], years]).assign(
            **{
                name: _join_values(records[records["sign"] == sign], "study", len(table))
                for name, sign in (("raised_in", 1), ("lowered_in", -1), ("other_in", 0))
            },
            sources=_join_values(_split_sources(records), "source", len(table)),
            **get_identity_columns(associations, rows, columns),
            **table.drop(columns=["group", "column", "studies", RAISED, LOWERED]),
        )
        if with_subtypes:
            subtypes = self.get_subtype_members().sort_values("disease")
            summary["subtypes"] = _join_values(subtypes, "disease", len(table))
        # The sort is stable, so the sites of a pair keep their order, with no site last.
        keys = (
            summary["body_site"].isna(),
            associations.microbes.argsort().argsort()[columns],
            associations.diseases.argsort().argsort()[rows],
            -abs(table[RAISED] - table[LOWERED]),
            -table["studies"],
        )
        return summary.take(np.lexsort(keys)).reset_index(drop=True)

    def tabulate_records(self) -> pd.DataFrame:
        """Return each record once, with the disease under which it is filed."""
        records = _get_records(self.associations).take(np.unique(self.members["record"]))
        records = records.sort_values(["row", "column", "body_site", "year", "study"])
        names = self.associations.get_pair_names(*records[["row", "column"]].to_numpy().T)
        evidence = records[list(EVIDENCE_COLUMNS)].reset_index(drop=True)
        evidence = evidence.astype(dict.fromkeys(EVIDENCE_COLUMNS, "str") | {"year": "Int16"})
        evidence["direction"] = evidence["direction"].mask(evidence["direction"] == BOTH)
        return names.join(evidence)

    def get_subtype_members(self) -> pd.DataFrame:
        """Return the `finding` and `disease` of the `members` that are filed under a subtype."""
        associations = self.associations
        findings = self._get_member_positions()
        filed = associations.evidence_indices[0][self.members["record"].to_numpy()]
        names = pd.Categorical.from_codes(filed, associations.diseases)
        is_subtype = filed != split_groups(associations, self.table["group"])[0][findings]
        return pd.DataFrame({"finding": findings, "disease": names})[is_subtype]

    def _get_member_positions(self) -> IntArray:
        """Return the row position in `table` of each row of `members`."""
        return self.table.index.get_indexer(pd.Index(self.members["finding"]))


def count_site_codes(associations: Associations) -> int:
    """Return the number of body sites, plus 1 for records that have none."""
    return len(associations.signatures.site_names) + 1


def count_groups(associations: Associations) -> int:
    return associations.shape[0] * count_site_codes(associations)


def get_group_indices(associations: Associations, rows: IntArray, sites: IntArray) -> IntArray:
    """Combine disease indices and site codes, where -1 is a missing site, into group indices."""
    return np.asarray(rows.astype(np.int64) * count_site_codes(associations) + sites + 1)


def split_groups(
    associations: Associations, groups: IntArray | pd.Series[int]
) -> tuple[IntArray, IntArray]:
    """Return the disease index of each group, and its site code plus 1."""
    return np.divmod(np.asarray(groups), count_site_codes(associations))


def get_group_names(associations: Associations, groups: IntArray | pd.Series[int]) -> pd.DataFrame:
    """Return the columns `disease` and `body_site`."""
    rows, sites = split_groups(associations, groups)
    site_names = associations.signatures.site_names.array.take(sites - 1, allow_fill=True)
    return pd.DataFrame({"disease": associations.diseases[rows], "body_site": site_names})


def expand_to_groups(associations: Associations, relation: SparseMatrix) -> SparseMatrix:
    """Return groups × groups: the `relation` between diseases, within each body site."""
    identity = sparse.eye_array(count_site_codes(associations))
    return sparse.csr_array(sparse.kron(relation, identity, format="csr"))


def _get_records(associations: Associations) -> pd.DataFrame:
    records = associations.evidence.reindex(columns=["row", "column", *EVIDENCE_COLUMNS])
    return records.astype(dict.fromkeys(EVIDENCE_COLUMNS, "category") | {"year": "Int16"})


def _split_sources(records: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each `finding` and each single `source`, sorted by source."""
    values = records["source"].cat.categories.astype("str").to_series().reset_index(drop=True)
    sources = values.str.split(SOURCE_SEPARATOR).explode().astype("category").rename("source")
    codes = pd.DataFrame({"finding": records["finding"], "code": records["source"].cat.codes})
    return codes.merge(sources, left_on="code", right_index=True).sort_values("source")


def _join_values(table: pd.DataFrame, column: str, finding_count: int) -> pd.Index[str]:
    """Join each finding's distinct values of a categorical `column`, in the order of `table`."""
    table = table[["finding", column]].dropna().drop_duplicates()
    table = table.sort_values("finding", kind="stable")
    offsets = np.searchsorted(table["finding"], np.arange(finding_count + 1))
    categories = pa.array(table[column].cat.categories.tolist(), pa.string())
    lists = pa.ListArray.from_arrays(offsets, categories.take(table[column].cat.codes.to_numpy()))
    return pd.Index(pd.array(pc.binary_join(lists, "; "), dtype="str"))
