import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import sparse
from sklearn.metrics import roc_auc_score
from support import (
    TORCH_DEVICES,
    draw_link_matrices,
    make_random_links,
    make_random_similarity,
    seeds,
)

import microbelink as ml
from microbelink.models.neural.base import sample_balanced_pairs
from microbelink.models.neural.gatmda import GATMDA
from microbelink.models.neural.kgnmda import KGNMDA

for_each_model = pytest.mark.parametrize("model", [GATMDA, KGNMDA])
for_each_device = pytest.mark.parametrize("device", TORCH_DEVICES)


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def make_planted_blocks():
    truth = np.kron(np.eye(3), np.ones((10, 20)))
    return truth, truth * (np.random.default_rng(0).random(truth.shape) < 0.6)


@for_each_model
@for_each_device
def test_neural_model_recovers_planted_blocks(torch, model, device):
    truth, links = make_planted_blocks()
    scores = model(device=device).fit(links).scores_.to_numpy()
    assert roc_auc_score(truth[links == 0], scores[links == 0]) > 0.9


def test_kgnmda_uses_triples(torch):
    data = ml.load(make_random_links(0))
    scores = []
    for groups in (np.arange(30) // 10, np.arange(30) % 3):
        triples = pd.DataFrame({"head": data.microbes, "relation": "in", "tail": groups})
        model = KGNMDA(triples=triples, epochs=2).fit(data)
        assert "30 edges and reaches 30 of the 42" in model.notes_[0]
        scores.append(model.scores_)
    assert not scores[0].equals(scores[1])


@for_each_model
@for_each_device
def test_neural_model_depends_on_seed_and_similarity_only(torch, model, device):
    model = partial(model, device=device)
    links = make_random_links(0)
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first = model(epochs=3).fit(links)
    assert torch.equal(state, torch.get_rng_state())
    assert torch.get_num_threads() == threads
    assert not torch.are_deterministic_algorithms_enabled()
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(1)
        assert model(epochs=3).fit(links).scores_.equals(first.scores_)
    assert not model(epochs=3, seed=1).fit(links).scores_.equals(first.scores_)
    with_similarity = ml.load(links, microbe_similarity=make_random_similarity(0, 30))
    assert not model(epochs=3).fit(with_similarity).scores_.equals(first.scores_)
    assert b"torch" not in pickle.dumps(first).replace(device.encode(), b"")


@for_each_model
def test_neural_model_raises_without_pytorch(monkeypatch, model):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ml.InputError, match=rf'{model.name} needs PyTorch.*install "\.\[neural\]"'):
        model().fit("example")


def test_neural_model_import_does_not_load_pytorch():
    code = "import sys; from microbelink import GATMDA, KGNMDA; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "microbelink.models.neural.kgnmda" in loaded
    assert "torch" not in loaded


def test_attention_network_matches_dense_equations(torch):
    from microbelink.models.neural.gatmda_network import AttentionNetwork

    rng, links = np.random.default_rng(0), make_random_links(0, 5, 9, 0.3)
    blocks = [rng.random((size, size), dtype=np.float32) for size in links.shape]
    network = AttentionNetwork(sparse.csr_array(links), blocks, 3, 4, 0.0, rng, torch.device("cpu"))
    joined = torch.tensor(np.block([[np.eye(5), links], [links.T, np.eye(9)]]) > 0)
    h, outputs, f = torch.block_diag(*map(torch.tensor, blocks)), [], torch.nn.functional
    for u, v, b, w1, w2 in network.layers:
        logits = f.leaky_relu(h @ u + (h @ v).T + b, 0.2).masked_fill(~joined, -torch.inf)
        n = logits.softmax(dim=1) @ h
        outputs.append(h := f.elu((h + n) @ w1) + f.elu(torch.cat([h, n], dim=1) @ w2))
    z = torch.cat(outputs, dim=1)
    expected = z[:5] @ network.decoder @ z[5:].T
    diseases, microbes = network.compute_factors(training=True)
    actual = diseases @ microbes.T
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)
    gradients = [
        torch.autograd.grad(y.sin().sum(), network.get_parameters()) for y in (actual, expected)
    ]
    torch.testing.assert_close(*gradients, rtol=1e-3, atol=1e-3)


