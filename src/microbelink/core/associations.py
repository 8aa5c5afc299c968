"""The data that every model learns from."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_indicator
from microbelink.core.entities import Entities
from microbelink.core.fingerprint import compute_fingerprint
from microbelink.core.formatting import format_count
from microbelink.core.records import Records, mask_overridden_negatives
from microbelink.core.schema import (
    STUDY_COLUMNS,
    compress_categories,
    concatenate_tables,
    get_codes,
    has_values,
    normalize_columns,
)
from microbelink.core.signatures import StudySignatures
from microbelink.core.typing import ENTITY_TYPES, BoolArray, EntityType, IntArray, SparseMatrix

_INDEX_COLUMNS = {"disease": "row", "microbe": "column"}
_MIN_STUDY_COUNT = 5
_NO_STUDIES = pd.DataFrame(index=pd.Index([], dtype="str"))


@dataclass(frozen=True, eq=False, repr=False)
class Associations:
    """Known links between diseases and microbes, with their evidence.

    Instances are immutable. Create one with `microbelink.load`.

    Attributes
    ----------
    disease_axis, microbe_axis : Entities
        The names and identities on each axis.
    name : str
        The name of the data set or file.
    notes : tuple of str
        Messages on how the data was read.
    skipped : mapping of str to int
        The number of records that were dropped, by reason.
    sites : tuple of str
        The body sites that `load` was asked for. Empty if the data has no site filter.
    exact : bool
        Whether this is a published matrix, in which every unknown pair is a candidate.
    """

    disease_axis: Entities
    microbe_axis: Entities
    #: `row` and `column` on the axes, `label` (1 or -1), then the evidence columns in use.
    _table: pd.DataFrame
    _studies: pd.DataFrame
    name: str = "data"
    notes: tuple[str, ...] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    sites: tuple[str, ...] = ()
    exact: bool = False
    #: The records that the site filter dropped, on axes of their own.
    _other_sites: Associations | None = None

    @classmethod
    def from_records(cls, records: Records) -> Self:
        """Build the associations from preprocessed records.

        Parameters
        ----------
        records : Records
            The output of the last preprocessing stage.

        Returns
        -------
        Associations
        """
        indices = {name: get_codes(records.table, name).astype(np.int32) for name in ENTITY_TYPES}
        table = records.table.assign(**indices).rename(columns=_INDEX_COLUMNS)
        table = normalize_columns(table).reset_index(drop=True)
        return cls(
            records.axes["disease"],
            records.axes["microbe"],
            table,
            _select_studies(records.studies, table),
            records.name,
            records.notes,
            records.skipped,
            sites=records.sites,
            _other_sites=cls.from_records(records.other_sites) if records.other_sites else None,
        )

    @classmethod
    def from_labels(
        cls, diseases: Entities, microbes: Entities, labels: Any, name: str = "data"
    ) -> Self:
        """Build the associations from a label matrix.

        Parameters
        ----------
        diseases, microbes : Entities
            The two axes.
        labels : array-like or sparse array
            Diseases × microbes: 1 known, 0 unknown, -1 confirmed absent.
        name : str
            The name of the data.

        Returns
        -------
        Associations
        """
        return cls.from_records(Records.from_labels(diseases, microbes, labels, name))

    def to_records(self) -> Records:
        """Invert `from_records`, so that preprocessing stages can run again.

        Returns
        -------
        Records
        """
        axes = {entity_type: self.axis(entity_type) for entity_type in ENTITY_TYPES}
        table = self._table.rename(columns={"row": "disease", "column": "microbe"})
        for entity_type, axis in axes.items():
            table[entity_type] = pd.Categorical.from_codes(table[entity_type], axis.names)
        return Records(
            table,
            axes,
            self.name,
            self.notes,
            self.skipped,
            self._studies,
            self.sites,
            self._other_sites.to_records() if self._other_sites else None,
        )

    @property
    def diseases(self) -> pd.Index[str]:
        """The disease names, in row order."""
        return self.disease_axis.names

    @property
    def microbes(self) -> pd.Index[str]:
        """The microbe names, in column order."""
        return self.microbe_axis.names

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of diseases and microbes."""
        return len(self.disease_axis), len(self.microbe_axis)

    @cached_property
    def matrix(self) -> SparseMatrix:
        """The known links, diseases × microbes."""
        return self._build_matrix(*self.evidence_indices)

    @cached_property
    def negatives(self) -> SparseMatrix:
        """The confirmed non-associations, diseases × microbes. A known link is never one."""
        selected = np.flatnonzero(~self._is_positive)[~self._is_overridden]
        return self._build_matrix(*(indices[selected] for indices in self._indices))

    @property
    def evidence(self) -> pd.DataFrame:
        """The positive records, with `row` and `column` as indices on the two axes."""
        return self._positive_table.copy(deep=False)

    @property
    def negative_evidence(self) -> pd.DataFrame:
        """The negative records, laid out as `evidence`, including those of known links."""
        return self._table[~self._is_positive].drop(columns="label").reset_index(drop=True)

    @property
    def evidence_indices(self) -> tuple[IntArray, IntArray]:
        """The `row` and `column` of each record in `evidence`."""
        rows, columns = self._indices
        return rows[self._is_positive], columns[self._is_positive]

    @property
    def records(self) -> pd.DataFrame:
        """The positive records, with `disease` and `microbe` by name."""
        return self._add_names(self._positive_table)

    @property
    def studies(self) -> pd.DataFrame:
        """The citation, sample sizes, country and assay of each study, indexed by study."""
        studies = self._studies.reindex(columns=list(STUDY_COLUMNS)).astype(STUDY_COLUMNS)
        return studies.rename_axis("study")

    @cached_property
    def signatures(self) -> StudySignatures:
        """The positive records grouped by study, disease and body site."""
        return StudySignatures.from_evidence(self._positive_table, self.shape)

    @cached_property
    def other_sites(self) -> Associations | None:
        """The records that the site filter dropped, on the axes of `all_sites`; else None."""
        if (other := self._other_sites) is None:
            return None
        diseases, rows = self.disease_axis.merge_entities(other.disease_axis)
        microbes, columns = self.microbe_axis.merge_entities(other.microbe_axis)
        table = other._table.assign(row=rows[other._indices[0]], column=columns[other._indices[1]])
        return Associations(diseases, microbes, table, other._studies)

    @property
    def all_sites(self) -> Associations:
        """The same data without the site filter; this object if it has none.

        Each axis begins with this object's axis, so an index here is valid there.
        """
        return self._merged_sites or self

    @cached_property
    def disease_sites(self) -> pd.Index[str]:
        """The body site that is predicted for each disease: its most studied among `sites`.

        Without a site filter, all sites are considered. A disease without records has the most
        studied site overall. The value is "" if no record of the disease states a site.
        """
        if not len(self.signatures.site_names):
            return pd.Index([self.sites[0] if self.sites else ""] * self.shape[0], dtype="str")
        return self.signatures.find_main_sites(self.shape[0])

    def has(self, column: str) -> bool:
        """Return whether any positive record has a value in `column`.

        Parameters
        ----------
        column : str
            An evidence column, such as `study`, `year`, `direction` or `body_site`.

        Returns
        -------
        bool
        """
        return has_values(self._positive_table, column)

    def can_split_by_study(self) -> bool:
        """Return whether over half of the positive records cite a study, of at least 5 studies.

        Returns
        -------
        bool
        """
        studies = self._positive_table.get("study", pd.Series([None]))
        return bool(studies.notna().mean() > 0.5 and studies.nunique() >= _MIN_STUDY_COUNT)

    def axis(self, side: EntityType) -> Entities:
        """Return the entities of one type.

        Parameters
        ----------
        side : {"disease", "microbe"}
            The entity type.

        Returns
        -------
        Entities
        """
        return self.disease_axis if side == "disease" else self.microbe_axis

    def get_profiles(self, side: EntityType) -> SparseMatrix:
        """Return the known links with one row for each entity of one type.

        Parameters
        ----------
        side : {"disease", "microbe"}
            The entity type of the rows.

        Returns
        -------
        scipy.sparse.csr_array
        """
        return self.matrix if side == "disease" else self._transposed

    def degrees(self, side: EntityType) -> IntArray:
        """Count the known links of each entity of one type.

        Parameters
        ----------
        side : {"disease", "microbe"}
            The entity type.

        Returns
        -------
        ndarray of int
        """
        return np.diff(self.get_profiles(side).indptr)

    def find(self, side: EntityType, name: str) -> int:
        """Return the axis index of the entity that `name` refers to.

        Parameters
        ----------
        side : {"disease", "microbe"}
            The entity type.
        name : str
            A name, a synonym or an identifier.

        Returns
        -------
        int

        Raises
        ------
        InputError
            If `name` matches no entity, or several.
        """
        return self.axis(side).find(str(name), side)

    def get_pair_names(self, rows: IntArray, columns: IntArray) -> pd.DataFrame:
        """Return the names of pairs.

        Parameters
        ----------
        rows, columns : ndarray of int
            The axis indices of the pairs.

        Returns
        -------
        DataFrame
            The columns `disease` and `microbe`.
        """
        return pd.DataFrame({"disease": self.diseases[rows], "microbe": self.microbes[columns]})

    def mask_pair_records(self, rows: IntArray, columns: IntArray) -> BoolArray:
        """Mark the positive records of some pairs.

        Parameters
        ----------
        rows, columns : ndarray of int
            The axis indices of the pairs.

        Returns
        -------
        ndarray of bool
            One value for each row of `evidence`.
        """
        record_pairs = np.ravel_multi_index(self.evidence_indices, self.shape)
        return np.isin(record_pairs, np.ravel_multi_index((rows, columns), self.shape))

    def select_records(
        self,
        record_mask: BoolArray,
        negative_mask: BoolArray | None = None,
        other_sites: Associations | None = None,
    ) -> Self:
        """Return a training fold with the selected records only.

        Parameters
        ----------
        record_mask : ndarray of bool
            The rows of `evidence` to keep.
        negative_mask : ndarray of bool, optional
            The rows of `negative_evidence` to keep. By default `negatives` is unchanged.
        other_sites : Associations, optional
            The part of `other_sites` to keep. By default none, so that nothing held out can
            reach a model through `all_sites`.

        Returns
        -------
        Associations
            Both axes are unchanged. The name, notes and other studies are dropped.
        """
        is_kept = np.empty_like(self._is_positive)
        is_kept[self._is_positive] = record_mask
        is_kept[~self._is_positive] = (
            ~self._is_overridden if negative_mask is None else negative_mask
        )
        table = self._table.take(np.flatnonzero(is_kept))
        table.index = pd.RangeIndex(len(table))
        studies = _select_studies(self._studies, table)
        axes = self.disease_axis, self.microbe_axis
        return type(self)(
            *axes, table, studies, sites=self.sites, exact=self.exact, _other_sites=other_sites
        )

    def drop_pairs(self, rows: IntArray, columns: IntArray) -> Self:
        """Return a training fold in which some known pairs are unknown.

        Parameters
        ----------
        rows, columns : ndarray of int
            The axis indices of the pairs.

        Returns
        -------
        Associations
        """
        return self.select_records(~self.mask_pair_records(rows, columns))

    def replace_evidence(self, evidence: pd.DataFrame) -> Self:
        """Return a copy with other positive records.

        Parameters
        ----------
        evidence : DataFrame
            The new value of `evidence`.

        Returns
        -------
        Associations
        """
        table = evidence.assign(label=np.int8(1))
        if not self._is_positive.all():
            table = pd.concat([table, self._table[~self._is_positive]])
        table = normalize_columns(table).reset_index(drop=True)
        return replace(self, _table=table, _studies=_select_studies(self._studies, table))

    def replace_axis(self, side: EntityType, axis: Entities) -> Self:
        """Return a copy with one axis replaced.

        Parameters
        ----------
        side : {"disease", "microbe"}
            The entity type.
        axis : Entities
            The same entities in the same order, optionally followed by new ones.

        Returns
        -------
        Associations
        """
        if side == "disease":
            return replace(self, disease_axis=axis)
        return replace(self, microbe_axis=axis)

    def add_notes(self, *notes: str) -> Self:
        """Return a copy with additional notes.

        Parameters
        ----------
        *notes : str
            The notes to append.

        Returns
        -------
        Associations
        """
        return replace(self, notes=self.notes + notes) if notes else self

    def to_frame(self) -> pd.DataFrame:
        """Return the dense label matrix.

        Returns
        -------
        DataFrame
            Diseases × microbes: 1 known, 0 unknown, -1 confirmed absent.
        """
        labels = (self.matrix - self.negatives).astype(np.int8).toarray()
        return pd.DataFrame(
            labels, index=self.diseases.rename("disease"), columns=self.microbes.rename("microbe")
        )

    def fingerprint(self, *, all_sites: bool = True) -> str:
        """Hash everything that a model can see, independently of the order of the records.

        Parameters
        ----------
        all_sites : bool, default True
            Whether to include the records that a site filter dropped.

        Returns
        -------
        str
            A SHA-256 digest in hexadecimal.
        """
        return compute_fingerprint(self, all_sites)

    def __repr__(self) -> str:
        disease_count, microbe_count = self.shape
        return (
            f"<Associations {self.name!r}: {format_count(disease_count, 'disease')} × "
            f"{format_count(microbe_count, 'microbe')}, {format_count(self.matrix.nnz, 'link')}>"
        )

    @cached_property
    def _merged_sites(self) -> Associations | None:
        if (other := self.other_sites) is None:
            return None
        table = normalize_columns(concatenate_tables([self._table, other._table]))
        studies = pd.concat([self._studies, other._studies])
        studies = _select_studies(studies[~studies.index.duplicated()], table)
        return Associations(other.disease_axis, other.microbe_axis, table, studies, self.name)

    @cached_property
    def _indices(self) -> tuple[IntArray, IntArray]:
        return self._table["row"].to_numpy(), self._table["column"].to_numpy()

    @cached_property
    def _is_positive(self) -> BoolArray:
        return self._table["label"].to_numpy() > 0

    @cached_property
    def _is_overridden(self) -> BoolArray:
        return mask_overridden_negatives(*self._indices, self._is_positive)

    @cached_property
    def _positive_table(self) -> pd.DataFrame:
        table = self._table.drop(columns="label")
        if self._is_positive.all():
            return table
        positives = table[self._is_positive].reset_index(drop=True)
        # A column that only negatives fill is not part of the evidence.
        for name in table.columns.drop(["row", "column"]):
            if has_values(table, name) and not has_values(positives, name):
                del positives[name]
        return positives

    @cached_property
    def _transposed(self) -> SparseMatrix:
        return self.matrix.T.tocsr()

    def _build_matrix(self, rows: IntArray, columns: IntArray) -> SparseMatrix:
        matrix = build_indicator(rows, columns, self.shape)
        for array in (matrix.data, matrix.indices, matrix.indptr):
            array.flags.writeable = False
        return matrix

    def _add_names(self, table: pd.DataFrame) -> pd.DataFrame:
        evidence = table.drop(columns=["row", "column"]).reset_index(drop=True)
        names = self.get_pair_names(table["row"].to_numpy(), table["column"].to_numpy())
        return pd.concat([names, evidence], axis=1)


def _select_studies(studies: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `studies` that the records in `table` cite."""
    if "study" not in table:
        return _NO_STUDIES
    return studies.reindex(compress_categories(table["study"]).categories)
