"""A forecast of the next study, and the directions that it supports."""

from typing import NamedTuple

import numpy as np

from microbelink.core.typing import FloatArray, IntArray

#: A direction is given only if `probability_raised` is outside this open interval.
_UNDECIDED_INTERVAL = 0.3, 0.7


class Forecast(NamedTuple):
    """What the next study of each disease, at one body site, will report: diseases × microbes."""

    #: The probability that the study reports the microbe.
    probability: FloatArray
    #: The probability that it is raised, given that it is reported. None without directions.
    probability_raised: FloatArray | None = None


def call_directions(probability_raised: FloatArray) -> IntArray:
    """Return 1 for raised, -1 for lowered, and 0 where neither is probable enough."""
    low, high = _UNDECIDED_INTERVAL
    return np.select([probability_raised >= high, probability_raised <= low], [1, -1], 0)
