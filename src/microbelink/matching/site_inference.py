"""Inference of a signature's body site from its taxa, by a tempered naive Bayes classifier."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import softmax

from microbelink.core.arrays import build_indicator
from microbelink.core.typing import SparseMatrix
from microbelink.matching.alignment import Hits
from microbelink.matching.vectors import SignatureVectors

#: The probability at which a site is inferred. `benchmarks/match.py site` back-tests it.
MIN_SITE_PROBABILITY = 0.95
#: In inference, a longer list is no more certain than one with this many features.
MAX_FEATURE_COUNT = 20
#: The number of signatures with a site that inference requires. With 200 it is 91% accurate.
MIN_SIGNATURE_COUNT = 1000
#: The part of a signature's weight that is independent of its site.
_MIN_WEIGHT = 0.05


def compute_site_probabilities(
    vectors: SignatureVectors,
    queries: SparseMatrix,
    smoothing: float = 100.0,
    likelihood_weight: float = 0.5,
    max_feature_count: float = np.inf,
) -> pd.DataFrame:
    """Return the probability of each body site (columns) for each row of `queries`.

    `smoothing` is the number of pseudo-records, drawn from all sites, added to each site's taxon
    counts. `likelihood_weight` scales the log-likelihood against the log prior.
    `benchmarks/match.py tune` selected both defaults. The likelihood of a query with more than
    `max_feature_count` features is scaled down to that count.
    """
    training = vectors.select_signatures(vectors.sites != "")
    codes, sites = pd.factorize(training.sites, sort=True)
    membership = build_indicator(codes, np.arange(len(codes)), (len(sites), len(codes)))
    counts = _merge_directions(membership @ training.matrix).toarray()
    totals = counts.sum(axis=0)
    observed = np.flatnonzero(totals)
    smoothed = counts[:, observed] + smoothing * totals[observed] / totals.sum()
    features = _merge_directions(queries)[:, observed]
    log_likelihood = features @ np.log(smoothed / smoothed.sum(axis=1, keepdims=True)).T
    # The taxa of one study are correlated, so each additional taxon adds less information.
    counts = np.maximum(features.sum(axis=1), 1)
    log_likelihood *= (np.sqrt(np.minimum(counts, max_feature_count)) / counts)[:, None]
    logits = likelihood_weight * log_likelihood + np.log(np.bincount(codes))
    return pd.DataFrame(softmax(logits, axis=1), columns=sites)


def _merge_directions(matrix: SparseMatrix) -> SparseMatrix:
    raised, lowered = np.arange(matrix.shape[1]).reshape(2, 2, -1).swapaxes(0, 1)
    return matrix[:, raised.ravel()] + matrix[:, lowered.ravel()]


def infer_site(vectors: SignatureVectors, hits: Hits) -> str | None:
    """Return the body site of `hits`, or None if they do not identify one reliably."""
    sites = vectors.sites[vectors.sites != ""]
    if len(sites) < MIN_SIGNATURE_COUNT or len(set(sites)) < 2 or not len(hits.columns):
        return None
    probabilities = compute_site_probabilities(
        vectors, vectors.encode_hits(hits), max_feature_count=MAX_FEATURE_COUNT
    ).iloc[0]
    return str(probabilities.idxmax()) if probabilities.max() >= MIN_SITE_PROBABILITY else None


def weight_by_site(vectors: SignatureVectors, hits: Hits) -> SignatureVectors:
    """Give each site a total weight in proportion to its probability for `hits`.

    Without this, any list of oral taxa would be significant for every disease studied in the
    mouth. A signature with no site keeps the weight 1.
    """
    has_site = vectors.sites != ""
    codes, sites = pd.factorize(vectors.sites[has_site], sort=True)
    if len(sites) < 2:
        return vectors
    probabilities = compute_site_probabilities(vectors, vectors.encode_hits(hits)).to_numpy()[0]
    ratios = probabilities * len(codes) / np.bincount(codes)
    weights = np.ones(len(has_site))
    weights[has_site] = _MIN_WEIGHT + (1 - _MIN_WEIGHT) * ratios[codes]
    return replace(vectors, weights=weights)
