"""Direction words in a result table, and phrases that name a group: "higher in CD"."""

import re

import numpy as np
import pandas as pd

from microbelink.core.schema import RAISED, to_signs
from microbelink.core.typing import FloatArray
from microbelink.readers.directions import parse_direction
from microbelink.readers.fields import parse_directions

_WORD = r"[a-z]+(?:[ _-](?:abundan|regulat|represent)[a-z]+)?"
_PHRASES = (
    re.compile(rf"(?P<word>{_WORD})[ _]in[ _](?P<group>(?:(?!than|vs).)+?):?", re.IGNORECASE),
    re.compile(r"(?P<group>.+?)[ _-](?P<word>enriched|depleted|up|down)", re.IGNORECASE),
    re.compile(r"(?P<word>enriched|depleted|up|down)[_-](?!reg)(?P<group>.+)", re.IGNORECASE),
)


def parse_phrase(text: str) -> tuple[int, str] | None:
    """Return the sign and the group of a phrase such as "higher in CD" or "CD-depleted"."""
    for pattern in _PHRASES:
        phrase = pattern.fullmatch(text)
        if phrase and (direction := parse_direction(phrase["word"])):
            is_qualifier = re.match(r"(?i)sig|strong|slight|high|not?\b", phrase["group"])
            return None if is_qualifier else (1 if direction == RAISED else -1, phrase["group"])
    return None


def is_section_title(text: str) -> bool:
    """Return whether a row's only text is a direction or a comparison, and not a taxon."""
    text = text.strip(" :")
    is_direction = parse_phrase(text) or (text[:1].isalpha() and parse_direction(text))
    return bool(is_direction or re.search(r"(?i)[ _](?:vs\.?|versus)[ _]", text))


def parse_word_signs(cells: pd.Series[str]) -> FloatArray:
    """Return 1 or -1 for each cell that states a direction in cases by itself, and else 0."""
    return to_signs(pd.Series(parse_directions(cells))).astype(np.float64)
