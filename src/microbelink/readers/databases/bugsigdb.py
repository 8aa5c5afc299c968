"""BugSigDB (Geistlinger et al. 2023): the wiki's three exports, `full_dump.csv`, and GMT files."""

import re
from functools import lru_cache
from itertools import zip_longest
from string import ascii_lowercase, digits

import pandas as pd

from microbelink.core.exceptions import InputError
from microbelink.core.schema import LIST_SEPARATOR, OTHER_HOST
from microbelink.io.cells import RawTable, make_raw_table, parse_text
from microbelink.io.source import FileContent
from microbelink.readers.databases.base import Database, Tables, get_cells, parse_column
from microbelink.readers.databases.citations import parse_assay, parse_authors, read_sample_sizes
from microbelink.readers.databases.comparisons import classify_comparisons
from microbelink.readers.directions import parse_direction
from microbelink.readers.fields import (
    parse_publication_id,
    parse_taxid,
    parse_years,
)
from microbelink.resolution.lineage import RANK_BY_LETTER
from microbelink.resolution.resolver import identify_ids
from microbelink.resolution.taxonomy import TAXON_ID_PREFIX

WIKI_EXPORTS = ("signatures", "experiments", "studies")

#: Studies that one release has as a preprint and a later one, with the same taxa, as a paper.
_PUBLISHED_PREPRINTS = {"10.1101/2020.08.20.20144014": "35411293"}
#: `k__` marks a domain in some releases and a kingdom in others.
_RANKS = {letter: rank for letter, rank in RANK_BY_LETTER.items() if letter not in "dk"}
#: A comma without a space separates items; "Hepatitis, Alcoholic" is one item.
_COMMA = re.compile(r",(?!\s)")
#: A comma with a space also separates taxa, if a rank prefix follows.
_TAXON_COMMA = re.compile(r",(?:(?!\s)|\s+(?=[a-z]__))")
#: The columns of `full_dump.csv` that describe one signature, not its experiment or study.
_SIGNATURE_COLUMNS = ["abundanceingroup1", "metaphlantaxonnames", "ncbitaxonomyids", "state"]
#: The columns in the name of a GMT set, each with the columns that are only valid together with it.
_GMT_FIELDS = {
    "condition": ["efoid"],
    "group0name": ["group0samplesize"],
    "group1name": ["group1samplesize"],
}
#: Model-compiled. People are also grouped by their pets and their food.
_ANIMAL_GROUP = re.compile(
    r"(?!.*(?:allerg|milk|owner|expos|sensiti[sz]|household)).*\b(?:mice|mouse|murine|rats?|dogs"
    r"|cats|pigs?|piglets?|sows|chickens|broilers?|calves|cows|horses|monkeys|macaques|rabbits"
    r"|hamsters|zebrafish|sham|chow|HFD|vehicle)\b",
    re.IGNORECASE,
)
_GMT_NAME = re.compile(
    r"(?P<id>bsdb:(?P<study>.+?)/\d+/\d+)_(?P<condition>.*?):"
    r"(?P<group1>.*)_vs_(?P<group0>.*)_(?P<direction>\w+)"
)


def read_records(tables: Tables) -> pd.DataFrame:
    table = _explode_conditions(join_tables(tables))
    disease, doi = (
        parse_column(table, "condition"),
        parse_column(table, "doi", parse_publication_id),
    )
    comparisons = classify_comparisons(
        disease,
        parse_column(table, "group1name"),
        parse_column(table, "group0name"),
        parse_column(table, "abundanceingroup1", parse_direction),
    )
    if "hostspecies" not in table:  # A GMT file shows a host only in the names of its groups.
        groups = get_cells(table, "group1name") + " " + get_cells(table, "group0name")
        is_animal = groups.map(_ANIMAL_GROUP.match).notna()
        comparisons["kind"] = comparisons["kind"].mask(is_animal, OTHER_HOST)
    wiki_id = "bugsigdb:" + parse_column(table, "study").str.removeprefix("Study ")
    signatures = {
        "disease": comparisons["disease"],
        "study": parse_column(table, "pmid", parse_publication_id)
        .fillna(doi.replace(_PUBLISHED_PREPRINTS))
        .fillna(wiki_id),
        "doi": doi,
        "title": parse_column(table, "title"),
        "authors": parse_column(table, "authorslist", parse_authors),
        "journal": parse_column(table, "journal"),
        "country": parse_column(table, "locationofsubjects", _parse_countries),
        "assay": parse_column(table, "sequencingtype", parse_assay),
        **read_sample_sizes(table, "group1samplesize", "group0samplesize", comparisons),
        "year": parse_years(get_cells(table, "year")),
        "direction": comparisons["direction"],
        "body_site": get_cells(table, "bodysite"),
        "kind": comparisons["kind"],
        "host": parse_column(table, "hostspecies"),
        "condition_id": table["efoid"].where(comparisons["disease"] == disease, ""),
        "is_incomplete": _mask_incomplete(table),
    }
    # A signature's long texts would otherwise be copied for each of its taxa.
    texts = dict.fromkeys(["doi", "title", "authors", "journal", "country", "assay"], "category")
    return explode_taxa(table).join(pd.DataFrame(signatures).astype(texts))


