"""Explanation of a candidate's score, or the evidence for a known link."""

from typing import Any

import numpy as np
import pandas as pd

from microbelink.analysis.evidence import evidence
from microbelink.analysis.findings import Findings
from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.fingerprint import get_data_metadata
from microbelink.datasets.load import Source, load
from microbelink.io.result import Result
from microbelink.models.base import Model
from microbelink.models.cache import fit_cached
from microbelink.models.eligibility import CandidateFilter
from microbelink.models.ensemble.explanation import explain_pair, find_related_links
from microbelink.models.ensemble.model import Ensemble
from microbelink.preprocessing.extend import replace_unknown_strains


def explain(data: Source | Ensemble, disease: str, microbe: str, *, seed: int = 0) -> Result:
    """Explain the ensemble's score for a pair.

    Parameters
    ----------
    data : Ensemble, Associations, or any source that `load` accepts
        The training data, or a fitted `Ensemble`, which saves a fit.
    disease, microbe : str
        The pair. Either may be missing from the data if its name resolves. A strain then falls
        back to its species, if the data has that.
    seed : int, default 0
        The ensemble's random seed. Ignored if `data` is an `Ensemble`.

    Returns
    -------
    Result
        The tables `drivers`, whose `effect` column sums to the score; `related`, the known links
        that support the pair, with their studies; and `candidate`, the pair's row of `predict`.
        Where the data names its studies, also `reports`, the studies behind each driver, and
        `direction`, whose `effect` column sums to the log-odds of `probability_raised`. For a
        known link, the tables of `evidence`.

    Raises
    ------
    InputError
        If `data` is another model, a name does not resolve, or the pair is a confirmed negative.
    """
    if isinstance(data, Model) and not isinstance(data, Ensemble):
        raise InputError(f"{data.name} cannot explain its scores. Pass the data or an Ensemble.")
    loaded = data._get_training_data() if isinstance(data, Ensemble) else load(data)
    [microbe], strain_notes = replace_unknown_strains(loaded, [microbe])
    if isinstance(data, Ensemble):
        model = data.refit_with_unseen_entities(disease, microbe)
    else:
        model = Ensemble(seed=seed)
        fit_cached(model, model.add_unseen_entities(loaded, disease, microbe), loaded)
    associations = model.data_
    row, column = associations.find("disease", disease), associations.find("microbe", microbe)
    disease, microbe = associations.diseases[row], associations.microbes[column]
    if associations.negatives[row, column]:
        raise InputError(f"The data rules out {microbe!r} for {disease!r}: it is not a candidate.")
    if associations.matrix[row, column]:
        result = evidence(associations, disease=disease, microbe=microbe)
        headline = f"{microbe} is already known for {disease}. This is the evidence."
        return Result(result.tables, result.about, [*result.notes, *strain_notes, headline])

    links = find_related_links(model.scorer_, np.array([row]), np.array([column]))
    candidate = model.predict(disease, microbe)
    explained = explain_pair(model.scorer_, row, column, links)
    tables = {
        "drivers": explained.pop("drivers"),
        "related": _join_evidence(associations, links),
        "candidate": candidate,
        **explained,
    }
    arguments = {"seed": model.seed, "disease": disease, "microbe": microbe}
    headline = _write_headline(associations, candidate.iloc[0], row, column)
    notes = [*associations.notes, *strain_notes, headline]
    return Result(tables, get_data_metadata(associations) | arguments, notes)


def _write_headline(data: Associations, candidate: pd.Series[Any], row: int, column: int) -> str:
    is_listed = CandidateFilter(data).mask_eligible(np.array([row]), np.arange(data.shape[1]))[0]
    is_listed[column] = True
    text = (
        f"{candidate['microbe']} ranks {candidate['rank']:,} of {is_listed.sum():,} candidates "
        f"for {candidate['disease']}"
    )
    if "probability" not in candidate:
        text += f", with {candidate['lift']:.2g} times the odds that popularity alone gives it."
    else:
        study = " ".join(filter(None, ["next", candidate.get("body_site"), "study"]))
        text += f". The {study} reports it with probability {candidate['probability']:.2g}"
        if "probability_raised" in candidate:
            text += f"; if so, it is raised with probability {candidate['probability_raised']:.2f}"
        text += "."
    flags = f" Note: {candidate['flags']}." if candidate["flags"] else ""
    return f"{text} It is a hypothesis to test.{flags}"


def _join_evidence(data: Associations, links: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each of `links` and each of its body sites."""
    rows, columns = links["row"].to_numpy(), links["column"].to_numpy()
    pairs = data.get_pair_names(rows, columns).join(links[["relation", "likeness"]])
    subset = data.select_records(data.mask_pair_records(rows, columns))
    return pairs.merge(
        Findings.from_associations(subset).tabulate_summary(), on=["disease", "microbe"]
    )
