"""Cross-validation of the report's model, and the verdict that its intervals support."""

from contextlib import suppress

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.evaluation.cross_validation import compare_models
from microbelink.evaluation.summary import BASELINE, BASELINE_COLUMNS
from microbelink.io.result import Result
from microbelink.model_selection.splits import SplitConfig
from microbelink.models.base import Model

#: With fewer held-out links, the metrics are too noisy to report.
MIN_TEST_LINKS = 30
#: The metrics of the verdict, with their names on the page.
_VERDICT_METRICS = {
    "aupr": "AUPR",
    "recall_at_20": "recall at 20",
    "signature_ap": "average precision for a single study",
}


def run_backtest(
    associations: Associations, label: str, model: Model, seed: int, jobs: int
) -> Result | None:
    """Cross-validate by study if possible, else by pair. Return None if the data is too small."""
    for split in ["studies", "pairs"] if associations.can_split_by_study() else ["pairs"]:
        config = SplitConfig(split, seed=seed)
        # Too little data to split. An error in the model itself is raised again by the full fit.
        with suppress(InputError):
            evaluation = compare_models(associations, {label: model}, config, jobs=jobs)
            if evaluation.about["links_tested"] >= MIN_TEST_LINKS:
                return evaluation
    return None


def get_verdict(evaluation: Result | None) -> str:
    """Summarize the 95% intervals of the gains over the strongest baseline of each metric."""
    if evaluation is None:
        return "This data gives no usable back-test."
    if (label := evaluation.summary["model"].iloc[0]) in BASELINE_COLUMNS:
        return f"These lists are {label} itself, so they say nothing particular to a disease."
    gains = evaluation.differences
    gains = gains[(gains["model"] == label) & gains["metric"].isin(_VERDICT_METRICS)]
    baseline = BASELINE
    if len(evaluation.summary) > 2:
        baseline = f"the strongest baseline ({' or '.join(gains['baseline'].unique())})"
    better, lower, worse = (
        " and by ".join(gains["metric"][mask].map(_VERDICT_METRICS))
        for mask in (gains["low"] > 0, gains["difference"] < 0, gains["high"] < 0)
    )
    if better and not lower:
        return f"On this data, the model does better than {baseline} by {better}."
    if better:
        return f"On this data, the model beats {baseline} by {better}, and trails it by {lower}."
    if worse:
        advice = "Treat its lists with doubt."
        return f"On this data, the model does worse than {baseline} by {worse}. {advice}"
    return f"On this data, the model cannot be told apart from {baseline}."
