"""Array helpers shared by all packages."""

from collections.abc import Collection, Hashable, Sequence
from itertools import chain

import numpy as np
from scipy import sparse

from microbelink.core.typing import FloatArray, IntArray, SparseMatrix

#: The size of a block of floats that stays in the CPU cache.
CACHE_CELLS = 1 << 15


def build_indicator(rows: IntArray, columns: IntArray, shape: tuple[int, int]) -> SparseMatrix:
    """Build a sparse 0/1 matrix with a 1 at each index pair. Duplicate pairs count once."""
    matrix = sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=shape)
    matrix.data[:] = 1.0
    return matrix


def build_membership(members: Sequence[Collection[int]], column_count: int) -> SparseMatrix:
    """Return a 0/1 matrix in which row i has a 1 at each index in `members[i]`."""
    rows = np.repeat(np.arange(len(members)), list(map(len, members)))
    columns = np.fromiter(chain.from_iterable(members), np.intp)
    return build_indicator(rows, columns, (len(members), column_count))


def build_overlap(
    left: Sequence[Collection[Hashable]], right: Sequence[Collection[Hashable]]
) -> SparseMatrix:
    """Return `left` × `right`: the number of keys that two collections share, other than ""."""
    codes: dict[Hashable, int] = {}
    members = [
        [codes.setdefault(key, len(codes)) for key in keys if key != ""] for keys in (*left, *right)
    ]
    indicator = build_membership(members, len(codes))
    return sparse.csr_array(indicator[: len(left)] @ indicator[len(left) :].T)


def take_block(matrix: FloatArray, rows: IntArray, columns: IntArray) -> FloatArray:
    """Return `matrix[np.ix_(rows, columns)]`, with intermediate copies that fit the CPU cache."""
    result = np.empty((len(rows), len(columns)), matrix.dtype)
    for block in split_row_blocks(len(rows), matrix.shape[1], CACHE_CELLS):
        result[block] = matrix[rows[block]].take(columns, axis=1)
    return result


def split_row_blocks(row_count: int, column_count: int, max_cells: int = 2_000_000) -> list[slice]:
    """Split a matrix's rows into slices of at most `max_cells` cells, but at least one row."""
    step = max(1, max_cells // max(1, column_count))
    return [slice(start, min(start + step, row_count)) for start in range(0, row_count, step)]
