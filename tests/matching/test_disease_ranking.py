import match as benchmark
import pytest
from support import make_study_table

import microbelink as ml


def test_backtest_scores_equal_match_scores():
    data = ml.load(make_study_table(0))
    for study, _, site, hits, vectors in benchmark.iter_held_out_signatures(data, step=9):
        training = benchmark.drop_study(data, study)
        ranking = ml.match(data.microbes[hits.columns], training, site=site, top=0).ranking
        scores = benchmark.compute_match_scores(vectors, hits, site, data.microbe_axis)
        indices = data.diseases.get_indexer(ranking["disease"])
        assert scores[indices] == pytest.approx(ranking["score"])


def test_ranking_beats_baselines_on_held_out_studies(real_data):
    data = ml.load("bugsigdb-2022")
    results = benchmark.run_backtest(data, benchmark.iter_held_out_signatures(data, step=3))
    assert results["signature"].nunique() > 100
    assert (benchmark.compute_gains(results).query("metric == 'mrr'")["gain"] > 0).all()


def test_p_values_are_calibrated_at_each_site(real_data):
    rates = benchmark.compute_null_rejection_rates(ml.load("bugsigdb-2022"), list_count=12)
    large_sites = rates.query("diseases >= 5").drop(columns="diseases")
    assert len(large_sites) >= 4
    assert large_sites.mean(axis=1).between(0.003, 0.06).all()
