"""Explanations of the ensemble's scores, whether it was trained on signatures or on pairs."""

import numpy as np
import pandas as pd

from microbelink.core.typing import IntArray
from microbelink.models.ensemble import attribution
from microbelink.models.ensemble.features import BASELINE, ExplainedPair
from microbelink.models.ensemble.forecast import attribution as forecast_attribution
from microbelink.models.ensemble.forecast.description import PairEvidence
from microbelink.models.ensemble.forecast.forecaster import Forecaster
from microbelink.models.ensemble.scoring import EnsembleScorer

type AnyScorer = Forecaster | EnsembleScorer


def attribute_scores(scorer: AnyScorer, rows: IntArray, columns: IntArray) -> pd.DataFrame:
    """Return pairs × drivers, with `baseline` first. A row sums to the pair's score."""
    if isinstance(scorer, Forecaster):
        return forecast_attribution.attribute_scores(scorer, rows, columns)
    return attribution.attribute_scores(scorer, rows, columns)


def find_related_links(
    scorer: AnyScorer, rows: IntArray, columns: IntArray, max_links: int = 5
) -> pd.DataFrame:
    """Return the known links that support each pair: see `attribution.find_related_links`."""
    if isinstance(scorer, Forecaster):
        return forecast_attribution.find_related_links(scorer, rows, columns, max_links)
    return attribution.find_related_links(scorer, rows, columns, max_links)


def get_driver_summaries(scorer: AnyScorer) -> dict[str, str]:
    """Return the subtitle of each driver, by its label."""
    if isinstance(scorer, Forecaster):
        return {item.label: item.summary for item in forecast_attribution.list_drivers(scorer)}
    return {group.label: group.summary for group in scorer.groups}


def explain_pair(
    scorer: AnyScorer, row: int, column: int, related_links: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """Return the table `drivers`; for a forecast also `reports`, and `direction` if it has one."""
    effects = attribute_scores(scorer, np.array([row]), np.array([column])).iloc[0]
    if not isinstance(scorer, Forecaster):
        pair = ExplainedPair(row, column, related_links)
        groups = [group for group in scorer.groups if group.label in effects]
        facts = {group.label: group.describe(scorer.context, pair) for group in groups}
        return {"drivers": _tabulate_drivers(effects, facts)}

    evidence = PairEvidence(scorer, row, column)
    drivers = [item for item in forecast_attribution.list_drivers(scorer) if item.label in effects]
    facts = {driver.label: evidence.describe_report(driver) for driver in dict.fromkeys(drivers)}
    tables = {"drivers": _tabulate_drivers(effects, facts)}
    if scorer.has_directions:
        effects = forecast_attribution.attribute_direction(scorer, row, column)
        effects = effects[effects != 0]
        direction_drivers = forecast_attribution.list_drivers(scorer, direction=True)
        used = [driver for driver in dict.fromkeys(direction_drivers) if driver.label in effects]
        facts = {driver.label: evidence.describe_direction(driver) for driver in used}
        tables["direction"] = _tabulate_drivers(effects, facts)
        drivers += used
    reports = pd.concat(
        evidence.find_reports(driver).assign(driver=driver.label)
        for driver in dict.fromkeys(drivers)
        if driver.lists_reports
    )
    reports = reports[["driver", *reports.columns.drop("driver")]]
    return tables | {"reports": reports.drop_duplicates(ignore_index=True)}


def _tabulate_drivers(effects: pd.Series[float], facts: dict[str, str]) -> pd.DataFrame:
    """Return a row for each of `facts`, largest absolute effect first, and any baseline."""
    rows: list[tuple[str, float, float, str]] = [
        (label, effects[label], np.exp(effects[label]), fact) for label, fact in facts.items()
    ]
    rows.sort(key=lambda row: -abs(row[1]))
    if BASELINE in effects:
        fact = "The score of the disease's typical candidate."
        rows.append((BASELINE, effects[BASELINE], np.nan, fact))
    return pd.DataFrame(rows, columns=["driver", "effect", "times", "because"])
