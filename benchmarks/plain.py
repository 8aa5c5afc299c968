"""The papers' algorithms in plain NumPy: float64, and a full SVD in every iteration.

These are the benchmarks' baselines and the tests' oracles, so they share no code with microbelink.
"""

import numpy as np
from scipy.special import log_ndtr


def compute_gip_kernel(profiles: np.ndarray) -> np.ndarray:
    sizes = (profiles**2).sum(axis=1)
    distances = sizes[:, None] + sizes[None, :] - 2 * profiles @ profiles.T
    return np.exp(-distances / sizes.mean())


def build_network(
    links: np.ndarray, diseases: np.ndarray | None = None, microbes: np.ndarray | None = None
) -> np.ndarray:
    """Return W by MNNMDA's equations 6 to 12."""
    kernels = [
        kernel
        if similarity is None
        else np.where(similarity != 0, (kernel + similarity) / 2, kernel)
        for kernel, similarity in (
            (compute_gip_kernel(links), diseases),
            (compute_gip_kernel(links.T), microbes),
        )
    ]
    return np.block([[kernels[0], links], [links.T, kernels[1]]])


def run_admm_step(
    w: np.ndarray, x: np.ndarray, y: np.ndarray, alpha: float, beta: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the next H, X and Y by MNNMDA's equations 21 to 25."""
    observed = w != 0
    unconstrained = y / beta + alpha / beta * (w * observed) + x
    h = np.clip(unconstrained - alpha / (alpha + beta) * (unconstrained * observed), 0, 1)
    u, s, vt = np.linalg.svd(h - y / beta)
    x = (u * np.maximum(s - 1 / beta, 0)) @ vt
    return h, x, y + beta * (x - h)


def solve_mnnmda(
    links: np.ndarray,
    diseases: np.ndarray | None = None,
    microbes: np.ndarray | None = None,
    alpha: float = 1.0,
    beta: float = 100.0,
    tol1: float = 0.1,
    tol2: float = 0.01,
    max_iterations: int = 299,
) -> tuple[np.ndarray, int]:
    """Return the scores and the iteration count."""
    h = x = y = w = build_network(links, diseases, microbes)
    previous, iterations, converged = 1.0, 0, False
    while iterations < max_iterations and not converged:
        h, new_x, y = run_admm_step(w, x, y, alpha, beta)
        size = float(np.linalg.norm(x))
        change = float(np.linalg.norm(new_x - x)) / size if size else np.inf
        converged = change <= tol1 and abs(change - previous) / max(1.0, previous) <= tol2
        x, previous, iterations = new_x, change, iterations + 1
    return h[: len(links), len(links) :], iterations


def project_nuclear_ball(matrix: np.ndarray, radius: float) -> np.ndarray:
    u, s, vt = np.linalg.svd(matrix, full_matrices=False)
    if s.sum() <= radius:
        return matrix
    thresholds = (np.cumsum(s) - radius) / np.arange(1, len(s) + 1)
    return (u * np.maximum(s - thresholds[s > thresholds][-1], 0)) @ vt


def compute_probit_loss(
    x: np.ndarray, labels: np.ndarray, sigma: float
) -> tuple[float, np.ndarray]:
    z = labels * x / sigma
    log_cdf = log_ndtr(z)
    hazard = np.exp(-(z**2) / 2 - np.log(2 * np.pi) / 2 - log_cdf)
    return -float(log_cdf[labels != 0].sum()), -labels / sigma * hazard


def complete_one_bit(
    labels: np.ndarray, sigma: float, radius: float, tolerance: float, max_iterations: int
) -> np.ndarray:
    """Minimize the probit loss by non-monotone spectral projected gradient."""
    x, step = np.zeros(labels.shape), 1.0
    loss, gradient = compute_probit_loss(x, labels, sigma)
    losses = [loss]
    for _ in range(max_iterations):
        target = project_nuclear_ball(x - step * gradient, radius)
        direction, fraction = target - x, 1.0
        converged = np.linalg.norm(direction) <= tolerance * min(step, 1) * np.linalg.norm(target)
        slope = (gradient * direction).sum()
        while True:
            loss, new_gradient = compute_probit_loss(x + fraction * direction, labels, sigma)
            if loss <= max(losses[-3:]) + 1e-4 * fraction * slope or fraction < 1e-15:
                break
            fraction /= 2
        displacement = fraction * direction
        curvature = (displacement * (new_gradient - gradient)).sum()
        step = np.clip((displacement**2).sum() / curvature, 1e-10, 1e5) if curvature > 0 else 1e5
        x, gradient = x + displacement, new_gradient
        losses.append(loss)
        if converged:
            break
    return x


def solve_bmcmda(
    links: np.ndarray,
    sigma: float = 0.2,
    rank_ratio: float = 1 / 3,
    groups: int = 5,
    tolerance: float = 1e-4,
    max_iterations: int = 40,
    seed: int = 0,
) -> np.ndarray:
    """Return the cross-fitted scores of the unknown pairs."""
    radius = np.sqrt(rank_ratio * min(links.shape) * links.size)
    group = np.random.default_rng(seed).integers(0, groups, links.shape, np.uint8)
    scores = np.zeros(links.shape)
    for index in range(groups):
        is_unobserved = (links == 0) & (group == index)
        labels = np.where(is_unobserved, 0.0, 2.0 * links - 1)
        latent = complete_one_bit(labels, sigma, radius, tolerance, max_iterations)
        scores[is_unobserved] = latent[is_unobserved]
    return scores