def test_dropout_preserves_mean_with_independent_masks(torch):
    from microbelink.models.neural.gatmda_network import Dropout

    drop = Dropout(0.1, 40_000, np.random.default_rng(0), torch.device("cpu"))
    first, second = drop(torch.ones(200, 200)), drop(torch.ones(200, 200))
    assert float(first.mean()) == pytest.approx(1, abs=0.01)
    assert float(((first == 0) & (second == 0)).float().mean()) == pytest.approx(0.01, abs=0.002)


@pytest.mark.parametrize(("penalty", "clipped"), [(0.01, False), (3.0, True)])
def test_knowledge_network_gradient_matches_pairwise_equations(torch, penalty, clipped):
    from microbelink.models.neural.kgnmda_network import KnowledgeNetwork

    rng = np.random.default_rng(0)
    neighbors, relations = rng.integers(12, size=(12, 3)), rng.integers(3, size=(12, 3))
    kernels = [rng.random((size, size), dtype=np.float32) for size in (3, 5)]
    network = KnowledgeNetwork(neighbors, relations, kernels, 4, rng, torch.device("cpu"))
    network.weights += torch.tensor(rng.normal(0, 0.1, len(network.weights)))
    w = {name: part.detach().clone().requires_grad_() for name, part in network.parts.items()}

    def compute_vector(axis, index):
        root = index + 3 * axis
        query = w["embeddings"][12 + root]

        def compute_hidden(node, depth):
            if not depth:
                return w["embeddings"][node]
            aggregated = sum(
                (query @ w["relations"][relation]).relu() * compute_hidden(other, depth - 1)
                for other, relation in zip(neighbors[node], relations[node], strict=True)
            )
            name, activation = ("first", torch.relu) if depth == 1 else ("second", torch.tanh)
            joined = torch.cat([compute_hidden(node, depth - 1), aggregated])
            return activation(joined @ w[name][axis] + w[f"{name}_bias"][axis, 0])

        z = torch.cat([compute_hidden(root, 2), torch.tensor(kernels[axis][index])])
        return z @ torch.cat([w["output"][axis], w[("disease_output", "microbe_output")[axis]]])

    pairs, labels = np.array([[0, 2, 2, 1], [4, 0, 3, 4]]), torch.tensor([1.0, 0, 1, 0])
    logits = torch.stack(
        [compute_vector(0, d) @ compute_vector(1, m) + w["bias"].sum() for d, m in pairs.T]
    )
    loss = torch.nn.functional.binary_cross_entropy(logits.sigmoid(), labels)
    (loss + penalty * sum(x.square().sum() for k, x in w.items() if "bias" not in k)).backward()
    assert (torch.nn.utils.clip_grad_norm_(w.values(), 5.0) > 5) == clipped

    for _ in range(2):  # Gradients must not accumulate.
        network.set_gradient(torch.tensor(pairs), labels, penalty)
    torch.testing.assert_close(
        network.weights.grad, torch.cat([x.grad.flatten() for x in w.values()])
    )
    diseases, microbes = network.compute_factors()
    np.testing.assert_allclose((diseases @ microbes.T)[*pairs], logits.detach(), atol=1e-5)


def test_kgnmda_stops_early_and_keeps_best_epoch(torch):
    links = make_random_links(1)
    model = KGNMDA(patience=2, learning_rate=0.05).fit(links)
    best_epoch = int(np.argmax(model.history_))
    assert len(model.history_) == best_epoch + 3 < 50
    assert (
        KGNMDA(epochs=best_epoch + 1, learning_rate=0.05).fit(links).scores_.equals(model.scores_)
    )


@given(draw_link_matrices(), seeds)
def test_sample_balanced_pairs_returns_links_then_non_links(links, seed):
    links = np.c_[links, np.zeros(len(links))]
    rows, columns = sample_balanced_pairs(sparse.csr_array(links), np.random.default_rng(seed))
    count = int(links.sum())
    assert links[rows, columns].tolist() == [1] * count + [0] * count
    assert len(set(zip(rows, columns, strict=True))) == 2 * count or 2 * count > links.size
