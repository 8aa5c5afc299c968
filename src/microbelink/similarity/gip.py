"""The Gaussian interaction profile (GIP) kernel (MNNMDA, equations 6 to 11)."""

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.backend import (
    Array,
    convert_like,
    get_namespace,
    is_numpy_device,
    to_dense,
    to_device,
)
from microbelink.core.typing import EntityType, IntArray, SparseMatrix


def compute_gip_kernel(
    profiles: SparseMatrix,
    rows: IntArray | None = None,
    columns: IntArray | None = None,
    device: str = "cpu",
) -> Array:
    """Return K(i, j) = exp(−‖aᵢ − aⱼ‖² / mean‖a‖²) for the binary rows a of `profiles`.

    `rows` selects i and defaults to all profiles. `columns` selects j and defaults to `rows`.
    """
    left = profiles if rows is None else profiles[rows]
    right = left if columns is None else profiles[columns]
    # A sparse product is the faster one on a CPU, and a dense one on a GPU.
    factor = left if is_numpy_device(device) else to_dense(left, device)
    kernel = (2.0 * factor) @ to_dense(right.T, device)
    kernel -= convert_like(np.diff(right.indptr), kernel)
    kernel -= convert_like(np.diff(left.indptr), kernel)[:, None]
    kernel *= profiles.shape[0] / max(profiles.nnz, 1)
    xp = get_namespace(kernel)
    return np.exp(kernel, out=kernel) if xp is np else xp.exp(kernel)


def compute_integrated_kernel(
    data: Associations,
    entity_type: EntityType,
    indices: IntArray | None = None,
    device: str = "cpu",
) -> Array:
    """Return the GIP kernel, averaged with the external similarity wherever that is nonzero."""
    kernel = compute_gip_kernel(data.get_profiles(entity_type), indices, device=device)
    if (similarity := data.axis(entity_type).similarity) is None:
        return kernel
    if kernel.shape[0] < len(similarity):
        similarity = similarity[indices][:, indices]
    return blend_similarity(kernel, to_device(similarity, device))


def blend_similarity(kernel: Array, similarity: Array) -> Array:
    """Apply equations 10 and 11 to `kernel` in place."""
    kernel += similarity
    xp = get_namespace(kernel)
    if xp is np:
        return np.multiply(kernel, 0.5, out=kernel, where=similarity != 0)
    return xp.where(similarity == 0, kernel, kernel / 2)
