"""The loading pipeline: read, concatenate, resolve, roll up, deduplicate, filter, build."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.records import Records
from microbelink.core.typing import ENTITY_TYPES
from microbelink.datasets.catalog import CATALOG, Dataset
from microbelink.io.cache import load_or_compute
from microbelink.io.source import STANDARD_INPUT
from microbelink.preprocessing.build import to_source_records
from microbelink.preprocessing.concatenate import concatenate_records
from microbelink.preprocessing.deduplicate import deduplicate_records
from microbelink.preprocessing.exclusions import attach_exclusions
from microbelink.preprocessing.filters import RecordFilter, Sites, Years
from microbelink.preprocessing.resolve import attach_resolvers, resolve_names
from microbelink.preprocessing.rollup import roll_up_taxa
from microbelink.preprocessing.similarity import SimilaritySource, attach_similarity
from microbelink.readers.databases.registry import add_exclusion_note
from microbelink.readers.dispatch import FileSource, read_files
from microbelink.readers.matrix import read_array
from microbelink.readers.options import ReadOptions
from microbelink.resolution.resolver import ResolverConfig, is_disease

type Source = (
    Associations | str | PathLike[str] | pd.DataFrame | np.ndarray | sparse.sparray | list[Any]
)

#: A smaller file is resolved about as fast as its cache entry would be read.
_MIN_CACHED_RECORDS = 500


def load(
    *sources: Source,
    site: Sites = None,
    years: Years = None,
    keep_all: bool = False,
    taxon_rank: str | None = None,
    merge: bool = True,
    resolve: bool = True,
    mapping: str | PathLike[str] | Mapping[str, str] | None = None,
    taxonomy: str | PathLike[str] | None = None,
    ontology: str | PathLike[str] | None = None,
    rows: Literal["diseases", "microbes"] | None = None,
    sheet: str | None = None,
    disease_column: str | None = None,
    microbe_column: str | None = None,
    label_column: str | None = None,
    disease_similarity: SimilaritySource | None = None,
    microbe_similarity: SimilaritySource | None = None,
) -> Associations:
    """Load associations from one or more sources.

    Parameters
    ----------
    *sources : str, path, DataFrame, array or Associations
        Data set names, files or objects, or lists of them. Several sources are pooled.
    site : str or sequence of str, optional
        Keep only the records from these body sites.
    years : str, int or tuple, optional
        Keep only the records from these years, such as `"2015:2019"` or `(None, 2019)`.
    keep_all : bool, default False
        Keep the database records that are excluded by default: other hosts, references on
        infections, comparisons and conditions that are not about a disease, and duplicates of a
        pair and study.
    taxon_rank : str, optional
        Roll lower taxa up to this rank, and drop higher ones.
    merge : bool, default True
        Merge the names of one taxon or disease.
    resolve : bool, default True
        Look the names up in the taxonomy and the ontology.
    mapping : path or mapping of str to str, optional
        The meaning of names. It overrides the lookup.
    taxonomy : path, optional
        An NCBI taxdump to use instead of the built-in index.
    ontology : path, optional
        An OBO file to use instead of the built-in index.
    rows : {"diseases", "microbes"}, optional
        The entity type of a matrix's rows. Arrays are diseases × microbes by default.
    sheet : str, optional
        The sheet of a workbook, the key of a JSON object or the variable of a .mat file.
    disease_column, microbe_column, label_column : str, optional
        A header that is not recognized, or a column number from 1 if there is no header.
    disease_similarity, microbe_similarity : path or DataFrame, optional
        A labeled similarity matrix with values from 0 to 1.

    Returns
    -------
    Associations

    Raises
    ------
    InputError
        If a source cannot be read, a parameter is invalid, or a filter matches no record.
    """
    options = ReadOptions(rows, sheet, disease_column, microbe_column, label_column)
    config = ResolverConfig(resolve, merge, taxon_rank, mapping, taxonomy, ontology)
    record_filter = RecordFilter.from_options(site, years)
    match [member for source in sources for member in _flatten_source(source)]:
        case []:
            raise InputError("No data was given. Give a file, or a data set such as 'example'.")
        case [Associations() as loaded] if config == ResolverConfig():
            associations = record_filter.apply(loaded)
        case members:
            if len(members) == 1 and isinstance(first := members[0], Associations) and first.sites:
                # The other sites' records must pass through the same stages.
                members = [replace(first.all_sites, notes=first.notes)]
                sites = tuple(site for site in record_filter.sites if site in first.sites)
                record_filter = replace(
                    record_filter, sites=sites or record_filter.sites or first.sites
                )
            records = _load_resolved_records(members, options, config, keep_all)
            associations = Associations.from_records(record_filter.filter_records(records))
            associations = replace(associations, exact=records.exact)
    similarities = disease_similarity, microbe_similarity
    for entity_type, similarity in zip(ENTITY_TYPES, similarities, strict=True):
        if similarity is not None:
            associations = attach_similarity(associations, entity_type, similarity)
    return associations


def _flatten_source(source: Source) -> list[Source]:
    """Return the members of a list, unless it is a matrix written as nested lists."""
    if isinstance(source, list) and not any(isinstance(item, list | tuple) for item in source):
        return source
    return [source]


def _load_resolved_records(
    sources: list[Source], options: ReadOptions, config: ResolverConfig, keep_all: bool
) -> Records:
    """Return the records before any filter, from the cache if it has them."""
    datasets = [dataset for dataset in map(_find_dataset, sources) if dataset]

    @cache
    def read_records() -> Records:
        records = concatenate_records(_read_sources(sources, options, config, keep_all))
        return replace(
            records, exact=records.exact or (len(sources) == 1 and any(d.exact for d in datasets))
        )

    def resolve_records() -> Records:
        return _resolve_records(read_records(), config, keep_all)

    # Data from memory or from a pipe is never copied to disk.
    is_on_disk = all(isinstance(s, str | PathLike) and s != STANDARD_INPUT for s in sources)
    content: object = None
    if is_on_disk and config.is_packaged:
        if len(datasets) == len(sources):
            for dataset in datasets:
                dataset.fetch()  # Verifies the checksums, and protects the files from `-o`.
            content = [dataset.cache_key for dataset in datasets]
        elif len(read_records().table) >= _MIN_CACHED_RECORDS:
            # A reader may open other files than `sources`, so their checksums would not do.
            content = read_records()
    if content is None:
        records = resolve_records()
    else:
        records = load_or_compute("data", (content, config.cache_key, keep_all), resolve_records)
    if _has_generated_names(records):
        return records
    return attach_resolvers(records, replace(config, merge=False) if records.exact else config)


def _resolve_records(records: Records, config: ResolverConfig, keep_all: bool) -> Records:
    is_exact = records.exact
    if not _has_generated_names(records):
        config = replace(config, merge=False) if is_exact else config
        records = resolve_names(add_exclusion_note(records), config)
        if config.taxon_rank:
            records = roll_up_taxa(records, config.taxon_rank, config.get_taxonomy())
        records = attach_exclusions(records)
    return replace(deduplicate_records(records, keep_duplicates=keep_all), exact=is_exact)


def _read_sources(
    sources: list[Source], options: ReadOptions, config: ResolverConfig, keep_all: bool
) -> list[Records]:
    results: list[Records] = []
    files: list[FileSource] = []
    predicate = None if keep_all else lambda name, term_id: is_disease(name, config, term_id)
    for source in sources:
        if dataset := _find_dataset(source):
            results.append(dataset.load_records(predicate, not (keep_all or config.targets)))
        elif isinstance(source, str | PathLike | pd.DataFrame):
            files.append(source)
        elif isinstance(source, Associations):
            results.append(to_source_records(source))
        else:
            results.append(read_array(source, options))
    return results + read_files(files, options, predicate)


def _find_dataset(source: Source) -> Dataset | None:
    if not isinstance(source, str) or source == STANDARD_INPUT:
        return None
    path = Path(source)
    if source.casefold() in CATALOG and not path.is_file():
        return CATALOG[source.casefold()]
    if not path.exists() and not path.suffix and len(path.parts) <= 1:
        raise InputError(
            f"{source!r} is neither a file nor a data set. The data sets are {', '.join(CATALOG)}."
        )
    return None


def _has_generated_names(records: Records) -> bool:
    """Return whether all names are the placeholders of an unlabeled matrix."""
    return "study" not in records.table and all(
        re.fullmatch(rf"{entity_type} \d+", name)
        for entity_type, axis in records.axes.items()
        for name in axis.names
    )
