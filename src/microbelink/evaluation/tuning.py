"""Grid search with nested cross-validation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.typing import FloatArray, IntArray
from microbelink.datasets.load import Source, load
from microbelink.evaluation.cross_validation import compare_models, find_label
from microbelink.evaluation.fitting import evaluate_split
from microbelink.evaluation.summary import EvaluationSummary
from microbelink.io.result import Result
from microbelink.model_selection.splits import SplitConfig
from microbelink.models.base import Model
from microbelink.models.registry import ModelSpec, make_model, make_models
from microbelink.parallel.processes import run_tasks

#: The first two grids are those of the models' papers.
DEFAULT_GRIDS: dict[str, dict[str, list[Any]]] = {
    "mnnmda": {"alpha": [0.1, 1, 10, 100], "beta": [0.1, 1, 10, 100, 1000]},
    "bmcmda": {
        "sigma": [numerator / 10 for numerator in range(1, 11)],
        "rank_ratio": [1 / denominator for denominator in range(10, 0, -1)],
    },
    "lrlshmda": {"smoothing": [0.1, 1, 10], "disease_weight": [0.1, 0.5, 0.9]},
    "ntshmda": {"restart": [0.1, 0.3, 0.5, 0.7, 0.9], "jump": [0.5, 0.7, 0.9]},
    "rknnmda": {"neighbours": [1, 3, 5, 10, 20]},
    "svd": {"rank": [1, 2, 3, 5, 10, 20, 40]},
    "ease": {"penalty": [3, 10, 30, 100, 300, 1000]},
}
METRICS = ("aupr", "auroc", "recall_at_20", "signature_ap")
_INNER_FOLDS = 3


def tune(
    data: Source,
    model: ModelSpec,
    grid: Mapping[str, Any] | None = None,
    *,
    metric: str = "aupr",
    baseline: ModelSpec | None = None,
    settings: Mapping[str, Any] | None = None,
    allow_leak: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    device: str = "cpu",
    **protocol: Any,
) -> Result:
    """Select parameters within each training fold, and evaluate them on the held-out fold.

    Parameters
    ----------
    data : Source
        An `Associations`, or any input of `load`.
    model : str or model
        A model name, or an object with `fit(data)` and `score(diseases, microbes)`.
    grid : mapping, optional
        The values of each parameter. The default is the model's built-in grid.
    metric : {"aupr", "auroc", "recall_at_20", "signature_ap"}
        The metric to maximize. "signature_ap" needs held-out studies, and a search for each site.
    baseline : str or model, optional
        The model that differences and intervals refer to, as in `evaluate`.
    settings : mapping, optional
        Fixed model parameters, which are removed from the default grid.
    allow_leak : bool
        Whether to accept a similarity that was computed from the complete label matrix.
    jobs : int
        The number of worker processes, or -1 for one per core.
    scheduler : str, optional
        The address of a Dask scheduler that runs the folds.
    device : str
        The compute device, if the model supports one.
    **protocol
        `split`, `negatives`, `folds`, `repeats`, `year` and `seed`, as in `evaluate`.

    Returns
    -------
    Result
        The tables of `evaluate`, where `folds` includes each fold's selected parameters, and
        `grid`: the search on all data, best first. `about["best_params"]` is its first row.

    Raises
    ------
    InputError
        If `metric` is invalid or the grid is empty, and as in `evaluate`.
    """
    if (metric := metric.casefold()) not in METRICS:
        raise InputError(f"`metric` must be one of {', '.join(METRICS)}, not {metric!r}.")
    associations, settings = load(data), settings or {}
    config = SplitConfig.from_data(associations, **protocol)
    shared = {"seed": config.seed, "device": device}
    [(label, untuned)] = make_models([model], settings, shared).items()
    axes = _normalize_grid(grid or _get_default_grid(label, settings))
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    models = [make_model(model, {**settings, **point}, shared) for point in points]

    search = _GridSearch(points, models, _make_inner_config(config, associations), metric)
    estimators = {f"{label} tuned": search, label: untuned}
    baseline_label = find_label(baseline, estimators) if isinstance(baseline, str) else None
    if baseline is not None and baseline_label is None:
        baseline_label = baseline.casefold() if isinstance(baseline, str) else "baseline"
        estimators[baseline_label] = make_model(baseline, shared=shared)
    result = compare_models(
        associations,
        estimators,
        config,
        20,
        allow_leak,
        jobs,
        scheduler,
        baseline=baseline_label,
        score_signatures=metric == "signature_ap",
    )
    table = search.rank_points(associations, jobs, scheduler)
    best = points[table.index[0]]
    note = f"Best on all the data: `settings={best}`. Expect the score of '{label} tuned'."
    return Result(
        {**result.tables, "grid": table.reset_index(drop=True)},
        {**result.about, "search": axes, "metric": metric, "best_params": best},
        [*result.notes, note],
    )


def _get_default_grid(label: str, settings: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Return the model's grid without the parameters that `settings` fixes."""
    fixed = {key.rpartition(".")[2] for key in settings}
    if grid := {k: v for k, v in DEFAULT_GRIDS.get(label, {}).items() if k not in fixed}:
        return grid
    cause = "`settings` fixes all of its" if label in DEFAULT_GRIDS else "it has no default"
    raise InputError(f"Cannot tune {label}: {cause} grid. Pass `grid` with the values to search.")


