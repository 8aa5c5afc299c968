"""The fingerprint of a data set. Exported splits store it, so no release may change its value."""

import hashlib
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from microbelink.core.schema import BOTH, SCOPE_COLUMNS
from microbelink.core.typing import ENTITY_TYPES

if TYPE_CHECKING:
    from microbelink.core.associations import Associations


def compute_fingerprint(data: Associations, all_sites: bool) -> str:
    """Return the value of `Associations.fingerprint`."""
    digest = hashlib.sha256()
    for axis in map(data.axis, ENTITY_TYPES):
        ids = [identity.id for identity in axis.identities]
        digest.update(repr([axis.names.tolist(), ids]).encode())
        digest.update(b"" if axis.similarity is None else axis.similarity.tobytes())
    # As in the first release, `BOTH` is hashed as a missing direction, and only the negatives
    # with a scope add their records.
    records = data.records
    if "direction" in records:
        directions = data._table["direction"].cat.categories.difference([BOTH])
        records["direction"] = records["direction"].cat.set_categories(directions)
        if directions.empty:
            del records["direction"]
    scoped = data.negative_evidence.reindex(columns=["row", "column", *SCOPE_COLUMNS])
    scoped = data._add_names(scoped.dropna(how="all", subset=SCOPE_COLUMNS)).astype("str")
    for table in (records, data.get_pair_names(*data.negatives.nonzero()), scoped):
        digest.update(np.sort(pd.util.hash_pandas_object(table, index=False)).tobytes())
    if all_sites and data.other_sites is not None:
        digest.update(repr([sorted(data.sites), data.other_sites.fingerprint()]).encode())
    return digest.hexdigest()


def get_data_metadata(associations: Associations) -> dict[str, str]:
    """Return the `data` and `fingerprint` entries of a result's `about` dictionary."""
    return {"data": associations.name, "fingerprint": associations.fingerprint()}
