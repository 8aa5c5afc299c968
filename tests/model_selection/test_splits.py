from itertools import product

import pandas as pd
from hypothesis import assume, given
from hypothesis import strategies as st
from support import get_pairs, make_random_links, make_study_table, seeds

import microbelink as ml
from microbelink.model_selection.splits import SplitConfig


def get_held_out_pairs(split):
    rows, columns = split.links.nonzero()
    names = split.train.get_pair_names(split.rows[rows], split.columns[columns])
    return set(names.itertuples(index=False, name=None))


@given(seeds, st.sampled_from(["pairs", "studies", "time", "diseases", "microbes", "both", "loo"]))
def test_split_tests_only_links_absent_from_training(seed, kind):
    data = ml.load(make_study_table(seed, studies=12))
    if kind == "time":
        # The split requires a new link points two entities that both have an earlier link.
        past = data.records.query("year <= 2015")
        assume(
            get_pairs(data)
            & set(product(past["disease"], past["microbe"]))
            - set(zip(past["disease"], past["microbe"], strict=True))
        )
    for split in SplitConfig(
        kind, folds=3, year=2015 if kind == "time" else None, seed=seed
    ).iter_splits(data):
        train = split.train
        assert train.shape == data.shape
        assert get_held_out_pairs(split) <= get_pairs(data) - get_pairs(train)
        for entity_type, indices in (("disease", split.rows), ("microbe", split.columns)):
            is_held_out = kind in (f"{entity_type}s", "both")
            assert ((train.degrees(entity_type)[indices] == 0) == is_held_out).all()
        if kind == "studies":
            assert len(train.records) == data.records["study"].isin(train.records["study"]).sum()
        if kind == "time":
            assert train.records["year"].max() <= 2015


@given(
    seeds, st.sampled_from(["pairs", "diseases", "microbes", "both", "loo", "cvs1", "cvs2", "cvs3"])
)
def test_folds_hold_out_each_link_once(seed, kind):
    data = ml.load(make_random_links(seed, 8, 10, 0.4))
    config = SplitConfig(kind, folds=3, seed=seed)
    splits = list(config.iter_splits(data))
    tested = [pair for split in splits for pair in get_held_out_pairs(split)]
    assert len(tested) == len(set(tested))
    assert len(tested) + sum(split.left_out for split in splits) == data.matrix.nnz
    assert len(splits) == config.count_splits(data)


def test_time_split_excludes_undated_pairs():
    rows = [
        ("X", "a", 2000),
        ("Y", "b", 2000),
        ("Z", "c", 2000),
        ("X", "b", 2010),
        ("Y", "a", None),
        ("Y", "a", 2010),
    ]
    data = ml.load(pd.DataFrame(rows, columns=["disease", "microbe", "year"]))
    [split] = SplitConfig("time", year=2005).iter_splits(data)
    assert get_held_out_pairs(split) == {("X", "b")}
    assert ("Y", "a") not in get_pairs(split.train)
    assert not split.get_candidate_mask()[1, 0]


def test_disease_split_removes_negatives_of_held_out_diseases():
    labels = make_random_links(0, 9, 12, 0.4)
    labels[:, -1] = -1
    for split in SplitConfig("diseases", folds=3).iter_splits(ml.load(labels)):
        assert split.train.negatives[split.rows].nnz == 0
        assert split.train.negatives.nnz == 9 - len(split.rows)
