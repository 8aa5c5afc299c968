"""BMCMDA: one-bit matrix completion with a probit link (Shi et al., 2018)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import prod, sqrt
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.special import ndtr

from microbelink.core.arrays import take_block
from microbelink.core.associations import Associations
from microbelink.core.backend import (
    Array,
    check_device,
    get_namespace,
    run_in_stream,
    to_device,
    to_numpy,
)
from microbelink.core.progress import track_progress
from microbelink.core.typing import ENTITY_TYPES, FloatArray, IntArray
from microbelink.models.base import Model
from microbelink.models.parameters import define_parameter
from microbelink.parallel.threads import get_worker_count, map_in_threads
from microbelink.similarity.neighbors import blend_with_neighbors
from microbelink.solvers.convergence import SolverReport
from microbelink.solvers.nuclear_ball import project_nuclear_ball
from microbelink.solvers.probit import ProbitLoss
from microbelink.solvers.spg import minimize_spg

#: The group identifier of the pairs that are observed in every fit.
_LABELED = 255


@dataclass(kw_only=True, eq=False)
class BMCMDA(Model):
    """One-bit matrix completion with a probit link (Shi et al., 2018).

    For a p × q matrix of labels y, the latent scores X solve

        minimize −Σ log Φ(y·x/σ) over the observed cells, subject to ‖X‖_* ≤ √(r·p·q).

    The databases hold no −1, so the labels are a reconstruction: the unknown pairs are partitioned
    into `groups`, and each group is scored by a fit in which it is unobserved and the other groups
    are −1. Confirmed negatives are −1 in every fit.

    The paper proposes external similarities without a method. Here each entity's latent row is
    blended with those of its nearest neighbors, and an entity without links takes their mean.

    Parameters
    ----------
    sigma : float, default 0.2
        The standard deviation σ of the probit noise.
    rank_ratio : float, default 1/3
        The rank bound r as a fraction of min(p, q).
    groups : int, default 5
        The number of groups of unknown pairs, and so of fits, from 2 to 255.
    stop : {"settled", "optimum"}, default "settled"
        "settled" solves in single precision until the ranking is stable: a relative step of 5e-4,
        or 40 iterations. "optimum" solves in double precision, to 1e-8 or 5,000 iterations.
    tolerance : float, optional
        Overrides the relative step that `stop` implies.
    max_iterations : int, optional
        Overrides the iteration limit that `stop` implies.
    neighbours : int, default 10
        The number of nearest neighbors to blend in, if the data has an external similarity.
    similarity_weight : float, default 0.5
        The neighbors' weight in the scores of an entity with links, at a similarity of 1.
    seed : int, default 0
        The seed of the partition into groups.
    device : str, default "cpu"
        "cpu" solves with NumPy; "cuda", "cuda:N" and "torch:cpu" solve with PyTorch.
    max_gb : float, default 8.0
        The memory limit in GB. `fit` raises `InputError` if its estimate exceeds this.

    Attributes
    ----------
    reports_ : list of SolverReport
        The iteration count, objective history and residuals of each fit.
    report_ : SolverReport
        The report of the fit with the most iterations.
    """

    name = "bmcmda"
    uses_similarity = True

    sigma: float = define_parameter(0.2, above=0)
    rank_ratio: float = define_parameter(1 / 3, above=0)
    groups: int = define_parameter(5, at_least=2, at_most=255)
    stop: Literal["settled", "optimum"] = "settled"
    tolerance: float | None = define_parameter(None, at_least=0)
    max_iterations: int | None = define_parameter(None, at_least=1)
    neighbours: int = define_parameter(10, at_least=1)
    similarity_weight: float = define_parameter(0.5, at_least=0, at_most=1)
    seed: int = define_parameter(0, at_least=0)
    device: str = "cpu"

    def check_params(self) -> None:
        """Raise `InputError` if a parameter is invalid or `device` is unavailable."""
        super().check_params()
        check_device(self.device)

    def complete(self, labels: np.ndarray) -> tuple[FloatArray, SolverReport]:
        """Solve one completion problem, without cross-fitting.

        Parameters
        ----------
        labels : ndarray
            A matrix of 1 (positive), −1 (negative) and 0 (unobserved).

        Returns
        -------
        latent : ndarray
            The latent scores X, with the shape of `labels`.
        report : SolverReport
            The iteration count, objective history and residuals.
        """
        latent, report = self._solve(to_device(labels, self.device), lambda: None)
        return to_numpy(latent), report

    def _solve(self, labels: Array, advance: Callable[[], None]) -> tuple[Array, SolverReport]:
        xp = get_namespace(labels)
        radius = sqrt(self.rank_ratio * min(labels.shape) * prod(labels.shape))
        # Single precision changes the ranking far less than the random partition does.
        labels = xp.astype(labels, xp.float32 if self.stop == "settled" else xp.float64)
        loss, project = ProbitLoss(labels, self.sigma), partial(project_nuclear_ball, radius=radius)
        start = xp.zeros_like(labels)
        return minimize_spg(loss, project, start, *self._get_stopping_rule(), advance)

    def _get_stopping_rule(self) -> tuple[float, int]:
        tolerance, limit = (5e-4, 40) if self.stop == "settled" else (1e-8, 5000)
        return tolerance if self.tolerance is None else self.tolerance, self.max_iterations or limit

    def _estimate_memory(self, data: Associations, worker_count: int = 1) -> float:
        cells, gram_cells = data.shape[0] * data.shape[1], min(data.shape) ** 2
        # A solve holds about ten matrices, some in double precision during its first step.
        solve_bytes = (60.0 if self.stop == "settled" else 90.0) * cells + 40.0 * gram_cells
        sizes = [len(axis) for axis in map(data.axis, ENTITY_TYPES) if axis.similarity is not None]
        return 28.0 * cells + worker_count * solve_bytes + 17.0 * max(sizes, default=0) ** 2

    def _get_worker_count(self, data: Associations) -> int:
        """Return the number of concurrent solves that the cores and `max_gb` allow."""
        counts = range(2, min(self.groups, get_worker_count()) + 1)
        return max(
            (n for n in counts if self._estimate_memory(data, n) <= self.max_gb * 1e9), default=1
        )

    def _fit(self, data: Associations) -> None:
        labels = np.full(data.shape, -1, np.int8)
        labels[data.matrix.nonzero()] = 1
        group_ids = np.random.default_rng(self.seed).integers(0, self.groups, data.shape, np.uint8)
        group_ids[(data.matrix + data.negatives).nonzero()] = _LABELED
        self._latent = self._cross_fit(
            data, *(to_device(a, self.device) for a in (labels, group_ids))
        )

        blend = partial(blend_with_neighbors, count=self.neighbours, weight=self.similarity_weight)
        if (similarity := data.disease_axis.similarity) is not None:
            self._latent = blend(similarity, data.degrees("disease") > 0) @ self._latent
        if (similarity := data.microbe_axis.similarity) is not None:
            self._latent = self._latent @ blend(similarity, data.degrees("microbe") > 0).T

        self.report_ = max(self.reports_, key=lambda fit: (not fit.converged, fit.iterations))
        self.notes_.append(f"bmcmda: the longest of {self.groups} fits {self.report_}.")
        if self.stop == "optimum":
            self.report_.warn_if_unconverged(self.name, stacklevel=3)

    def _cross_fit(self, data: Associations, labels: Array, group_ids: Array) -> FloatArray:
        """Score each unknown pair by the fit in which its group is unobserved."""
        xp = get_namespace(labels)

        def solve_group(group: int, step: Callable[[], None]) -> tuple[Array, SolverReport]:
            return run_in_stream(
                lambda: self._solve(xp.where(group_ids == group, 0, labels), step), labels
            )

        is_labeled, total = group_ids == _LABELED, xp.zeros_like(labels, dtype=xp.float64)
        self.reports_: list[SolverReport] = []
        with (
            track_progress("BMCMDA", self.groups * self._get_stopping_rule()[1]) as advance,
            map_in_threads(
                solve_group, range(self.groups), advance, self._get_worker_count(data)
            ) as fits,
        ):
            for group, (latent, report) in enumerate(fits):
                # A labeled pair is observed in every fit, and gets their mean.
                total += xp.where(is_labeled | (group_ids == group), latent, 0.0)
                self.reports_.append(report)
        return to_numpy(xp.where(is_labeled, total / self.groups, total))

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return take_block(self._latent, rows, columns)

    @property
    def uncalibrated_probabilities_(self) -> pd.DataFrame:
        """Φ(x/σ) of every score x. It has the order of the scores, and is not calibrated."""
        return self.scores_.transform(lambda scores: ndtr(scores / self.sigma))

    def _get_extra_columns(
        self, ranked: pd.DataFrame, rows: IntArray, columns: IntArray
    ) -> dict[str, Any]:
        return {"uncalibrated_probability": ndtr(ranked["score"].to_numpy() / self.sigma)}
