"""KGNMDA: a knowledge-graph network joined with the GIP kernels."""

from dataclasses import dataclass, field

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.backend import get_torch_device
from microbelink.core.formatting import format_count
from microbelink.core.progress import track_progress
from microbelink.core.typing import FloatArray
from microbelink.model_selection.metrics import RankStatistics
from microbelink.models.neural.base import NeuralModel, compute_kernels, sample_balanced_pairs
from microbelink.models.neural.knowledge_graph import build_graph
from microbelink.models.parameters import define_parameter
from microbelink.readers.columns import TableSource


@dataclass(kw_only=True, eq=False)
class KGNMDA(NeuralModel):
    """A knowledge-graph neural network combined with the GIP kernels. Requires PyTorch.

    Each entity's vector z concatenates a two-hop aggregation of the knowledge graph with its row of
    the kernel. The scores are the logits of the paper's probabilities:

        (z_d·W_d)·(z_m·W_m) + c.

    The paper's graph is unavailable, so the default graph is the taxonomy and the disease ontology.
    Microbe–disease edges are removed from any graph.

    Parameters
    ----------
    triples : path or DataFrame, optional
        A table of head, relation and tail that replaces the default graph.
    disease_genes : path or DataFrame, optional
        A disease–gene table, whose pairs are added to the graph.
    neighbours : int, default 8
        The number of neighbors sampled for each node, from 1 to 64.
    width : int, default 32
        The embedding dimension, from 1 to 1,024.
    penalty : float, default 0.1
        The weight of the L2 penalty Σw² in the loss.
    learning_rate : float, default 0.001
        The step size of Adam.
    batch_size : int, default 32
        The number of pairs in each step.
    epochs : int, default 50
        The maximum number of epochs.
    patience : int, default 5
        Training stops after this many epochs without a higher training AUROC, and keeps the best.
    seed : int, default 0
        The seed of the initial weights, the neighbor and negative sampling, and the batch order.
    device : str, default "cpu"
        The PyTorch device: "cpu", "cuda" or "cuda:N".
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.

    Attributes
    ----------
    history_ : list of float
        The training AUROC after each epoch.
    """

    name = "kgnmda"

    triples: TableSource | None = field(default=None, repr=False)
    disease_genes: TableSource | None = field(default=None, repr=False)
    neighbours: int = define_parameter(8, at_least=1, at_most=64)
    width: int = define_parameter(32, at_least=1, at_most=1024)
    penalty: float = define_parameter(0.1, at_least=0)
    learning_rate: float = define_parameter(0.001, above=0, at_most=1)
    batch_size: int = define_parameter(32, at_least=1)
    epochs: int = define_parameter(50, at_least=1)
    patience: int = define_parameter(5, at_least=1)

    def _estimate_memory(self, data: Associations) -> float:
        # The embeddings with Adam's state, for a graph with as many ancestors as entities; and the
        # embeddings gathered for one batch or one block of entities.
        gathered = max(2 * self.batch_size * (self.neighbours + 1) ** 2 * self.width, 1 << 23)
        return (
            super()._estimate_memory(data) + 128.0 * sum(data.shape) * self.width + 16.0 * gathered
        )

    def _train_factors(
        self, data: Associations, rng: np.random.Generator
    ) -> tuple[FloatArray, FloatArray]:
        import torch

        from microbelink.models.neural.kgnmda_network import KnowledgeNetwork

        device = get_torch_device(self.device)
        graph = build_graph(data, self.triples, self.disease_genes)
        neighborhoods = graph.sample_neighbors(self.neighbours, rng)
        network = KnowledgeNetwork(*neighborhoods, compute_kernels(data), self.width, rng, device)
        optimizer = torch.optim.Adam([network.weights], self.learning_rate, fused=True)
        rows, columns = sample_balanced_pairs(data.matrix, rng)
        is_link = np.arange(len(rows)) < data.matrix.nnz
        pairs = torch.tensor(np.stack([rows, columns]), device=device)
        labels = torch.tensor(is_link, dtype=torch.float32, device=device)

        best_epoch = 0
        with track_progress("KGNMDA", self.epochs) as advance:
            for epoch in range(self.epochs):
                order = torch.from_numpy(rng.permutation(len(rows))).to(device)
                for batch in order.split(self.batch_size):  # type: ignore[no-untyped-call]
                    network.set_gradient(pairs[:, batch], labels[batch], self.penalty)
                    optimizer.step()
                diseases, microbes = network.compute_factors()
                scores = np.einsum("ij,ij->i", diseases[rows], microbes[columns])
                self.history_.append(RankStatistics.from_labels(is_link, scores).auroc)
                advance()
                if not epoch or self.history_[epoch] > self.history_[best_epoch]:
                    best_epoch, best_factors = epoch, (diseases, microbes)
                elif epoch - best_epoch >= self.patience:
                    break

        connected_count = np.count_nonzero(np.unique(graph.edges[:, :2]) < sum(data.shape))
        self.notes_ += [
            *graph.notes,
            f"kgnmda kept epoch {best_epoch + 1} of {len(self.history_)}. Its graph has "
            f"{format_count(len(graph.edges), 'edge')} and reaches {connected_count:,} of "
            f"the {sum(data.shape):,} diseases and microbes.",
        ]
        return best_factors
