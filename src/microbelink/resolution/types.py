"""The result of resolving a name."""

from enum import IntEnum
from typing import NamedTuple

from microbelink.core.entities import Identity


class MatchMethod(IntEnum):
    """How a name was matched. Of several merged spellings, the one with the lowest is shown."""

    NAME = 0
    SYNONYM = 1
    ALIAS = 2
    ID = 3


class Match(NamedTuple):
    identity: Identity
    #: Names with equal keys are one entity: the identifier, or else a normalized spelling.
    key: str
    via: MatchMethod = MatchMethod.NAME
