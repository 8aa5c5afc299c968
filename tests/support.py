"""Small data sets and helpers that tests share."""

import io
import os

import numpy as np
import pandas as pd
from hypothesis import strategies as st

EVIDENCE_CSV = """\
disease,microbe,pmid,year,direction,site
Gout,a,1,2015,up,stool
Gout,a,1,,up,
Gout,a,2,2018,up,feces
Gout,a,3,2020,down,colon
Gout,a,3,2020,down,saliva
Gout,b,4,2016,up,stool
Gout,b,4,2016,down,stool
Acne,c,5,2021,up,skin
Acne,a,,,,
"""
TORCH_DEVICES = ["torch:cpu", *os.environ.get("MICROBELINK_TEST_GPU", "").split()]
seeds = st.integers(0, 2**32 - 1)


def make_random_links(seed, diseases=12, microbes=30, density=0.15):
    links = (np.random.default_rng(seed).random((diseases, microbes)) < density).astype(float)
    links[0, 0] = 1
    return links


def make_random_similarity(seed, size):
    """Return a symmetric matrix with about a third of its cells missing."""
    rng = np.random.default_rng(seed)
    upper = np.triu(rng.random((size, size)) * (rng.random((size, size)) < 0.7), 1)
    return upper + upper.T + np.eye(size)


@st.composite
def draw_link_matrices(draw, largest=12):
    diseases, microbes = draw(st.integers(1, largest)), draw(st.integers(1, largest))
    return make_random_links(
        draw(seeds), diseases, microbes, draw(st.sampled_from([0.05, 0.3, 0.9]))
    )


def get_pairs(data):
    return set(data.records[["disease", "microbe"]].itertuples(index=False, name=None))


def read_stdout_table(result):
    """Return the table that a command wrote to standard output."""
    return pd.read_table(io.StringIO(result.stdout))


def make_study_table(seed, diseases=12, microbes=40, studies=40):
    """Return ten years of single-disease studies, whose microbes depend on the site."""
    rng = np.random.default_rng(seed)
    rows = []
    for study in range(studies):
        disease = int(rng.integers(diseases))
        weights = np.where(np.arange(microbes) % 2 == disease % 2, 1, 0.05) / np.arange(
            3, microbes + 3
        )
        rows += [
            (
                f"D{disease:02}",
                f"M{microbe:02}",
                str(1000 + study),
                2010 + study % 10,
                ("gut", "oral")[disease % 2],
            )
            for microbe in rng.choice(microbes, 5, replace=False, p=weights / weights.sum())
        ]
    return pd.DataFrame(rows, columns=["disease", "microbe", "study", "year", "body_site"])
