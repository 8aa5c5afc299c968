"""Selection and order of the entities in the heatmap and the network, for figures and pages."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster import hierarchy

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.typing import BoolArray, FloatArray, IntArray

HEATMAP_DISEASES, HEATMAP_MICROBES = 30, 36
NETWORK_LINKS, NETWORK_CANDIDATES, NETWORK_DISEASES = 9, 6, 5
#: The margins, raised minus lowered studies, at which a cell gets the next shade.
_SHADE_THRESHOLDS = (1, 2, 4)
_BROAD_RANKS = {"domain", "superkingdom", "kingdom", "phylum", "class", "order", "family"}


class HeatmapLayout(NamedTuple):
    """Axis indices in clustered order, and matrices of microbes × diseases."""

    diseases: IntArray
    microbes: IntArray
    link_mask: BoolArray
    #: From -3 (lowered) to 3 (raised). 0 means a tie or no direction.
    shades: IntArray
    candidate_mask: BoolArray
    #: Branches × 4 vertices × (leaf coordinate, height from 0 to 1).
    disease_dendrogram: FloatArray
    microbe_dendrogram: FloatArray


class NetworkLayout(NamedTuple):
    """Axis indices from top to bottom: linked microbes, then candidates; similar diseases."""

    microbes: IntArray
    diseases: IntArray


def build_heatmap_layout(
    associations: Associations,
    links: pd.DataFrame,
    candidates: pd.DataFrame,
    size: tuple[int, int] = (HEATMAP_DISEASES, HEATMAP_MICROBES),
) -> HeatmapLayout:
    """Cluster the `size` diseases and microbes of highest degree, preferring genera and below."""
    rows = np.argsort(-associations.degrees("disease"), kind="stable")[: size[0]]
    counts = associations.matrix[rows].sum(axis=0)
    is_broad = [identity.rank in _BROAD_RANKS for identity in associations.microbe_axis.identities]
    columns = np.lexsort((-counts, is_broad, counts == 0))[: size[1]]

    def build_mask(pairs: pd.DataFrame) -> BoolArray:
        indices = pairs["row"].to_numpy(), pairs["column"].to_numpy()
        matrix = build_indicator(*indices, associations.shape)
        return np.asarray(matrix[rows][:, columns].toarray().T > 0)

    link_mask, margins = build_mask(links), links["raised"] - links["lowered"]
    shades = np.zeros(link_mask.shape, dtype=int)
    for threshold in _SHADE_THRESHOLDS:
        shades += build_mask(links[margins >= threshold])
        shades -= build_mask(links[margins <= -threshold])
    # Both presence and direction contribute to the distance between two profiles.
    microbe_order, microbe_dendrogram = _cluster_profiles(np.hstack([link_mask, shades / 2]))
    disease_order, disease_dendrogram = _cluster_profiles(np.vstack([link_mask, shades / 2]).T)
    order = np.ix_(microbe_order, disease_order)
    matrices = link_mask[order], shades[order], build_mask(candidates)[order]
    dendrograms = disease_dendrogram, microbe_dendrogram
    return HeatmapLayout(rows[disease_order], columns[microbe_order], *matrices, *dendrograms)


def _cluster_profiles(profiles: FloatArray) -> tuple[IntArray, FloatArray]:
    """Return the leaf order and the branches of Ward's clustering."""
    if len(profiles) < 2:
        return np.arange(len(profiles)), np.zeros((0, 4, 2))
    linkage = hierarchy.linkage(profiles, "ward", optimal_ordering=True)
    dendrogram = hierarchy.dendrogram(linkage, no_plot=True)
    # SciPy's leaf coordinates are 5, 15, 25 and so on.
    x, y = (np.array(dendrogram["icoord"]) - 5) / 10, np.array(dendrogram["dcoord"])
    return np.array(dendrogram["leaves"]), np.stack([x, y / (y.max() or 1)], axis=-1)


def build_network_layout(
    associations: Associations, row: int, links: pd.DataFrame, candidates: pd.DataFrame
) -> NetworkLayout:
    """Select the nodes around disease `row`. Both tables must list their best pairs first."""
    linked, predicted = (
        pairs["column"].to_numpy()[pairs["row"].to_numpy() == row] for pairs in (links, candidates)
    )
    overlaps = associations.matrix @ np.bincount(linked, minlength=associations.shape[1])
    cosines = overlaps / np.sqrt(np.maximum(associations.degrees("disease"), 1))
    cosines[row] = 0
    nearest = np.argsort(-cosines, kind="stable")[:NETWORK_DISEASES]
    microbes = np.concatenate([linked[:NETWORK_LINKS], predicted[:NETWORK_CANDIDATES]])
    return NetworkLayout(microbes, nearest[cosines[nearest] > 0])
