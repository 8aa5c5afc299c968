"""Detection of one study under several identifiers, by title and by findings."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from rapidfuzz import fuzz

from microbelink.core.arrays import build_indicator
from microbelink.core.schema import SOURCE_SEPARATOR, get_codes
from microbelink.core.typing import SparseMatrix

DOI_PREFIX = r"10\.\d+/"
#: The identifiers that stand in for a PMID.
_FALLBACK_ID = f"{DOI_PREFIX}|(disbiome|bugsigdb):"
#: A shorter title, such as "Editorial", does not identify a study.
_MIN_TITLE_LENGTH = 25
#: From this similarity, out of 100, one author's titles of one year are the same paper.
_MIN_TITLE_SIMILARITY = 90
#: The minimum number of shared pairs and Jaccard index of a study and another source's copy.
_MIN_SHARED_PAIRS, _MIN_JACCARD_INDEX = 3, 0.75
#: The same within one source, which may have both a preprint and its paper.
_MIN_PREPRINT_PAIRS, _MIN_PREPRINT_JACCARD_INDEX = 20, 0.9
#: This database copies part of each study from other databases, and has no titles or DOIs.
_DERIVED_SOURCE = "microphenodb"
#: From this number, the uncited microbes of one disease identify the only study that has them all.
_MIN_UNCITED_MICROBES = 10
#: The largest offset that a spreadsheet's fill handle is assumed to have added to a PMID.
_MAX_PMID_INCREMENT = 20
#: The number of adjacent PMIDs from which the year of an undated PMID is estimated.
_NEIGHBOR_COUNT = 7


def match_titles(studies: pd.DataFrame) -> dict[str, str]:
    """Map studies without a PMID to the one study with a PMID that has their title."""
    if "title" not in studies:
        return {}
    table = studies.reindex(columns=["title", "authors", "year"]).dropna(subset="title")
    titles, surnames, years = {}, {}, table["year"].astype(float).to_dict()
    pmids_by_title, pmids_by_surname = (
        defaultdict[str, list[str]](list),
        defaultdict[str, list[str]](list),
    )
    for study, title, authors in zip(table.index, table["title"], table["authors"], strict=True):
        titles[study] = re.sub(r"\W", "", title.casefold())
        surnames[study] = authors.split()[0].casefold() if isinstance(authors, str) else ""
        if study.isdecimal() and len(titles[study]) >= _MIN_TITLE_LENGTH:
            pmids_by_title[titles[study]].append(study)
            pmids_by_surname[surnames[study]].append(study)
    pmids_by_surname.pop("", None)
    renames = {}
    for study in table.index[table.index.str.match(_FALLBACK_ID)]:
        matches = pmids_by_title.get(titles[study]) or [
            pmid
            for pmid in pmids_by_surname.get(surnames[study], ())
            if years[pmid] == years[study]
            and fuzz.ratio(titles[study], titles[pmid]) >= _MIN_TITLE_SIMILARITY
            and not _has_conflicting_dois(studies, study, pmid)
        ]
        if len(matches) == 1:
            renames[study] = matches[0]
    return renames


def match_findings(table: pd.DataFrame, studies: pd.DataFrame) -> dict[str, str]:
    """Map studies without a PMID to the PMID under which nearly the same pairs are filed."""
    names = table["study"].cat.categories
    is_pmid = np.asarray(names.str.isdecimal())
    queries = np.flatnonzero(names.str.match(_FALLBACK_ID))
    if not len(queries) or not is_pmid.any() or "source" not in table:
        return {}
    cited = table[table["label"] > 0].dropna(subset=["study", "source"])
    pairs = cited.groupby(["disease", "microbe"], sort=False).ngroup().to_numpy()
    study_pairs = build_indicator(get_codes(cited, "study"), pairs, (len(names), len(cited)))
    shared, sizes = (study_pairs[queries] @ study_pairs.T).tocoo(), study_pairs.sum(axis=1)
    copies, originals = queries[shared.row], shared.col
    jaccard = shared.data / (sizes[copies] + sizes[originals] - shared.data)
    is_match = (shared.data >= _MIN_SHARED_PAIRS) & (jaccard >= _MIN_JACCARD_INDEX)
    is_match &= is_pmid[originals]
    is_preprint = (shared.data >= _MIN_PREPRINT_PAIRS) & (jaccard >= _MIN_PREPRINT_JACCARD_INDEX)
    is_preprint &= np.asarray(names.str.startswith("10.1101/"))[copies]
    copies, originals, is_preprint = (array[is_match] for array in (copies, originals, is_preprint))
    sources = build_study_sources(cited)
    is_disjoint = sources[copies].multiply(sources[originals]).sum(axis=1) == 0
    # Two studies of one disease can agree. Titles that did not match, or DOIs, tell them apart.
    has_field = studies.reindex(index=names, columns=["title", "doi"]).notna().to_numpy()
    is_distinct = (has_field[copies] & has_field[originals]).any(axis=1)
    is_copy = is_preprint | (is_disjoint & ~is_distinct)
    matches = pd.Series(names[originals[is_copy]], index=names[copies[is_copy]])
    return dict(matches[~matches.index.duplicated(keep=False)])


def match_derived_studies(table: pd.DataFrame, studies: pd.DataFrame) -> dict[str, str]:
    """Map the identifiers of studies that only `_DERIVED_SOURCE` knows by their PMID.

    All findings of such a study are among those of its original. The original has either a
    slightly lower PMID, which a spreadsheet incremented, or no PMID and a year that fits.
    """
    if "source" not in table or _DERIVED_SOURCE not in table["source"].cat.categories:
        return {}
    names = studies.index
    is_own = (table["source"] == _DERIVED_SOURCE).to_numpy()
    derived = names.difference(table.loc[~is_own, "study"].dropna().unique().astype("str"))
    derived = derived[derived.str.isdecimal()]
    fallbacks = names[names.str.match(_FALLBACK_ID)]
    offsets = range(1, _MAX_PMID_INCREMENT + 1)
    lower = {pmid: {str(int(pmid) - offset) for offset in offsets} for pmid in derived}
    pairs, microbes = _collect_findings(table, {*derived, *fallbacks}.union(*lower.values()))
    years = studies.reindex(columns=["year"])["year"].dropna().astype(int)
    dated = years[years.index.str.isdecimal()]
    dated_pmids = dated.index.astype(np.int64).to_numpy()

    def iter_originals(pmid: str) -> Iterator[str]:
        """Yield the studies without a PMID that may be the study `pmid`."""
        neighbors = np.argsort(np.abs(dated_pmids - int(pmid)))[:_NEIGHBOR_COUNT]
        year = np.median(dated.to_numpy()[neighbors]) if len(neighbors) else np.nan
        # The database renames diseases, which only a longer list of microbes can make up for.
        findings = microbes if len(microbes[pmid]) >= _MIN_SHARED_PAIRS else pairs
        for study in fallbacks:
            # Either side may have an earlier or later spelling of a few taxa.
            is_contained = len(findings[pmid] & findings[study]) >= 0.8 * len(findings[pmid])
            if is_contained and abs(years.get(study, np.nan) - year) <= 1:
                yield study

    renames, pmids_by_original = {}, defaultdict[str, list[str]](list)
    for pmid in filter(pairs.__contains__, derived):
        bases = [base for base in lower[pmid] - {*derived} if pairs[pmid] <= pairs.get(base, set())]
        if len(bases) == 1:
            renames[pmid] = bases[0]
        elif len(originals := list(iter_originals(pmid))) == 1:
            pmids_by_original[originals[0]].append(pmid)
    return renames | {
        name: pmids[0] for name, pmids in pmids_by_original.items() if len(pmids) == 1
    }


def assign_uncited_records(table: pd.DataFrame) -> pd.DataFrame:
    """Give the uncited records of `_DERIVED_SOURCE` the study that they were copied from.

    The database writes the PMID 0 for a study that has none in Disbiome.
    """
    if "source" not in table:
        return table
    is_uncited = (table["source"] == _DERIVED_SOURCE) & table["study"].isna()
    if not is_uncited.any():
        return table
    table = table.reset_index(drop=True)
    is_uncited = is_uncited.set_axis(table.index)
    names, keys = table["study"].cat.categories, ["disease", "microbe"]
    originals = table.loc[table["study"].isin(names[names.str.startswith("disbiome:")])]
    originals = originals[[*keys, "study"]].drop_duplicates().drop_duplicates(keys, keep=False)
    study = table["study"].copy()
    study[is_uncited] = table.loc[is_uncited, keys].merge(originals, "left")["study"].array
    # The database also has failed lookups of a PMID, for diseases that it renamed.
    for _, group in table[is_uncited & study.isna()].groupby("disease"):
        if (microbe_count := group["microbe"].nunique()) >= _MIN_UNCITED_MICROBES:
            shared = table[table["microbe"].isin(group["microbe"])].groupby("study")["microbe"]
            if (is_superset := shared.nunique() == microbe_count).sum() == 1:
                study.loc[group.index] = is_superset.idxmax()
    return table.assign(study=study)


def build_source_members(table: pd.DataFrame) -> SparseMatrix:
    """Return the indicator of `source` values × the single sources that they list."""
    values = table["source"].cat.categories
    members = pd.Series(values).str.split(SOURCE_SEPARATOR).explode()
    codes, names = pd.factorize(members)
    return build_indicator(members.index.to_numpy(), codes, (len(values), len(names)))


def build_study_sources(table: pd.DataFrame) -> SparseMatrix:
    """Return studies × single sources, nonzero where the source has a record of the study."""
    members = build_source_members(table)
    shape = len(table["study"].cat.categories), members.shape[0]
    citations = build_indicator(get_codes(table, "study"), get_codes(table, "source"), shape)
    sources: SparseMatrix = citations @ members
    return sources


def _has_conflicting_dois(studies: pd.DataFrame, first: str, second: str) -> bool:
    return "doi" in studies and studies.loc[[first, second], "doi"].nunique() > 1


type _Findings = defaultdict[str, set[object]]


def _collect_findings(table: pd.DataFrame, studies: set[str]) -> tuple[_Findings, _Findings]:
    """Return the pairs and the microbes of each of `studies`."""
    pairs: _Findings = defaultdict(set)
    microbes: _Findings = defaultdict(set)
    selected = table.loc[table["study"].isin(studies), ["study", "disease", "microbe"]]
    for study, disease, microbe in selected.to_numpy().tolist():
        pairs[study].add((disease, microbe))
        microbes[study].add(microbe)
    return pairs, microbes
