"""Seeded, synthetic association tables with real names, for timing only.

python benchmarks/simulate.py SHAPE FILE.tsv
"""

import re
import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import microbelink as ml
from microbelink.core.text import make_disease_key
from microbelink.resolution.ontology import load_packaged_ontology
from microbelink.resolution.taxonomy import load_packaged_taxonomy

_FACTOR_COUNT = 8
_SITES = {"gut": 0.66, "oral": 0.18, "vaginal": 0.07, "airway": 0.06, "skin": 0.03}


class Shape(NamedTuple):
    diseases: int
    microbes: int
    links: int
    #: The spread of the log degrees. At 1.4 their tail is as long as the real sets'.
    spread: float = 1.4


SHAPES = {
    # combined-paper's size, and ten times its cells and links.
    "onefold": Shape(537, 2546, 9660),
    "tenfold": Shape(1699, 8051, 96_600),
    "large": Shape(5000, 25_000, 500_000),
    # Ten times the cells, links, records and studies of the atlas.
    "tenfold-atlas": Shape(1150, 11_000, 191_000),
    # A matrix of 73 million cells.
    "wide": Shape(3650, 20_000, 140_000),
    # Shapes that nothing was tuned to, each with combined-paper's number of cells or fewer.
    "tall": Shape(2546, 537, 9660),
    "dense": Shape(300, 1200, 120_000, spread=0.3),
    "distinct": Shape(537, 2546, 50_000, spread=0.3),
}


def simulate_records(shape: str | Shape, seed: int = 0) -> pd.DataFrame:
    """A row for each report: disease, microbe, study, year, direction and body site.

    Every entity has a link. Links follow latent factors, which the species of a genus share.
    """
    size = SHAPES[shape] if isinstance(shape, str) else shape
    rng = np.random.default_rng(seed)
    diseases = rng.choice(_list_disease_names(), size.diseases, replace=False)
    microbes = rng.choice(_list_species_names(), size.microbes, replace=False)
    genus = pd.factorize(np.char.partition(microbes, " ")[:, 0])[0]
    microbe_factors = rng.normal(size=(genus.max() + 1, _FACTOR_COUNT))[genus]
    microbe_factors += 0.5 * rng.normal(size=microbe_factors.shape)
    disease_factors = rng.normal(size=(size.diseases, _FACTOR_COUNT)) / _FACTOR_COUNT**0.5
    rows, columns = _draw_links(rng, size, disease_factors, microbe_factors)

    # Three links in ten are reported again, and a study reports about 17 microbes of one disease.
    link = np.repeat(np.arange(len(rows)), rng.geometric(0.7, len(rows)))
    rows, columns = rows[link], columns[link]
    studies = 1 + np.bincount(rows) // 17
    study = (np.cumsum(studies) - studies)[rows] + rng.integers(studies[rows])
    direction_logits = np.einsum("ij,ij->i", disease_factors[rows], microbe_factors[columns, ::-1])
    site = rng.choice(list(_SITES), size.diseases, p=list(_SITES.values()))
    return pd.DataFrame(
        {
            "disease": diseases[rows],
            "microbe": microbes[columns],
            "study": np.char.add("study ", study.astype(str)),
            "year": rng.integers(2008, 2023, studies.sum())[study],
            "direction": np.where(
                direction_logits + rng.normal(size=len(rows)) > 0, "raised", "lowered"
            ),
            "body_site": site[rows],
        }
    ).drop_duplicates(["disease", "microbe", "study"], ignore_index=True)


def write_records(shape: str, path: Path) -> str:
    simulate_records(shape).to_csv(path, sep="\t", index=False)
    return str(path)


def add_similarities(data: ml.Associations) -> ml.Associations:
    diseases, microbes = (
        simulate_similarity(data.diseases, 0),
        simulate_similarity(data.microbes, 1),
    )
    return ml.load(data, disease_similarity=diseases, microbe_similarity=microbes)


def simulate_similarity(names: pd.Index, seed: int = 0) -> pd.DataFrame:
    """A full outside similarity, with no two rows alike and no bearing on the links."""
    points = np.random.default_rng(seed).random((len(names), 32)) ** 4
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    values = np.minimum(points @ points.T, 1.0)
    np.fill_diagonal(values, 1.0)
    return pd.DataFrame(values, index=names, columns=names)


def _draw_links(
    rng: np.random.Generator, size: Shape, disease_factors: np.ndarray, microbe_factors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    disease_weights = rng.lognormal(sigma=size.spread, size=size.diseases)
    disease_weights /= disease_weights.sum()
    microbe_log_weights = rng.normal(scale=size.spread, size=size.microbes)
    # One link for each entity comes first, so that the cut below never takes its last.
    cover = np.arange(max(size.diseases, size.microbes))
    first = rng.choice(size.diseases, len(cover), p=disease_weights)
    first[: size.diseases] = np.arange(size.diseases)
    covering = first * size.microbes + cover % size.microbes
    drawn = []
    for row, count in enumerate(rng.multinomial(size.links * 11 // 10, disease_weights)):
        # The top of the log-weights plus Gumbel noise is a weighted draw without replacement.
        keys = (
            microbe_log_weights
            + microbe_factors @ disease_factors[row]
            + rng.gumbel(size=size.microbes)
        )
        sample_size = min(count, size.microbes - 1)
        drawn.append(row * size.microbes + np.argpartition(-keys, sample_size)[:sample_size])
    cells = pd.unique(np.concatenate([covering, rng.permutation(np.concatenate(drawn))]))
    return np.divmod(np.sort(cells[: size.links]), size.microbes)


@cache
def _list_species_names() -> np.ndarray:
    """The plain binomials in the built-in taxonomy."""
    taxonomy = load_packaged_taxonomy()
    current = taxonomy.get_names(range(taxonomy.taxon_count))
    binomial = re.compile(r"[A-Z][a-z]+ (?!bacterium|archaeon|symbiont|endosymbiont)[a-z]{4,}")
    return np.unique([name for name in current if binomial.fullmatch(name)])


@cache
def _list_disease_names() -> np.ndarray:
    ontology = load_packaged_ontology()
    labels = ontology.get_names(range(len(ontology.ids)))
    # One label for each wording, as `load` would merge the others.
    plain = {
        make_disease_key(name): name
        for name in labels
        if re.fullmatch(r"[A-Za-z][a-z ]{8,60}", name)
    }
    return np.unique(list(plain.values()))


if __name__ == "__main__":
    write_records(sys.argv[1], Path(sys.argv[2]))
