"""Kamneva's association index: the connectivity between the gene families unique to two genomes.

With U and V the families unique to each genome, and E a count of edges, the index is
E(U,V) / (E(U,U) + E(V,V) + E(U,V)).

Write Q(x, y) = xᵀAy for the adjacency A, and S for the families that genomes i and j share. Then

    E(U,V)   = Q(i,j) − Q(i,S) − Q(j,S) + Q(S,S)
    2·E(U,U) = Q(i,i) − 2·Q(i,S) + Q(S,S)

and each term is one matrix product for all pairs.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from microbelink.core.arrays import split_row_blocks
from microbelink.core.progress import track_progress
from microbelink.core.typing import FloatArray, SparseMatrix

type _SparseMask = "sparse.csr_array[np.bool_]"

_BLOCK_CELLS = 1 << 22


def find_core_families(members: SparseMatrix, families: _SparseMask) -> _SparseMask:
    """Return the taxa × families mask of the families in at least half of a taxon's genomes."""
    rows = []
    for genomes in members.tolil().rows:
        counts = np.bincount(families[genomes].indices, minlength=families.shape[1])
        rows.append(sparse.csr_array([counts >= max(len(genomes) / 2, 1)]))
    return sparse.csr_array(sparse.vstack(rows, format="csr"))


def compute_association_index(families: _SparseMask, edges: _SparseMask) -> FloatArray:
    """Return the index between the rows of `families`, 0 where undefined. Edges are listed once."""
    membership = families.T.tocsr()
    family_indices = np.flatnonzero(np.diff(membership.indptr))
    membership, edges = membership[family_indices], edges[family_indices][:, family_indices]
    q_ij, q_is = _count_cross_terms(membership, edges + edges.T)
    q_ss = _count_shared_edges(membership, edges)
    np.fill_diagonal(q_ss, q_ij.diagonal())

    cross_edges = q_ij - q_is - q_is.T + q_ss
    internal_edges = (q_ij.diagonal()[:, None] + q_ss) / 2 - q_is
    return np.asarray(cross_edges / np.maximum(cross_edges + internal_edges + internal_edges.T, 1))


def _count_cross_terms(
    membership: _SparseMask, adjacency: _SparseMask
) -> tuple[FloatArray, FloatArray]:
    """Return Q(i,j) and Q(i,S)."""
    size, counts = membership.shape[1], membership.astype(np.int32)
    q_ij, q_is = np.zeros((size, size)), np.zeros((size, size))
    for block in split_row_blocks(membership.shape[0], size, _BLOCK_CELLS):
        block_counts = counts[block]
        # For each family and genome: the number of the family's neighbors in the genome.
        neighbor_counts = sparse.csr_array(adjacency[block] @ counts)
        q_ij += block_counts.T @ neighbor_counts.toarray()
        q_is += (neighbor_counts.multiply(block_counts).T @ block_counts).toarray()
    return q_ij, q_is


def _count_shared_edges(membership: _SparseMask, edges: _SparseMask) -> FloatArray:
    """Return Q(S,S) off the diagonal: twice the count of edges with both ends in both genomes."""
    size = membership.shape[1]
    word_count = -(-size // 64)
    bits = np.zeros((membership.shape[0], 8 * word_count), dtype=np.uint8)
    for block in split_row_blocks(membership.shape[0], size, _BLOCK_CELLS):
        bits[block, : -(-size // 8)] = np.packbits(membership[block].toarray(), axis=1)
    packed = bits.view(np.uint64)

    sources, targets = edges.nonzero()
    upper = np.zeros((size, size))
    blocks = split_row_blocks(len(sources), size, _BLOCK_CELLS)
    with track_progress("Association index", len(blocks)) as advance:
        for block in blocks:
            edge_bits = packed[sources[block]] & packed[targets[block]]
            edge_bits = edge_bits[np.bitwise_count(edge_bits).sum(axis=1) > 1]
            if len(edge_bits):
                # A block's counts stay far below 2²⁴, so single precision is exact.
                edge_matrix = np.unpackbits(edge_bits.view(np.uint8), axis=1, count=size)
                upper += blas.ssyrk(2.0, edge_matrix.astype(np.float32).T)
            advance()
    return upper + upper.T
