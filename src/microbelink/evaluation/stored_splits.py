"""Reading of exported splits, a stored format that every later release must open.

Nothing here depends on how this release draws folds: the pairs come from the stored files.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.arrays import build_indicator, build_membership
from microbelink.core.associations import Associations
from microbelink.core.entities import Entities
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import ENTITY_TYPES, BoolArray, IntArray, SparseMatrix
from microbelink.io.inputs import register_input
from microbelink.model_selection.splits import Split, SplitConfig

MANIFEST_NAME, FORMAT_VERSION = "splits.json", 2
#: The evidence columns of the baselines, which are the only models fitted to stored splits.
_BASELINE_COLUMNS = ["study", "body_site"]
#: Data that lacks more of the stored training links than this is not a revision of them.
_MAX_REVISED_FRACTION = 0.5
_DIRECTORY_NAME = re.compile(r"repeat([1-9]\d*)-trial([1-9]\d*)")


def format_directory_name(repeat: int, number: int) -> str:
    """Return the directory name of the split with these zero-based indices."""
    return f"repeat{repeat + 1}-trial{number + 1}"


@dataclass(frozen=True)
class StoredSplits:
    """A directory of exported splits, as its manifest describes it."""

    directory: Path
    format_version: int
    config: SplitConfig
    #: The zero-based repeat, number and fold of each split.
    split_ids: list[tuple[int, int, int]]
    fingerprint: str
    link_count: int | None
    left_out_count: int

    @classmethod
    def read_manifest(cls, directory: Path) -> Self:
        """Read a manifest of any format up to `FORMAT_VERSION`."""
        register_input(directory / MANIFEST_NAME)
        try:
            manifest = json.loads((directory / MANIFEST_NAME).read_bytes())
            if (version := manifest["format"]) <= FORMAT_VERSION:
                manifest |= _convert_format_1(manifest, directory) if version == 1 else {}
                ids = [(*_parse_name(name), fold - 1) for name, fold in manifest["folds"].items()]
                values = (manifest[key] for key in ("fingerprint", "links", "links_left_out"))
                return cls(directory, version, SplitConfig(**manifest["protocol"]), ids, *values)
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{directory} has no readable {MANIFEST_NAME}. Pass a directory that was written "
                "by `export_splits`."
            ) from error
        raise InputError(f"{directory} has splits of format {version}. Upgrade microbelink.")

    def iter_splits(self, associations: Associations, is_revised: bool) -> Iterator[Split]:
        """Yield each stored split, with the labels of its test pairs from `associations`.

        If `is_revised` is true, that is a later revision of the data of a split by time, so it
        need not contain every stored name and training link.
        """
        link_count = associations.matrix.nnz
        if not is_revised and self.link_count not in (None, link_count):
            raise self._make_mismatch_error(f"has {link_count:,} links, not {self.link_count:,}")
        for index, split_id in enumerate(self.split_ids):
            split = self._read_split(associations, is_revised, *split_id)
            # Only the total is reported, so the first split carries the manifest's count.
            yield split if index else replace(split, left_out=split.left_out + self.left_out_count)

    def read_all_links(self) -> Associations | None:
        """Return the exported links, or None if the training folds do not contain them all.

        A link is held out of only one fold in a repeat, so two folds together contain every link.
        """
        numbers = [number for repeat, number, _ in self.split_ids if repeat == 0]
        is_both = self.config.split == "both"
        if len(numbers) < (self.config.folds**2 if is_both else 2):
            return None
        records = pd.concat(
            _read_table(self.directory / format_directory_name(0, number) / "train.tsv", "label")
            for number in (numbers if is_both else numbers[:2])
        )
        (rows, diseases), (columns, microbes) = (
            pd.factorize(records[entity_type], sort=True) for entity_type in ENTITY_TYPES
        )
        axes = Entities.from_names(diseases), Entities.from_names(microbes)
        records = records.assign(disease=rows, microbe=columns).drop_duplicates()
        return replace(_build_associations(records, *axes), name=str(self.directory))

    def _read_split(
        self, associations: Associations, is_revised: bool, repeat: int, number: int, fold: int
    ) -> Split:
        directory = self.directory / format_directory_name(repeat, number)
        records = _read_table(directory / "train.tsv", "label")
        pairs = _read_table(directory / "test.tsv")
        # The split keeps its stored names, in the order of the data's axes. Several stored names
        # may then refer to one entity, if name resolution has changed since the export.
        axes, selections = [], []
        for entity_type in ENTITY_TYPES:
            names = np.union1d(records[entity_type].unique(), pairs[entity_type].unique())
            matches = _match_names(names.tolist(), associations.axis(entity_type))
            if len(missing := names[matches < 0]) and not is_revised:
                raise self._make_mismatch_error(
                    f"lacks the {entity_type} {format_values(missing, 3)}"
                )
            order = np.argsort(matches, kind="stable")
            axes.append(Entities.from_names(names[order]))
            members = [[index] if index >= 0 else [] for index in matches[order]]
            selections.append(build_membership(members, len(associations.axis(entity_type))))
            for table in (records, pairs):
                table[entity_type] = axes[-1].names.get_indexer(pd.Index(table[entity_type]))
            pairs = pairs[pairs[entity_type] >= len(missing)]  # The missing names come first.

        def select_links(record_mask: BoolArray) -> SparseMatrix:
            links = associations.select_records(record_mask).matrix
            return sparse.csr_array(selections[0] @ links @ selections[1].T).sorted_indices()

        years = associations.evidence.reindex(columns=["year"])["year"].astype(float).to_numpy()
        labels, train = select_links(np.ones(len(years), bool)), _build_associations(records, *axes)
        unknown = train.get_pair_names(*(train.matrix > labels).nonzero())
        if len(unknown) > is_revised * _MAX_REVISED_FRACTION * train.matrix.nnz:
            raise self._make_mismatch_error(f"lacks the link {format_values(unknown.iloc[0])}")
        if is_revised:
            earlier_links = select_links(~(years > (self.config.year or 0)))
            pairs = pairs[earlier_links[pairs["disease"], pairs["microbe"]] == 0]

        rows, row_codes = np.unique(pairs["disease"], return_inverse=True)
        columns, column_codes = np.unique(pairs["microbe"], return_inverse=True)
        candidates = build_indicator(row_codes, column_codes, (len(rows), len(columns)))
        if not (links := labels[rows][:, columns].multiply(candidates).tocsr()).nnz:
            raise self._make_mismatch_error(f"has no link among the test pairs of {directory.name}")
        left_out = 0
        if self.format_version == 1 and self.config.split != "both":
            # Format 1 stores no count. Under "time", a pair with an undated record is no test pair.
            untested = train.matrix + select_links(np.isnan(years) & (self.config.split == "time"))
            left_out = max(labels.nnz - untested.nnz - links.nnz, 0)
        excluded = sparse.csr_array(candidates.toarray() == 0)
        return Split(repeat, fold, number, train, rows, columns, links, excluded, left_out)

    def _make_mismatch_error(self, difference: str) -> InputError:
        return InputError(
            f"The splits in {self.directory} were not exported from this data, which {difference}. "
            "Use the data and the data options of the export."
        )


def _build_associations(
    records: pd.DataFrame, diseases: Entities, microbes: Entities
) -> Associations:
    """Return the links in stored `records`, whose disease and microbe are axis indices."""
    evidence = records[records["label"] == "1"].filter([*ENTITY_TYPES, *_BASELINE_COLUMNS])
    evidence = evidence.replace("", None).rename(columns={"disease": "row", "microbe": "column"})
    no_links = sparse.coo_array((len(diseases), len(microbes)))
    return Associations.from_labels(diseases, microbes, no_links).replace_evidence(evidence)


def _match_names(names: list[str], axis: Entities) -> IntArray:
    """Return the index of each stored name, or -1. Resolve those that `axis` spells differently."""
    indices = axis.get_indices(names)
    if axis.resolver and (renamed := [names[index] for index in np.flatnonzero(indices < 0)]):
        indices[indices < 0] = axis.get_indices(renamed, list(map(axis.resolver, renamed)))
    return indices


def _parse_name(directory_name: str) -> tuple[int, int]:
    """Return the zero-based repeat and number in a split's directory name."""
    [(repeat, number)] = _DIRECTORY_NAME.findall(directory_name)
    return int(repeat) - 1, int(number) - 1


