"""The interface of a user's model, and validation of the scores that it returns."""

from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.core.typing import FloatArray, IntArray


@runtime_checkable
class Scorer(Protocol):
    """The interface that a model must implement. It receives only training data."""

    def fit(self, data: Associations) -> Any:
        """Fit the model to `data`."""

    def score(self, diseases: pd.Index[str], microbes: pd.Index[str]) -> ArrayLike:
        """Return `diseases` × `microbes`. A higher score means a more likely link."""


def score_by_name(
    scorer: Scorer, data: Associations, rows: IntArray, columns: IntArray
) -> FloatArray:
    """Return `rows` × `columns` from the `score` method of a fitted model, validated."""
    names = data.diseases[rows], data.microbes[columns]
    scores = np.asarray(_align_labels(scorer.score(*names), *names), np.float64)
    return validate_scores(scorer, scores, (len(rows), len(columns)))


def validate_scores(scorer: Scorer, scores: FloatArray, shape: tuple[int, int]) -> FloatArray:
    """Return `scores`, or raise `InputError` unless they are finite and have `shape`."""
    method = f"{type(scorer).__name__}.score"
    if scores.shape != shape:
        raise InputError(
            f"{method} must return diseases × microbes, here {shape}, "
            f"but returned the shape {scores.shape}."
        )
    if not np.isfinite(scores).all():
        raise InputError(f"{method} returned NaN or infinite scores.")
    return scores


def _align_labels(scores: ArrayLike, diseases: pd.Index[str], microbes: pd.Index[str]) -> ArrayLike:
    """Reorder a DataFrame by its string labels, because pivot and groupby change the order."""
    if not isinstance(scores, pd.DataFrame):
        return scores
    for axis, names in (("index", diseases), ("columns", microbes)):
        if (labels := getattr(scores, axis)).inferred_type == "string":
            if len(missing := names.difference(labels)) or not labels.is_unique:
                error = f"lacks {format_values(missing)}" if len(missing) else "repeats a name"
                raise InputError(f"score must return diseases × microbes, but its {axis} {error}.")
            scores = scores.loc[names] if axis == "index" else scores[names]
    return scores
