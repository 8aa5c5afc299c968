"""External scores, in the file variants that programs and spreadsheets write."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import get_pairs, make_random_links

import microbelink as ml
from microbelink.core.entities import Entities

# Some published matrices keep names apart that differ only in case or spaces.
MICROBES = ["E. coli", "E.  coli", "e. coli", "-x", *(f"Taxon {letter}" for letter in "abcdefgh")]
DISEASES = ["Crohn's disease", "Sjögren syndrome", "Diabetes, type 2", "Asthma", "Gout", "Acne"]
DATA = ml.Associations.from_labels(
    Entities.from_names(DISEASES), Entities.from_names(MICROBES), make_random_links(1, 6, 12, 0.5)
)


@pytest.fixture
def score_tables(tmp_path):
    """A table of scores for each exported split, by directory."""
    tables = {}
    for directory in ml.export_splits(DATA, tmp_path / "splits", folds=2)["folder"]:
        pairs = pd.read_table(f"{directory}/test.tsv").replace("'-x", "-x")
        tables[directory] = pairs.assign(score=np.random.default_rng(0).normal(size=len(pairs)))
    return tables


def to_tsv(table, **options):
    return table.to_csv(sep="\t", index=False, **options)


def grade_tables(score_tables, formatter, name="mine.scores.tsv"):
    for directory, table in score_tables.items():
        with open(f"{directory}/{name}", "w", encoding="utf-8") as stream:  # noqa: PTH123
            stream.write(formatter(table))
    return ml.grade_splits(DATA, f"{directory}/..").summary


FORMATTERS = {
    "plain": to_tsv,
    "european": lambda table: table.to_csv(sep=";", decimal=",", index=False),
    "r_row_names": lambda table: table.to_csv(sep="\t", index_label=False),
    "other_headers": lambda table: to_tsv(table, header=["Disease", "Microbe name", "Prediction"]),
    "retyped_names": lambda table: to_tsv(
        table.assign(disease=table["disease"].str.upper())
    ).replace("'", "’"),
    "minus_signs": lambda table: to_tsv(table).replace("\t-0", "\t−0"),
    "title_and_total": lambda table: f"My scores\n\n{to_tsv(table)}Total\t\tn/a\n",
    "masked_known_pairs": lambda table: (
        to_tsv(table)
        + "".join(
            f"{d}\t{m}\t-inf\n"
            for d, m in get_pairs(DATA) - set(zip(table.disease, table.microbe, strict=True))
        )
    ),
}


@pytest.mark.parametrize("formatter", FORMATTERS)
def test_grade_splits_reads_each_file_variant(score_tables, formatter):
    links = get_pairs(DATA)
    expected = np.mean(
        [
            roc_auc_score(
                [pair in links for pair in zip(t.disease, t.microbe, strict=True)], t.score
            )
            for t in score_tables.values()
        ]
    )
    graded = grade_tables(score_tables, FORMATTERS[formatter]).iloc[0]
    assert graded["auroc"] == pytest.approx(expected)
    assert np.isnan(graded["seconds"])


@pytest.mark.parametrize(
    ("formatter", "message"),
    [
        (
            lambda table: to_tsv(table).replace("Asthma", "Asthme"),
            "has 'Asthme', which the data does not",
        ),
        (
            lambda table: to_tsv(table.assign(score=table["score"].shift())),
            "row 2: the score is missing",
        ),
        (
            lambda table: to_tsv(pd.concat([table, table[:1].assign(score=9)])),
            "row 2: this pair has another",
        ),
        (
            lambda table: to_tsv(pd.concat([table, table["score"] * -1], axis=1)),
            "several columns of scores",
        ),
        (lambda table: to_tsv(table.drop(columns="score")), "needs a header"),
    ],
)
def test_grade_splits_rejects_invalid_scores(score_tables, formatter, message):
    with pytest.raises(ml.InputError, match=message):
        grade_tables(score_tables, formatter)


def test_grade_splits_groups_files_by_program_name(score_tables):
    grade_tables(score_tables, to_tsv)
    for ignored_name in ("._mine.scores.tsv", "~$mine.scores.xlsx", "mine.scores.tsv~"):
        assert grade_tables(score_tables, str, ignored_name)["model"].tolist() == [
            "mine (outside)",
            "popularity",
        ]
    with pytest.raises(ml.InputError, match=r"trial2 has no other\.scores"):
        grade_tables(dict(list(score_tables.items())[:1]), to_tsv, "other.scores.tsv")
    with pytest.raises(ml.InputError, match="name one program"):
        grade_tables(score_tables, to_tsv, "mine.scores.csv")
