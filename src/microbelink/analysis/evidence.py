"""Summary of the published evidence for each disease, microbe and body site."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np

from microbelink.analysis.citations import get_citations
from microbelink.analysis.consensus import compute_consensus
from microbelink.analysis.findings import Findings, split_groups
from microbelink.analysis.similar_diseases import find_similar_diseases
from microbelink.analysis.taxon_sets import write_taxon_sets
from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError, UnknownNameError
from microbelink.core.fingerprint import get_data_metadata
from microbelink.core.formatting import format_count, format_values
from microbelink.core.notes import Note
from microbelink.core.schema import LOWERED, RAISED
from microbelink.core.typing import BoolArray, SparseMatrix
from microbelink.datasets.load import Source, load
from microbelink.io.bibliography import BIBLIOGRAPHY_FORMATS, write_bibliography
from microbelink.io.result import Result
from microbelink.models.ranking import Names, to_name_list
from microbelink.preprocessing.extend import replace_unknown_strains
from microbelink.resolution.subtypes import build_subtype_matrix


class EvidenceResult(Result):
    """The result of `evidence`, which can also be saved as taxon sets or as a bibliography."""

    _table_formats: ClassVar = {
        ".gmt": ("evidence", write_taxon_sets),
        **dict.fromkeys(BIBLIOGRAPHY_FORMATS, ("studies", write_bibliography)),
    }


def evidence(
    data: Source,
    *,
    disease: Names = None,
    microbe: Names = None,
    exact: bool = False,
    direction: str | None = None,
) -> Result:
    """Summarize the known associations, ordered by their number of studies.

    Parameters
    ----------
    data : Associations, str, path or DataFrame
        Any source that `load` accepts.
    disease : str or sequence of str, optional
        The diseases to include. By default, all.
    microbe : str or sequence of str, optional
        The microbes to include. By default, all. A strain that `data` lacks falls back to its
        species, with a note.
    exact : bool
        Count only the records that are filed under a disease itself, and not under its subtypes.
    direction : {"raised", "lowered"}, optional
        Include only the rows with this consensus.

    Returns
    -------
    Result
        The table `evidence`, with a row for each disease, microbe and body site; the underlying
        `records`, each under the disease that its source names; the `studies` that they cite; and
        `similar_diseases`. Its `save` also writes `.gmt`, `.bib` and `.ris` files.

        The column `studies` counts distinct studies; the records of one disease and site that name
        no study count as one. `raised` and `lowered` count the studies that report that direction
        against controls; the others report no direction, or both. `direction_q` and
        `specificity_q` are adjusted within one disease and site, whatever the query.

    Raises
    ------
    InputError
        If a name in `disease` or `microbe` is not in `data`, or `direction` is invalid.
    """
    if direction not in (None, RAISED, LOWERED):
        raise InputError(f"`direction` must be {RAISED!r} or {LOWERED!r}, not {direction!r}.")
    associations = load(data)
    requested = {"disease": to_name_list(disease), "microbe": to_name_list(microbe)}
    metadata = {**get_data_metadata(associations), **requested}
    if not exact:
        associations = _add_parent_diseases(associations, requested["disease"])
    rows = [associations.find("disease", name) for name in requested["disease"]]
    microbes, strain_notes = replace_unknown_strains(associations, requested["microbe"])
    columns = [associations.find("microbe", name) for name in microbes]
    subtypes = build_subtype_matrix(associations.disease_axis)
    related = subtypes.maximum(subtypes.T)
    pooling = _build_selection(associations, rows)
    if not exact:
        pooling = pooling @ subtypes

    # The statistics precede the other filters, so that they do not depend on them.
    findings, filed = (
        Findings.from_associations(associations, pooling),
        Findings.from_associations(associations),
    )
    table = findings.table.join(compute_consensus(findings, filed, pooling, related))
    mask = np.isin(table["column"], columns) | (not columns)
    mask &= direction is None or (table["direction"] == direction).to_numpy()
    selected = Findings(associations, table, findings.members).select_rows(mask)

    summary = selected.tabulate_summary(with_subtypes=True)
    records, groups = selected.tabulate_records(), np.unique(selected.table["group"])
    citations = get_citations(associations, records["study"].unique())
    tables = {
        "evidence": summary,
        "records": records,
        "studies": citations.sort_values(["year", "study"], ignore_index=True),
        "similar_diseases": find_similar_diseases(findings, filed, groups, pooling, related),
    }
    notes = [
        *associations.notes,
        *strain_notes,
        *(_describe_omitted_subtypes(filed, subtypes, rows, columns) if exact else ()),
        *_describe_pooled_subtypes(selected),
        *_describe_lower_taxa(findings, columns),
    ]
    if summary.empty and direction:
        notes.append(f"No row that matches the query has the consensus {direction!r}.")
    elif summary.empty:
        notes.append("The data has no record that matches the query.")
    elif not associations.has("study"):
        notes.append("The data names no studies, so each disease and site counts as one study.")
    return EvidenceResult(tables, {**metadata, "exact": exact, "direction": direction}, notes)


def _build_selection(associations: Associations, rows: list[int]) -> SparseMatrix:
    """Return diseases × diseases, with 1 on the diagonal at `rows`. No rows means all rows."""
    count = len(associations.diseases)
    indices = np.array(rows) if rows else np.arange(count)
    return build_indicator(indices, indices, (count, count))


def _add_parent_diseases(associations: Associations, names: list[str]) -> Associations:
    """Add to the axis each of `names` that the data has only through its subtypes."""
    for name in names:
        try:
            associations.find("disease", name)
        except UnknownNameError:
            axis = associations.disease_axis
            identity = axis.resolver(name) if axis.resolver else None
            if not identity or not identity.id:
                raise
            axis = axis.append_entities([identity.name[:1].upper() + identity.name[1:]], [identity])
            if build_subtype_matrix(axis)[[len(axis) - 1]].nnz == 1:
                raise
            associations = associations.replace_axis("disease", axis)
    return associations


def _describe_pooled_subtypes(findings: Findings) -> Iterator[Note]:
    subtypes = findings.get_subtype_members()["disease"]
    if len(subtypes):
        names = format_values(subtypes.astype("str").value_counts().index, 3)
        text = f"Studies of subtypes count for their disease: {names}."
        yield Note(f"{text} Pass `exact=True` to leave them out.", page_text=text)


def _describe_omitted_subtypes(
    filed: Findings, subtypes: SparseMatrix, rows: list[int], columns: list[int]
) -> Iterator[Note]:
    filed_rows = split_groups(filed.associations, filed.table["group"])[0]
    mask = np.isin(filed_rows, np.setdiff1d(subtypes[rows].indices, rows))
    mask &= np.isin(filed.table["column"], columns) | (not columns)
    yield from _describe_omitted_records(filed, mask, "disease", "Omit `exact` to include them.")


def _describe_lower_taxa(findings: Findings, columns: list[int]) -> Iterator[Note]:
    identities = findings.associations.microbe_axis.identities
    ids = {identities[column].id for column in columns}
    lower_taxa = np.flatnonzero([not ids.isdisjoint(taxon.ancestors) for taxon in identities])
    mask = np.isin(findings.table["column"], np.setdiff1d(lower_taxa, columns))
    fix = "Load the data with `taxon_rank` to roll them up."
    yield from _describe_omitted_records(findings, mask, "microbe", fix)


def _describe_omitted_records(
    findings: Findings, mask: BoolArray, entity_type: str, fix: str
) -> Iterator[Note]:
    """Yield a note if `mask` selects any finding, naming its most frequent `entity_type`."""
    if mask.any():
        names = findings.select_rows(mask).tabulate_records()[entity_type]
        text = f"Not listed: {format_count(len(names), 'record')} under narrower names"
        text += f" ({format_values(names.value_counts().index, 3)})."
        yield Note(f"{text} {fix}", page_text=text)
