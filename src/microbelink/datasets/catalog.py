"""The catalog of named data sets."""

import tomllib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.notes import Note, Severity
from microbelink.core.records import Records
from microbelink.io.cache import load_or_compute
from microbelink.io.download import PinnedFile
from microbelink.preprocessing.concatenate import concatenate_records
from microbelink.preprocessing.exclusions import drop_superseded_studies
from microbelink.readers.databases import published_matrices
from microbelink.readers.databases.registry import DiseasePredicate
from microbelink.readers.dispatch import read_files
from microbelink.readers.options import ReadOptions
from microbelink.resolution.taxonomy import load_packaged_taxonomy

_DATA_DIRECTORY = Path(__file__).parent / "data"

#: The trait sets of `match`, which `fetch` downloads with the atlas.
TRAIT_FILES = tuple(f"bugphyzz/bugphyzz-{rank}-NCBI_ID.gmt" for rank in ("genus", "species"))


@dataclass(frozen=True)
class Dataset:
    name: str
    description: str
    credit: str
    #: Keys of pinned.toml.
    files: tuple[str, ...]
    #: Receives the local paths of `files`. None for database exports, which are recognized.
    reader: Callable[..., Records] | None = None
    #: A published matrix, whose names must not be merged.
    exact: bool = False
    #: Additional files that `reproduce` reads, and that `fetch` therefore downloads.
    extras: tuple[str, ...] = ()
    #: The data sets that this one pools. `files` lists all of theirs.
    parts: tuple[Dataset, ...] = ()
    #: The name of an earlier release, whose curation of a study this one replaces in a pool.
    supersedes: str | None = None
    #: A database's name and date, for pages. Without a dated export, the year of its paper.
    release: str = ""

    @property
    def cache_key(self) -> list[str]:
        return [self.name, *(get_pinned_files()[key].sha256 for key in self.files)]

    def fetch(self) -> list[Path]:
        return [get_pinned_files()[key].fetch() for key in self.files]

    def load_records(self, is_disease: DiseasePredicate | None, use_cache: bool) -> Records:
        """Return the unresolved records. `use_cache` requires the default `is_disease`."""
        paths = self.fetch()
        if self.reader:
            return replace(self.reader(*paths), name=self.name)

        def read_records() -> Records:
            if self.parts:
                sources = self._read_parts(is_disease)
            else:
                sources = read_files(paths, ReadOptions(), is_disease)
            return replace(concatenate_records(sources), name=self.name)

        return (
            load_or_compute("records", self.cache_key, read_records)
            if use_cache
            else read_records()
        )

    def _read_parts(self, is_disease: DiseasePredicate | None) -> list[Records]:
        """Return the records of each part. Without `is_disease`, none is superseded."""
        with ThreadPoolExecutor(1) as pool:
            # Arrow decodes and scans the taxonomy without holding the GIL.
            pool.submit(lambda: load_packaged_taxonomy().epithets)
            sources = {part.name: part.load_records(is_disease, False) for part in self.parts}
        for part in self.parts:
            if is_disease and (older := part.supersedes):
                sources[older] = drop_superseded_studies(sources[older], sources[part.name])
        return list(sources.values())


@cache
def get_pinned_files() -> dict[str, PinnedFile]:
    """Return the downloadable files by their paths relative to the cache directory."""
    entries = tomllib.loads((_DATA_DIRECTORY / "pinned.toml").read_text(encoding="utf-8"))
    return {key: PinnedFile(key, **entry) for key, entry in entries.items()}


def _read_example() -> Records:
    text = "'example' is model-compiled, for trying the tool out. Do not cite it or rely on it."
    [records] = read_files([_DATA_DIRECTORY / "example.tsv"], ReadOptions())
    return records.add_notes(Note(text, Severity.WARNING))


