"""MNNMDA's published run in closed form, where norm bounds prove that it takes two iterations.

From X = Y = W the first H is min(cW, 1), with c = 1 + 1/(α + β). So Z = κW − E, where κ = c − τ,
τ = 1/β, and the sparse E is the excess over the upper bound. Then X = Z + R, where ‖R‖₂ ≤ τ. The
scores need one block of R, and the report needs only its inner products.
"""

from math import sqrt

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from microbelink.core.backend import split_cache_blocks, sum_products
from microbelink.core.typing import FloatArray
from microbelink.solvers.admm import IterationStatistics, compute_next_h
from microbelink.solvers.convergence import SolverReport
from microbelink.solvers.shrinkage import Spectrum, compute_complement_weights, shrink_values


def solve_in_closed_form(
    w: FloatArray,
    counts: FloatArray,
    disease_count: int,
    alpha: float,
    beta: float,
    tol1: float,
    tol2: float,
) -> tuple[FloatArray, SolverReport] | None:
    """Return the scores and the report of `BoundedCompletion.run_published`, overwriting `w`.

    Return None, with `w` unchanged, if the closed form does not apply.
    """
    size, scale, tau = len(w), np.sqrt(counts), 1 / beta
    upper, lower = slice(0, disease_count), slice(disease_count, size)
    growth = 1 + 1 / (alpha + beta)
    kappa = growth - tau
    # A kernel cell that underflows to 0 is unobserved, and would need R outside the block.
    if kappa < 0.5 or min(w[upper, upper].min(), w[lower, lower].min()) <= 0:
        return None

    rows, columns = np.divmod(np.flatnonzero(w > 1 / growth), size)
    bounds, clipped = scale[rows] * scale[columns], w[rows, columns]
    excess = (growth * clipped - 1) * bounds
    blocks = split_cache_blocks(w)
    w_w = sum(float(np.einsum("i,ij,j->", counts[b], w[b] * w[b], counts)) for b in blocks)
    # ‖Z − W‖², and an upper bound on ‖R‖.
    cross_term = (excess * (2 * (1 - kappa) * clipped * bounds + excess)).sum()
    offset = float((1 - kappa) ** 2 * w_w + cross_term)
    max_r_norm = tau * sqrt(size)
    contraction = alpha / (alpha + beta)
    if not _is_stop_guaranteed(sqrt(w_w), sqrt(offset), max_r_norm, contraction, tol1, tol2):
        return None

    bound = np.outer(scale[upper], scale[lower])
    links = w[upper, lower] * bound
    for block in blocks:
        w[block] *= (kappa * scale[block])[:, None] * scale
    w[rows, columns] -= excess
    z = w[upper, lower].copy()

    spectrum = Spectrum(w)
    values, shrunk = spectrum.values, shrink_values(spectrum.values, tau)
    low_indices = np.flatnonzero(values < tau)
    weights = compute_complement_weights(values[low_indices], tau)
    factor = np.ascontiguousarray(spectrum.compute_factor(low_indices, weights))
    # R = FFᵀ − τI. SciPy's BLAS threads are running, and NumPy's would compete with them.
    r = blas.dgemm(1.0, factor[lower].T, factor[upper].T, trans_a=1).T

    in_kernels = (rows < disease_count) == (columns < disease_count)
    in_links = ~in_kernels & (rows < disease_count)
    e = sparse.csr_array((excess[in_kernels], (rows[in_kernels], columns[in_kernels])), w.shape)
    r_e = sum_products(e @ factor, factor) - tau * float(excess[rows == columns].sum())
    link_cells = rows[in_links], columns[in_links] - disease_count
    r_e += 2 * float((excess[in_links] * r[link_cells]).sum())
    r_r, r_z = (float(((shrunk - values) * term).sum()) for term in (shrunk - values, values))
    r_w = (r_z + r_e) / kappa
    squared_change = max(r_r + 2 * (r_z - r_w) + offset, 0.0)
    unobserved = r * (links == 0)
    squared_error = squared_change - 2 * sum_products(unobserved, unobserved)
    step = IterationStatistics(
        float(np.abs(shrunk).sum()) + alpha / 2 * squared_error,
        sqrt(squared_change),
        sqrt(max(tau * tau * w_w - 2 * tau * r_w + r_r, 0.0)),
        sqrt(float((shrunk * shrunk).sum())),
    )
    residuals = {"change": step.change / sqrt(w_w), **step.compute_residuals(beta, size)}

    r *= 2
    r += z
    scores = compute_next_h(r, links, bound, alpha, beta)
    scores /= bound
    return scores, SolverReport(2, True, (step.objective,), residuals)


def _is_stop_guaranteed(
    w_norm: float, offset: float, max_r_norm: float, contraction: float, tol1: float, tol2: float
) -> bool:
    """Return whether the stopping rule must fail in iteration 1 and hold in iteration 2.

    `w_norm` is ‖W‖ and `offset` is ‖Z − W‖. The first change is at most ‖Z − W‖ + ‖R‖. The H step
    and shrinkage are non-expansive, and the H step changes Z by at most contraction·‖Z − W‖, so the
    second change is at most that plus 3‖R‖.
    """
    first = (offset + max_r_norm) / w_norm
    if first >= 1 - tol2:
        return False
    second = (contraction * offset + 3 * max_r_norm) / (w_norm - offset - max_r_norm)
    return second <= tol1 and max(first, second) <= tol2
