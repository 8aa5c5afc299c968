"""Identifiers of candidates, and flags for candidates that may be less new than they appear."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.arrays import build_indicator, build_overlap
from microbelink.core.associations import Associations
from microbelink.core.entities import Entities
from microbelink.core.text import normalize_name
from microbelink.core.typing import ENTITY_TYPES, BoolArray, IntArray, SparseMatrix
from microbelink.resolution.aliases import load_split_genera, read_packaged_table
from microbelink.resolution.axis_cache import cache_by_axis
from microbelink.resolution.lineage import parse_lineage
from microbelink.resolution.subtypes import build_subtype_matrix
from microbelink.resolution.taxonomy import RANKS, TAXON_ID_PREFIX

FLAGS = (
    "new disease",
    "new microbe",
    "known under another name",
    "known for a broader disease",
    "known for a subtype",
    "known at another site",
    "parent taxon known",
    "child taxon known",
    "split genus known",
    "related pair known",
    "usual contaminant",
)


def annotate_candidates(data: Associations, ranked: pd.DataFrame) -> pd.DataFrame:
    """Add `taxid`, `current_name`, `taxon_rank`, `disease_id` and `flags` to `ranked`.

    `ranked` must have the columns `disease` and `microbe`. A name not in `data` gets empty cells.
    """
    rows = _get_indices(data.diseases, ranked["disease"])
    columns = _get_indices(data.microbes, ranked["microbe"])
    bitmasks = np.zeros(len(ranked), dtype=np.intp)
    if (in_data := (rows >= 0) & (columns >= 0)).any():
        for bit, mask in enumerate(_compute_flag_masks(data, rows[in_data], columns[in_data])):
            bitmasks[in_data] |= mask.astype(np.intp) << bit
    codes, unique_bitmasks = pd.factorize(bitmasks)
    texts = (
        "; ".join(flag for bit, flag in enumerate(FLAGS) if bitmask >> bit & 1)
        for bitmask in unique_bitmasks.tolist()
    )
    flags = _take_texts(texts, codes)
    return ranked.assign(**get_identity_columns(data, rows, columns), flags=flags)


def get_identity_columns(data: Associations, rows: IntArray, columns: IntArray) -> dict[str, Any]:
    """Return the identifier columns for these pairs. The index -1 gives an empty cell."""
    diseases, taxa = data.disease_axis.identities, data.microbe_axis.identities
    taxids = [
        int(taxon.id[len(TAXON_ID_PREFIX) :]) if taxon.id.startswith(TAXON_ID_PREFIX) else None
        for taxon in taxa
    ]
    return {
        "taxid": pd.array([*taxids, None], dtype="Int64").take(columns),
        "current_name": _take_texts((taxon.name for taxon in taxa), columns),
        "taxon_rank": _take_texts((taxon.rank for taxon in taxa), columns),
        "disease_id": _take_texts((disease.id for disease in diseases), rows),
    }


def _take_texts(texts: Iterable[str], indices: IntArray) -> Any:
    return pd.array([*texts, ""], dtype="str").take(indices)


def _get_indices(names: pd.Index[str], column: pd.Series[str]) -> IntArray:
    codes, unique_names = pd.factorize(column)
    return np.concatenate([names.get_indexer(pd.Index(unique_names, dtype="str")), [-1]])[codes]


class _Route(NamedTuple):
    """A flag applies to the nonzero pairs of `diseases @ links @ microbes`."""

    flag: str
    diseases: SparseMatrix
    links: SparseMatrix
    microbes: SparseMatrix


def find_flag_links(data: Associations, ranked: pd.DataFrame) -> pd.DataFrame:
    """Return the known links that cause the `flags` of `ranked`, a table from `predict`.

    `pair` is a row position in `ranked`. `disease` and `microbe` name the link, which may be at a
    site that `data` excludes.
    """
    pairs = pd.DataFrame(
        {
            "pair": np.arange(len(ranked)),
            "row": _get_indices(data.diseases, ranked["disease"]),
            "column": _get_indices(data.microbes, ranked["microbe"]),
        }
    )
    tables = []
    for route in _build_routes(data):
        flagged = pairs[ranked["flags"].str.contains(route.flag, regex=False).to_numpy(bool)]
        links = _list_edges(route.diseases, "row", "disease")
        links = links.merge(_list_edges(route.links, "disease", "microbe"))
        relatives = flagged.merge(_list_edges(route.microbes, "microbe", "column"))
        tables.append(relatives.merge(links).assign(flag=route.flag))
    table = pd.concat(tables, ignore_index=True)[["pair", "flag", "disease", "microbe"]]
    return table.assign(
        **data.all_sites.get_pair_names(table["disease"].to_numpy(), table["microbe"].to_numpy())
    )


def _list_edges(matrix: SparseMatrix, *names: str) -> pd.DataFrame:
    return pd.DataFrame(dict(zip(names, matrix.nonzero(), strict=True)))


def _compute_flag_masks(data: Associations, rows: IntArray, columns: IntArray) -> list[BoolArray]:
    """Return, for each of `FLAGS`, the mask of the pairs that it applies to."""
    unique_rows, row_codes = np.unique(rows, return_inverse=True)

    def mask_pairs(matrix: SparseMatrix) -> BoolArray:
        matrix.sort_indices()
        return np.asarray(matrix[row_codes, columns] > 0)

    masks = {flag: np.zeros(len(rows), dtype=bool) for flag in FLAGS}
    for route in _build_routes(data):
        masks[route.flag] |= mask_pairs(route.diseases[unique_rows] @ route.links @ route.microbes)
    nearer_masks = [mask for flag, mask in masks.items() if flag != "related pair known"]
    is_known = mask_pairs(data.matrix[unique_rows])
    masks["related pair known"] &= ~np.any([*nearer_masks, is_known], axis=0)
    masks["new disease"] = data.degrees("disease")[rows] == 0
    masks["new microbe"] = data.degrees("microbe")[columns] == 0
    masks["usual contaminant"] = _mask_contaminants(data.microbe_axis)[columns]
    return list(masks.values())


def _build_routes(data: Associations) -> list[_Route]:
    """Return the routes from a pair to a known link, on the axes of `data.all_sites`."""
    other_sites = data.other_sites
    diseases, microbes = map((other_sites or data).axis, ENTITY_TYPES)
    shape = len(diseases), len(microbes)
    links = build_indicator(*data.evidence_indices, shape)
    excluded_links = other_sites.matrix if other_sites else sparse.csr_array(shape)
    same_disease, same_microbe = (sparse.eye_array(length, format="csr") for length in shape)
    disease_synonyms, _ = _build_identifier_relations(diseases)
    subtypes = build_subtype_matrix(diseases) - same_disease
    microbe_synonyms, ancestors, parents, split_genera = _build_microbe_relations(microbes)
    # A known pair can differ in two ways at once: Prevotella in colon cancer, or in saliva, is
    # related to Segatella in colorectal cancer.
    near_diseases = disease_synonyms + subtypes + subtypes.T + same_disease
    near_microbes = microbe_synonyms + split_genera + parents + parents.T + same_microbe
    return [
        _Route("known under another name", disease_synonyms, links, same_microbe),
        _Route(
            "known under another name", same_disease + disease_synonyms, links, microbe_synonyms
        ),
        _Route("known for a broader disease", subtypes.T.tocsr(), links, same_microbe),
        _Route("known for a subtype", subtypes, links, same_microbe),
        _Route("known at another site", same_disease, excluded_links, same_microbe),
        _Route("parent taxon known", same_disease, links, parents.T.tocsr()),
        _Route("child taxon known", same_disease, links, ancestors),
        _Route("split genus known", same_disease, links, split_genera),
        _Route("related pair known", near_diseases, links + excluded_links, near_microbes),
    ]


@cache_by_axis
def _build_microbe_relations(microbes: Entities) -> tuple[SparseMatrix, ...]:
    """Return the relations to synonyms, to ancestors, to near ancestors and to split genera."""
    synonyms, ancestors = _build_identifier_relations(microbes)
    split_genera = _build_split_genus_relation(_list_taxon_names(microbes))
    return synonyms, ancestors, _select_near_ancestors(ancestors, microbes), split_genera


def _list_taxon_names(microbes: Entities) -> list[str]:
    return [
        normalize_name(taxon.name or parse_lineage(name)[-1].name)
        for name, taxon in zip(microbes.names.tolist(), microbes.identities, strict=True)
    ]


def _build_relation(keys: Sequence[str], targets: Iterable[Collection[str]]) -> SparseMatrix:
    """Return entities × entities: 1 where another entity's key is among the row's `targets`."""
    rows, columns = build_overlap(list(targets), [[key] for key in keys]).nonzero()
    is_other = rows != columns
    return build_indicator(rows[is_other], columns[is_other], (len(keys), len(keys)))


def _build_identifier_relations(axis: Entities) -> tuple[SparseMatrix, SparseMatrix]:
    """Return the synonym relation, which is empty if names were merged, and the ancestor one."""
    ids = [identity.id for identity in axis.identities]
    ancestors = (identity.ancestors for identity in axis.identities)
    return _build_relation(ids, ([key] for key in ids)), _build_relation(ids, ancestors)


def _build_split_genus_relation(taxon_names: list[str]) -> SparseMatrix:
    """Return the symmetric relation between a genus and each genus that was split from it."""
    genera = {
        normalize_name(genus): list(map(normalize_name, others))
        for genus, others in load_split_genera().items()
    }
    return _build_relation(taxon_names, (genera.get(name, ()) for name in taxon_names))


def _select_near_ancestors(ancestors: SparseMatrix, axis: Entities) -> SparseMatrix:
    """Drop distant ancestors: a link of Firmicutes says little about any one of its species."""
    taxa = axis.identities
    levels = np.array([RANKS.index(taxon.rank) if taxon.rank in RANKS else -1 for taxon in taxa])
    lower, upper = ancestors.nonzero()
    # An unranked name is near the taxon that it was assigned to.
    parent_ids = np.array([taxon.ancestors[0] if taxon.ancestors else "" for taxon in taxa])
    near = parent_ids[lower] == np.array([taxon.id for taxon in taxa])[upper]
    near |= levels[upper] >= RANKS.index("genus")
    near |= (levels[upper] >= 0) & (levels[lower] == levels[upper] + 1)
    return build_indicator(lower[near], upper[near], ancestors.shape)


@cache_by_axis
def _mask_contaminants(microbes: Entities) -> BoolArray:
    names = _list_taxon_names(microbes)
    genera = {normalize_name(genus) for row in read_packaged_table("contaminants") for genus in row}
    # A phage is named after its host.
    return np.array([name.partition(" ")[0] in genera and " phage" not in name for name in names])
