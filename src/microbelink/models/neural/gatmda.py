"""GATMDA: graph attention with inductive matrix completion."""

from dataclasses import dataclass

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.backend import get_torch_device, to_numpy
from microbelink.core.progress import track_progress
from microbelink.core.typing import FloatArray, IntArray
from microbelink.models.neural.base import NeuralModel, compute_kernels, sample_balanced_pairs
from microbelink.models.parameters import define_parameter


@dataclass(kw_only=True, eq=False)
class GATMDA(NeuralModel):
    """Graph attention over the links, with inductive matrix completion. Requires PyTorch.

    An entity's input features are its row of the kernel, scaled to sum to 1. With Z the
    concatenated outputs of the attention layers, the scores are

        ReLU(Z_d·W·Z_mᵀ).

    Parameters
    ----------
    layers : int, default 4
        The number of attention layers, from 1 to 64.
    width : int, default 8
        The output dimension of each layer, from 1 to 1,024.
    dropout : float, default 0.1
        The dropout rate of the inputs and of the attention weights, from 0 to 0.9.
    penalty : float, default 2.5e-4
        The weight of ‖W‖² in the loss.
    learning_rate : float, default 0.005
        The step size of Adam.
    epochs : int, default 200
        The number of full-batch steps.
    seed : int, default 0
        The seed of the initial weights, the dropout and the negative sampling.
    device : str, default "cpu"
        The PyTorch device: "cpu", "cuda" or "cuda:N".
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.

    Attributes
    ----------
    history_ : list of float
        The loss in each epoch.
    """

    name = "gatmda"

    layers: int = define_parameter(4, at_least=1, at_most=64)
    width: int = define_parameter(8, at_least=1, at_most=1024)
    dropout: float = define_parameter(0.1, at_least=0, at_most=0.9)
    penalty: float = define_parameter(2.5e-4, at_least=0)
    learning_rate: float = define_parameter(0.005, above=0, at_most=1)
    epochs: int = define_parameter(200, at_least=1)

    def _estimate_memory(self, data: Associations) -> float:
        # The activations that each layer stores per edge for the backward pass.
        edges = 2 * data.matrix.nnz + sum(data.shape)
        return super()._estimate_memory(data) + 40.0 * edges * self.width * self.layers

    def _train_factors(
        self, data: Associations, rng: np.random.Generator
    ) -> tuple[FloatArray, FloatArray]:
        import torch

        from microbelink.models.neural.gatmda_network import AttentionNetwork

        device = get_torch_device(self.device)
        features = [
            np.divide(k, k.sum(axis=1, keepdims=True), out=k) for k in compute_kernels(data)
        ]
        network = AttentionNetwork(
            data.matrix, features, self.layers, self.width, self.dropout, rng, device
        )
        optimizer = torch.optim.Adam(network.get_parameters(), self.learning_rate, fused=True)
        labels = torch.tensor([1.0, 0.0], dtype=torch.float32, device=device)
        labels = labels.repeat_interleave(data.matrix.nnz)
        scale = (data.shape[0] * data.shape[1]) ** -0.5
        with track_progress("GATMDA", self.epochs) as advance:
            for _ in range(self.epochs):
                pairs = np.stack(sample_balanced_pairs(data.matrix, rng))
                rows, columns = torch.from_numpy(pairs).to(device)
                diseases, microbes = network.compute_factors(training=True)
                products = diseases.index_select(0, rows) * microbes.index_select(0, columns)
                error = torch.linalg.vector_norm(products.sum(dim=1).relu() - labels)
                loss = scale * error + self.penalty * network.decoder.square().sum()
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
                self.history_.append(loss.item())
                advance()
        with torch.no_grad():
            diseases, microbes = network.compute_factors(training=False)
        return to_numpy(diseases), to_numpy(microbes)

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return np.maximum(super()._score(rows, columns), 0.0)
