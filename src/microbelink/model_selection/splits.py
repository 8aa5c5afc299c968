"""Train-test splits: which records are held out, and which pairs are then scored."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.schema import get_codes
from microbelink.core.typing import ENTITY_TYPES, BoolArray, EntityType, IntArray, SparseMatrix
from microbelink.core.validation import check_integer
from microbelink.model_selection.choices import NEGATIVES, PRESETS, SPLITS


@dataclass(frozen=True)
class Split:
    """One training set and its test block. Only in leave-one-out does a fold have several."""

    repeat: int
    fold: int
    #: Unique within a repeat.
    number: int
    train: Associations
    #: The axis indices of the test block.
    rows: IntArray
    columns: IntArray
    #: Within the block: the held-out links, and the cells that are not scored.
    links: SparseMatrix
    excluded: SparseMatrix
    #: The number of held-out links outside the block, one of whose entities has no training link.
    left_out: int
    #: The held-out rows of `evidence`, if they are whole studies.
    held_out: pd.DataFrame | None = None

    def get_candidate_mask(self) -> BoolArray:
        """Return the mask of the scored cells in the test block."""
        return np.asarray(~self.excluded.astype(bool).toarray())


@dataclass(frozen=True)
class _Holdout:
    fold: int
    #: The training rows of `evidence` and `negative_evidence`, as in `select_records`.
    record_mask: BoolArray
    negative_mask: BoolArray | None = None
    #: Entities that are held out entirely, and that form the test block.
    diseases: IntArray | None = None
    microbes: IntArray | None = None
    #: Pairs that are neither trained on nor scored.
    ignored_pairs: SparseMatrix | None = None
    #: The names of the held-out studies.
    studies: pd.Index[str] | None = None


@dataclass(frozen=True)
class SplitConfig:
    """An evaluation protocol. docs/evaluation.md describes the splits and the negatives."""

    split: str = "pairs"
    negatives: str | None = None
    folds: int = 5
    repeats: int = 1
    year: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "split", str(self.split).casefold())
        for name, choices in (("split", SPLITS), ("negatives", NEGATIVES)):
            if (value := getattr(self, name)) is not None and value not in choices:
                raise InputError(f"`{name}` must be one of {', '.join(choices)}, not {value!r}.")
        for name, minimum in (("folds", 2), ("repeats", 1), ("seed", 0)):
            check_integer(name, getattr(self, name), minimum)
        if (self.split == "time") != (self.year is not None):
            raise InputError(
                "`split='time'` and `year`, the last training year, must be given together."
            )
        preset = PRESETS.get(self.split)
        if preset and self.negatives not in (None, preset):
            raise InputError(
                f"`split={self.split!r}` is the authors' protocol, which requires "
                f"`negatives={preset!r}`."
            )
        object.__setattr__(self, "negatives", self.negatives or preset or "all")
        if self.split in ("time", "loo", "cvs2", "cvs3") and self.negatives == "all":
            object.__setattr__(self, "repeats", 1)  # These splits are deterministic.

    @classmethod
    def from_data(
        cls, associations: Associations, split: str | None = None, **options: Any
    ) -> Self:
        """Create a protocol whose `split` defaults to "studies" if the data names them."""
        if split is None:
            split = "studies" if associations.can_split_by_study() else "pairs"
        return cls(split, **options)

    def count_splits(self, associations: Associations) -> int:
        counts: dict[str, Any] = {
            "time": 1,
            "both": self.folds**2,
            "loo": associations.matrix.nnz,
            "cvs2": np.count_nonzero(associations.degrees("disease")),
            "cvs3": np.count_nonzero(associations.degrees("microbe")),
        }
        return self.repeats * int(counts.get(self.split, self.folds))

    def iter_splits(self, associations: Associations) -> Iterator[Split]:
        """Yield every split, then raise if none had both a held-out link and an unknown pair."""
        is_testable = False
        for repeat in range(self.repeats):
            rng = np.random.default_rng([self.seed, repeat])
            for number, holdout in enumerate(self._iter_holdouts(associations, rng)):
                split = self._build_split(associations, holdout, repeat, number)
                candidate_count = len(split.rows) * len(split.columns) - split.excluded.nnz
                is_testable |= 0 < split.links.nnz < candidate_count
                yield split
        if not is_testable:
            raise InputError(
                f"{associations.name} is too small for `split={self.split!r}`: no fold has both a "
                "held-out link that can be scored and an unknown pair. Add data"
                f"{", or use `split='pairs'`" if self.split == 'studies' else ''}."
            )

    def _iter_holdouts(
        self, associations: Associations, rng: np.random.Generator
    ) -> Iterator[_Holdout]:
        rows, columns = associations.evidence_indices
        negatives = associations.negative_evidence
        if self.split in ("pairs", "cvs1", "loo"):
            keys = np.ravel_multi_index((rows, columns), associations.shape)
            pairs = np.unique(keys, return_inverse=True)[1]
            fold_ids = self._assign_folds(associations.matrix.nnz, "known pairs", rng)
            if self.split == "loo":
                yield from (
                    _Holdout(int(fold), pairs != pair) for pair, fold in enumerate(fold_ids)
                )
            else:
                yield from (_Holdout(fold, fold_ids[pairs] != fold) for fold in range(self.folds))
        elif self.split == "studies":
            # Records without a study, and studies with only negatives, are always in training.
            studies = self._require_column(associations, "study").cat
            codes, negative_codes = studies.codes.to_numpy(), get_codes(negatives, "study")
            cited = np.flatnonzero(np.bincount(codes[codes >= 0]))
            fold_ids = np.full(len(studies.categories) + 1, -1)
            fold_ids[cited] = self._assign_folds(len(cited), "studies", rng)
            for fold in range(self.folds):
                masks = (fold_ids[values] != fold for values in (codes, negative_codes))
                names = studies.categories[fold_ids[:-1] == fold]
                yield _Holdout(fold, next(masks), next(masks), studies=names)
        elif self.split == "time":
            yield self._split_by_year(associations)
        else:
            folds = (self._list_entity_folds(associations, side, rng) for side in ENTITY_TYPES)
            for fold, (diseases, microbes) in enumerate(product(*folds)):
                masks = (
                    _mask_others(table["row"], diseases) & _mask_others(table["column"], microbes)
                    for table in (associations.evidence, negatives)
                )
                yield _Holdout(fold, next(masks), next(masks), diseases, microbes)

    def _list_entity_folds(
        self, associations: Associations, entity_type: EntityType, rng: np.random.Generator
    ) -> list[IntArray | None]:
        linked = np.flatnonzero(associations.degrees(entity_type))
        if self.split == ("cvs2" if entity_type == "disease" else "cvs3"):
            return list(linked[:, None])
        if self.split not in (f"{entity_type}s", "both"):
            return [None]
        fold_ids = self._assign_folds(len(linked), f"{entity_type}s", rng)
        return [linked[fold_ids == fold] for fold in range(self.folds)]

    def _assign_folds(self, count: int, group_type: str, rng: np.random.Generator) -> IntArray:
        if count < self.folds:
            raise InputError(
                f"`folds={self.folds}` exceeds the number of {group_type} ({count:,}). "
                "Lower `folds`, or add data."
            )
        return rng.permutation(count) % self.folds

    def _split_by_year(self, associations: Associations) -> _Holdout:
        years, negative_years = (
            column.to_numpy(dtype=float, na_value=np.nan)
            for column in (
                self._require_column(associations, "year"),
                associations.negative_evidence["year"],
            )
        )
        first, last = int(np.nanmin(years)), int(np.nanmax(years))
        if self.year is None or not first <= self.year < last:
            raise InputError(
                f"The records run from {first} to {last}, so `year={self.year}` leaves no "
                "training records or no test records. Set `year` to a year in between."
            )
        # An undated link cannot be called new. An undated negative stays in training.
        rows, columns = (indices[np.isnan(years)] for indices in associations.evidence_indices)
        undated = build_indicator(rows, columns, associations.shape)
        return _Holdout(0, years <= self.year, ~(negative_years > self.year), ignored_pairs=undated)

    def _require_column(self, associations: Associations, name: str) -> pd.Series[Any]:
        if not associations.has(name):
            raise InputError(
                f"`split={self.split!r}` needs a {name} column, which {associations.name} lacks. "
                "Add one, or use `split='pairs'`."
            )
        return associations.evidence[name]

    def _build_split(
        self, associations: Associations, holdout: _Holdout, repeat: int, number: int
    ) -> Split:
        train = associations.select_records(holdout.record_mask, holdout.negative_mask)
        if (other := associations.other_sites) is not None:
            masks = (
                self._mask_other_sites(table, holdout, train)
                for table in (other.evidence, other.negative_evidence)
            )
            other = other.select_records(next(masks), next(masks))
            train = associations.select_records(holdout.record_mask, holdout.negative_mask, other)
        excluded = train.matrix + train.negatives
        if holdout.ignored_pairs is not None:
            excluded = excluded + holdout.ignored_pairs
        links = associations.matrix - associations.matrix.multiply(excluded > 0)
        rows, all_rows = self._select_test_indices(train, "disease", holdout.diseases)
        columns, all_columns = self._select_test_indices(train, "microbe", holdout.microbes)
        scored = links[rows][:, columns]
        left_out = links[all_rows][:, all_columns].nnz - scored.nnz
        excluded = excluded[rows][:, columns]
        held_out = None
        if self.split in ("studies", "time") and associations.has("study"):
            held_out = associations.evidence[~holdout.record_mask]
            held_out = held_out.dropna(subset="year") if self.split == "time" else held_out
        return Split(
            repeat, holdout.fold, number, train, rows, columns, scored, excluded, left_out, held_out
        )

    def _mask_other_sites(
        self, table: pd.DataFrame, holdout: _Holdout, train: Associations
    ) -> BoolArray:
        """Mark the training records among those that a site filter dropped."""
        table = table.reindex(columns=["row", "column", "study", "year"])
        if holdout.studies is not None:
            return ~table["study"].isin(holdout.studies).to_numpy()
        if self.split == "time":
            return (table["year"] <= self.year).to_numpy(dtype=bool, na_value=False)
        rows, columns = table["row"], table["column"]
        if holdout.diseases is not None or holdout.microbes is not None:
            return _mask_others(rows, holdout.diseases) & _mask_others(columns, holdout.microbes)
        # Every test pair is removed. If only the held-out links were, a pair that is still known
        # at another site would be revealed as a negative.
        is_outside = (rows >= train.shape[0]) | (columns >= train.shape[1])
        pairs = pd.MultiIndex.from_arrays([rows, columns])
        return is_outside.to_numpy() | pairs.isin(pd.MultiIndex.from_arrays(train.evidence_indices))

    def _select_test_indices(
        self, train: Associations, entity_type: EntityType, held_out: IntArray | None
    ) -> tuple[IntArray, IntArray]:
        """Return the scored entities, and the same including those without a training link."""
        if held_out is not None:
            return held_out, held_out
        indices = np.arange(len(train.axis(entity_type)))
        # Every entity of a database has a link, so a training degree of 0 leaks a held-out link.
        is_scored = (train.degrees(entity_type) > 0) | (self.split in PRESETS)
        return indices[is_scored], indices


def _mask_others(indices: pd.Series[int], held_out: IntArray | None) -> BoolArray:
    return np.isin(indices, [] if held_out is None else held_out, invert=True)