def _convert_format_1(manifest: dict[str, Any], directory: Path) -> dict[str, Any]:
    """Derive the entries of format 2 that a format-1 manifest lacks."""
    names = filter(_DIRECTORY_NAME.fullmatch, (path.name for path in directory.iterdir()))
    ids, protocol = sorted(map(_parse_name, names)), manifest["protocol"]
    split_count, is_loo = len(manifest["trials"]), protocol["split"] == "loo"
    fold_ids = np.tile(np.arange(split_count // protocol["repeats"]), (protocol["repeats"], 1))
    if is_loo:
        # The fold assignment of the format-1 writer, which did not store it. Do not change.
        for repeat, row in enumerate(fold_ids):
            rng = np.random.default_rng([protocol["seed"], repeat])
            row[:] = rng.permutation(len(row)) % protocol["folds"]
    return {
        "fingerprint": manifest["data_hash"],
        # Leave-one-out has one split per link, and no directory for a link that is left out.
        "links": fold_ids.shape[1] if is_loo else None,
        "links_left_out": split_count - len(ids) if is_loo else 0,
        "folds": {format_directory_name(*key): int(fold_ids[key]) + 1 for key in ids},
    }


def _read_table(path: Path, *extra_columns: str) -> pd.DataFrame:
    """Read an exported table verbatim, since some names differ only in whitespace."""
    register_input(path)
    try:
        table = pd.read_table(path, dtype="str", na_filter=False)
        return table[
            [*ENTITY_TYPES, *extra_columns, *table.columns.intersection(_BASELINE_COLUMNS)]
        ]
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"{path} is missing or damaged. Restore the exported file.") from error
