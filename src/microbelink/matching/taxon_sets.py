"""Sets of taxa to test for enrichment: those of diseases, of traits, or of a GMT file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.analysis.consensus import compute_consensus_signs
from microbelink.core.arrays import build_membership
from microbelink.core.entity_index import group_indices
from microbelink.core.exceptions import InputError
from microbelink.core.schema import LOWERED, RAISED
from microbelink.core.text import normalize_name
from microbelink.core.typing import BoolArray, FilePath, IntArray, SparseMatrix
from microbelink.datasets.catalog import TRAIT_FILES, get_pinned_files
from microbelink.io.source import STANDARD_INPUT, read_content
from microbelink.matching.alignment import Alignment
from microbelink.matching.disease_group import DiseaseGroup, build_disease_groups
from microbelink.matching.query import Query
from microbelink.matching.votes import StudyVotes
from microbelink.resolution.resolver import get_resolver_config, identify_names
from microbelink.resolution.taxonomy import TAXON_ID_PREFIX

type SetSource = FilePath | Mapping[str, Iterable[str | int]]

TRAITS = "traits"
#: A set is tested if it has at least this many ranked taxa, and omits as many.
MIN_SET_SIZE = 3
#: A taxon is in a disease's set if its consensus direction leads by this many studies.
_MIN_MARGIN = 3
#: A label derived from case-control studies, not a property of the organism.
_EXCLUDED_TRAIT = "health associated"


@dataclass(frozen=True)
class TaxonSets:
    """Named subsets of `Alignment.taxa`."""

    #: The column `set`; for diseases also `disease`, `direction` and `min_margin`.
    labels: pd.DataFrame
    #: Sets × taxa, 0 or 1.
    members: SparseMatrix
    #: For each set: whether it belongs to the disease under study.
    is_preselected: BoolArray
    #: For each set: the trait of which it is one value. None for other kinds of set.
    traits: list[str] | None = None

    def iter_backgrounds(self) -> Iterator[tuple[IntArray, BoolArray]]:
        """Yield indices of sets, with the mask of the taxa among which they are ranked.

        A trait's values are compared only among the taxa for which the trait is known, unless
        it has one value.
        """
        all_taxa = np.ones(self.members.shape[1], dtype=bool)
        if self.traits is None:
            yield np.arange(len(self.labels)), all_taxa
            return
        for indices in group_indices([trait] for trait in self.traits).values():
            is_annotated = self.members[indices].sum(axis=0) > 0
            yield np.array(indices), is_annotated if len(indices) > 1 else all_taxa


def build_disease_sets(
    query: Query, is_ranked: BoolArray, group: DiseaseGroup | None, exact: bool
) -> TaxonSets:
    """Return the raised and the lowered set of each disease, with `group` as one disease.

    The margin is reduced if it leaves no testable set: for `group`, and for the others together.
    """
    associations = query.associations
    groups, diseases = build_disease_groups(associations, exact), associations.diseases.tolist()
    is_preselected = np.zeros(len(diseases), dtype=bool)
    if group:
        others = np.setdiff1d(np.arange(len(diseases)), group.named_indices)
        groups = sparse.vstack([group.membership, groups[others]], format="csr")
        diseases = [group.label, *associations.diseases[others]]
        is_preselected = np.arange(len(diseases)) == 0
    votes = StudyVotes.from_associations(associations, groups, query.taxon_reports)
    _, raised, lowered = votes.sum_by_group()
    leads = raised - lowered
    if leads.nnz:
        leads.data *= (
            compute_consensus_signs(raised[leads.nonzero()], lowered[leads.nonzero()]) != 0
        )
    margins = sparse.vstack([leads, -leads], format="csr")
    is_preselected = np.tile(is_preselected, 2)

    min_margins = np.ones(len(is_preselected), np.intp)
    for margin in range(2, _MIN_MARGIN + 1):
        is_testable = (margins >= margin) @ is_ranked.astype(np.intp) >= MIN_SET_SIZE
        if is_testable[is_preselected].any():
            min_margins[is_preselected] = margin
        if is_testable.any():
            min_margins[~is_preselected] = margin
    margins.data = margins.data >= np.repeat(min_margins, np.diff(margins.indptr))
    margins.eliminate_zeros()
    labels = pd.DataFrame(
        {"disease": diseases * 2, "direction": np.repeat([RAISED, LOWERED], len(diseases))}
    )
    labels = labels.assign(
        set=labels["disease"] + " (" + labels["direction"] + ")", min_margin=min_margins
    )
    return TaxonSets(labels, margins.astype(float), is_preselected)


def read_sets(source: SetSource) -> dict[str, list[str]]:
    """Return the members of each set in `source`, which is `TRAITS`, a GMT file or a mapping."""
    if isinstance(source, Mapping):
        return {
            str(name): [members] if isinstance(members, str) else list(map(str, members))
            for name, members in source.items()
        }
    if not isinstance(source, str | PathLike):
        raise InputError(f"`sets` must be {TRAITS!r}, a GMT file or a mapping, not {source!r}.")
    if source != TRAITS:
        if source != STANDARD_INPUT and not Path(source).exists():
            raise InputError(f"`sets` must be {TRAITS!r} or an existing GMT file, not {source!s}.")
        return _read_gmt(source)
    traits = defaultdict[str, list[str]](list)
    for key in TRAIT_FILES:
        for name, taxids in _read_gmt(get_pinned_files()[key].fetch()).items():
            if _EXCLUDED_TRAIT not in name.casefold():
                traits[name.removeprefix("bugphyzz:")] += taxids
    return traits


def build_trait_sets(traits: Mapping[str, list[str]], alignment: Alignment) -> TaxonSets:
    """Match bugphyzz's sets, named `trait|value`, by taxid, or else by the parent's taxid."""
    identities = (taxon.identity for taxon in alignment.taxa)
    ids = (identity.id or next(iter(identity.ancestors), "") for identity in identities)
    positions = group_indices([id.removeprefix(TAXON_ID_PREFIX)] for id in ids)
    members = [
        [position for taxid in positions.keys() & taxids for position in positions[taxid]]
        for taxids in traits.values()
    ]
    names = [name.replace("|", ": ", 1).replace("|", "") for name in traits]
    return _make_sets(names, members, alignment, [name.partition("|")[0] for name in traits])


def build_custom_sets(sets: Mapping[str, list[str]], alignment: Alignment) -> TaxonSets:
    """Match each member to the table's taxa by spelling, or else by the taxon that it names."""
    taxa = alignment.taxa
    by_name = group_indices({*map(normalize_name, (t.name, *t.input_names))} for t in taxa)
    by_id = group_indices([taxon.identity.id] for taxon in taxa)
    names = sorted(set().union(*sets.values()))
    config = get_resolver_config(alignment.associations.microbe_axis)
    positions = {
        name: by_name.get(normalize_name(name)) or by_id.get(identity.id or "unresolved", [])
        for name, identity in zip(names, identify_names("microbe", names, config), strict=True)
    }
    members = [[index for name in names for index in positions[name]] for names in sets.values()]
    return _make_sets(list(sets), members, alignment)


def _make_sets(
    names: list[str],
    members: list[list[int]],
    alignment: Alignment,
    traits: list[str] | None = None,
) -> TaxonSets:
    labels = pd.DataFrame({"set": names}, dtype="str")
    membership = build_membership(members, len(alignment.taxa))
    return TaxonSets(labels, membership, np.zeros(len(names), dtype=bool), traits)


def _read_gmt(path: FilePath) -> dict[str, list[str]]:
    content = read_content(path)
    sets: dict[str, list[str]] = {}
    for line_number, line in enumerate(content.decode_text().splitlines(), 1):
        if not line.strip() or line.startswith("#"):
            continue
        name, *cells = (cell.strip().strip('"') for cell in line.split("\t"))
        location = f"`sets` file {content.source_name}, line {line_number}"
        if not name or not cells:
            raise InputError(
                f"{location}: expected a name, a description and members, separated by tabs, "
                f"but found {line[:60]!r}."
            )
        if name in sets:
            raise InputError(f"{location}: the name {name!r} repeats. Rename one of the sets.")
        sets[name] = [cell for cell in cells[1:] if cell]
    if not any(sets.values()):
        raise InputError(
            f"`sets` file {content.source_name} has no members. In GMT they start at column 3."
        )
    return sets
