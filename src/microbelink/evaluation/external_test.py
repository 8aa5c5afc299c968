"""An external test set: the studies of one data set that the training data lacks."""

from dataclasses import fields

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.entities import Entities
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count
from microbelink.core.notes import Note, Severity
from microbelink.core.typing import ENTITY_TYPES, BoolArray, IntArray
from microbelink.datasets.load import Source, load
from microbelink.model_selection.splits import Split
from microbelink.preprocessing.studies import reconcile_studies
from microbelink.resolution.resolver import get_resolver_config


def load_test_data(source: Source, train: Associations) -> Associations:
    """Load `source` on its own, resolving its names as those of `train` were."""
    config = get_resolver_config(train.microbe_axis)
    test = load(source, **{field.name: getattr(config, field.name) for field in fields(config)})
    if not test.has("study"):
        raise InputError(
            f"`test` needs a study column, which {test.name} lacks: without it, no record can be "
            "shown to be absent from the training data. Add a column of PMIDs or DOIs."
        )
    return test


def build_test_split(train: Associations, test: Associations) -> tuple[Split, list[str]]:
    """Return the split that trains on all of `train` and tests on the new studies, and notes."""
    known = train.all_sites
    evidence = test.evidence
    for column, entity_type in zip(("row", "column"), ENTITY_TYPES, strict=True):
        indices = _align_entities(test.axis(entity_type), known.axis(entity_type))
        evidence[column] = indices[evidence[column]]
    is_new = _mask_new_studies(evidence, test, known)
    if not is_new.any():
        raise InputError(
            f"{train.name} already has every study of {test.name}, so `test` leaves nothing to "
            "test. Train on data that lacks some of those studies."
        )
    study_count, new_count = evidence["study"].nunique(), evidence["study"][is_new].nunique()
    notes: list[str] = [
        f"Of {format_count(study_count, 'study', 'studies')} in {test.name}, {new_count:,} "
        f"{'is' if new_count == 1 else 'are'} not in the training data."
    ]
    if not train.has("study"):
        text = f"{train.name} names no study, so it may contain the test studies' results."
        notes.append(Note(text, Severity.WARNING))
    if train.sites:
        is_new &= evidence.reindex(columns=["body_site"])["body_site"].isin(train.sites).to_numpy()
    evidence = evidence[is_new]
    in_train = (evidence["row"] < train.shape[0]) & (evidence["column"] < train.shape[1])
    unseen_count = len(evidence[~in_train].drop_duplicates(["row", "column"]))
    held_out = evidence[in_train]

    excluded = train.matrix + train.negatives
    links = build_indicator(held_out["row"].to_numpy(), held_out["column"].to_numpy(), train.shape)
    links = links - links.multiply(excluded > 0)
    rows, columns = (np.flatnonzero(train.degrees(side)) for side in ("disease", "microbe"))
    scored, excluded = links[rows][:, columns], excluded[rows][:, columns]
    if not scored.nnz:
        raise InputError(
            f"The new studies of {test.name} report no unknown pair of a disease and a microbe "
            f"that {train.name} has{' at that site' if train.sites else ''}. Use another `test`."
        )
    left_out = unseen_count + links.nnz - scored.nnz
    return Split(0, 0, 0, train, rows, columns, scored, excluded, left_out, held_out), notes


def _align_entities(test: Entities, train: Entities) -> IntArray:
    """Return each test entity's index in `train`, or a distinct index beyond its end."""
    ids = [identity.id for identity in train.identities]
    index_by_id = {key: index for index, key in reversed(list(enumerate(ids)))}
    indices = train.get_indices(test.names.tolist())
    for position, (identity, index) in enumerate(zip(test.identities, indices, strict=True)):
        # A name decides only where an identifier is missing, or is shared by unmerged names.
        if identity.id and (index < 0 or ids[index] not in ("", identity.id)):
            indices[position] = index_by_id.get(identity.id, -1)
    return np.where(indices >= 0, indices, len(train) + np.arange(len(test)))


def _mask_new_studies(evidence: pd.DataFrame, test: Associations, train: Associations) -> BoolArray:
    """Mark the rows of `evidence` whose study `train` lacks under any PMID, DOI or copy."""
    tables = []
    for source, data, records in (("test", test, evidence), ("train", train, train.evidence)):
        table = records.reindex(columns=["row", "column", "study"]).astype({"study": "str"})
        details = data.studies[["doi", "title"]].astype("str")
        tables.append(table.join(details, on="study").assign(source=source, label=1))
    pooled = pd.concat(tables, ignore_index=True)
    pooled = pooled.rename(columns={"row": "disease", "column": "microbe"})
    pooled = pooled.astype(dict.fromkeys(["study", "doi", "title", "source"], "category"))
    pooled["identity"] = reconcile_studies(pooled)[0]["study"]
    is_test = pooled["source"] == "test"
    is_new = is_test & pooled["study"].notna()
    for key in ("study", "identity", "doi"):
        is_new &= ~pooled[key].isin(pooled.loc[~is_test, key].dropna())
    return np.array(is_new[is_test])