def _normalize_grid(grid: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Return each parameter's unique values as a list of Python objects."""
    axes = {}
    for key, values in grid.items():
        items = values if is_list_like(values) else [values]
        items = [item.item() if isinstance(item, np.generic) else item for item in items]
        if not items:
            raise InputError(f"{key} has no values in `grid`. Specify at least one.")
        axes[key] = list({repr(item): item for item in items}.values())
    return axes


def _make_inner_config(outer: SplitConfig, associations: Associations) -> SplitConfig:
    """Return the k-fold split that is closest to `outer`."""
    substitutes = {"loo": "pairs", "cvs2": "diseases", "cvs3": "microbes"}
    substitutes["time"] = "studies" if associations.has("study") else "pairs"
    split = substitutes.get(outer.split, outer.split)
    return replace(outer, split=split, folds=_INNER_FOLDS, repeats=1, year=None)


@dataclass(eq=False)
class _GridSearch(Model):
    """A search wrapped as a model, so that an evaluation passes it only training data."""

    uses_similarity = True

    points: list[dict[str, Any]]
    models: list[Model]
    inner_config: SplitConfig
    metric: str

    def rank_points(
        self, associations: Associations, jobs: int = 1, scheduler: str | None = None
    ) -> pd.DataFrame:
        """Return each point with its metrics, best first, indexed by position in `points`."""
        task = partial(_compute_selection_metrics, associations, self.inner_config, self.metric)
        metrics = run_tasks(task, self.models, "Searching", len(self.models), jobs, scheduler)
        table = pd.DataFrame(point | row for point, row in zip(self.points, metrics, strict=True))
        return table.iloc[np.argsort(-table[f"selection_{self.metric}"].round(10), kind="stable")]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"inner_split": self.inner_config.split, "inner_folds": self.inner_config.folds}

    def _fit(self, data: Associations) -> None:
        best = self.rank_points(data).index[0]
        self.best_params_ = self.points[best]
        self._best_model: Model = self.models[best].fit(data)

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return self._best_model._score_indices(rows, columns)


def _compute_selection_metrics(
    associations: Associations, config: SplitConfig, metric: str, model: Model
) -> dict[str, float]:
    task = partial(evaluate_split, {"": model}, config, score_signatures=metric == "signature_ap")
    folds = EvaluationSummary(list(map(task, config.iter_splits(associations)))).build_fold_table()
    if metric not in folds:
        raise InputError(
            f"`metric={metric!r}` needs held-out studies that report a candidate. Use "
            "`split='studies'` on data that names its studies, or another `metric`."
        )
    return {f"selection_{name}": float(folds[name].mean()) for name in METRICS if name in folds}
