"""Cross-validation in which no model receives a held-out link."""

from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import asdict
from functools import partial
from typing import Any

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.fingerprint import get_data_metadata
from microbelink.core.validation import check_integer
from microbelink.datasets.load import Source, load
from microbelink.evaluation.external_test import build_test_split, load_test_data
from microbelink.evaluation.fitting import Estimator, evaluate_split
from microbelink.evaluation.summary import BASELINE_COLUMNS, EvaluationSummary
from microbelink.io.result import Result
from microbelink.model_selection.leakage import check_similarities
from microbelink.model_selection.splits import Split, SplitConfig
from microbelink.models.base import Model
from microbelink.models.choices import DEFAULT_MODEL
from microbelink.models.registry import ModelSpec, make_model, make_models
from microbelink.parallel.processes import run_tasks


def evaluate(
    data: Source,
    models: ModelSpec | Sequence[ModelSpec] | Mapping[str, ModelSpec] = DEFAULT_MODEL,
    *,
    split: str | None = None,
    test: Source | None = None,
    baseline: ModelSpec | None = None,
    negatives: str | None = None,
    folds: int = 5,
    repeats: int = 1,
    year: int | None = None,
    seed: int = 0,
    k: int = 20,
    settings: Mapping[str, Any] | None = None,
    allow_leak: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    device: str = "cpu",
) -> Result:
    """Cross-validate models and the baselines on the same held-out links.

    Parameters
    ----------
    data : Source
        An `Associations`, or any input of `load`.
    models : str, model, sequence or mapping
        Model names, or objects with `fit(data)` and `score(diseases, microbes)`. The keys of a
        mapping become the row labels.
    split : str, optional
        What is held out: "pairs", "studies", "time", "diseases", "microbes", "both" or "loo"; or
        one of the MNNMDA authors' protocols "cvs1", "cvs2" and "cvs3". The default is "studies" if
        most records name one of at least five studies, and otherwise "pairs".
    test : Source, optional
        Instead of cross-validating, train on all of `data`, and test on the studies of `test` that
        `data` lacks.
    baseline : str or model, optional
        The model that differences and intervals refer to; it is added if `models` lacks it. The
        default is, for each metric, the best of popularity, site-popularity and study-frequency.
    negatives : {"all", "fold", "balanced", "degree"}, optional
        The unknown pairs that links are ranked against. The default is "all", or "fold" for "cvs1".
    folds : int
        The number of folds.
    repeats : int
        The number of random assignments to folds.
    year : int, optional
        The last training year. Required for `split="time"`, and invalid otherwise.
    seed : int
        The seed of the splits, the negatives, and the models that are specified by name.
    k : int
        A cutoff for recall and precision, in addition to 20.
    settings : mapping, optional
        Model parameters, keyed by `parameter` or `model.parameter`.
    allow_leak : bool
        Whether to accept a similarity that was computed from the complete label matrix.
    jobs : int
        The number of worker processes, or -1 for one per core.
    scheduler : str, optional
        The address of a Dask scheduler that runs the folds.
    device : str
        The compute device of the models that support one, such as "cuda".

    Returns
    -------
    Result
        The tables `summary`, `differences` (from the baseline), `folds` and `curves`. If studies
        are held out, also `signatures`, and `reliability` if a model gives probabilities.

    Raises
    ------
    InputError
        If `data` is too small for the split or lacks its column, if `test` has no new study, or
        if a similarity leaks labels.
    """
    if test is not None and (split, year, folds, repeats) != (None, None, SplitConfig.folds, 1):
        raise InputError(
            "`test` replaces the split. Remove `split`, `year`, `folds` and `repeats`."
        )
    specs: Any = models if isinstance(models, list | tuple | Mapping) else [models]
    label = find_label(baseline, make_models(specs)) if isinstance(baseline, str) else None
    if is_added := baseline is not None and label is None:
        specs = {**specs, "": baseline} if isinstance(specs, Mapping) else [*specs, baseline]
    estimators = make_models(specs, settings, {"seed": seed, "device": device})
    label = list(estimators)[-1] if is_added else label
    associations = load(data)
    config = SplitConfig.from_data(
        associations, split, negatives=negatives, folds=folds, repeats=repeats, year=year, seed=seed
    )
    compare = partial(
        compare_models,
        associations,
        estimators,
        config,
        k,
        allow_leak,
        jobs,
        scheduler,
        baseline=label,
    )
    if test is None:
        return compare()
    test_data = load_test_data(test, associations)
    test_split, notes = build_test_split(associations, test_data)
    result = compare(splits=[test_split])
    metadata = {"split": "test", "n_folds": 1, "test": get_data_metadata(test_data)}
    return Result(result.tables, {**result.about, **metadata}, [*notes, *result.notes])


def find_label(name: str, labels: Iterable[str]) -> str | None:
    """Return the label that equals `name`, preferably in the same case, or None."""
    matches = [label for label in labels if label.casefold() == name.casefold()]
    return name if name in matches else next(iter(matches), None)


def compare_models(
    associations: Associations,
    estimators: Mapping[str, Estimator],
    config: SplitConfig,
    k: int = 20,
    allow_leak: bool = False,
    jobs: int = 1,
    scheduler: str | None = None,
    *,
    splits: Iterable[Split] | None = None,
    baseline: str | None = None,
    score_signatures: bool = True,
) -> Result:
    """Evaluate `estimators` and the baselines on `splits`, or else on those of `config`.

    `baseline` is the label of an estimator or of a baseline.
    """
    check_integer("k", k, 1)
    # An external program's scores were computed from the exported files, which have no similarity.
    trainable = [model for model in estimators.values() if isinstance(model, Model)]
    notes = check_similarities(associations, allow_leak) if trainable else []
    for model in trainable:
        notes += model.check_input(associations)
    models = {**estimators} | {
        name: make_model(name)
        for name, column in BASELINE_COLUMNS.items()
        if name not in estimators and (column is None or associations.has(column))
    }
    if baseline is not None and baseline not in models:
        raise InputError(f"`baseline` must be one of {', '.join(models)}, not {baseline!r}.")

    task = partial(evaluate_split, models, config, score_signatures=score_signatures)
    total = len(splits) if isinstance(splits, Sized) else config.count_splits(associations)
    splits = splits or config.iter_splits(associations)
    results = run_tasks(task, splits, "Testing", total, jobs, scheduler)
    summary = EvaluationSummary(results, list(dict.fromkeys([20, k])), baseline)
    metadata = {
        **get_data_metadata(associations),
        **asdict(config),
        "allow_leak": allow_leak,
        "models": {
            key: item.get_params() for key, item in models.items() if isinstance(item, Model)
        },
        "links_tested": summary.tested_count,
        "links_left_out": summary.left_out_count,
        "baselines": summary.baselines,
    }
    metadata["n_folds"] = metadata.pop("folds")  # `folds` is the name of a table.
    notes = [*associations.notes, *notes, *summary.iter_notes()]
    return Result(summary.build_tables(), metadata, notes)
