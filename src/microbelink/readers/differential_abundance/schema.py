"""The roles of a result table's columns, and the declaration of a program's layout."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from microbelink.io.headers import find_columns, match_header

DEFAULT_MAX_Q = 0.05

type Role = Literal[
    # Significance
    "q",  # An adjusted p-value.
    "p",  # A raw p-value.
    "joint_q",  # A q-value over all the rows of one feature.
    "flag",  # The program's own decision, which `max_q` overrides.
    "filter",  # A further flag that a hit needs at any threshold.
    "error",  # A message that excludes the row.
    "marker",  # A cell that is filled for hits only.
    "dispersion",  # A standard error or a confidence limit, which shows that there was a test.
    # Direction
    "effect",  # A signed effect.
    "null_effect",  # The effect under the null hypothesis.
    "ratio",  # An effect whose null value is 1.
    "magnitude",  # An effect that implies a direction only if some values are negative.
    "statistic",  # A test statistic, which implies a direction only if some values are negative.
    "direction",  # Words such as "enriched".
    "class",  # The name of the group with the higher abundance.
    "mean",  # The abundance in the group that the column's label names.
    # Comparison
    "variable",
    "level",
    "reference",
    "pair",  # One of two groups, in no known order.
    "stratum",  # Another label of stacked comparisons, such as the cohort.
    # Neither
    "other",
    "unknown",
]


@dataclass(frozen=True)
class Column:
    """The meaning of one column."""

    index: int
    role: Role
    #: The part of the header that names a term or a group, such as `groupCD` in `lfc_groupCD`.
    label: str = ""
    #: Whether the role comes from a program's declaration or from an option.
    is_declared: bool = False


@dataclass(frozen=True)
class Producer:
    """The layout and the conventions of one program's result table.

    `signature` and `columns` hold header patterns, as `find_columns` takes them.
    """

    name: str
    #: Patterns that must each match a column.
    signature: str
    columns: Mapping[Role, str]
    #: The program's default threshold, or None if its table has been filtered or marked.
    max_q: float | None = DEFAULT_MAX_Q
    #: For a table with columns per term, a pattern with the groups `stem` and `label`.
    labelled_header: str = ""
    #: Whether the labelled effects are ordered levels that share one test.
    is_trend: bool = False
    #: Whether the sign of the effect depends on the alphabetical order of the groups.
    has_sorted_groups: bool = False
    #: For a table that is not the program's main result, the text of the error.
    rejection: str = ""

    def match_columns(self, header: Sequence[str]) -> list[Column] | None:
        """Return the declared columns of `header`, or None if it lacks the signature."""
        matches = [
            re.fullmatch(self.labelled_header, cell, re.IGNORECASE) if cell else None
            for cell in header
        ]
        stems = [match["stem"] if match else c for match, c in zip(matches, header, strict=True)]
        if not all(find_columns(stems, pattern) for pattern in self.signature.split()):
            return None
        labels = [match["label"] if match else "" for match in matches]
        roles: dict[Role, str] = dict(self.columns)
        indices = match_header(stems, {str(role): patterns for role, patterns in roles.items()})
        columns = [
            Column(index, role, labels[index], is_declared=True)
            for role in roles
            for index in indices.get(role, ())
        ]
        assigned = {column.index for column in columns}
        return columns + [
            Column(index, "other", label, is_declared=True)
            for index, label in enumerate(labels)
            if label and index not in assigned
        ]
