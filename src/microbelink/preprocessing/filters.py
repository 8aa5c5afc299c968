"""Selection of records by body site and year."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count
from microbelink.core.notes import Note
from microbelink.core.records import Records
from microbelink.core.schema import get_codes, has_values
from microbelink.core.typing import BoolArray
from microbelink.resolution.body_sites import parse_requested_sites

type Sites = str | Sequence[str] | None
type Years = str | int | tuple[int | None, int | None] | None

_MAX_YEAR = 9999
_PARAMETERS = {"year": "years", "body_site": "site"}


@dataclass(frozen=True)
class RecordFilter:
    """The body sites and years to keep.

    A positive record without a site or year is dropped. Such a negative applies to every site or
    year, and is kept.
    """

    sites: tuple[str, ...] = ()
    #: The first and the last year, both inclusive.
    years: tuple[int, int] | None = None

    @classmethod
    def from_options(cls, site: Sites, years: Years) -> Self:
        texts = [site] if isinstance(site, str) else site or ()
        sites = dict.fromkeys(name for text in texts for name in parse_requested_sites(text))
        return cls(tuple(sites), None if years is None else _parse_years(years))

    def apply(self, associations: Associations) -> Associations:
        """Filter data that is already loaded."""
        if not self.sites and not self.years:
            return associations
        filtered = Associations.from_records(self.filter_records(associations.to_records()))
        if associations.other_sites is None:
            return filtered
        # The records that an earlier site filter dropped are subject to `years` only.
        records = associations.all_sites.to_records()
        if self.years:
            records = _select_matches(records, self._mask_years(records), "year")
        sites = self.sites or associations.sites
        kept = [site for site in sites if site in associations.sites]
        other_sites = Associations.from_records(_select_other_sites(records, kept))
        return replace(filtered, sites=tuple(kept), _other_sites=other_sites)

    def _mask_years(self, records: Records) -> BoolArray:
        first, last = self.years or (0, _MAX_YEAR)
        years = _require_column(records, "year")
        return years.between(first, last).to_numpy(dtype=bool, na_value=False)

    def filter_records(self, records: Records) -> Records:
        if self.years:
            if not (is_match := self._mask_years(records)).any():
                years = records.table["year"]
                raise InputError(
                    f"{records.name} has no record within `years`. "
                    f"Its records run from {years.min()} to {years.max()}."
                )
            records = _select_matches(records, is_match, "year")
        if self.sites:
            sites = _require_column(records, "body_site")
            is_match = sites.isin(self.sites).to_numpy()
            if not is_match.any():
                raise InputError(
                    f"{records.name} has no record from {' or '.join(self.sites)}. "
                    f"Its sites are {', '.join(sorted(sites.dropna().unique()))}."
                )
            other_sites = _select_other_sites(records, self.sites)
            records = replace(records, sites=self.sites, other_sites=other_sites)
            records = _select_matches(records, is_match, "body_site")
        return records


def has_year_filter(associations: Associations) -> bool:
    """Return whether `years` has dropped any record of `associations`."""
    return any(associations.skipped.get(reason) for reason in ("another year", "no year"))


def _select_other_sites(records: Records, sites: Sequence[str]) -> Records:
    """Return the records that a filter for `sites` drops."""
    column = records.table["body_site"]
    is_kept = column.isin(sites).to_numpy() | (column.isna().to_numpy() & ~records.is_positive)
    axes = {key: replace(axis, similarity=None) for key, axis in records.axes.items()}
    return Records(records.table[~is_kept], axes, records.name, studies=records.studies)


def _parse_years(years: Years) -> tuple[int, int]:
    text = str(years)
    if isinstance(years, tuple | list):
        text = ":".join(str(year or "") for year in years)
    if regex_match := re.fullmatch(r"\s*(\d{4})?\s*(?:([:–-]|\.\.)\s*(\d{4})?\s*)?", text):
        start, separator, end = regex_match.groups()
        first, last = int(start or 0), int((end if separator else start) or _MAX_YEAR)
        if (start or end) and first <= last:
            return first, last
    raise InputError(
        f"{text!r} is not a span of years. Set `years` to 2015:2019, :2019, 2020: or 2019."
    )


def _require_column(records: Records, column: str) -> pd.Series[Any]:
    if not has_values(records.table, column):
        raise InputError(
            f"{records.name} gives no {column.replace('_', ' ')} for any record. "
            f"Add a {column} column, or omit `{_PARAMETERS[column]}`."
        )
    return records.table[column]


def _select_matches(records: Records, is_match: BoolArray, column: str) -> Records:
    """Apply one filter, and drop the entities that lose all of their records."""
    is_missing = records.table[column].isna().to_numpy()
    selected = records.select_records(is_match | (is_missing & ~records.is_positive))
    for entity_type, axis in records.axes.items():
        codes = get_codes(selected.table, entity_type)
        is_kept = np.bincount(get_codes(records.table, entity_type), minlength=len(axis)) == 0
        is_kept[codes] = True
        new_codes = (np.cumsum(is_kept, dtype=np.int32) - 1)[codes]
        selected = selected.replace_axis(entity_type, axis.take(np.flatnonzero(is_kept)), new_codes)
    noun = column.replace("_", " ")
    selected = selected.add_skipped_count(f"another {noun}", int(np.sum(~is_match & ~is_missing)))
    if missing_count := int(np.sum(is_missing & records.is_positive)):
        text = f"also excludes {format_count(missing_count, 'record')} with no {noun}."
        note = Note(f"`{_PARAMETERS[column]}` {text}", page_text=f"The {noun} filter {text}")
        return selected.add_skipped_count(f"no {noun}", missing_count).add_notes(note)
    return selected
