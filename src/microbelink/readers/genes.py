"""Readers for disease–gene tables such as DisGeNET's, and gene networks such as HumanNet."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_indicator
from microbelink.core.entities import Entities
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import FloatArray, IntArray, SparseMatrix
from microbelink.readers.columns import SCORE, TableSchema, TableSource, read_columns
from microbelink.resolution.cross_reference import match_diseases
from microbelink.resolution.resolver import ResolverConfig

_NODE = "(?:entrez|ncbi)?(?:gene|protein|node|group|family|symbol)?(?:id|symbol|name)?"
#: The header patterns of a weighted edge list.
EDGE_ROLES = {
    "node1": f"{_NODE}(?<=..)[1a] from source",
    "node2": f"{_NODE}(?<=..)[2b] to target",
    SCORE: "lls.? combinedscore associationscore score weight confidence",
}
_NETWORK = TableSchema("gene network", EDGE_ROLES)
_DISEASE_GENES = TableSchema(
    "disease–gene table",
    {
        "disease": "diseasename diseases? condition phenotype disorder diseaseid",
        "gene": "(?:entrez|ncbi)(?:gene)?(?:id)? geneid genencbiid genes? (?:gene)?symbol genename",
        "symbol": "(?:gene|hgnc)?symbol",
    },
    optional=("symbol",),
)


@dataclass(frozen=True)
class GeneNetwork:
    """A weighted edge list of genes."""

    source_name: str
    #: Sorted and in upper case.
    genes: pd.Index[str]
    #: The indices of each edge's two genes.
    ends: tuple[IntArray, IntArray]
    scores: FloatArray
    notes: tuple[str, ...]


@dataclass(frozen=True)
class DiseaseGenes:
    """The genes of each disease on an axis."""

    genes: pd.Index[str]
    #: Diseases × genes.
    matrix: SparseMatrix
    #: The table's names for each disease.
    matched: list[list[str]]
    notes: tuple[str, ...]


def read_gene_network(source: TableSource) -> GeneNetwork:
    """Read HumanNet's layout, or any three columns with two genes and a score."""
    table = read_columns(source, _NETWORK)
    nodes = pd.concat([_normalize_genes(table.rows[role]) for role in ("node1", "node2")])
    codes, genes = pd.factorize(nodes, sort=True)
    first, second = np.split(codes, 2)
    scores = table.rows[SCORE].to_numpy()
    return GeneNetwork(table.source_name, genes, (first, second), scores, table.notes)


def read_disease_genes(
    source: TableSource,
    diseases: Entities,
    network: GeneNetwork | None = None,
    resolver_config: ResolverConfig | None = None,
) -> DiseaseGenes:
    """Read the genes of `diseases`, from the column that shares the most ids with `network`."""
    table = read_columns(source, _DISEASE_GENES)
    rows, gene_role = table.rows, "gene"
    if network is not None:
        counts = {str(c): _normalize_genes(rows[c]).isin(network.genes).sum() for c in rows}
        gene_role = max(counts, key=lambda role: (counts[role], role == "gene"))
        if not counts[gene_role]:
            raise InputError(
                f"{table.source_name} and {network.source_name} share no gene. The first has "
                f"{format_values(rows['gene'].unique(), 3)} and the second "
                f"{format_values(network.genes, 3)}. Use the same kind of identifier in both."
            )
    # In a table without a header, the genes may be the first column.
    disease_role = "gene" if gene_role == "disease" else "disease"
    rows = rows.dropna(subset=[gene_role])
    disease_codes, names = pd.factorize(rows[disease_role].astype("str"), sort=True)
    matches = match_diseases(diseases, names.tolist(), resolver_config)
    if not matches.nnz:
        raise InputError(
            f"{table.source_name} names none of the data's diseases. "
            f"It has {format_values(names, 3)}; the data has {format_values(diseases.names, 3)}."
        )
    gene_codes, genes = pd.factorize(_normalize_genes(rows[gene_role]), sort=True)
    product = matches @ build_indicator(disease_codes, gene_codes, (len(names), len(genes)))
    matched = [names[indices].tolist() for indices in matches.tolil().rows]
    row_indices, column_indices = product.nonzero()
    matrix = build_indicator(row_indices, column_indices, product.shape)
    return DiseaseGenes(genes, matrix, matched, table.notes)


def _normalize_genes(column: pd.Series[str]) -> pd.Series[str]:
    return column.astype("str").str.upper()