def join_tables(tables: Tables) -> pd.DataFrame:
    """Return one row for each signature, with the columns of its experiment and its study."""
    parts = [tables["dump"]] if "dump" in tables else []
    if "gmt" in tables:
        parts = [_join_gmt(tables["gmt"], tables.get("dump"))]
    if "signatures" in tables:
        table = tables["signatures"]
        for name, keys in (("experiments", ["study", "experiment"]), ("studies", ["study"])):
            other = tables[name].rename(columns={f"{keys[-1]}pagename": keys[-1]})
            table, other = (
                frame.assign(**{key: parse_column(frame, key) for key in keys})
                for frame in (table, other)
            )
            table = table.merge(other.drop_duplicates(keys), "left", keys, suffixes=("", name))
        parts.append(table)
    return pd.concat(parts, ignore_index=True).fillna("")


def _join_gmt(gmt: pd.DataFrame, dump: pd.DataFrame | None) -> pd.DataFrame:
    """Return the signatures of GMT files, with the metadata of their experiments in `dump`."""
    table = _merge_gmt_files(gmt)
    if dump is None:
        return table

    dump = dump.drop(columns=_SIGNATURE_COLUMNS, errors="ignore")
    dump_keys, keys = (
        get_cells(frame, "bsdbid").str.replace(r"/[^/]*$", "", regex=True)
        for frame in (dump, table)
    )
    metadata = dump.set_axis(dump_keys)[~dump_keys.duplicated().to_numpy()]
    metadata = metadata.reindex(keys).set_axis(table.index)
    # The GMT file has the taxa, so its condition and groups prevail where an edit changed them.
    # The dump's spelling is used otherwise, since a set's name has lost its spaces.
    for column, dependents in _GMT_FIELDS.items():
        spellings = (
            parse_column(frame, column, lambda cell: re.sub(r"[\W_]+", "", cell.lower())).fillna("")
            for frame in (metadata, table)
        )
        is_edited = next(spellings) != next(spellings)
        metadata.loc[is_edited, metadata.columns.intersection([column, *dependents])] = None
    return metadata.combine_first(table)


def _merge_gmt_files(gmt: pd.DataFrame) -> pd.DataFrame:
    """Return one row for a signature that comes both as taxids and as names. The taxids prevail."""
    has_taxids = gmt["metaphlantaxonnames"].str.fullmatch(r"[\d,]+").astype(bool)
    if has_taxids.all() or not has_taxids.any():
        return gmt
    by_taxid, by_name = gmt[has_taxids], gmt[~has_taxids]
    taxid_lists = by_taxid["metaphlantaxonnames"].str.split(",").tolist()
    name_cells = dict(by_name[["bsdbid", "metaphlantaxonnames"]].to_numpy())
    names: dict[str, str] = {}
    for signature, taxids in zip(by_taxid["bsdbid"], taxid_lists, strict=True):
        # The file of names omits the taxa that have none, which shifts the others.
        if len(members := name_cells.get(signature, "").split(",")) == len(taxids):
            names.update(
                pair for pair in zip(taxids, members, strict=True) if pair[1].strip(digits)
            )
    unnamed = sorted(set().union(*taxid_lists) - names.keys())
    identities = identify_ids([TAXON_ID_PREFIX + taxid for taxid in unnamed])
    for taxid, identity in zip(unnamed, identities, strict=True):
        names[taxid] = identity.name.replace(",", "") or TAXON_ID_PREFIX + taxid
    by_taxid = by_taxid.assign(
        metaphlantaxonnames=[",".join(map(names.__getitem__, taxids)) for taxids in taxid_lists],
        ncbitaxonomyids=[";".join(taxids) for taxids in taxid_lists],
    )
    return pd.concat([by_taxid, by_name[~by_name["bsdbid"].isin(by_taxid["bsdbid"])]])


