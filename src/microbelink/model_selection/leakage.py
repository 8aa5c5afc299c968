"""Detection of similarity matrices that were computed from the labels."""

import numpy as np
import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.notes import Note, Severity
from microbelink.core.typing import ENTITY_TYPES, BoolArray, EntityType, FloatArray, SparseMatrix
from microbelink.similarity.gip import compute_gip_kernel

_MAX_ENTITIES = 400
#: Correlations at which a similarity is a function of a kernel, or shares half its variance.
_FUNCTION_CORRELATION, _MIXTURE_CORRELATION = 0.99, 0.5**0.5
#: Fewer cells than these reach those correlations by chance.
_FUNCTION_MIN_CELLS, _MIXTURE_MIN_CELLS = 10, 45
#: The estimate from one random split into halves is noisy enough to cause false positives.
_SPLIT_HALF_COUNT = 20


def check_similarities(associations: Associations, allow_leak: bool) -> list[str]:
    """Raise `InputError` for a leaking similarity, or return warnings if `allow_leak` is true."""
    leaks = [
        f"The {entity_type} similarity {reason}"
        for entity_type in ENTITY_TYPES
        if (reason := find_leak(associations, entity_type))
    ]
    if leaks and not allow_leak:
        raise InputError(
            f"{leaks[0]}, so it leaks the held-out links to every model.\n"
            "Omit it (the GIP kernel is recomputed in each fold), or pass `allow_leak=True`."
        )
    return [Note(f"LEAK: {leak}. The metrics are invalid.", Severity.WARNING) for leak in leaks]


def find_leak(associations: Associations, entity_type: EntityType) -> str | None:
    """Return the evidence that a similarity derives from the complete label matrix, or None."""
    if (similarity := associations.axis(entity_type).similarity) is None:
        return None
    rng = np.random.default_rng(0)
    covered = np.flatnonzero(np.count_nonzero(similarity, axis=1) > (similarity.diagonal() != 0))
    sample = np.sort(rng.permutation(covered)[:_MAX_ENTITIES])
    upper, all_profiles = np.triu_indices(len(sample), 1), associations.get_profiles(entity_type)
    values, profiles = similarity[np.ix_(sample, sample)][upper], all_profiles[sample]
    gip = compute_gip_kernel(all_profiles, sample)[upper]
    if len(values) and np.allclose(values, gip, rtol=0, atol=1e-3) and gip.min() < 0.99:
        return "is the GIP kernel of the complete label matrix"

    kernels = {"GIP": gip, **_compute_overlap_kernels(profiles)}
    degrees = np.diff(profiles.indptr)
    degree_factor = np.exp(-(degrees[upper[0]] + degrees[upper[1]]) / max(degrees.mean(), 1))
    # A file may keep only its largest values, so its nonzero cells are also tested separately.
    for mask in (np.ones(len(values), dtype=bool), values != 0):
        for name, kernel in kernels.items():
            cells = np.c_[values, kernel][mask]
            pearson = _compute_correlation(*cells.T)
            spearman = _compute_correlation(*pd.DataFrame(cells).rank().to_numpy().T)
            source = f"the {name} kernel of the complete label matrix"
            if (
                max(pearson, spearman) >= _FUNCTION_CORRELATION
                and len(cells) >= _FUNCTION_MIN_CELLS
            ):
                return f"is a function of {source}"
            if pearson < _MIXTURE_CORRELATION or len(cells) < _MIXTURE_MIN_CELLS:
                continue
            if name == "GIP":
                # The GIP kernel decreases with both degrees; a biological similarity does not.
                variables = np.c_[values, degree_factor, kernels["cosine"]][mask]
                is_leaked = _compute_partial_correlation(*variables.T) > 0.5
            else:
                # Independent data correlates with a kernel by at most the root of its reliability.
                is_leaked = pearson > _estimate_reliability(profiles, name, mask) ** 0.5 + 0.05
            if is_leaked:
                return f"is mostly {source} (r = {pearson:.2f})"
    return None


def _compute_overlap_kernels(profiles: SparseMatrix) -> dict[str, FloatArray]:
    """Return the upper triangle of each kernel, by name."""
    gram = (profiles @ profiles.T).toarray()
    left, right = np.triu_indices(len(gram), 1)
    degrees, overlaps = np.maximum(gram.diagonal(), 1), gram[left, right]
    return {
        "cosine": overlaps / np.sqrt(degrees[left] * degrees[right]),
        "Jaccard": overlaps / (degrees[left] + degrees[right] - overlaps),
        "shared-links": overlaps,
    }


def _estimate_reliability(profiles: SparseMatrix, kernel_name: str, mask: BoolArray) -> float:
    """Return the split-half reliability of a kernel, with the Spearman–Brown correction."""
    rng, correlations = np.random.default_rng(0), []
    for _ in range(_SPLIT_HALF_COUNT):
        halves = np.array_split(rng.permutation(profiles.shape[1]), 2)
        kernels = (_compute_overlap_kernels(profiles[:, half])[kernel_name] for half in halves)
        correlations.append(_compute_correlation(*(kernel[mask] for kernel in kernels)))
    correlation = max(float(np.mean(correlations)), 0)
    return 2 * correlation / (1 + correlation)


def _compute_correlation(x: FloatArray, y: FloatArray) -> float:
    """Return Pearson's correlation, or 0 if a variable is empty or constant."""
    return float(np.corrcoef(x, y)[0, 1]) if len(x) and np.ptp(x) and np.ptp(y) else 0.0


def _compute_partial_correlation(x: FloatArray, y: FloatArray, control: FloatArray) -> float:
    x_control, y_control = _compute_correlation(x, control), _compute_correlation(y, control)
    scale = max((1 - x_control**2) * (1 - y_control**2), 1e-12) ** 0.5
    return float((_compute_correlation(x, y) - x_control * y_control) / scale)
