"""A knowledge graph around the data's entities, without any microbe–disease edge."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.entity_index import group_indices
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count, format_values
from microbelink.core.typing import ENTITY_TYPES, IntArray
from microbelink.readers.columns import TableSchema, TableSource, read_columns
from microbelink.readers.genes import read_disease_genes
from microbelink.resolution.resolver import get_resolver_config, identify_names

_TRIPLES_SCHEMA = TableSchema(
    "table of triples",
    {
        "head": "head(?:entity)? subject source from h",
        "relation": "relation(?:ship)? predicate rel type r",
        "tail": "tail(?:entity)? object target to t",
    },
)

#: The index of one of the data's entities, or the name of any other node.
type _Node = int | str
type _Triple = tuple[_Node, str, _Node]


@dataclass(frozen=True)
class KnowledgeGraph:
    """An undirected graph. Its nodes are the data's diseases, its microbes, and then the rest."""

    node_count: int
    #: One row per edge: both nodes, and the relation's number, from 1.
    edges: IntArray
    notes: tuple[str, ...]

    def sample_neighbors(self, size: int, rng: np.random.Generator) -> tuple[IntArray, IntArray]:
        """Return `size` neighbors and relations per node, with replacement if it has fewer.

        An isolated node is its own neighbor, by relation 0.
        """
        isolated = np.setdiff1d(np.arange(self.node_count), self.edges[:, :2])
        loops = np.c_[isolated, isolated, 0 * isolated]
        arcs = np.vstack([self.edges, self.edges[:, [1, 0, 2]], loops])
        arcs = arcs[np.lexsort((rng.random(len(arcs)), arcs[:, 0]))]
        degrees = np.bincount(arcs[:, 0])[:, None]
        random_offsets = rng.integers(degrees, size=(self.node_count, size))
        offsets = np.where(degrees >= size, np.arange(size), random_offsets)
        sampled = arcs[degrees.cumsum(axis=0) - degrees + offsets]
        return sampled[..., 1], sampled[..., 2]


def build_graph(
    data: Associations, triples: TableSource | None = None, disease_genes: TableSource | None = None
) -> KnowledgeGraph:
    """Build the graph of `triples`, or else of the taxonomy and ontology, and `disease_genes`."""
    links, notes = (_build_hierarchy(data), []) if triples is None else _read_triples(data, triples)
    if disease_genes is not None:
        table = read_disease_genes(disease_genes, data.disease_axis)
        genes, (rows, columns) = table.genes.str.casefold().tolist(), table.matrix.nonzero()
        links += [(int(row), "gene", genes[i]) for row, i in zip(rows, columns, strict=True)]
        notes += table.notes

    # Sorted, so that the result does not depend on the order of a file's rows.
    disease_count, entity_count = data.shape[0], sum(data.shape)
    names = sorted({node for link in links for node in link[::2] if isinstance(node, str)})
    nodes: dict[_Node, int] = {node: i for i, node in enumerate([*range(entity_count), *names])}
    relations = {name: i for i, name in enumerate(sorted({link[1] for link in links}), 1)}
    coded = [(*sorted((nodes[head], nodes[tail])), relations[name]) for head, name, tail in links]
    edges = np.unique(np.array(coded, dtype=np.int64).reshape(-1, 3), axis=0)

    first, second, _ = edges.T
    is_association = (first < disease_count) & (disease_count <= second) & (second < entity_count)
    if is_association.any():
        notes.append(
            f"Left {format_count(int(is_association.sum()), 'microbe–disease edge')} out of the "
            "knowledge graph: associations come from the data alone."
        )
    return KnowledgeGraph(len(nodes), edges[~is_association], tuple(notes))


def _build_hierarchy(data: Associations) -> list[_Triple]:
    """Link each taxon to its chain of parents, and each disease to all its ancestors."""
    identities = data.disease_axis.identities + data.microbe_axis.identities
    nodes_by_id = group_indices((identity.id,) for identity in identities)
    links: list[_Triple] = []
    for node, identity in enumerate(identities):
        ancestors = [nodes_by_id.get(id, [id.casefold()])[0] for id in identity.ancestors]
        if identity.id and nodes_by_id[identity.id][0] != node:
            links.append((node, "same as", nodes_by_id[identity.id][0]))
        if node < data.shape[0]:
            links += [(node, "is a", ancestor) for ancestor in ancestors]
        else:
            links += [(child, "taxon in", parent) for child, parent in pairwise([node, *ancestors])]
    return links


def _read_triples(data: Associations, triples: TableSource) -> tuple[list[_Triple], list[str]]:
    table = read_columns(triples, _TRIPLES_SCHEMA)
    heads, relations, tails = (table.rows[role].tolist() for role in _TRIPLES_SCHEMA.roles)
    names = sorted({*heads, *tails})
    nodes: dict[str, _Node] = {name.casefold(): name.casefold() for name in names}
    # An acronym or a bare number may be a gene, so it is not resolved.
    words = [name for name in names if name != name.upper()]
    for entity_type, offset in zip(ENTITY_TYPES, (0, data.shape[0]), strict=True):
        axis = data.axis(entity_type)
        resolved = identify_names(entity_type, words, get_resolver_config(axis))
        identities = dict(zip(words, resolved, strict=True))
        for name in names:
            if matches := axis.index.get_best_matches(name, identities.get(name)):
                nodes[name.casefold()] = offset + matches[0]
    if all(isinstance(node, str) for node in nodes.values()):
        raise InputError(
            f"{table.source_name} names none of the data's diseases or microbes. It has "
            f"{format_values(dict.fromkeys(heads), 3)}. Give `triples` the columns head, relation "
            "and tail, with the data's names or with identifiers such as NCBITaxon:562."
        )
    rows = zip(*(map(str.casefold, column) for column in (heads, relations, tails)), strict=True)
    return [(nodes[head], relation, nodes[tail]) for head, relation, tail in rows], [*table.notes]
