"""The candidate lists on a page, from which each filter yields a head of `predict`'s list.

A row with `is_cut` is not shown. It marks where its list, or its stratum of the list, is cut.
"""

import pandas as pd

from microbelink.core.arrays import split_row_blocks
from microbelink.models.base import Model

_LIST_LENGTHS = (3, 5, 10, 20, 50, 100, 200, 500, 1000)
#: The maximum total length of the unfiltered lists of all diseases, and of all microbes.
_MAX_PAIRS = (80_000, 40_000)


def select_candidates(model: Model) -> dict[str, pd.DataFrame]:
    """Return the lists `disease` and `microbe`, and `specific` if `model` supports that sort."""
    associations = model.data_
    disease_length, microbe_length = (
        max((length for length in _LIST_LENGTHS if length * count <= max_pairs), default=1)
        for count, max_pairs in zip(associations.shape, _MAX_PAIRS, strict=True)
    )
    short_length = max(disease_length // 4, 5)
    rankings = (
        model.predict(associations.diseases[block].tolist(), top=None, include_implied=False)
        for block in split_row_blocks(*associations.shape)
    )
    heads = [_select_heads(ranked, disease_length, short_length) for ranked in rankings]
    by_microbe = model.predict(microbe=associations.microbes.tolist(), top=microbe_length + 1)
    lists = {
        "disease": pd.concat(heads, ignore_index=True),
        "microbe": _mark_cuts(by_microbe, "microbe", microbe_length),
    }
    if model.supports_specific_sort:
        specific = model.predict(top=short_length + 1, sort="specific")
        lists["specific"] = _mark_cuts(specific, "disease", short_length)
    return lists


def _mark_cuts(ranked: pd.DataFrame, entity_type: str, length: int) -> pd.DataFrame:
    return ranked.assign(is_cut=ranked.groupby(entity_type, sort=False).cumcount() >= length)


def _select_heads(ranked: pd.DataFrame, length: int, stratum_length: int) -> pd.DataFrame:
    """Keep the head of each disease's list and of each stratum, and the first row after that.

    A stratum is one combination of the page's filters on rank, direction and flags.
    """
    keys = [ranked[name] for name in ("disease", "taxon_rank", "direction") if name in ranked]
    strata = ranked.groupby([*keys, ranked["flags"] == ""], sort=False, dropna=False)
    is_cut = _mark_cuts(ranked, "disease", length)["is_cut"] & (strata.cumcount() >= stratum_length)
    return ranked.assign(is_cut=is_cut)[is_cut.groupby(strata.ngroup()).cumsum() <= 1]
