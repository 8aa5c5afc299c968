"""The subtype relation between diseases, which is narrower than the ontology's `is_a`."""

from collections import defaultdict
from functools import cache

import numpy as np

from microbelink.core.arrays import build_indicator
from microbelink.core.entities import Entities
from microbelink.core.text import make_disease_key
from microbelink.core.typing import SparseMatrix
from microbelink.io.cache import load_or_compute
from microbelink.resolution.aliases import read_packaged_table
from microbelink.resolution.ontology import load_packaged_ontology


def build_subtype_matrix(disease_axis: Entities) -> SparseMatrix:
    """Return diseases × diseases, with 1 where the column is the row or one of its subtypes."""
    rows_by_term = defaultdict[str, list[int]](list)
    for row, identity in enumerate(disease_axis.identities):
        rows_by_term[identity.id].append(row)
    pairs = [(index, index) for index in range(len(disease_axis))]
    for column, identity in enumerate(disease_axis.identities):
        lineage = {identity.id, *identity.ancestors}
        pairs += [
            (row, column)
            for term in identity.ancestors
            if term in rows_by_term and _is_clinical_subtype(lineage, term)
            for row in rows_by_term[term]
        ]
    rows, columns = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
    return build_indicator(rows, columns, (len(disease_axis), len(disease_axis)))


def is_umbrella_term(term_id: str) -> bool:
    """Return whether a term, such as neoplasm, is too broad to pool its subtypes."""
    return _load_rules().get(term_id) == ("only", frozenset())


def _is_clinical_subtype(lineage: set[str], ancestor: str) -> bool:
    """Apply the rule that subtypes.tsv has for `ancestor`, if any, to one of its descendants."""
    rule, branches = _load_rules().get(ancestor, ("not", frozenset()))
    return lineage.isdisjoint(branches) == (rule == "not")


@cache
def _load_rules() -> dict[str, tuple[str, frozenset[str]]]:
    """Return the rule and the identifiers of its branches, by the identifier of each disease."""
    return load_or_compute("subtypes", None, _resolve_rules)


def _resolve_rules() -> dict[str, tuple[str, frozenset[str]]]:
    ontology, rows = load_packaged_ontology(), read_packaged_table("subtypes")
    keys = {label: make_disease_key(label) for _, *labels in rows for label in labels}
    matches = ontology.search_keys(set(keys.values()))
    ids = {label: ontology.ids[matches[key][1][0]] for label, key in keys.items()}
    return {
        ids[disease]: (rule, frozenset(ids[label] for label in branches))
        for rule, disease, *branches in rows
    }
