"""P-values for the weighted overlap between a list of hits and each disease.

Under the null hypothesis each hit is replaced by a taxon of the same rank, sampled in proportion
to the number of the site's signatures that report it in each direction. The samples are
independent, so the null distribution is a convolution and needs no seed. Sampling with
replacement makes the test slightly conservative.
"""

import numpy as np
import pandas as pd
from scipy import fft, sparse

from microbelink.core.arrays import split_row_blocks
from microbelink.core.entities import Entities
from microbelink.core.typing import FloatArray, IntArray, SparseMatrix
from microbelink.matching.alignment import Hits
from microbelink.matching.vectors import SignatureVectors

#: Each disease's weights are rounded up to integers from 0 to this value.
_MAX_LEVEL = 24
#: Smaller probabilities are below the rounding error of the Fourier transform.
MIN_P_VALUE = 1e-12
#: The probability that lies outside the window of a convolution.
_TRUNCATION_ERROR = 1e-15


def compute_p_values(
    vectors: SignatureVectors, hits: Hits, microbe_axis: Entities, diseases: IntArray | None = None
) -> FloatArray:
    """Return, for each disease, the null probability of at least the observed overlap.

    If `diseases` is specified, the other diseases are not tested and have the value 1.
    """
    microbe_count = len(microbe_axis)
    # The items to sample are three blocks of microbes: raised, lowered, and with no direction.
    raised, lowered = np.split(vectors.weights @ vectors.matrix[:, : 2 * microbe_count], 2)
    frequencies = np.concatenate([raised, lowered, raised + lowered])
    hit_items = hits.columns + microbe_count * np.array([2, 0, 1])[hits.signs]
    hit_items = hit_items[frequencies[hit_items] > 0]
    # A stratum is the directed items of one rank, or its undirected items.
    ranks = pd.factorize(np.array([taxon.rank for taxon in microbe_axis.identities], object))[0]
    strata = np.where(frequencies > 0, np.concatenate([2 * ranks, 2 * ranks, 2 * ranks + 1]), -1)
    is_eligible = np.isin(strata, strata[hit_items])
    if hits.tested is not None:
        is_eligible &= np.tile(np.isin(np.arange(microbe_count), hits.tested), 3)
    pool = np.flatnonzero(is_eligible)

    p_values = np.ones(vectors.disease_count)
    studied = np.flatnonzero(vectors.study_counts) if diseases is None else diseases
    directed = vectors.profiles[:, : 2 * microbe_count]
    undirected = directed[:, :microbe_count] + directed[:, microbe_count:]
    weights = sparse.hstack([directed, undirected], format="csr")[:, pool]
    width = _MAX_LEVEL * len(hit_items)
    for block in split_row_blocks(len(studied), width) if len(hit_items) else ():
        levels = _round_weights(weights[studied[block]])
        p_values[studied[block]] = compute_tail_probabilities(
            levels, frequencies[pool], strata[pool], np.searchsorted(pool, hit_items)
        )
    return p_values


def _round_weights(weights: SparseMatrix) -> SparseMatrix:
    """Scale each row to a maximum of `_MAX_LEVEL`, and round up."""
    maxima = np.repeat(weights.max(axis=1).toarray(), np.diff(weights.indptr))
    levels = np.ceil(weights.data / maxima * _MAX_LEVEL - 1e-9).astype(np.intp)
    return sparse.csr_array((levels, weights.indices, weights.indptr), weights.shape)


def compute_tail_probabilities(
    levels: SparseMatrix, frequencies: FloatArray, strata: IntArray, hit_items: IntArray
) -> FloatArray:
    """Return, for each row of `levels`, the probability of a sum at least that of `hit_items`.

    Each item is resampled from its stratum in proportion to `frequencies`.
    """
    observed = levels[:, hit_items].sum(axis=1)
    p_values, has_overlap = np.ones(len(observed)), observed > 0
    if not has_overlap.any():
        return p_values
    entries, values = levels[has_overlap].tocoo(), np.arange(levels.max() + 1)
    draw_counts = np.bincount(strata[hit_items], minlength=strata.max() + 1)
    probabilities = frequencies / np.bincount(strata, frequencies)[strata]
    # Strata × rows × levels: the distribution of one draw.
    histograms = np.zeros((len(draw_counts), entries.shape[0], len(values)))
    cells = strata[entries.col], entries.row, entries.data
    np.add.at(histograms, cells, probabilities[entries.col])
    histograms[:, :, 0] += 1 - histograms.sum(axis=2)

    # By Bernstein's inequality the sum lies within `radius` of its mean, so a circular
    # convolution of that width suffices. With thousands of hits it is far below the full range.
    means, log_error = histograms @ values, -np.log(_TRUNCATION_ERROR)
    variance = (draw_counts @ (histograms @ values**2 - means**2)).max()
    offset = values[-1] * log_error / 3
    radius = int(offset + np.sqrt(offset**2 + 2 * variance * log_error)) + 2
    size = fft.next_fast_len(min(2 * radius, len(values) * len(hit_items)), real=True)
    spectrum = np.ones((entries.shape[0], size // 2 + 1), dtype=complex)
    for stratum in np.flatnonzero(draw_counts):
        spectrum *= fft.rfft(histograms[stratum], size) ** draw_counts[stratum]
    starts = np.maximum((draw_counts @ means).astype(np.intp) - radius, 0)[:, None]
    in_tail = starts + (np.arange(size) - starts) % size >= observed[has_overlap, None]
    p_values[has_overlap] = (fft.irfft(spectrum, size) * in_tail).sum(axis=1)
    return np.clip(p_values, MIN_P_VALUE, 1.0)
