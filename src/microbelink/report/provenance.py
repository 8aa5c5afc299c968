"""What a page says about the sources of its data."""

import re
from collections.abc import Callable
from pathlib import PurePath
from typing import NamedTuple

from microbelink.core.associations import Associations
from microbelink.core.schema import SOURCE_SEPARATOR
from microbelink.datasets.catalog import CATALOG, is_named_data
from microbelink.preprocessing.filters import has_year_filter
from microbelink.resolution.resolver import get_resolver_config


class Provenance(NamedTuple):
    """The sources of a page's data, and its restrictions."""

    #: Each database with its date, and each file by its name.
    sources: list[str]
    #: The authors and license of each named data set.
    credits: dict[str, str]
    study_count: int
    #: The span of the publication years, or "".
    years: str
    #: The value of each restriction in effect: `site`, `rank` and `years`.
    restrictions: dict[str, str]


def describe_provenance(associations: Associations) -> Provenance:
    """Return what `associations` rests on."""
    records, names = associations.evidence, associations.name.split(" + ")
    sources = set(records["source"].dropna()) if associations.has("source") else set()
    cited = {name for source in sources for name in str(source).split(SOURCE_SEPARATOR)}
    # A pool stands for those of its parts that have a record left. A record's source names a
    # database, but not its release.
    datasets = [
        dataset
        for name in names
        if name in CATALOG
        for dataset in CATALOG[name].parts or [CATALOG[name]]
        if dataset.name == name or dataset.name.partition("-")[0] in cited
    ]
    # A file may be an export of a database, which must still be credited.
    credited = cited or set(names)
    strip_directories = build_directory_stripper(associations.name)
    files = [strip_directories(name) for name in names if name not in CATALOG]
    years = records["year"].agg(["min", "max"]).unique() if associations.has("year") else []
    year_span = "–".join(map(str, years))
    restrictions = {
        "site": ", ".join(associations.sites),
        "rank": get_resolver_config(associations.microbe_axis).taxon_rank,
        "years": year_span if has_year_filter(associations) else None,
    }
    return Provenance(
        [*(entry.release or entry.name for entry in datasets), *files],
        {name: entry.credit for name, entry in CATALOG.items() if name in credited},
        len(associations.signatures.study_names),
        year_span,
        {name: value for name, value in restrictions.items() if value},
    )


def select_citable_data(associations: Associations) -> Associations:
    """Return the records that a page may contain.

    Drivers and flags also rest on the records that a site filter dropped. Pages are shared, so
    those are included only if they are public, and never if they may be from a user's file.
    """
    return associations.all_sites if is_named_data(associations.name) else associations


def build_directory_stripper(*source_names: str) -> Callable[[str], str]:
    """Return a function that replaces each path in `source_names` with its file name.

    Pages are shared, so they must not reveal their author's directory structure.
    """
    paths = sorted(" + ".join(source_names).split(" + "), key=len, reverse=True)
    file_names = {path: PurePath(path).name or path for path in paths}
    pattern = re.compile("|".join(map(re.escape, paths)))
    return lambda text: pattern.sub(lambda regex_match: file_names[regex_match[0]], text)
