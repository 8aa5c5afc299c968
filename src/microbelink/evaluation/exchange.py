"""Export of splits to an external program, and grading of its scores."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.fingerprint import get_data_metadata
from microbelink.core.typing import FilePath
from microbelink.core.version import __version__
from microbelink.datasets.catalog import is_named_data
from microbelink.datasets.load import Source, load
from microbelink.evaluation.cross_validation import compare_models
from microbelink.evaluation.external_scores import find_external_estimators
from microbelink.evaluation.stored_splits import (
    FORMAT_VERSION,
    MANIFEST_NAME,
    StoredSplits,
    format_directory_name,
)
from microbelink.io.atomic import write_directory_atomically
from microbelink.io.result import Result
from microbelink.io.write import save
from microbelink.model_selection.splits import SplitConfig
from microbelink.preprocessing.build import to_export_table

#: About 5 GB of text.
_MAX_ROWS = 100_000_000


def export_splits(data: Source, folder: FilePath, **protocol: Any) -> pd.DataFrame:
    """Write each split's training records to `train.tsv` and its unlabeled pairs to `test.tsv`.

    Parameters
    ----------
    data : Source
        An `Associations`, or any input of `load`.
    folder : str or path
        The output directory, which must be new or empty.
    **protocol
        `split`, `negatives`, `folds`, `repeats`, `year` and `seed`, as in `evaluate`.

    Returns
    -------
    pandas.DataFrame
        One row per split, with the columns `folder`, `training_links` and `test_pairs`.

    Raises
    ------
    InputError
        If `folder` is not empty, or if the export would exceed 100 million rows.
    """
    associations = load(data)
    config = SplitConfig.from_data(associations, **protocol)
    split_count, left_out_count, table = config.count_splits(associations), 0, []
    folds: dict[str, int] = {}
    with write_directory_atomically(folder) as temporary_path:
        for split in config.iter_splits(associations):
            left_out_count += split.left_out
            if not split.links.nnz:
                continue
            rows, columns = np.nonzero(split.get_candidate_mask())
            row_count = len(rows) + split.train.matrix.nnz
            if not folds and split_count * row_count > _MAX_ROWS:
                raise InputError(
                    f"{split_count:,} splits of about {row_count:,} rows each exceed the limit of "
                    f"{_MAX_ROWS:,} rows. Export fewer splits, or evaluate the program with "
                    "`models='package.module:Class'`."
                )
            name = format_directory_name(split.repeat, split.number)
            (directory := temporary_path / name).mkdir()
            save(to_export_table(split.train), directory / "train.tsv")
            pairs = associations.get_pair_names(split.rows[rows], split.columns[columns])
            save(pairs, directory / "test.tsv")
            folds[name] = split.fold + 1
            table.append((str(Path(folder, name)), split.train.matrix.nnz, len(rows)))
        manifest = {
            "format": FORMAT_VERSION,
            "version": __version__,
            **get_data_metadata(associations),
            "links": associations.matrix.nnz,
            "links_left_out": left_out_count,
            "protocol": asdict(config),
            "folds": folds,
        }
        text = json.dumps(manifest, indent=2, default=int)
        (temporary_path / MANIFEST_NAME).write_text(text + "\n", encoding="utf-8")
    return pd.DataFrame(table, columns=["folder", "training_links", "test_pairs"])


def grade_splits(
    data: Source, folder: FilePath, k: int = 20, baseline: str | None = None
) -> Result:
    """Evaluate each `NAME.scores.tsv` that a program wrote next to an exported `test.tsv`.

    Parameters
    ----------
    data : Source
        The exported data, which provides the labels of the test pairs.
    folder : str or path
        A directory written by `export_splits`, in this release or an earlier one.
    k : int
        A cutoff for recall and precision, in addition to 20.
    baseline : str, optional
        The row of the summary that differences refer to. The default is as in `evaluate`.

    Returns
    -------
    Result
        The tables of `evaluate`, with one model for each `NAME`.

    Raises
    ------
    InputError
        If `data` is not the exported data, or if a test pair has no score.
    """
    associations, stored = load(data), StoredSplits.read_manifest(Path(folder))
    # The first release did not hash the records that a site filter dropped.
    fingerprints = associations.fingerprint(), associations.fingerprint(all_sites=False)
    notes, is_revised = [], False
    if stored.fingerprint not in fingerprints:
        # A named data set changes between releases, and users cannot supply its earlier content.
        is_named = is_named_data(associations.name)
        exported = stored.read_all_links() if is_named else None
        associations = exported or associations
        is_revised = is_named and stored.config.split == "time"
        notes.append(
            "The data's fingerprint differs from that of the export: the data, its options or the "
            "microbelink release changed. The test labels are those of the "
            + ("exported training folds." if exported else "current data.")
        )
        if is_revised:
            notes.append(
                "Exported test pairs are skipped if the current data lacks their disease or "
                "microbe, or has a record of them that is not after the last training year. The "
                "metrics are therefore comparable between models, but not with an earlier grading."
            )
    estimators = find_external_estimators(Path(folder))
    splits = stored.iter_splits(associations, is_revised)
    result = compare_models(
        associations, estimators, stored.config, k, splits=splits, baseline=baseline
    )
    for table in (result.summary, result.folds):  # File reading is not the program's run time.
        table.loc[table["model"].isin(list(estimators)), "seconds"] = np.nan
    result.notes += tuple(notes)
    count, total = len(stored.split_ids), stored.config.count_splits(associations)
    if stored.format_version == 1 and count < total:  # Its manifest lists no directories.
        result.notes += (
            f"{count:,} of {total:,} splits have a directory. An export omits only the splits that "
            "have no link to test.",
        )
    return result
