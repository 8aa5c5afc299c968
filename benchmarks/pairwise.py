"""Pair-by-pair functional similarities: benchmark baselines and test oracles."""

import numpy as np


def compute_association_index(
    left: np.ndarray, right: np.ndarray, sources: np.ndarray, targets: np.ndarray
) -> float:
    """Return the index of two genomes' family masks, for the edges `sources`–`targets`."""
    unique_to = (left & ~right).astype(np.int8) - (right & ~left)
    edge_signs = unique_to.take(sources) * unique_to.take(targets)
    return np.count_nonzero(edge_signs < 0) / max(np.count_nonzero(edge_signs), 1)


def scale_scores(sources: list, targets: list, scores: list[float]) -> dict:
    """Return equation 4, as a mapping from each gene to its neighbors' scores."""
    low, high, scaled = min(scores), max(scores), {}
    for a, b, score in zip(sources, targets, scores, strict=True):
        value = max((score - low) / (high - low), scaled.get(a, {}).get(b, 0))
        scaled.setdefault(a, {})[b] = scaled.setdefault(b, {})[a] = value
    return scaled


def compute_functional_similarity(left: list, right: list, scaled: dict) -> float:
    """Return equations 2, 3 and 5 for two diseases' genes."""

    def find_best_score(gene, genes):
        neighbors = scaled.get(gene, {})
        return 1 if gene in genes else max(neighbors.get(other, 0) for other in genes)

    total = sum(find_best_score(gene, right) for gene in left)
    total += sum(find_best_score(gene, left) for gene in right)
    return total / (len(left) + len(right))
