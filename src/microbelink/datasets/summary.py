"""A summary of a data set and of the resolution of its names."""

import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.typing import ENTITY_TYPES, EntityType
from microbelink.datasets.load import Source, load
from microbelink.io.result import Result
from microbelink.resolution.conditions import NOT_A_DISEASE


def describe(data: Source) -> Result:
    """Summarize a data set and the resolution of its names.

    Parameters
    ----------
    data : Associations or source
        Anything that `load` accepts.

    Returns
    -------
    Result
        The tables `summary`, `diseases`, `microbes`, `merged`, `unresolved`, `not_diseases` and
        `skipped`.
    """
    associations = load(data)
    entities = {side: _tabulate_entities(associations, side) for side in ENTITY_TYPES}
    names = pd.concat(
        [table.rename(columns={side: "name"}).assign(side=side) for side, table in entities.items()]
    )
    is_not_disease = names["note"].str.contains(NOT_A_DISEASE, regex=False)
    unresolved = names[(names["id"] == "") & ~is_not_disease]
    merged = _tabulate_merged_names(associations)
    skipped = sorted(associations.skipped.items(), key=lambda item: (-item[1], item[0]))
    disease_count, microbe_count = associations.shape
    summary = {
        "name": associations.name,
        "diseases": disease_count,
        "microbes": microbe_count,
        "links": associations.matrix.nnz,
        "records": len(associations.evidence),
        "confirmed negatives": associations.negatives.nnz,
        "density": f"{associations.matrix.nnz / (disease_count * microbe_count):.2%}",
        **{f"{side}s resolved": _format_share(entities[side]["id"] != "") for side in entities},
        "unresolved names": len(unresolved),
        "unresolved, but placed": (unresolved["placed_under"] != "").sum(),
        "merged spellings": len(merged),
        "conditions that are not diseases": is_not_disease.sum(),
        "skipped records": sum(associations.skipped.values()),
        "fingerprint": associations.fingerprint(),
    }
    tables = {
        "summary": pd.DataFrame({"item": list(summary), "value": list(map(str, summary.values()))}),
        **{f"{side}s": table for side, table in entities.items()},
        "merged": merged,
        "unresolved": unresolved[["side", "name", "links", "placed_under", "note"]],
        "not_diseases": names.loc[is_not_disease, ["name", "links"]],
        "skipped": pd.DataFrame(skipped, columns=["reason", "records"]),
    }
    tables = {name: table.reset_index(drop=True) for name, table in tables.items()}
    return Result(tables, notes=associations.notes)


def _format_share(mask: pd.Series[bool]) -> str:
    return f"{mask.sum()} ({mask.mean():.1%})"


def _tabulate_entities(associations: Associations, entity_type: EntityType) -> pd.DataFrame:
    axis = associations.axis(entity_type)
    rows = []
    for identity in axis.identities:
        parent = "" if identity.id else next(iter(identity.ancestors), "")
        rows.append((identity.id, identity.name, identity.rank, parent, identity.note))
    table = pd.DataFrame(rows, columns=["id", "current_name", "taxon_rank", "placed_under", "note"])
    table.insert(0, entity_type, axis.names)
    table.insert(1, "links", associations.degrees(entity_type))
    if entity_type == "disease":
        del table["taxon_rank"]
    return table.sort_values(["links", entity_type], ascending=[False, True])


def _tabulate_merged_names(associations: Associations) -> pd.DataFrame:
    """List the merges in the columns of a mapping file, so that rows can be copied to one."""
    rows = [
        (entity_type, spelling, name, identity.id)
        for entity_type, axis in zip(
            ENTITY_TYPES, map(associations.axis, ENTITY_TYPES), strict=True
        )
        for name, identity in zip(axis.names.tolist(), axis.identities, strict=True)
        for spelling in identity.spellings
        if spelling != name
    ]
    return pd.DataFrame(rows, columns=["side", "name", "same_as", "id"], dtype="str")
