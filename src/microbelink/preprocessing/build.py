"""Conversion of `Associations` back to input: as a source of `load`, or as an exported table."""

from dataclasses import replace
from itertools import filterfalse

import numpy as np
import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.entities import Entities
from microbelink.core.records import Records
from microbelink.core.schema import EVIDENCE_COLUMNS, get_codes
from microbelink.core.text import normalize_name
from microbelink.core.typing import ENTITY_TYPES
from microbelink.io.cells import parse_text
from microbelink.readers.fields import is_global_study, parse_taxid
from microbelink.readers.options import AXIS_ORDER_COLUMNS, EXACT_CORNER
from microbelink.readers.taxon_cells import qualify_name
from microbelink.resolution.resolver import Resolver, identify_names


def to_source_records(associations: Associations) -> Records:
    """Return the records as a reader would, with taxon identifiers and study columns."""
    records = associations.to_records()
    table = _add_study_columns(_add_taxids(records), associations)
    local_studies = frozenset(filterfalse(is_global_study, associations.studies.index.tolist()))
    return replace(records, table=table, local_studies=local_studies)


def to_export_matrix(associations: Associations) -> pd.DataFrame:
    """Return a label matrix that reads back with the same entities, order and labels."""
    frame = associations.to_frame()
    frame.columns = pd.Index(_label_microbes(associations.microbe_axis), name="microbe")
    return frame.rename_axis(index=EXACT_CORNER) if _has_exact_axes(associations) else frame


def to_export_table(associations: Associations) -> pd.DataFrame:
    """Return a table that reads back as `associations`. An isolated entity gets the label 0."""
    records = associations.to_records()
    table = _add_study_columns(_add_taxids(records), associations)
    rows, columns = (
        np.flatnonzero(table[entity_type].value_counts(sort=False) == 0)
        for entity_type in ENTITY_TYPES
    )
    isolated = associations.get_pair_names(
        np.concatenate([rows, np.zeros_like(columns)]),
        np.concatenate([np.zeros_like(rows), columns]),
    )
    negatives = table[~records.is_positive].sort_values(list(ENTITY_TYPES))
    parts = [table[records.is_positive], negatives, isolated.assign(label=0)]
    table = pd.concat(parts, ignore_index=True)
    for entity_type in ENTITY_TYPES if _has_exact_axes(associations) else ():
        names = associations.axis(entity_type).names
        table[AXIS_ORDER_COLUMNS[entity_type]] = names.get_indexer(pd.Index(table[entity_type])) + 1
    return table


def _has_exact_axes(associations: Associations) -> bool:
    """Return whether reading the names as a user's table would sort, clean or merge them."""
    for axis in map(associations.axis, ENTITY_TYPES):
        names = axis.names.tolist()
        keys = {
            identity.id or normalize_name(name)
            for name, identity in zip(names, axis.identities, strict=True)
        }
        if (
            len(keys) < len(names)
            or not axis.names.is_monotonic_increasing
            or any(parse_text(name) != name for name in names)
            or (isinstance(axis.resolver, Resolver) and not axis.resolver.config.merge)
        ):
            return True
    return False


def _label_microbes(microbes: Entities) -> list[str]:
    """Return the names, with the rank and the taxid of those that would resolve differently."""
    names = microbes.names.tolist()
    if not microbes.has_ids:
        return names
    for index, by_name in enumerate(identify_names("microbe", names)):
        name, taxon = names[index], microbes.identities[index]
        is_same = taxon.id in ("", by_name.id) and taxon.rank in ("", by_name.rank)
        if not is_same or name.isdecimal():
            names[index] = qualify_name(name, taxon)
    return names


def _add_study_columns(table: pd.DataFrame, associations: Associations) -> pd.DataFrame:
    studies = associations.studies.dropna(axis=1, how="all")
    names = [name for name in studies.columns if name not in EVIDENCE_COLUMNS]
    return table.assign(**{name: studies[name].reindex(table["study"]).array for name in names})


def _add_taxids(records: Records) -> pd.DataFrame:
    """Add each record's taxid and rank, so that its microbe cannot resolve to a homonym."""
    table, microbes = records.table.copy(deep=False), records.axes["microbe"]
    if microbes.has_ids:
        for name, values in {
            "taxid": [parse_taxid(identity.id) for identity in microbes.identities],
            "taxon_rank": [identity.rank or None for identity in microbes.identities],
        }.items():
            table[name] = pd.Categorical(pd.array(values, dtype="str"))[get_codes(table, "microbe")]
    return table
