"""Baselines that rank by degree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from microbelink.core.arrays import build_indicator
from microbelink.core.associations import Associations
from microbelink.core.typing import FloatArray, IntArray
from microbelink.models.base import Model


@dataclass(kw_only=True, eq=False)
class Popularity(Model):
    """The baseline (disease degree + ½) × (microbe degree + ½).

    Parameters
    ----------
    max_gb : float, default 8.0
        Has no effect, because the fit needs no memory beyond the data.
    """

    name = "popularity"

    def _fit(self, data: Associations) -> None:
        self._disease_weights = data.degrees("disease") + 0.5
        self._microbe_weights = data.degrees("microbe") + 0.5

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return np.outer(self._disease_weights[rows], self._microbe_weights[columns])


@dataclass(kw_only=True, eq=False)
class SitePopularity(Popularity):
    """Popularity that counts a microbe's diseases only at the sites where the disease was studied.

    A disease without a recorded site is scored as by `Popularity`.

    Parameters
    ----------
    max_gb : float, default 8.0
        Has no effect, because the fit needs little memory beyond the data.
    """

    name = "site-popularity"

    def _fit(self, data: Associations) -> None:
        super()._fit(data)
        if not data.has("body_site"):
            self.notes_.append("The data has no body sites, so site-popularity equals popularity.")
        rows, columns = data.evidence_indices
        site_codes, sites = pd.factorize(data.evidence.reindex(columns=["body_site"])["body_site"])
        # The last column stays false, and is the one that a missing site's code -1 selects.
        disease_sites = np.zeros((data.shape[0], len(sites) + 1), dtype=bool)
        disease_sites[rows, site_codes] = site_codes >= 0
        # Diseases that were studied at the same sites share their weights.
        site_sets, self._site_set_indices = np.unique(disease_sites, axis=0, return_inverse=True)
        self._site_set_weights = np.tile(self._microbe_weights, (len(site_sets), 1))
        for index in np.flatnonzero(site_sets.any(axis=1)):
            mask = site_sets[index, site_codes]
            links = build_indicator(columns[mask], rows[mask], data.shape[::-1])
            self._site_set_weights[index] = links.sum(axis=1) + 0.5

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        weights = self._site_set_weights[:, columns][self._site_set_indices[rows]]
        return np.asarray(weights * self._disease_weights[rows, None])


@dataclass(kw_only=True, eq=False)
class StudyFrequency(Model):
    """The baseline that scores a microbe by the number of studies that report it at a site.

    The site is the disease's entry in `Associations.disease_sites`; if that is empty, the studies
    of every site count. The records that name no study count as one study for each disease.

    Parameters
    ----------
    max_gb : float, default 8.0
        Has no effect, because the fit needs little memory beyond the data.
    """

    name = "study-frequency"
    scores_one_site = True

    def _fit(self, data: Associations) -> None:
        if not data.has("study"):
            self.notes_.append("The data names no studies, so study-frequency counts diseases.")
        signatures, (rows, columns) = data.signatures, data.evidence_indices
        studies = signatures.study_codes[signatures.record_signatures]
        studies = np.where(studies >= 0, data.shape[0] + studies, rows)
        record_sites = signatures.site_codes[signatures.record_signatures]
        site_codes, self._site_indices = np.unique(
            signatures.site_names.get_indexer(data.disease_sites), return_inverse=True
        )
        shape = data.shape[0] + len(signatures.study_names), data.shape[1]
        masks = ((record_sites == code) | (code < 0) for code in site_codes)
        self._counts = np.array(
            [build_indicator(studies[mask], columns[mask], shape).sum(axis=0) for mask in masks]
        )

    def _score(self, rows: IntArray, columns: IntArray) -> FloatArray:
        return self._counts[:, columns][self._site_indices[rows]]
