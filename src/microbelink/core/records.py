"""The record table that readers return and preprocessing stages transform."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.arrays import build_indicator
from microbelink.core.entities import Entities
from microbelink.core.schema import get_codes, normalize_columns
from microbelink.core.typing import ENTITY_TYPES, BoolArray, EntityType, IntArray


class Exclusion(NamedTuple):
    """Records of one condition and study that a database reader excluded."""

    disease: str
    study: str
    reason: str


@dataclass(frozen=True, eq=False)
class Records:
    """Records on their way to `Associations`, whose fields of the same names they become."""

    #: `disease` and `microbe` as categoricals, `label` (1 or -1), then the optional columns.
    table: pd.DataFrame
    #: One entity for each category of `disease` and `microbe`, whether or not a record has it.
    axes: Mapping[EntityType, Entities]
    name: str
    notes: tuple[str, ...] = ()
    skipped: Mapping[str, int] = field(default_factory=dict)
    #: Empty until deduplication has given each study one name.
    studies: pd.DataFrame = field(default_factory=pd.DataFrame)
    sites: tuple[str, ...] = ()
    #: The records that the site filter dropped. No stage after the filter transforms them.
    other_sites: Records | None = None
    exclusions: tuple[Exclusion, ...] = ()
    #: Whether the names are those of an export that must not be merged or sorted.
    exact: bool = False
    #: The `study` labels that identify a study only within this source.
    local_studies: frozenset[str] = frozenset()

    @classmethod
    def from_table(cls, table: pd.DataFrame, name: str, **fields: Any) -> Self:
        """Sort the entities of `table` by name. A row labeled 0 only contributes its entities."""
        axes, columns = {}, {}
        for entity_type in ENTITY_TYPES:
            column = table[entity_type].astype("category")
            axes[entity_type] = Entities.from_names(column.cat.categories.sort_values().tolist())
            columns[entity_type] = column.cat.set_categories(axes[entity_type].names)
        table = table.assign(**columns)
        table = normalize_columns(table[table["label"] != 0]).reset_index(drop=True)
        return cls(table, axes, name, **fields)

    @classmethod
    def from_labels(cls, diseases: Entities, microbes: Entities, labels: Any, name: str) -> Self:
        """Convert a dense or sparse label matrix, keeping the order of both axes."""
        cells = sparse.coo_array(labels)
        columns = {
            "disease": pd.Categorical.from_codes(cells.row, diseases.names),
            "microbe": pd.Categorical.from_codes(cells.col, microbes.names),
            "label": (cells.data > 0).astype(np.int8) - (cells.data < 0),
        }
        table = pd.DataFrame(columns).take(np.flatnonzero((cells.data > 0) | (cells.data < 0)))
        return cls(table, {"disease": diseases, "microbe": microbes}, name)

    @property
    def is_positive(self) -> BoolArray:
        return self.table["label"].to_numpy() > 0

    def add_notes(self, *notes: str) -> Self:
        return replace(self, notes=tuple(dict.fromkeys(self.notes + notes)))

    def add_skipped_count(self, reason: str, count: int) -> Self:
        return replace(self, skipped=dict(Counter(self.skipped) + Counter({reason: int(count)})))

    def select_records(self, record_mask: BoolArray) -> Self:
        return replace(self, table=self.table[record_mask])

    def replace_axis(
        self, entity_type: EntityType, axis: Entities, codes: IntArray | None = None
    ) -> Self:
        """Replace an axis. `codes` holds each record's index on `axis`; -1 drops the record."""
        table = self.table
        if codes is not None:
            table = table.assign(**{entity_type: pd.Categorical.from_codes(codes, axis.names)})
            table = table[codes >= 0]
        return replace(self, table=table, axes={**self.axes, entity_type: axis})

    def reorder_axis(self, entity_type: EntityType, names: Sequence[str]) -> Self:
        """Put an axis in the order of `names`, a permutation of its own."""
        axis = self.axes[entity_type]
        order = axis.names.get_indexer(pd.Index(names))
        codes = np.argsort(order)[get_codes(self.table, entity_type)]
        return self.replace_axis(entity_type, axis.take(order), codes)

    def merge_entities(
        self,
        entity_type: EntityType,
        axis: Entities,
        entity_targets: IntArray,
        record_targets: IntArray | None = None,
    ) -> Self:
        """Move the records to `axis`, sorted by name, averaging any external similarity.

        The targets are indices on `axis`, or -1 to drop. By default a record follows its entity.
        """
        if record_targets is None:
            record_targets = entity_targets[get_codes(self.table, entity_type)]
        if (similarity := self.axes[entity_type].similarity) is not None:
            kept = np.flatnonzero(entity_targets >= 0)
            members = build_indicator(entity_targets[kept], kept, (len(axis), len(similarity)))
            sizes = np.maximum(members.sum(axis=1), 1)
            mean = members @ (members @ similarity).T / np.outer(sizes, sizes)
            np.fill_diagonal(mean, mean.diagonal() > 0)
            axis = replace(axis, similarity=mean)
        order = axis.names.argsort()
        sorted_indices = np.concatenate([np.argsort(order), [-1]]).astype(np.int32)
        return self.replace_axis(entity_type, axis.take(order), sorted_indices[record_targets])


def mask_overridden_negatives(
    rows: IntArray, columns: IntArray, is_positive: BoolArray
) -> BoolArray:
    """Return, for each negative record, whether its pair also has a positive record."""
    if is_positive.all():
        return np.zeros(0, dtype=bool)
    pairs = rows.astype(np.int64) << 32 | columns
    return np.isin(pairs[~is_positive], pairs[is_positive])
