"""The input and output of each part of a reproduction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from microbelink.core.associations import Associations
from microbelink.core.typing import BoolArray
from microbelink.datasets.load import load
from microbelink.evaluation.cross_validation import compare_models
from microbelink.evaluation.fitting import Estimator
from microbelink.io.result import Result
from microbelink.model_selection.negatives import sample_evaluation_pairs
from microbelink.model_selection.splits import Split, SplitConfig
from microbelink.models.base import Model
from microbelink.models.registry import make_model
from microbelink.preprocessing.similarity import SimilaritySource
from microbelink.reproduction.claims import Claim


@dataclass(frozen=True)
class RunContext:
    """The options of `reproduce`, and the data sets that its parts have loaded."""

    repeats: int
    seed: int = 0
    neural: bool = False
    #: The user's `disease_similarity` and `microbe_similarity`, if specified.
    similarities: Mapping[str, SimilaritySource] = field(default_factory=dict)
    jobs: int = 1
    device: str = "cpu"
    datasets: dict[str, Associations] = field(default_factory=dict)

    def load_data(self, name: str) -> Associations:
        if name not in self.datasets:
            self.datasets[name] = load(name)
        return self.datasets[name]

    def make_model(self, name: str, **settings: float) -> Model:
        return make_model(name, settings, {"seed": self.seed, "device": self.device})

    def make_config(self, split: str, single_repeat: bool = False) -> SplitConfig:
        return SplitConfig(split, repeats=1 if single_repeat else self.repeats, seed=self.seed)

    def evaluate(
        self,
        associations: Associations,
        estimators: Mapping[str, Estimator] | Iterable[str],
        split: str = "cvs1",
        single_repeat: bool = False,
        allow_leak: bool = False,
    ) -> Result:
        if not isinstance(estimators, Mapping):
            estimators = {name: self.make_model(name) for name in estimators}
        config = self.make_config(split, single_repeat)
        return compare_models(associations, estimators, config, 20, allow_leak, self.jobs)


@dataclass(frozen=True)
class Section:
    """The output of one part."""

    title: str
    paragraphs: Sequence[str]
    claims: Sequence[Claim] = ()
    #: Short tables that appear in README.md. All tables are written as files.
    inline_tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    figures: Mapping[str, Figure] = field(default_factory=dict)


def mask_test_cells(split: Split, config: SplitConfig) -> BoolArray:
    """Return a cvs1 split's links and negatives as one mask, which does not reveal the labels."""
    mask = np.zeros(split.train.shape, dtype=bool)
    if pairs := sample_evaluation_pairs(split, config):
        mask[pairs.link_rows, pairs.link_columns] = True
        mask.ravel()[pairs.negatives] = True
    return mask
