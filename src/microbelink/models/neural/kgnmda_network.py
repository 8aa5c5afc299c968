"""KGNMDA's network, optimized for small batches.

Diseases and microbes share one batched pass. All weights are views of one vector, so the penalty,
the clipping and Adam are one operation each, and only the gathered embeddings enter autograd.
"""

from collections.abc import Sequence
from math import prod, sqrt

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from microbelink.core.arrays import split_row_blocks
from microbelink.core.backend import to_numpy
from microbelink.core.typing import FloatArray, IntArray

_MAX_GRADIENT_NORM = 5.0
_BLOCK_CELLS = 1 << 22


class KnowledgeNetwork:
    """Nodes are the diseases, the microbes, and then the rest of the graph.

    `neighbors` and `relations` hold each node's sampled edges, and `features` the two kernels.
    """

    def __init__(
        self,
        neighbors: IntArray,
        relations: IntArray,
        features: Sequence[np.ndarray],
        width: int,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        self._features = [torch.from_numpy(kernel).to(device) for kernel in features]
        self._sample_size, (diseases, microbes) = neighbors.shape[1], map(len, features)
        roots = np.arange(diseases + microbes)
        hop1 = neighbors[roots]
        # The embeddings of a root: its query, itself, and its first and second hops.
        hop2 = neighbors[hop1].reshape(len(roots), -1)
        embedding_ids = [len(neighbors) + roots, roots, hop1, hop2]
        relation_ids = [relations[roots], relations[hop1].reshape(len(roots), -1)]
        self._embedding_ids, self._relation_ids = (
            torch.tensor(np.column_stack(ids), dtype=torch.int64, device=device)
            for ids in (embedding_ids, relation_ids)
        )
        self._offsets = torch.tensor([[0], [diseases]], device=device)

        matrices = {
            "embeddings": (len(neighbors) + len(roots), width),
            "relations": (int(relations.max()) + 1, width),
            "first": (2, 2 * width, width),
            "second": (2, 2 * width, width),
            "output": (2, width, width),
            "disease_output": (diseases, width),
            "microbe_output": (microbes, width),
        }
        biases = {"first_bias": (2, 1, width), "second_bias": (2, 1, width), "bias": (width,)}
        scales = {name: sqrt(2 / sum(shape[-2:])) for name, shape in matrices.items()}
        start = [rng.normal(0, scales[name], prod(shape)) for name, shape in matrices.items()]
        self._penalized_count = sum(map(len, start))
        start += [np.zeros(prod(shape)) for shape in biases.values()]
        self.weights = torch.tensor(np.concatenate(start), dtype=torch.float32, device=device)
        self.weights.grad = self._gradient = torch.zeros_like(self.weights)
        #: Views of `weights`, whose gradients are the same views of its gradient.
        self.parts: dict[str, Tensor] = {}
        offset = 0
        for name, shape in (matrices | biases).items():
            cells = slice(offset, offset := offset + prod(shape))
            self.parts[name] = part = self.weights[cells].view(shape).detach().requires_grad_()
            part.grad = self._gradient[cells].view(shape)
        self._embedding_gradient = self._gradient[: len(start[0])].view(-1, width)

    def set_gradient(self, pairs: Tensor, labels: Tensor, penalty: float) -> None:
        """Store the clipped gradient of cross-entropy + penalty·Σw². `pairs` is (rows, columns)."""
        count, gradient = self._penalized_count, self._gradient
        torch.mul(self.weights[:count], 2 * penalty, out=gradient[:count])
        gradient[count:] = 0.0
        embedding_ids, embedded = self._gather_embeddings(pairs)
        diseases, microbes = self._project_pairs(pairs, embedded.requires_grad_())
        logits = (diseases * microbes + self.parts["bias"]).sum(dim=1)
        binary_cross_entropy_with_logits(logits, labels).backward()  # type: ignore[no-untyped-call]
        assert embedded.grad is not None
        self._embedding_gradient.index_add_(0, embedding_ids, embedded.grad)
        if (norm := float(gradient.dot(gradient).sqrt())) > _MAX_GRADIENT_NORM:
            gradient *= _MAX_GRADIENT_NORM / norm

    @torch.no_grad()
    def compute_factors(self) -> tuple[FloatArray, FloatArray]:
        """Return z_d·W_d and z_m·W_m of every entity, each with a last column for the bias."""
        sizes = [len(kernel) for kernel in self._features]
        # Both axes are processed together, so the indices of the shorter one wrap around.
        all_pairs = torch.stack([torch.arange(max(sizes)) % size for size in sizes])
        cells = self._embedding_ids.shape[1] * len(self.parts["bias"])
        blocks = []
        for block in split_row_blocks(max(sizes), cells, _BLOCK_CELLS):
            pairs = all_pairs[:, block].to(self.weights.device)
            _, embedded = self._gather_embeddings(pairs)
            blocks.append(torch.stack(self._project_pairs(pairs, embedded)))
        diseases, microbes = to_numpy(torch.cat(blocks, dim=1))
        return (
            np.c_[diseases, np.full(len(diseases), float(self.parts["bias"].sum()))][: sizes[0]],
            np.c_[microbes, np.ones(len(microbes))][: sizes[1]],
        )

    def _gather_embeddings(self, pairs: Tensor) -> tuple[Tensor, Tensor]:
        ids = self._embedding_ids.index_select(0, (pairs + self._offsets).flatten()).flatten()
        return ids, self.parts["embeddings"].detach().index_select(0, ids)

    def _project_pairs(self, pairs: Tensor, embedded: Tensor) -> list[Tensor]:
        """Return z·W for the diseases and for the microbes of `pairs`."""
        parts, k = self.parts, self._sample_size
        roots, width = pairs.numel(), embedded.shape[1]
        query, inner, outer = embedded.view(roots, -1, width).split_with_sizes([1, 1 + k, k * k], 1)
        relation_ids = self._relation_ids.index_select(0, (pairs + self._offsets).flatten())
        affinity = (query.squeeze(1) @ parts["relations"].T).relu().gather(1, relation_ids)
        near, far = affinity.view(roots, 1 + k, k, 1).split_with_sizes([1, k], 1)

        def apply_layer(name: str, center: Tensor, aggregated: Tensor) -> Tensor:
            joined = torch.cat([center, aggregated], dim=2).view(2, -1, 2 * width)
            return torch.baddbmm(parts[f"{name}_bias"], joined, parts[name])

        sums = [(near * inner[:, None, 1:]).sum(2), (far * outer.view(roots, k, k, -1)).sum(2)]
        hidden = apply_layer("first", inner, torch.cat(sums, dim=1)).relu()
        center, first_hop = hidden.view(roots, 1 + k, width).split_with_sizes([1, k], 1)
        hidden = apply_layer("second", center, (near * first_hop[:, None]).sum(2)).tanh()
        outputs = parts["disease_output"], parts["microbe_output"]
        terms = zip(hidden @ parts["output"], self._features, pairs, outputs, strict=True)
        return [torch.addmm(z, kernel.index_select(0, rows), w) for z, kernel, rows, w in terms]
