"""Reconciliation of studies across sources, and the study table."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.schema import (
    EVIDENCE_COLUMNS,
    LIST_SEPARATOR,
    OTHER_AUTHORS,
    STUDY_COLUMNS,
    get_codes,
)
from microbelink.preprocessing.study_copies import (
    DOI_PREFIX,
    assign_uncited_records,
    build_source_members,
    build_study_sources,
    match_derived_studies,
    match_findings,
    match_titles,
)

_CITATION_COLUMNS = ("title", "authors", "journal")
_LIST_COLUMNS = ("country", "assay")
_SIZE_COLUMNS = ("cases", "controls")


def reconcile_studies(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the record table with one name and year for each study, and the study table."""
    table = assign_uncited_records(table)
    # The few distinct descriptions of each study stand in for its many records.
    columns = ["study", *filter(table.__contains__, STUDY_COLUMNS)]
    if not table.columns.intersection(list(_SIZE_COLUMNS)).empty:
        columns.append("disease")
    descriptions = table[columns].drop_duplicates().dropna(subset="study")
    table = table.drop(columns=list(STUDY_COLUMNS.keys() - EVIDENCE_COLUMNS), errors="ignore")
    dois = _list_dois(descriptions)
    studies = _select_citations(descriptions, dois)
    matchers: tuple[Callable[[], dict[str, str]], ...] = (
        lambda: _match_dois(dois),
        lambda: match_titles(studies),
        lambda: match_findings(table, studies),
        lambda: match_derived_studies(table, studies),
    )
    # Each rule sees the result of the more reliable ones before it.
    for match_studies in matchers:
        if new_names := match_studies():
            table = _rename_studies(table, new_names)
            descriptions = _rename_studies(descriptions, new_names)
            dois["study"] = dois["study"].map(new_names).astype("str").fillna(dois["study"])
            studies = _select_citations(descriptions, dois)
    if "body_site" in table and "source" in table and len(table["source"].cat.categories) > 1:
        table["body_site"] = _fill_missing_sites(table)

    studies = studies.assign(**_join_lists(descriptions), **_select_sizes(descriptions))
    if "year" in table:
        years = studies["year"].array.take(get_codes(table, "study"), allow_fill=True)
        table["year"] = table["year"].where(table["study"].isna(), years)
    return table, studies


def _select_citations(descriptions: pd.DataFrame, dois: pd.DataFrame) -> pd.DataFrame:
    """Return the year, DOI, title, authors and journal of each study."""
    studies = pd.DataFrame(index=descriptions["study"].cat.categories)
    if "year" in descriptions:
        # Databases differ over online and print years. A study must fall on one side of a split.
        studies["year"] = descriptions.groupby("study", observed=False)["year"].min().array
    by_study = _sort_by_preference(descriptions).groupby("study", observed=False)
    for name in filter(descriptions.__contains__, _CITATION_COLUMNS):
        studies[name] = by_study[name].first().array
    # A DOI that does not correspond to exactly one study may be the wrong one. A preprint's DOI
    # yields to that of its paper.
    dois = dois.drop_duplicates()
    dois = dois[~(dois["doi"].str.startswith("10.1101/") & dois.duplicated("study", keep=False))]
    is_ambiguous = dois.duplicated("study", keep=False) | dois.duplicated("doi", keep=False)
    studies["doi"] = dois[~is_ambiguous].set_index("study")["doi"]
    return studies


def _sort_by_preference(descriptions: pd.DataFrame) -> pd.DataFrame:
    """Put the descriptions with a complete list of authors first. BugSigDB's come from PubMed."""
    if "authors" not in descriptions:
        return descriptions
    is_complete = ~descriptions["authors"].cat.categories.str.endswith(OTHER_AUTHORS)
    is_preferred = np.append(is_complete, False)[get_codes(descriptions, "authors")]
    return descriptions.take(np.argsort(~is_preferred, kind="stable"))


def _join_lists(descriptions: pd.DataFrame) -> dict[str, pd.Series[str]]:
    """Return all countries and assays of each study, as its preferred source words them."""
    descriptions = _sort_by_preference(descriptions)
    columns = {}
    for name in filter(descriptions.__contains__, _LIST_COLUMNS):
        rows = descriptions.dropna(subset=name)
        # Each source has its own spelling of the authors.
        author_codes = pd.Series(get_codes(rows, "authors"))
        first_codes = author_codes.groupby(get_codes(rows, "study")).transform("first")
        rows = rows.loc[(author_codes == first_codes).to_numpy(), ["study", name]].drop_duplicates()
        values: dict[str, set[str]] = {}
        for study, text in rows.to_numpy().tolist():
            values.setdefault(study, set()).update(text.split(LIST_SEPARATOR))
        texts = {study: LIST_SEPARATOR.join(sorted(items)) for study, items in values.items()}
        columns[name] = pd.Series(texts, dtype="str")
    return columns


def _select_sizes(descriptions: pd.DataFrame) -> dict[str, pd.Series[int]]:
    """Return the sizes of each study's largest comparison, where all of its diseases share them."""
    if not (names := list(filter(descriptions.__contains__, _SIZE_COLUMNS))):
        return {}
    rows = _sort_by_preference(descriptions).dropna(how="all", subset=names)
    rows = rows.take(np.argsort(-rows[names].sum(axis=1).to_numpy(np.int64), kind="stable"))
    by_study = rows.drop_duplicates(["study", "disease"]).groupby("study")
    return {name: by_study[name].first().where(by_study[name].nunique() == 1) for name in names}


def _list_dois(table: pd.DataFrame) -> pd.DataFrame:
    """Return the distinct pairs of `doi` and `study`, including studies named by their DOI."""
    names = table["study"].cat.categories
    pairs = pd.DataFrame({"doi": names, "study": names})
    if "doi" in table:
        cited = table[["doi", "study"]].drop_duplicates().dropna().astype("str")
        pairs = pd.concat([pairs, cited], ignore_index=True)
    return pairs[pairs["doi"].str.match(DOI_PREFIX)]


def _match_dois(dois: pd.DataFrame) -> dict[str, str]:
    """Map each DOI to its PMID, if the sources give exactly one."""
    return dict(dois[dois["study"].str.isdecimal()].drop_duplicates("doi", keep=False).to_numpy())


def _rename_studies(table: pd.DataFrame, new_names: dict[str, str]) -> pd.DataFrame:
    old_names = table["study"].cat.categories.tolist()
    names = pd.Categorical([new_names.get(name, name) for name in old_names])
    return table.assign(study=names.take(get_codes(table, "study"), allow_fill=True))


def _fill_missing_sites(table: pd.DataFrame) -> pd.Series[Any]:
    """Use a study's only site for the sources that give that study no site at all."""
    sites, study_codes = table["body_site"], get_codes(table, "study")
    is_cited = (study_codes >= 0) & table["source"].notna().to_numpy()
    by_study = sites.groupby(table["study"])
    mask = is_cited & (sites.isna() & (by_study.transform("nunique") == 1)).to_numpy()
    sources_with_sites = build_study_sources(table[is_cited & sites.notna()])[study_codes[mask]]
    record_sources = build_source_members(table)[get_codes(table, "source")[mask]]
    mask[mask.copy()] = sources_with_sites.multiply(record_sources).sum(axis=1) == 0
    return sites.mask(mask, by_study.transform("first"))
