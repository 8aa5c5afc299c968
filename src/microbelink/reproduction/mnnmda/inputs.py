"""The paper's data, with the authors' similarity files or with independent similarities."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.typing import ENTITY_TYPES, EntityType, FloatArray
from microbelink.datasets.catalog import get_pinned_files
from microbelink.datasets.load import load
from microbelink.model_selection.leakage import find_leak
from microbelink.reproduction.claims import Claim
from microbelink.reproduction.context import RunContext, Section
from microbelink.reproduction.mnnmda.published import DATASETS, NEURAL, TABLE_1
from microbelink.similarity.build import disease_similarity, microbe_similarity
from microbelink.similarity.gip import compute_gip_kernel

#: The similarity files in the authors' repository.
_FILES: dict[tuple[str, EntityType], str] = {
    ("HMDAD", "disease"): "hmdad/disease_features.txt",
    ("HMDAD", "microbe"): "hmdad/microbe_features.txt",
    ("Disbiome", "disease"): "disbiome/disease_features.txt",
}
_USER_DATASET = f"{DATASETS['HMDAD']} with your similarities"


def load_with_authors_files(context: RunContext, name: str) -> Associations:
    """Attach the authors' files, or the complete GIP kernel where their repository has none."""
    associations = context.load_data(DATASETS[name])
    diseases, microbes = (
        _read_similarity(name, entity_type)
        if (name, entity_type) in _FILES
        else compute_gip_kernel(associations.get_profiles(entity_type))
        for entity_type in ENTITY_TYPES
    )
    return load(associations, disease_similarity=diseases, microbe_similarity=microbes)


def load_similarity_variants(context: RunContext, name: str) -> dict[str, Associations]:
    """Return, by row label, the data with lineage similarities and with the user's similarities."""
    data = context.load_data(DATASETS[name])
    diseases, microbes = disease_similarity(data).similarity, microbe_similarity(data).similarity
    lineage = load(data, disease_similarity=diseases, microbe_similarity=microbes)
    variants = {"mnnmda, real similarities": lineage}
    if name == "HMDAD" and context.similarities:
        variants["mnnmda, your similarities"] = context.datasets[_USER_DATASET]
    return variants


def check_optional_inputs(context: RunContext, parts: Sequence[str]) -> None:
    """Validate `neural`, and load and validate the user's similarities."""
    options = [*(["neural"] if context.neural else []), *context.similarities]
    if options and not {"table3", "table4"} & set(parts):
        raise InputError(f"`{options[0]}` applies only to mnnmda's table3 and table4. Omit it.")
    for name in NEURAL if context.neural else ():
        context.make_model(name)
    if context.similarities:
        similarities: dict[str, Any] = dict(context.similarities)
        context.datasets[_USER_DATASET] = load(context.load_data(DATASETS["HMDAD"]), **similarities)
        for entity_type in ENTITY_TYPES:
            if reason := find_leak(context.datasets[_USER_DATASET], entity_type):
                raise InputError(
                    f"`{entity_type}_similarity` {reason}, so it is invalid in a leak-free row. "
                    "Omit it: the authors' files are always evaluated."
                )


def compare_similarity_files(context: RunContext) -> Section:
    """Compare each of the authors' files with the GIP kernel of the complete matrix."""
    rows = []
    for (name, entity_type), file in _FILES.items():
        kernel = compute_gip_kernel(context.load_data(DATASETS[name]).get_profiles(entity_type))
        errors = np.abs(_read_similarity(name, entity_type) - kernel)
        rows.append((file, errors.size, errors.max(), str(_fetch_file(name, entity_type))))
    table = pd.DataFrame(rows, columns=["file", "cells", "largest_difference", "path"])
    description = (
        "The paper describes its functional similarities as coming from gene networks. The table "
        "compares each file that the authors' program reads for them with the GIP kernel of the "
        "complete label matrix. No cell differs by more than "
        f"{table['largest_difference'].max():.0e}. That kernel is computed from every link, so in "
        "cross-validation it leaks the held-out ones. Below, `authors_protocol` gives MNNMDA these "
        "files, and `leak_free` is the same test without them."
    )
    inline_tables = {"leak": table.drop(columns="path")}
    return Section("The similarity files", [description], (), inline_tables, {"leak": table})


def compare_data_sizes(context: RunContext) -> Section:
    """Reproduce Table 1."""
    claims = []
    for name, published in TABLE_1.items():
        associations = context.load_data(DATASETS[name])
        counts = (*associations.shape[::-1], associations.matrix.nnz)
        rows = zip(("microbes", "diseases", "links"), published, counts, strict=True)
        claims += [Claim("Table 1", name, "", *row) for row in rows]
    return Section("Table 1: the data sets", [], claims)


def _fetch_file(name: str, entity_type: EntityType) -> Path:
    return get_pinned_files()[_FILES[name, entity_type]].fetch()


def _read_similarity(name: str, entity_type: EntityType) -> FloatArray:
    return np.loadtxt(_fetch_file(name, entity_type))
