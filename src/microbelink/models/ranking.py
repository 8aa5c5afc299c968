"""Conversion of scores to ranked lists of candidates."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd

from microbelink.core.arrays import split_row_blocks
from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.progress import track_progress
from microbelink.core.ties import estimate_tie_tolerance, mark_tie_starts
from microbelink.core.typing import BoolArray, EntityType, FloatArray, IntArray
from microbelink.core.validation import check_integer
from microbelink.models.eligibility import CandidateFilter

type Names = str | Iterable[str] | None
type Sort = Literal["score", "specific"]
type Direction = Literal["raised", "lowered"]


def to_name_list(names: Names) -> list[str]:
    """Return `names` as a list, which is empty for None."""
    return [] if names is None else [names] if isinstance(names, str) else list(names)


@dataclass(frozen=True)
class ListRequest:
    """The arguments of `Model.predict`, validated."""

    diseases: list[str]
    microbes: list[str]
    top: int | None = 10
    sort: Sort = "score"
    direction: Direction | None = None
    include_implied: bool | None = None

    def __post_init__(self) -> None:
        if self.sort not in get_args(Sort.__value__):
            raise InputError(f"`sort` must be 'score' or 'specific', not {self.sort!r}.")
        if self.direction not in (None, *get_args(Direction.__value__)):
            raise InputError(f"`direction` must be 'raised' or 'lowered', not {self.direction!r}.")
        if self.top is not None:
            check_integer("top", self.top, 1)
        if self.include_implied is None:
            object.__setattr__(self, "include_implied", self.top is None)

    @property
    def by_microbe(self) -> bool:
        """Whether each list ranks the diseases for one microbe."""
        return bool(self.microbes) and not self.diseases


class ScoreBlock(NamedTuple):
    """A model's results for a block of diseases × microbes."""

    scores: FloatArray
    #: The values to sort by, if they are not `scores`.
    keys: FloatArray | None = None
    #: The pairs that the request admits, if not all.
    mask: BoolArray | None = None


def rank_candidates(
    data: Associations, score: Callable[[IntArray, IntArray], ScoreBlock], request: ListRequest
) -> tuple[pd.DataFrame, IntArray, IntArray]:
    """Return the table `disease, microbe, rank, score` of eligible pairs, and their indices.

    A pair that `request` names on both sides is listed even if it is implied or untestable. Its
    rank is among the eligible candidates of its disease.
    """
    by_microbe, top = request.by_microbe, request.top
    named = _find_indices(data, "microbe", request.microbes) if request.microbes else None
    # Each query has one list of items.
    queries = _find_indices(
        data, "microbe" if by_microbe else "disease", request.diseases or request.microbes
    )
    items = _find_indices(data, "disease" if by_microbe else "microbe", [])
    named_microbes = [] if named is None else named.tolist()
    candidates = CandidateFilter(data, bool(request.include_implied), named_microbes)
    is_named = np.isin(items, named_microbes) if request.diseases and request.microbes else None

    lists = []
    blocks = split_row_blocks(len(queries), len(items))
    with track_progress("Ranking", len(blocks)) as advance:
        for block in (queries[block] for block in blocks):
            rows, columns = (items, block) if by_microbe else (block, items)
            scores, keys, mask = score(rows, columns)
            eligible = candidates.mask_eligible(rows, columns)
            if is_named is not None:
                eligible |= candidates.mask_unlabeled(rows, columns) & is_named
            if mask is not None:
                eligible &= mask
            arrays = scores, scores if keys is None else keys, eligible
            per_query = zip(block, *(a.T if by_microbe else a for a in arrays), strict=True)
            for query, list_scores, list_keys, is_eligible in per_query:
                length = top if is_named is None else None
                order, ranks, values = _rank_list(list_keys, np.flatnonzero(is_eligible), length)
                values = values if keys is None else list_scores[order]
                ranked = np.full(len(order), query), items[order], ranks, values
                selected = slice(None) if is_named is None else is_named[order]
                lists.append([column[selected][:top] for column in ranked])
            advance()
    *pairs, ranks, values = map(np.concatenate, zip(*lists, strict=True))
    rows, columns = reversed(pairs) if by_microbe else pairs
    return data.get_pair_names(rows, columns).assign(rank=ranks, score=values), rows, columns


def _find_indices(data: Associations, entity_type: EntityType, names: list[str]) -> IntArray:
    """Return the unique indices of `names`; if it is empty, all indices in name order."""
    if names:
        return pd.unique(np.array([data.find(entity_type, name) for name in names]))
    keys = [(name.casefold(), name) for name in data.axis(entity_type).names.tolist()]
    return np.array(sorted(range(len(keys)), key=keys.__getitem__))


def _rank_list(
    scores: FloatArray, candidates: IntArray, top: int | None
) -> tuple[IntArray, IntArray, FloatArray]:
    """Return the indices, ranks and scores of the best candidates. Ties are in index order."""
    tolerance = estimate_tie_tolerance(scores)
    if top is not None and top < len(candidates):
        values = scores[candidates]
        candidates = candidates[values >= np.partition(values, -top)[-top] - tolerance]
    candidates = candidates[np.argsort(-scores[candidates], kind="stable")]
    values = scores[candidates]
    start_mask = mark_tie_starts(values, tolerance)
    tie_starts = np.flatnonzero(start_mask)[np.cumsum(start_mask) - 1]
    order = np.lexsort((candidates, tie_starts))[:top]
    values = np.where(np.abs(values) <= tolerance, 0.0, values)
    return candidates[order], tie_starts[:top] + 1, values[tie_starts[:top]]
