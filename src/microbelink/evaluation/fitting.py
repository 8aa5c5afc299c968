"""Fitting and scoring of models on one split."""

import time
import warnings
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.exceptions import ConvergenceWarning
from microbelink.core.forecast import Forecast
from microbelink.core.typing import FloatArray
from microbelink.model_selection.metrics import SplitMetrics
from microbelink.model_selection.negatives import sample_evaluation_pairs
from microbelink.model_selection.signature_metrics import HeldOutSignatures, SignatureMetrics
from microbelink.model_selection.splits import Split, SplitConfig
from microbelink.models.base import Model
from microbelink.preprocessing.filters import RecordFilter

#: A model to fit, or a function that returns a split's block of scores.
type Estimator = Model | Callable[[Split], FloatArray]


@dataclass(frozen=True)
class SplitResult:
    """The outcome of one split. The dictionaries are by model, and empty if nothing was tested."""

    repeat: int
    fold: int
    left_out: int
    metrics: dict[str, SplitMetrics]
    seconds: dict[str, float]
    #: The parameters that a model selected while fitting.
    best_params: dict[str, Mapping[str, object]]
    warnings: list[str]
    #: Empty unless whole studies were held out.
    signatures: dict[str, SignatureMetrics] = field(default_factory=dict)


def evaluate_split(
    estimators: Mapping[str, Estimator],
    config: SplitConfig,
    split: Split,
    score_signatures: bool = False,
) -> SplitResult:
    """Fit a copy of each model on `split.train` only, and rank the held-out links."""
    result = SplitResult(split.repeat, split.fold, split.left_out, {}, {}, {}, [])
    if (pairs := sample_evaluation_pairs(split, config)) is None:
        return result
    signatures = None
    if score_signatures and split.held_out is not None:
        signatures = HeldOutSignatures.from_evidence(split.held_out, split.train)
    site_data = _filter_sites(split.train, signatures) if signatures else {}
    for label, estimator in estimators.items():
        start_time = time.perf_counter()
        if isinstance(estimator, Model):
            # A warning raised in a worker process would not reach the user.
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always", ConvergenceWarning)
                model = deepcopy(estimator).fit(split.train)
                if signatures:
                    block = _score_signatures(estimator, model, signatures, site_data)
                    result.signatures[label] = SignatureMetrics.from_scores(signatures, block)
            result.warnings.extend(str(warning.message) for warning in caught)
            result.best_params[label] = getattr(model, "best_params_", {})
            scores = model._score_indices(split.rows, split.columns)
        else:
            scores = estimator(split)
        result.seconds[label] = time.perf_counter() - start_time
        result.metrics[label] = SplitMetrics.from_scores(scores, pairs, split.rows)
    return result


def _filter_sites(train: Associations, signatures: HeldOutSignatures) -> dict[str, Associations]:
    """Return the training data of each tested site, as the `site` filter would give it."""
    return {
        site: train if not site or train.sites == (site,) else RecordFilter((site,)).apply(train)
        for site in signatures.sites.unique()
    }


def _score_signatures(
    unfitted: Model,
    fitted: Model,
    signatures: HeldOutSignatures,
    site_data: Mapping[str, Associations],
) -> FloatArray | Forecast:
    """Return queries × microbes. A model that cannot forecast is refitted to each site."""
    train, sites = fitted.data_, signatures.sites
    if fitted._can_forecast(train):
        return fitted._forecast(signatures.disease_indices, sites.tolist())
    scores = np.zeros(signatures.candidates.shape)
    for site, data in site_data.items():
        model = fitted if data is train else deepcopy(unfitted).fit(data)
        selected = np.flatnonzero(sites == site)
        diseases = train.diseases[signatures.disease_indices[selected]]
        block = model._score_indices(data.diseases.get_indexer(diseases), np.arange(data.shape[1]))
        scores[np.ix_(selected, train.microbes.get_indexer(data.microbes))] = block
    return scores
