"""GATMDA's network, with attention computed only along the edges.

A layer is H′ = ELU((H + N)·W₁) + ELU([H‖N]·W₂), where N is the attention-weighted sum of the
neighbors' rows. That sum commutes with the weights, so H is projected first and the wide N of the
first layer is never formed.
"""

from collections.abc import Callable, Sequence
from math import sqrt
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import elu, leaky_relu

from microbelink.core.arrays import build_indicator, split_row_blocks
from microbelink.core.typing import SparseMatrix

_EXTRA_CELLS = 1 << 20
_CACHE_CELLS = 1 << 17


class Dropout:
    """Masks of 0 and 1/(1 − rate), each a window at a random offset into one seeded array.

    Each mask has the distribution of an independent draw, and needs no allocation.
    """

    def __init__(
        self, rate: float, max_size: int, rng: np.random.Generator, device: torch.device
    ) -> None:
        self._rng = rng
        is_kept = rng.random(max_size + _EXTRA_CELLS, dtype=np.float32) >= rate
        self._cells = torch.from_numpy(is_kept * np.float32(1 / (1 - rate))).to(device)

    def draw_mask(self, values: Tensor) -> Tensor:
        start = int(self._rng.integers(len(self._cells) - values.numel()))
        return self._cells[start : start + values.numel()].view_as(values)

    def __call__(self, values: Tensor) -> Tensor:
        return values * self.draw_mask(values)


class _DroppedProducts(torch.autograd.Function):
    """The products of a constant H with two weight matrices, after one and after two dropouts.

    Each row block of H is masked while it is in the CPU cache, and again in the backward pass,
    which is faster than storing the masked copies.
    """

    @staticmethod
    def forward(ctx: Any, row_blocks: Sequence[Tensor], dropout: Dropout, *weights: Tensor) -> Any:
        ctx.blocks = [(h, dropout.draw_mask(h), dropout.draw_mask(h)) for h in row_blocks]
        once, twice = [], []
        for block, first_mask, second_mask in ctx.blocks:
            masked = block * first_mask
            once.append(masked @ weights[0])
            twice.append(masked.mul_(second_mask) @ weights[1])
        return torch.cat(once), torch.cat(twice)

    @staticmethod
    def backward(ctx: Any, *output_gradients: Tensor) -> Any:
        once, twice = (tensor.new_zeros(tensor.shape[::-1]) for tensor in output_gradients)
        rows = slice(0, 0)
        for block, first_mask, second_mask in ctx.blocks:
            rows = slice(rows.stop, rows.stop + len(block))
            masked = block * first_mask
            once.addmm_(output_gradients[0][rows].T, masked)
            twice.addmm_(output_gradients[1][rows].T, masked.mul_(second_mask))
        return None, None, once.T, twice.T


class AttentionNetwork:
    """Nodes are the diseases and then the microbes; `features` are the diagonal blocks of H."""

    def __init__(
        self,
        links: SparseMatrix,
        features: Sequence[np.ndarray],
        layers: int,
        width: int,
        dropout: float,
        rng: np.random.Generator,
        device: torch.device,
    ) -> None:
        def init_glorot(inputs: int, outputs: int) -> Tensor:
            limit = sqrt(6 / (inputs + outputs))
            return make_parameter(rng.uniform(-limit, limit, (inputs, outputs)))

        def make_parameter(start: np.ndarray) -> Tensor:
            return torch.tensor(start, dtype=torch.float32, device=device, requires_grad=True)

        self._sizes, self._width = list(links.shape), width
        node_count = sum(self._sizes)
        rows, columns = links.nonzero()
        ends, loops = (rows, columns + links.shape[0]), np.arange(node_count)
        graph = build_indicator(np.r_[*ends, loops], np.r_[*ends[::-1], loops], (node_count,) * 2)
        edges = torch.tensor(np.stack(graph.nonzero()), dtype=torch.int64, device=device)
        self._centers, self._neighbors = edges
        self._features = [torch.from_numpy(block).to(device) for block in features]
        cells = _CACHE_CELLS if device.type == "cpu" else node_count * node_count
        self._row_blocks = [
            [h[block] for block in split_row_blocks(len(h), len(h), cells)] for h in self._features
        ]
        block_size = max(blocks[0].numel() for blocks in self._row_blocks)
        max_size = max(len(self._centers), node_count * width, block_size)
        self._dropout = Dropout(dropout, max_size, rng, device)
        #: For each layer: u, v, b, W₁ and W₂.
        self.layers: list[tuple[Tensor, ...]] = []
        for n in [node_count] + [width] * (layers - 1):
            attention = init_glorot(n, 1), init_glorot(n, 1), make_parameter(np.zeros(1))
            self.layers.append((*attention, init_glorot(n, width), init_glorot(2 * n, width)))
        self.decoder = init_glorot(layers * width, layers * width)

    def get_parameters(self) -> list[Tensor]:
        return [*(tensor for layer in self.layers for tensor in layer), self.decoder]

    def compute_factors(self, training: bool) -> tuple[Tensor, Tensor]:
        """Return Z_d·W and Z_m."""
        drop: Callable[[Tensor], Tensor] = self._dropout if training else lambda values: values
        outputs: list[Tensor] = []
        for u, v, bias, sum_weights, concat_weights in self.layers:
            self_part, neighbor_part = concat_weights.chunk(2)
            w_self = torch.cat([u, v, sum_weights, self_part], dim=1)
            w_message = torch.cat([sum_weights, neighbor_part], dim=1)
            if outputs:
                masked = drop(outputs[-1])
                self_terms, message_terms = masked @ w_self, drop(masked) @ w_message
            else:
                self_terms, message_terms = self._project_features(w_self, w_message, training)
            left, right, self_terms = self_terms.split_with_sizes([1, 1, 2 * self._width], dim=1)
            attention = drop(self._compute_attention(left.flatten() + bias, right.flatten()))
            messages = attention[:, None] * message_terms.index_select(0, self._neighbors)
            summed, joined = elu(self_terms.index_add(0, self._centers, messages)).chunk(2, dim=1)
            outputs.append(summed + joined)
        joint = torch.cat(outputs, dim=1)
        return joint[: self._sizes[0]] @ self.decoder, joint[self._sizes[0] :]

    def _project_features(self, w_self: Tensor, w_message: Tensor, training: bool) -> list[Tensor]:
        """Return the first layer's two products, skipping the zero blocks of H."""
        parts = (w.split_with_sizes(self._sizes) for w in (w_self, w_message))
        products = [
            _DroppedProducts.apply(blocks, self._dropout, *weights)
            if training
            else [h @ w for w in weights]
            for h, blocks, *weights in zip(self._features, self._row_blocks, *parts, strict=True)
        ]
        return [torch.cat(pair) for pair in zip(*products, strict=True)]

    def _compute_attention(self, left: Tensor, right: Tensor) -> Tensor:
        """Return the softmax of LeakyReLU(u·hᵢ + v·hⱼ + b) over the edges of each center node i."""
        centers, zeros = self._centers, torch.zeros_like(left)
        sums = left.index_select(0, centers) + right.index_select(0, self._neighbors)
        logits = leaky_relu(sums, 0.2)
        max_logits = zeros.scatter_reduce(0, centers, logits.detach(), "amax", include_self=False)
        weights = (logits - max_logits.index_select(0, centers)).exp()
        return weights / zeros.index_add(0, centers, weights).index_select(0, centers)
