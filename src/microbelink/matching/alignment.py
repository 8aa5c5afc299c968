"""Alignment of the names in a differential-abundance table to the data's microbes."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.entities import Identity
from microbelink.core.entity_index import group_indices
from microbelink.core.typing import IntArray
from microbelink.matching.name_lookup import locate_names
from microbelink.matching.numeric_names import check_numeric_names
from microbelink.matching.relations import MicrobeRelations
from microbelink.matching.relations import Resolution as Resolution
from microbelink.readers.differential_abundance.formats import DifferentialAbundanceTable


@dataclass(frozen=True)
class Hits:
    """A study's significant taxa, each once, as indices on the microbe axis."""

    columns: IntArray
    #: 1 for raised, -1 for lowered, 0 for no direction or both.
    signs: IntArray
    #: Every tested taxon, hits included, if the table lists them all.
    tested: IntArray | None = None


@dataclass(frozen=True, slots=True)
class AlignedTaxon:
    """The rows of a table that name one taxon, and that taxon's indices on the microbe axis."""

    name: str
    #: The table's spellings in `rows`, sorted.
    input_names: tuple[str, ...]
    #: Positions in `DifferentialAbundanceTable.rows`: a hit's significant rows, or else all rows.
    rows: tuple[int, ...]
    #: 1 for raised, -1 for lowered, 0 for no direction or both.
    sign: int
    #: Whether `rows` has both signs.
    has_both_signs: bool
    #: The taxon's own index. It is -1 only for a taxon that is no hit and that the data lacks.
    index: int
    resolution: Resolution
    #: The microbes whose studies count as reports of the taxon. They include `index`, unless -1.
    report_indices: tuple[int, ...] = ()
    #: The microbes that only contain or overlap the taxon: its lower taxa, the genus of a species,
    #: the nearest container of a placed name, and the genera split from or with a genus.
    related_indices: tuple[int, ...] = ()
    #: How the name was interpreted, such as "strain compared as its species".
    remark: str = ""
    #: The nearest names, for an unresolved hit.
    suggestions: tuple[str, ...] = ()
    #: The taxid and ancestors, which a taxon has even if `index` is -1.
    identity: Identity = field(default_factory=Identity)


@dataclass(frozen=True)
class Alignment:
    """A table's taxa, each once, on the microbe axis of `associations`."""

    #: The data, extended with the hits that it lacked.
    associations: Associations
    #: The taxa with a significant row, in ascending order of `index` as first aligned.
    hits: tuple[AlignedTaxon, ...]
    #: The taxa with no significant row.
    other_taxa: tuple[AlignedTaxon, ...]
    #: For each row of the table, the position of its taxon in `taxa`.
    row_taxa: IntArray
    #: Whether the table lists every tested taxon.
    is_complete: bool

    @property
    def taxa(self) -> tuple[AlignedTaxon, ...]:
        """`hits`, followed by `other_taxa`."""
        return self.hits + self.other_taxa

    def reindex(self, filtered: Associations) -> Alignment:
        """Return the alignment to a subset of `associations`, extended with the hits it lacks."""
        old_axis = self.associations.microbe_axis
        columns = np.array([hit.index for hit in self.hits], np.intp)
        removed = old_axis.take(columns[filtered.microbes.get_indexer(old_axis.names[columns]) < 0])
        axis = filtered.microbe_axis.append_entities(removed.names.tolist(), removed.identities)
        # The last item maps the index -1 to itself.
        new_indices: list[int] = [*axis.names.get_indexer(old_axis.names).tolist(), -1]

        def map_indices(indices: Sequence[int]) -> tuple[int, ...]:
            return tuple(new_indices[index] for index in indices if new_indices[index] >= 0)

        def map_taxon(taxon: AlignedTaxon) -> AlignedTaxon:
            return replace(
                taxon,
                index=new_indices[taxon.index],
                report_indices=map_indices(taxon.report_indices),
                related_indices=map_indices(taxon.related_indices),
            )

        return replace(
            self,
            associations=filtered.replace_axis("microbe", axis),
            hits=tuple(map(map_taxon, self.hits)),
            other_taxa=tuple(map(map_taxon, self.other_taxa)),
        )


def align_table(table: DifferentialAbundanceTable, associations: Associations) -> Alignment:
    """Group the rows of `table` by taxon, and locate each taxon in `associations`."""
    row_names: list[str] = table.rows["name"].tolist()
    is_significant: list[bool] = table.rows["significant"].tolist()
    row_signs: list[int] = table.rows["sign"].tolist()
    hit_names, axis = set(compress(row_names, is_significant)), associations.microbe_axis
    check_numeric_names(table, axis)
    # Hits come first, so that the entities to append are a prefix of the new ones.
    names = sorted(set(row_names), key=lambda name: (name not in hit_names, name))
    index_by_name, new_entities = locate_names(names, axis)
    full_axis = axis.append_entities(list(new_entities), list(new_entities.values()))
    hit_indices = {index_by_name[name] for name in hit_names}
    axis_size = max(len(axis), max(hit_indices, default=-1) + 1)
    relations = MicrobeRelations(full_axis, len(axis))

    rows_by_index = group_indices((index_by_name[name],) for name in row_names)
    indices = sorted(rows_by_index, key=lambda index: (index not in hit_indices, index))
    labels: list[str] = full_axis.names.tolist()
    taxa, row_taxa = [], np.zeros(len(row_names), np.intp)
    for position, index in enumerate(indices):
        rows = rows_by_index[index]
        row_taxa[rows] = position
        rows = [row for row in rows if is_significant[row]] or rows
        signs = {int(row_signs[row]) for row in rows} - {0}
        resolution = relations.get_resolution(index)
        is_unresolved = resolution is Resolution.UNRESOLVED
        reports, related = ((), ()) if is_unresolved else relations.find_relatives(index)
        taxon = AlignedTaxon(
            name=labels[index],
            input_names=tuple(sorted({row_names[row] for row in rows})),
            rows=tuple(rows),
            sign=sum(signs),
            has_both_signs=len(signs) > 1,
            index=index if index < axis_size else -1,
            resolution=resolution,
            report_indices=(index, *reports) if index < axis_size else reports,
            related_indices=related,
            remark="" if is_unresolved else relations.get_remark(index),
            suggestions=relations.suggest_names(index)
            if is_unresolved and index < axis_size
            else (),
            identity=full_axis.identities[index],
        )
        taxa.append(taxon)
    extended = associations.replace_axis("microbe", full_axis.take(np.arange(axis_size)))
    hits, others = tuple(taxa[: len(hit_indices)]), tuple(taxa[len(hit_indices) :])
    return Alignment(extended, hits, others, row_taxa, table.complete)
