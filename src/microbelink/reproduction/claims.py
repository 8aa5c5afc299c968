"""Published values, their reproduced counterparts, and the verdicts."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import asdict, dataclass
from math import isnan, nan
from typing import NamedTuple

import pandas as pd

from microbelink.evaluation.summary import BASELINE
from microbelink.io.result import Result

REPRODUCED, NOT_REPRODUCED, NOT_RUN = "comes back", "does not come back", "not run"
#: The titles of the two protocols, by column name.
PROTOCOLS = {"authors_protocol": "Authors' protocol", "leak_free": "Leak-free"}


class Areas(NamedTuple):
    auroc: float = nan
    aupr: float = nan


RANDOM_TOLERANCE, DETERMINISTIC_TOLERANCE = Areas(0.015, 0.03), Areas(0.005, 0.005)


@dataclass(frozen=True)
class Claim:
    """One row of the summary table."""

    #: The table or figure in the paper.
    source: str
    setting: str
    model: str
    measure: str
    paper: float = nan
    authors_protocol: float = nan
    leak_free: float = nan
    #: Under the leak-free protocol.
    popularity: float = nan
    tolerance: float = 0.0

    @property
    def verdict(self) -> str:
        if isnan(error := abs(self.authors_protocol - self.paper)):
            return "" if isnan(self.paper) else NOT_RUN
        return REPRODUCED if error <= self.tolerance else NOT_REPRODUCED

    def __str__(self) -> str:
        location = ", ".join(filter(None, (self.source, self.setting, self.model, self.measure)))
        return f"{location}: {self.authors_protocol:.4g} here, {self.paper:g} in the paper"


def tabulate_claims(claims: Iterable[Claim]) -> pd.DataFrame:
    """Return one row per claim, with its verdict."""
    rows = [{**asdict(claim), "verdict": claim.verdict} for claim in claims]
    return pd.DataFrame(rows).drop(columns="tolerance")


def get_areas(result: Result) -> dict[str, Areas]:
    """Return the AUROC and AUPR of each model in an evaluation."""
    rows = result.summary[["model", *Areas._fields]].to_numpy()
    return {model: Areas(auroc, aupr) for model, auroc, aupr in rows}


@dataclass(frozen=True)
class Comparison:
    """Several models in one setting: as published, under the authors' protocol, and leak-free."""

    source: str
    setting: str
    paper: Mapping[str, Areas]
    #: The evaluations under the two `PROTOCOLS`.
    results: tuple[Result, Result]

    def make_claims(self, *models: str, tolerance: Areas = RANDOM_TOLERANCE) -> list[Claim]:
        """Return an AUROC claim and an AUPR claim for each of `models`."""
        authors, leak_free = map(get_areas, self.results)
        claims = []
        for model in models:
            areas = (column.get(model, Areas()) for column in (self.paper, authors, leak_free))
            rows = zip(("AUROC", "AUPR"), *areas, leak_free[BASELINE], tolerance, strict=True)
            claims += [Claim(self.source, self.setting, model, *row) for row in rows]
        return claims

    def make_rank_claim(self, model: str, comparators: Collection[str], metric: str) -> Claim:
        """Return the claim that `model` ranks first by `metric`."""
        scores = (result.summary.set_index("model")[metric] for result in self.results)
        ranks = [1 + int((score[list(comparators)] > score[model]).sum()) for score in scores]
        measure = f"place of {len(comparators) + 1} by {metric.upper()}"
        return Claim(self.source, self.setting, model, measure, 1, *ranks)
