import numpy as np
import plain
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from support import make_random_links, make_random_similarity, seeds

import microbelink as ml
from microbelink.model_selection.leakage import find_leak


def compute_cosine_kernel(links):
    sizes = np.sqrt(np.maximum(links.sum(axis=1), 1))
    return links @ links.T / np.outer(sizes, sizes)


LEAKS = {
    "gip": plain.compute_gip_kernel,
    "rounded": lambda links: plain.compute_gip_kernel(links).round(2),
    "other bandwidth": lambda links: plain.compute_gip_kernel(links) ** 0.3,
    "cosine": compute_cosine_kernel,
    "mostly gip": lambda links: (
        0.9 * plain.compute_gip_kernel(links) + 0.1 * make_random_similarity(0, len(links))
    ),
    "mostly cosine": lambda links: (
        0.85 * compute_cosine_kernel(links) + 0.15 * make_random_similarity(0, len(links))
    ),
    "largest only": lambda links: (
        (k := plain.compute_gip_kernel(links)) * (k > np.quantile(k, 0.8))
    ),
}


@pytest.mark.parametrize("kind", LEAKS)
def test_evaluate_rejects_label_kernel_unless_allow_leak(kind):
    links = make_random_links(0, 30, 50)
    data = ml.load(links, disease_similarity=LEAKS[kind](links))
    with pytest.raises(ml.InputError, match=r"complete label matrix.*\n.*allow_leak"):
        ml.evaluate(data, "katzhmda")
    assert ml.evaluate(data, "katzhmda", allow_leak=True).notes[0].startswith("LEAK")


@given(seeds, st.sampled_from([0.2, 0.5, 0.7]))
@example(3805, 0.5)  # A single split-half estimate of the reliability gives a false positive.
def test_find_leak_accepts_independent_predictive_similarity(seed, density):
    blocks = np.kron(np.eye(3), np.ones((10, 20)))
    links = (np.random.default_rng(seed).random(blocks.shape) < 0.02 + density * blocks) * 1.0
    similarity = 0.7 * blocks @ blocks.T / 20 + 0.3 * make_random_similarity(seed, 30)
    assert find_leak(ml.load(links, disease_similarity=similarity), "disease") is None


def test_find_leak_on_authors_files_and_drug_target_similarities(real_data):
    for name, entity_type in (("hmdad", "disease"), ("hmdad", "microbe"), ("disbiome", "disease")):
        options = {f"{entity_type}_similarity": real_data / name / f"{entity_type}_features.txt"}
        assert "is the GIP kernel" in find_leak(ml.load(f"{name}-paper", **options), entity_type)
    directory = real_data / "yamanishi"
    data = ml.load(
        directory / "gpcr_admat_dgc.txt",
        rows="diseases",
        disease_similarity=directory / "gpcr_simmat_dg.txt",
        microbe_similarity=directory / "gpcr_simmat_dc.txt",
    )
    assert [find_leak(data, entity_type) for entity_type in ("disease", "microbe")] == [None, None]
