"""Projection onto the ball ‖X‖_* ≤ radius."""

import numpy as np

from microbelink.core.backend import Array, convert_like, get_namespace, to_numpy


def project_nuclear_ball(matrix: Array, radius: float) -> Array:
    """Return the nearest matrix in the ball, by reducing every singular value by the same θ.

    With Z·Zᵀ = U·S²·Uᵀ, the projection is Z − U·min(θ/S, 1)·Uᵀ·Z, so only the Gram matrix of the
    shorter axis is decomposed.
    """
    is_tall = matrix.shape[0] > matrix.shape[1]
    gram = matrix.T @ matrix if is_tall else matrix @ matrix.T
    # SciPy's eigh is faster in single precision, but holds the GIL and blocks the other fits.
    eigenvalues, vectors = get_namespace(matrix).linalg.eigh(gram)
    singular = np.sqrt(np.maximum(to_numpy(eigenvalues), 0.0))
    if singular.sum() <= radius:
        return matrix
    # The θ for which Σ max(s − θ, 0) = radius.
    threshold = float(
        np.max((np.cumsum(singular[::-1]) - radius) / np.arange(1, len(singular) + 1))
    )
    zero_count = int(np.count_nonzero(singular <= threshold))
    scale = np.sqrt(1.0 - threshold / singular[zero_count:])
    factor = vectors[:, zero_count:] * convert_like(scale, matrix)
    if 2 * factor.shape[1] < factor.shape[0]:
        return (matrix @ factor) @ factor.T if is_tall else factor @ (factor.T @ matrix)
    return matrix @ (factor @ factor.T) if is_tall else (factor @ factor.T) @ matrix
