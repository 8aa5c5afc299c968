"""Reading of the scores that an external program wrote for exported splits."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count, format_values
from microbelink.core.typing import ENTITY_TYPES, FloatArray
from microbelink.evaluation.fitting import Estimator
from microbelink.evaluation.stored_splits import format_directory_name
from microbelink.io.cells import parse_numbers
from microbelink.io.headers import match_header, shift_row_name_header
from microbelink.io.read import read_raw_table
from microbelink.model_selection.splits import Split

_HEADER_PATTERNS = {
    "disease": r"disease(s|name)?",
    "microbe": r"microbe(s|name)?",
    "score": r"scores? (predicted|prediction)score pred(iction)? prob(ability)?",
}
#: Excludes the metadata, lock and backup files of macOS, Excel and text editors.
_FILE_NAME = re.compile(r"(?![.~])(.+)\.scores\.(?!.*(?:~|bak)$).+", re.IGNORECASE)


def find_external_estimators(directory: Path) -> dict[str, Estimator]:
    """Return, by label, an estimator for each NAME that has a NAME.scores file in any split."""
    paths: dict[str, dict[Path, Path]] = {}
    for path in sorted(directory.glob("repeat*-trial*/*")):
        if regex_match := _FILE_NAME.fullmatch(path.name):
            first = paths.setdefault(regex_match[1], {}).setdefault(path.parent, path)
            if first != path:
                raise InputError(f"{first} and {path.name} name one program. Rename or remove one.")
    if not paths:
        raise InputError(
            f"{directory} contains no scores. Write NAME.scores.tsv, with the columns disease, "
            "microbe and score, next to each test.tsv."
        )

    def read_split_scores(name: str, split: Split) -> FloatArray:
        parent = directory / format_directory_name(split.repeat, split.number)
        if parent not in paths[name]:
            raise InputError(f"{parent} has no {name}.scores.tsv. Score every split.")
        return _read_scores(paths[name][parent], split)

    return {f"{name} (outside)": partial(read_split_scores, name) for name in sorted(paths)}


def _read_scores(path: Path, split: Split) -> FloatArray:
    """Return the split's block of scores, with 0 for the cells that are not test pairs."""
    table, source_name = _read_columns(path)
    block_indices, unmatched = [], []
    for entity_type, block in zip(ENTITY_TYPES, (split.rows, split.columns), strict=True):
        codes, names = pd.factorize(table[entity_type])
        indices = split.train.axis(entity_type).get_indices(names.tolist())
        block_indices.append(pd.Index(block).get_indexer(pd.Index(indices))[codes])
        unmatched.append(table[entity_type][((indices < 0) & (names != ""))[codes]])
    (rows, columns), candidates = block_indices, split.get_candidate_mask()
    # Other rows may contain anything, such as a total or a training link masked with -inf.
    is_test_pair = (rows >= 0) & (columns >= 0) & candidates[rows, columns]
    cells, texts = (rows[is_test_pair], columns[is_test_pair]), table["score"][is_test_pair]
    scores = np.where(candidates, np.nan, 0.0)
    scores[cells] = values = parse_numbers(texts, source_name)
    for is_invalid, problem in (
        (np.isnan(values), "the score is missing. Score every pair"),
        (scores[cells] != values, "this pair has another score in a later row. Keep one"),
    ):
        if is_invalid.any():
            raise InputError(f"{source_name}, row {texts.index[is_invalid][0]}: {problem}.")
    # Imputing missing scores would reward a program for listing only its confident pairs.
    rows, columns = np.nonzero(np.isnan(scores))
    if len(missing := split.train.get_pair_names(split.rows[rows], split.columns[columns])):
        cause = "".join(
            f" Row {row} has {format_values([name])}, which the data does not."
            for row, name in pd.concat(unmatched).iloc[:1].items()
        )
        raise InputError(
            f"{source_name} lacks {format_count(len(missing), 'pair')} of test.tsv, such as "
            f"{format_values(missing.iloc[0])}.{cause}\nScore every pair, by its names in test.tsv."
        )
    return scores


def _read_columns(path: Path) -> tuple[pd.DataFrame, str]:
    """Return the three columns, verbatim since some names differ only in whitespace."""
    table = read_raw_table(path)
    number = table.find_header(lambda row: len(match_header(row, _HEADER_PATTERNS)) == 3)
    if number is None:
        raise InputError(f"{table.source_name} needs a header with disease, microbe and score.")
    body = table.cells.loc[number + 1 :]
    header = shift_row_name_header(table.get_row(number), body)
    roles = match_header(header, _HEADER_PATTERNS)
    if len(roles["score"]) > 1:
        raise InputError(f"{table.source_name} has several columns of scores. Use one file each.")
    columns = {role: body.iloc[:, indices[0]] for role, indices in roles.items()}
    return pd.DataFrame(columns), table.source_name
