from dataclasses import dataclass

import numpy as np
import pytest
from support import make_random_links, read_stdout_table

import microbelink as ml


@dataclass(kw_only=True, eq=False)
class RandomScores(ml.Model):
    random_state: int = 0

    def _fit(self, data):
        self.random_scores = np.random.default_rng(self.random_state).random(data.shape)

    def _score(self, rows, columns):
        return self.random_scores[np.ix_(rows, columns)]


def test_tune_reports_unbiased_score():
    selection_scores, reported = [], []
    for seed in range(6):
        result = ml.tune(
            make_random_links(seed, 14, 20, 0.3),
            RandomScores,
            {"random_state": range(100, 125)},
            metric="auroc",
            folds=3,
        )
        selection_scores.append(result.grid["selection_auroc"][0])
        reported.append(result.summary["auroc"][0])
    assert np.mean(selection_scores) > 0.56
    assert np.mean(reported) == pytest.approx(0.5, abs=0.04)


def test_tune_searches_default_or_specified_grid(run):
    table = read_stdout_table(
        run("tune", "example", "--model", "ease", "--grid", "penalty=1,50", "--table", "grid")
    )
    assert sorted(table["penalty"]) == [1, 50]
    result = ml.tune(
        make_random_links(0, 6, 9, 0.5), "mnnmda", folds=2, settings={"max_iterations": 5}
    )
    assert len(result.grid) == 20
    assert result.about["best_params"] == result.grid.loc[0, ["alpha", "beta"]].to_dict()
    assert result.summary["model"].tolist() == ["mnnmda tuned", "mnnmda", "popularity"]


def test_tune_merges_repeated_grid_parameter(run):
    grid = ("--grid", "penalty=1,5", "--grid", "penalty=5,9")
    result = run("tune", "example", "--model", "ease", "--folds", 2, *grid, "--table", "grid")
    assert sorted(read_stdout_table(result)["penalty"]) == [1, 5, 9]


def test_tune_accepts_arrays_and_scalars():
    grid = {"alpha": np.arange(1, 3), "stop": "published", "beta": 100}
    result = ml.tune(make_random_links(0, 6, 9, 0.5), "mnnmda", grid, folds=2, metric="AUROC")
    assert result.about["search"] == {"alpha": [1, 2], "stop": ["published"], "beta": [100]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--set", "penalty=3"], "fixes all of its grid"), (["--table", "best"], "'curves', 'grid'")],
)
def test_tune_rejects_invalid_options_before_search(run, arguments, message):
    assert message in run("tune", "example", "--model", "ease", *arguments, status=2).stderr