_DATABASES = (
    Dataset(
        "hmdad",
        "HMDAD's records, with study, direction and body site",
        "Ma et al. 2017; no licence stated",
        ("hmdad/data_download.txt",),
        release="HMDAD (2017)",
    ),
    Dataset(
        "disbiome",
        "Disbiome's records of 2019, with study, year, direction and body site",
        "Janssens et al. 2018; no licence stated",
        ("disbiome/disbiome.xlsx",),
        release="Disbiome (2019)",
    ),
    Dataset(
        "peryton",
        "Peryton's records, with study, year, direction and body site",
        "Skoufos et al. 2021; reported as CC BY-NC",
        ("peryton/Peryton-results.tsv",),
        release="Peryton (2021)",
    ),
    Dataset(
        "microphenodb",
        "MicroPhenoDB's records, with study, direction and body site",
        "Yao et al. 2020; no licence stated",
        ("microphenodb/core_table.txt",),
        release="MicroPhenoDB (2020)",
    ),
    Dataset(
        "bugsigdb-2022",
        "BugSigDB's records of 2022, with study, year, direction and body site",
        "Geistlinger et al. 2023; CC BY 4.0",
        ("bugsigdb-2022/sig.csv", "bugsigdb-2022/exp.csv", "bugsigdb-2022/stud.csv"),
        release="BugSigDB (2022)",
    ),
    Dataset(
        "bugsigdb-2024",
        "BugSigDB's records of October 2024, with study, year, direction and body site",
        "Geistlinger et al. 2023; CC BY 4.0",
        (
            "bugsigdb-2024/bugsigdb_signatures_mixed_ncbi.gmt",
            "bugsigdb-2024/bugsigdb_signatures_mixed_taxname.gmt",
            "bugsigdb-2024/experiments.csv",
        ),
        supersedes="bugsigdb-2022",
        release="BugSigDB (October 2024)",
    ),
)

CATALOG = {
    dataset.name: dataset
    for dataset in (
        Dataset(
            "example",
            "A few hundred well-known associations; model-compiled, for trying the tool out",
            "microbelink; MIT",
            (),
            _read_example,
        ),
        Dataset(
            "hmdad-paper",
            "The MNNMDA paper's HMDAD matrix: 39 × 292, 450 links",
            "Ma et al. 2017; no licence stated",
            ("hmdad/adj.txt", "hmdad/diseases.xlsx", "hmdad/microbes.xlsx"),
            published_matrices.read_hmdad,
            exact=True,
            extras=("hmdad/disease_features.txt", "hmdad/microbe_features.txt"),
        ),
        Dataset(
            "disbiome-paper",
            "The MNNMDA paper's Disbiome matrix: 218 × 1,052, 4,351 links",
            "Janssens et al. 2018; no licence stated",
            ("disbiome/disease_microbe_associations.xlsx",),
            published_matrices.read_disbiome,
            exact=True,
            extras=("disbiome/disease_features.txt",),
        ),
        Dataset(
            "combined-paper",
            "The MNNMDA paper's Peryton and MicroPhenoDB matrix: 537 × 2,546, 9,660 links",
            "Liu et al. 2021, from Skoufos et al. 2021 (reported as CC BY-NC) and Yao et al. 2020",
            ("combined/ass.txt", "combined/disease_index.txt", "combined/micro_index.txt"),
            published_matrices.read_combined,
            exact=True,
        ),
        *_DATABASES,
        Dataset(
            "bugsigdb",
            "BugSigDB's release 1.3.1",
            "Geistlinger et al. 2023; CC BY 4.0",
            ("bugsigdb/full_dump.csv",),
            release="BugSigDB (release 1.3.1)",
        ),
        Dataset(
            "atlas",
            ", ".join(database.name for database in _DATABASES) + " pooled, one study counted once",
            "Those of its five databases",
            tuple(key for database in _DATABASES for key in database.files),
            extras=TRAIT_FILES,
            parts=_DATABASES,
        ),
    )
}


def is_named_data(data_name: str) -> bool:
    """Return whether an `Associations.name` consists only of named data sets, with no file."""
    return set(data_name.split(" + ")) <= CATALOG.keys()


def list_datasets() -> pd.DataFrame:
    """List the named data sets.

    Returns
    -------
    DataFrame
        The `name`, `description` and `credit` of each, and whether it is available `offline`.
    """
    return pd.DataFrame(
        {
            "name": dataset.name,
            "offline": all(get_pinned_files()[key].find() for key in dataset.files),
            "description": dataset.description,
            "credit": dataset.credit,
        }
        for dataset in CATALOG.values()
    )


def fetch(*names: str) -> pd.DataFrame:
    """Download the files of named data sets, unless they are already available.

    Parameters
    ----------
    *names : str
        Names from `list_datasets`.

    Returns
    -------
    DataFrame
        One row for each file: the data set's `name`, and the local path in `file`.

    Raises
    ------
    InputError
        If a name is unknown, or a download fails.
    """
    for name in names:
        if name not in CATALOG:
            raise InputError(f"There is no data set {name!r}. Choose from {', '.join(CATALOG)}.")
    rows = [
        (name, str(get_pinned_files()[key].fetch()))
        for name in names
        for key in CATALOG[name].files + CATALOG[name].extras
    ]
    return pd.DataFrame(rows, columns=["name", "file"])
