"""Groups of entities that kernel methods cannot distinguish, so that each is solved once."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.typing import EntityType, IntArray


class DuplicateProfiles(NamedTuple):
    """A partition of one axis into groups of identical entities."""

    #: The index of each group's first entity, in ascending order.
    first: IntArray
    #: Each entity's group index.
    group: IntArray
    #: Each group's size.
    counts: IntArray


def find_duplicate_profiles(data: Associations, entity_type: EntityType) -> DuplicateProfiles:
    """Group the entities that have the same links and the same row of the external similarity."""
    profiles = data.get_profiles(entity_type)
    link_bytes = profiles.indices.tobytes()
    offsets = (profiles.indptr.astype(np.int64) * profiles.indices.itemsize).tolist()
    keys = [link_bytes[start:stop] for start, stop in pairwise(offsets)]
    if (similarity := data.axis(entity_type).similarity) is not None:
        keys = [key + row.tobytes() for key, row in zip(keys, similarity, strict=True)]
    group_by_key: dict[bytes, int] = {}
    group_indices = np.array([group_by_key.setdefault(key, len(group_by_key)) for key in keys])
    _, first_indices, counts = np.unique(group_indices, return_index=True, return_counts=True)
    return DuplicateProfiles(first_indices, group_indices, counts)
