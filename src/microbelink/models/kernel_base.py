"""The heterogeneous network of the kernel methods, with duplicate entities merged into one node."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from microbelink.core.arrays import take_block
from microbelink.core.associations import Associations
from microbelink.core.backend import Array
from microbelink.core.typing import ENTITY_TYPES, FloatArray, IntArray, SparseMatrix
from microbelink.models.base import Model
from microbelink.similarity.duplicates import find_duplicate_profiles
from microbelink.similarity.gip import compute_integrated_kernel


class Nodes(NamedTuple):
    """The nodes of one entity type."""

    #: On the model's device.
    kernel: Array
    #: The number of entities in each node, which is its weight in a sum over entities.
    counts: FloatArray

    def propagate_profiles(self, profiles: SparseMatrix) -> FloatArray:
        """Return `profiles` times the kernel, summed over entities: A·M, or Aᵀ·D."""
        return np.asarray((profiles * self.counts).tocsr() @ self.kernel)


@dataclass(kw_only=True, eq=False)
class KernelModel(Model):
    """A model of only the links A and the kernels D and M, so duplicate entities score equally."""

    uses_similarity = True
    #: The peak memory, as a multiple of one dense matrix of the whole network.
    _network_copies: ClassVar[float]

    @abstractmethod
    def _score_nodes(self, links: SparseMatrix, diseases: Nodes, microbes: Nodes) -> FloatArray:
        """Return the scores of disease nodes × microbe nodes. The kernels may be overwritten."""

    def _get_device(self) -> str:
        return "cpu"

    def _estimate_memory(self, data: Associations) -> float:
        bytes_per_cell, size = 8 * self._network_copies, sum(data.shape)
        # Duplicates are counted only if the upper bound exceeds the limit.
        if bytes_per_cell * size**2 > self.max_gb * 1e9:
            size = sum(len(find_duplicate_profiles(data, kind).first) for kind in ENTITY_TYPES)
        return bytes_per_cell * size**2

    def _fit(self, data: Associations) -> None:
        diseases, microbes = duplicates = [find_duplicate_profiles(data, t) for t in ENTITY_TYPES]
        device = self._get_device()
        nodes = (
            Nodes(compute_integrated_kernel(data, kind, first, device), counts.astype(np.float64))
            for kind, (first, _, counts) in zip(ENTITY_TYPES, duplicates, strict=True)
        )
        links = data.matrix[diseases.first][:, microbes.first]
        self._disease_nodes, self._microbe_nodes = diseases.group, microbes.group
        self._node_scores = self._score_nodes(links, *nodes)

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return take_block(
            self._node_scores, self._disease_nodes[rows], self._microbe_nodes[columns]
        )