def _explode_conditions(table: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each condition of each signature, with its own `efoid` or ""."""

    def split_conditions(names: str, ids: str) -> list[tuple[str, str]]:
        conditions, terms = _split_items(names, _COMMA) or [""], _drop_empty(ids.split(","))
        return list(zip_longest(conditions, terms if len(terms) == len(conditions) else []))

    pairs = list(map(split_conditions, table["condition"], get_cells(table, "efoid"), strict=True))
    table = table.loc[table.index.repeat(list(map(len, pairs)))].reset_index(drop=True)
    table["condition"] = [name for items in pairs for name, _ in items]
    table["efoid"] = [(term or "").strip() for items in pairs for _, term in items]
    return table


def _mask_incomplete(table: pd.DataFrame) -> pd.Series[bool]:
    """Mark the signatures that BugSigDB, at any of its three levels, has not marked `Complete`."""
    is_incomplete = pd.Series(False, table.index)
    for column in ("state", "stateexperiments", "statestudies"):
        is_incomplete |= parse_column(table, column).fillna("Complete").str.lower() != "complete"
    return is_incomplete


def _parse_countries(cell: str) -> str | None:
    return LIST_SEPARATOR.join(map(str.strip, _split_items(cell, _COMMA))) or None


def explode_taxa(table: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each taxon of each signature, with the index of the signature."""
    leaves: dict[str, list[str]] = {"name": [], "id": []}
    counts = []
    cells = (get_cells(table, name).tolist() for name in ("metaphlantaxonnames", "ncbitaxonomyids"))
    for names, ids in zip(*cells, strict=True):
        lineages, paths = _split_items(names, _TAXON_COMMA), _drop_empty(ids.split(";"))
        if lineages and len(lineages) != len(paths):
            # Empty items may be placeholders, or may have been dropped from only one list.
            lineages, paths = names.split(","), ids.split(";")
            if len(lineages) != len(paths):
                lineages, paths = _split_items(names, _COMMA), []
        counts.append(count := len(lineages) or len(paths))
        leaves["name"] += lineages or [""] * count
        leaves["id"] += paths or [""] * count
    frame = pd.DataFrame(leaves, dtype=object)
    taxid = parse_column(frame, "id", lambda path: parse_taxid(path.rpartition("|")[2]))
    name = parse_column(frame, "name", lambda lineage: parse_text(_split_leaf(lineage)[1]))
    rank = parse_column(frame, "name", lambda lineage: _RANKS.get(_split_leaf(lineage)[0]))
    taxa = pd.DataFrame({"microbe": name.fillna(taxid), "taxid": taxid, "taxon_rank": rank})
    return taxa.set_axis(table.index.repeat(counts)).dropna(subset="microbe")


def _split_leaf(lineage: str) -> tuple[str, str]:
    """Return the rank letter, or "", and the name of the last taxon in `lineage`."""
    leaf = lineage.rpartition("|")[2].lstrip()
    return (leaf[0], leaf[3:]) if leaf[1:3] == "__" and leaf[0] in ascii_lowercase else ("", leaf)


def _split_items(cell: str, separator: re.Pattern[str]) -> list[str]:
    return _drop_empty(separator.split(cell))


def _drop_empty(items: list[str]) -> list[str]:
    return [item for item in items if item.strip() not in ("", "NA")]


def is_gmt(content: FileContent) -> bool:
    set_name = re.search(rb"^\W*bsdb:[^\t\n]*_vs_[^\t\n]*\t", content.data[:2000], re.MULTILINE)
    return content.suffix == ".gmt" or set_name is not None


def convert_gmt_to_dump(content: FileContent) -> RawTable:
    """Return a GMT file in the columns of `full_dump.csv`, parsed from the name of each set."""
    rows = []
    for row_number, line in enumerate(content.decode_text().splitlines(), 1):
        title, *members = map(str.strip, line.replace('"', "").split("\t"))
        if not title or title.startswith("#"):
            continue
        if not (fields := _GMT_NAME.fullmatch(title)):
            raise InputError(
                f"{content.source_name}, row {row_number}: {title[:60]!r} is not the name of a "
                "BugSigDB signature. Use BugSigDB's GMT files, or a table of diseases and microbes."
            )
        names = map(_restore_spaces, fields.group("condition", "group0", "group1"))
        # Older studies have the wiki's own short numbers.
        pmid = fields["study"] if len(fields["study"]) > 5 else ""
        taxa = ",".join(filter(None, members[1:]))
        rows.append((*fields.group("id", "study"), pmid, *names, fields["direction"], taxa))
    if not rows:
        raise InputError(f"{content.source_name} is empty. It should hold BugSigDB's signatures.")
    header = ["bsdbid", "study", "pmid", *_GMT_FIELDS, "abundanceingroup1", "metaphlantaxonnames"]
    return make_raw_table(pd.DataFrame(rows, columns=header).assign(gmt=""), content.source_name)


@lru_cache(maxsize=16_384)
def _restore_spaces(text: str) -> str:
    """Replace the hyphens of a set's name. Those of "COVID-19" and "non-" are real."""
    return re.sub(r"([A-Z]{2}-\d|\b[Nn]on-)|-", lambda hyphen: hyphen[1] or " ", text)


BUGSIGDB = Database(
    "bugsigdb",
    "BugSigDB",
    {
        "gmt": "gmt condition abundanceingroup1",
        "dump": "condition abundanceingroup1",
        "signatures": "study experiment abundanceingroup1",
        "experiments": "experimentpagename study condition",
        "studies": "studypagename pmid",
    },
    read_records,
)
