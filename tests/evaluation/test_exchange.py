import pandas as pd
import pytest
from support import make_random_links, read_stdout_table

import microbelink as ml


def test_grade_command_matches_direct_evaluation(run, tmp_path):
    directory, options = tmp_path / "splits", ("--folds", 2, "--negatives", "balanced", "--seed", 4)
    for split_directory in read_stdout_table(
        run("evaluate", "example", *options, "--export-splits", directory)
    )["folder"]:
        pairs = pd.read_table(f"{split_directory}/test.tsv")
        assert pairs.columns.tolist() == ["disease", "microbe"]
        scores = ml.EASE().fit(f"{split_directory}/train.tsv").scores_.stack().rename("score")
        pairs.join(scores, on=["disease", "microbe"])[::-1].to_csv(
            f"{split_directory}/mine.scores.csv"
        )
    graded = read_stdout_table(run("evaluate", "example", "--grade", directory))
    direct = read_stdout_table(run("evaluate", "example", *options, "--model", "ease"))
    pd.testing.assert_frame_equal(graded.iloc[:, 1:-1], direct.iloc[:, 1:-1])

    other = run("evaluate", "-", "--grade", directory, status=2, stdin="disease,microbe\nX,a\n")
    assert "not exported from this data" in other.stderr
    pd.read_csv(last := f"{split_directory}/mine.scores.csv")[1:].to_csv(last)
    assert "lacks 1 pair" in run("evaluate", "example", "--grade", directory, status=2).stderr
    assert "empty" in run("evaluate", "example", "--export-splits", directory, status=2).stderr


def test_export_splits_rejects_export_above_row_limit(tmp_path):
    with pytest.raises(ml.InputError, match="exceed the limit"):
        ml.export_splits(make_random_links(0, 100, 400, 0.1), tmp_path / "splits", split="loo")
    assert not list(tmp_path.iterdir())
