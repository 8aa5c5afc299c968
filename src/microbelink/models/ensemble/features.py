"""The definition of a feature group, and the feature values of a block of diseases."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from microbelink.core.typing import Float32Array, IntArray, SparseMatrix
from microbelink.models.ensemble.context import FoldContext

#: Each thread holds the features of one block, so this bounds the memory.
MAX_THREADS = 4

#: The driver that holds the score of a disease's typical candidate.
BASELINE = "baseline"

#: Trained arrays by name.
type State = Mapping[str, NDArray[Any]]
type Features = Iterator[Feature]
type FeatureGroups = Sequence[FeatureGroup]


class Feature(NamedTuple):
    """A named input of the ranker."""

    name: str
    #: The score is constrained to be non-decreasing in every feature whose scope is "pair".
    scope: Literal["pair", "disease", "microbe"]
    #: By scope: microbes × rows, a value for each row, or a value for each microbe.
    values: Any


class ExplainedPair(NamedTuple):
    """A pair, with the table that `find_related_links` returns for it."""

    row: int
    column: int
    related_links: pd.DataFrame


class FeatureGroup(NamedTuple):
    """Features that are computed, attributed and explained together."""

    name: str
    #: The group's value in the `driver` column of `explain`.
    label: str
    #: Takes a fold, disease indices and their links as microbes × rows. It yields the same
    #: features for every fold of a data set, and none if the data lacks what they need.
    compute: Callable[[FoldContext, IntArray, Float32Array], Features]
    #: Returns the facts behind the group's effect on a pair: the `because` column of `explain`.
    describe: Callable[[FoldContext, ExplainedPair], str]
    #: The subtitle of `label` in a report.
    summary: str = ""
    #: Return similarities in [0, 1] by relation name, which select a pair's related links:
    #: diseases × rows, and microbes × microbes.
    disease_relations: Callable[[FoldContext, IntArray], dict[str, Float32Array]] | None = None
    microbe_relations: Callable[[FoldContext], dict[str, SparseMatrix]] | None = None


class FeatureBlock:
    """All features of the diseases in `rows` × all microbes."""

    def __init__(self, context: FoldContext, groups: FeatureGroups, rows: IntArray) -> None:
        profiles = context.get_profiles(rows)
        self.context, self.rows, self.shape = context, rows, profiles.shape
        #: For each feature: its group's label, its scope, and values that broadcast to `shape`.
        self.labels, self.scopes, self.values = [], [], []
        for group in groups:
            for _, scope, values in group.compute(context, rows, profiles):
                array = np.asarray(values, np.float32, order="C")
                self.labels.append(group.label)
                self.scopes.append(scope)
                self.values.append(array[:, None] if scope == "microbe" else array)

    def take_pairs(self, block_rows: IntArray, columns: IntArray) -> Float32Array:
        """Return pairs × features. `block_rows` are indices into `rows`."""
        features = np.empty((len(self.values), len(columns)), np.float32)
        for target, values in zip(features, self.values, strict=True):
            target[:] = np.broadcast_to(values, self.shape)[columns, block_rows]
        return features.T

    def stack_disease_features(self) -> Float32Array:
        """Return rows × the features whose scope is "disease"."""
        features = zip(self.scopes, self.values, strict=True)
        return np.column_stack([values for scope, values in features if scope == "disease"])
