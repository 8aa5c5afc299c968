"""The base of the neural models: lazy PyTorch import, seeded sampling and factorized scores."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.backend import get_torch_device
from microbelink.core.typing import ENTITY_TYPES, FloatArray, IntArray, SparseMatrix
from microbelink.models.base import Model
from microbelink.models.parameters import define_parameter
from microbelink.similarity.gip import compute_integrated_kernel


@dataclass(kw_only=True, eq=False)
class NeuralModel(Model):
    """A model that trains in PyTorch, and then scores, copies and pickles without it."""

    uses_similarity = True

    seed: int = define_parameter(0, at_least=0)
    device: str = "cpu"

    @abstractmethod
    def _train_factors(
        self, data: Associations, rng: np.random.Generator
    ) -> tuple[FloatArray, FloatArray]:
        """Return the disease and microbe factors, whose inner products are the scores."""

    def check_params(self) -> None:
        """Raise `InputError` if a parameter is invalid, or PyTorch or `device` is unavailable."""
        super().check_params()
        get_torch_device(self.device, self.name)

    def _estimate_memory(self, data: Associations) -> float:
        # Both kernels, in double precision and then in single; and PyTorch's buffers.
        kernel_cells, cells = sum(n * n for n in data.shape), data.shape[0] * data.shape[1]
        return 13.0 * kernel_cells + 8.0 * cells + 1e8

    def _fit(self, data: Associations) -> None:
        import torch

        #: The loss (GATMDA) or the training AUROC (KGNMDA) after each epoch.
        self.history_: list[float] = []
        if data.matrix.nnz in (0, data.shape[0] * data.shape[1]):
            self.notes_.append(f"{self.name} needs known and unknown pairs, so all pairs tie.")
            self._factors = tuple(np.zeros((size, 1)) for size in data.shape)
            return
        # The steps are too small to parallelize, and one thread makes the scores reproducible.
        thread_count, mode = torch.get_num_threads(), torch.get_deterministic_debug_mode()
        torch.set_num_threads(1)
        if get_torch_device(self.device).type == "cuda":
            # A GPU otherwise adds in varying order, and training amplifies the rounding errors.
            torch.set_deterministic_debug_mode("warn")
        try:
            with torch.enable_grad():
                self._factors = self._train_factors(data, np.random.default_rng(self.seed))
        finally:
            torch.set_num_threads(thread_count)
            torch.set_deterministic_debug_mode(mode)

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        diseases, microbes = self._factors
        return np.asarray(diseases[rows] @ microbes[columns].T)


def compute_kernels(data: Associations) -> list[np.ndarray]:
    """Return the integrated disease and microbe kernels in single precision."""
    return [compute_integrated_kernel(data, kind).astype(np.float32) for kind in ENTITY_TYPES]


def sample_balanced_pairs(
    links: SparseMatrix, rng: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return the rows and columns of every link, then of equally many uniformly drawn non-links."""
    link_cells = np.sort(np.ravel_multi_index(links.nonzero(), links.shape))
    count, unknown_count = len(link_cells), links.shape[0] * links.shape[1] - len(link_cells)
    sampled = np.sort(
        rng.choice(unknown_count, count, replace=unknown_count < count, shuffle=False)
    )
    # The flat index of the nth non-link is n plus the number of links before it.
    sampled += np.searchsorted(link_cells - np.arange(count), sampled, side="right")
    return np.divmod(np.concatenate([link_cells, sampled]), links.shape[1])
