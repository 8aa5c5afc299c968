"""Readers for STRING's gene families: their network (COG.links) and their genomes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import IntArray
from microbelink.readers.columns import SCORE, TableSchema, TableSource
from microbelink.readers.genes import EDGE_ROLES
from microbelink.readers.stream import stream_columns

_LINKS = TableSchema("gene-family network", EDGE_ROLES)
_MAPPINGS = TableSchema(
    "gene-family table",
    {
        "genome": "(?:species|ncbi)?(?:taxonomy|tax|taxon)id protein(?:id)? genome(?:id)? species "
        "organism microbe taxon",
        "family": "orth(?:ologous)?group(?:id)? (?:gene)?family(?:id)? cog(?:id)? group",
    },
)


@dataclass(frozen=True)
class FamilyNetwork:
    """An undirected network of gene families."""

    source_name: str
    families: pd.Index[str]
    #: Boolean and strictly upper triangular.
    edges: sparse.csr_array[np.bool_]
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Genomes:
    """The gene families of each genome."""

    source_name: str
    #: Taxonomy ids, or the table's other genome names.
    names: pd.Index[str]
    #: Boolean, genomes × the network's families.
    families: sparse.csr_array[np.bool_]
    notes: tuple[str, ...]


def read_family_links(source: TableSource, min_score: float = -np.inf) -> FamilyNetwork:
    """Read the edges with a score of at least `min_score`, listed in one or both directions."""
    index_by_name: dict[str, int] = {}
    pairs, notes, source_name, max_score = [], list[str](), str(source), -np.inf
    for block in stream_columns(source, _LINKS):
        source_name, max_score = block.source_name, max(max_score, block.rows[SCORE].max())
        edges = block.rows[block.rows[SCORE] >= min_score]
        nodes = edges["node1"].cat, edges["node2"].cat
        first, second = (_assign_indices(n.categories, index_by_name)[n.codes] for n in nodes)
        pairs.append(np.sort([first, second], axis=0)[:, first != second])
        notes += block.notes
    if not any(block.size for block in pairs):
        raise InputError(
            f"{source_name} has no link between two families that scores {min_score:g} or more. "
            f"Its highest score is {max_score:g}; lower `min_score`."
        )
    families = pd.Index(list(index_by_name), dtype="str")
    matrix = _build_matrix(pairs, (len(families), len(families)))
    return FamilyNetwork(source_name, families, matrix, tuple(notes))


def read_genomes(source: TableSource, network: FamilyNetwork) -> Genomes:
    """Read `species.mappings`, `COG.mappings`, or the two columns genome and family.

    Families outside `network` have no edges and are dropped.
    """
    index_by_name: dict[str, int] = {}
    pairs, notes, source_name, examples = [], list[str](), str(source), []
    for block in stream_columns(source, _MAPPINGS):
        genome, family = block.rows["genome"].cat, block.rows["family"].cat
        source_name, examples = block.source_name, family.categories[:3].tolist()
        # COG.mappings has a row for each protein, with the id taxid.name.
        codes, names = pd.factorize(genome.categories.str.replace(r"^(\d+)\..*", r"\1", regex=True))
        rows = _assign_indices(names, index_by_name)[codes][genome.codes]
        columns = network.families.get_indexer(family.categories).astype(np.int32)[family.codes]
        pairs.append(np.stack([rows, columns])[:, columns >= 0])
        notes += block.notes
    if not any(block.size for block in pairs):
        raise InputError(
            f"{source_name} and {network.source_name} share no gene family. The first has "
            f"{format_values(examples)} and the second {format_values(network.families, 3)}. "
            "Use files from the same release."
        )
    matrix = _build_matrix(pairs, (len(index_by_name), len(network.families)))
    return Genomes(source_name, pd.Index(list(index_by_name), dtype="str"), matrix, tuple(notes))


def _assign_indices(names: pd.Index[str], index_by_name: dict[str, int]) -> IntArray:
    """Return the index of each name, adding new names to `index_by_name`."""
    indices = [index_by_name.setdefault(name, len(index_by_name)) for name in names.tolist()]
    return np.array(indices, dtype=np.int32)


def _build_matrix(pairs: list[IntArray], shape: tuple[int, int]) -> sparse.csr_array[np.bool_]:
    """Build a Boolean matrix from blocks of index pairs. Clear `pairs` to free their memory."""
    rows, columns = np.concatenate(pairs, axis=1)
    pairs.clear()
    return sparse.csr_array((np.ones(len(rows), dtype=bool), (rows, columns)), shape)
