"""Attribution of a forecast to its drivers, and the records behind each driver."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from microbelink.core.typing import FloatArray, IntArray
from microbelink.models.ensemble.attribution import select_nearest_links
from microbelink.models.ensemble.features import BASELINE
from microbelink.models.ensemble.forecast import drivers
from microbelink.models.ensemble.forecast.drivers import Driver
from microbelink.models.ensemble.forecast.features import (
    iter_direction_features,
    iter_report_features,
)
from microbelink.models.ensemble.forecast.forecaster import Forecaster
from microbelink.models.ensemble.forecast.training import stack_features

#: The drivers that weigh other diseases, with the `relation` of their links.
_DISEASE_RELATIONS = {
    "related disease": drivers.RELATED_DISEASES,
    "disease with similar microbes": drivers.SIMILAR_STUDIES,
    "disease given as similar": drivers.GIVEN_DISEASES,
}
GIVEN_RELATION = "microbe given as similar"
#: A signature with less than this share of a driver's greatest weight is not cited.
MIN_RELATIVE_WEIGHT = 0.1


def list_drivers(forecaster: Forecaster, *, direction: bool = False) -> list[Driver]:
    """Return the driver of each feature of the report, or of the direction."""
    cells = forecaster.build_cells(forecaster.build_default_queries(np.zeros(1, np.intp)))
    features = iter_direction_features(cells) if direction else iter_report_features(cells)
    return [feature.driver for feature in features]


def attribute_scores(forecaster: Forecaster, rows: IntArray, columns: IntArray) -> pd.DataFrame:
    """Return pairs × driver labels: each driver's effect on the score. A row sums to the score.

    The column `baseline` is the score of the disease's typical candidate, whose inputs are the
    mean of its candidates' inputs, weighted by their rate at the site.
    """
    feature_labels = [driver.label for driver in list_drivers(forecaster)]
    labels = list(dict.fromkeys(feature_labels))
    effects, scores = np.zeros((len(rows), len(labels))), np.empty(len(rows))
    corpus, diseases = forecaster.corpus, np.unique(rows)
    for block in corpus.split_blocks(len(diseases)):
        cells = forecaster.build_cells(forecaster.build_default_queries(diseases[block]))
        pairs = np.flatnonzero(np.isin(rows, diseases[block]))
        taxa, queries = columns[pairs], np.searchsorted(diseases[block], rows[pairs])
        weights = expit(cells.prior_logits) * (~cells.is_known * corpus.is_linked[:, None] + 1e-9)
        weights /= weights.sum(axis=0)
        inputs = forecaster.compute_inputs(cells)
        references = np.einsum("tqi,tq->qi", inputs, weights.astype(np.float32))[queries]
        terms = forecaster.parameters.networks.compute_attributions(
            inputs[taxa, queries], references
        )
        effects[pairs] = terms[:, :-1] @ np.equal.outer(feature_labels, labels)
        # Among candidates, the prior is a function of the site's rate.
        priors = cells.prior_logits - (weights * cells.prior_logits).sum(axis=0)
        effects[pairs, labels.index(drivers.SITE.label)] += priors[taxa, queries]
        scores[pairs] = forecaster.compute_logits(cells, inputs)[taxa, queries]
    effects *= forecaster.parameters.level_weights[0]
    baseline = scores + forecaster.compute_log_exposure(rows) - effects.sum(axis=1)
    table = pd.DataFrame(np.c_[baseline, effects], columns=[BASELINE, *labels])
    return table.loc[:, table.any() | table.columns.isin([BASELINE, drivers.SITE.label])]


def attribute_direction(forecaster: Forecaster, row: int, column: int) -> pd.Series[float]:
    """Return each driver's effect, by label. They sum to the log-odds that the taxon is raised."""
    cells = forecaster.build_cells(forecaster.build_default_queries(np.array([row])))
    features = list(iter_direction_features(cells))
    values = stack_features(features, cells.shape)[:, column, 0]
    effects = pd.Series(values * forecaster.parameters.direction_weights, dtype=float)
    return effects.groupby(np.array([f.driver.label for f in features]), sort=False).sum()


def find_related_taxa(forecaster: Forecaster, columns: IntArray) -> pd.DataFrame:
    """Return the relatives of `columns`, nearest first.

    The table has `index` (into `columns`), and each relative's `column`, `relation` and `likeness`.
    """
    entities = forecaster.corpus.entities
    # The constants only order the relations.
    relations = {
        "parent taxon": 0.9 * entities.parents[columns],
        "child taxon": 0.8 * entities.descendants[columns],
        "sibling taxon": 0.5 * entities.clades[0][columns] @ entities.lineage.T,
        "more distant relative": 0.2 * entities.clades[1][columns] @ entities.lineage.T,
    }
    if (graph := entities.microbe_neighbors.get("value")) is not None:
        relations[GIVEN_RELATION] = neighbors = graph[columns]
        neighbors.data = np.cbrt(neighbors.data)
    cells = sparse.vstack(list(relations.values()), format="csr").sorted_indices().tocoo()
    codes, indices = np.divmod(cells.row, len(columns))
    table = pd.DataFrame({"index": indices, "column": cells.col})
    table["relation"] = pd.Categorical(list(relations)).take(codes)
    table["likeness"] = cells.data.astype(float)
    table = table[(cells.col != columns[indices]) & (cells.data > 0)]
    return table.sort_values("likeness", ascending=False, kind="stable")


def find_related_links(
    forecaster: Forecaster, rows: IntArray, columns: IntArray, max_links: int = 5
) -> pd.DataFrame:
    """Return the nearest links at each pair's site, as `ensemble.attribution` lays them out."""
    corpus, tables = forecaster.corpus, []
    diseases, signature_diseases = np.unique(rows), corpus.signatures.disease_indices
    for block in corpus.split_blocks(len(diseases)):
        cells = forecaster.build_cells(forecaster.build_default_queries(diseases[block]))
        pairs = np.flatnonzero(np.isin(rows, diseases[block]))
        queries = np.searchsorted(diseases[block], rows[pairs])
        indices, signatures = corpus.taxa.reported[columns[pairs]].nonzero()
        cosines: FloatArray = np.sqrt(
            [
                driver.get_weights(cells.weights)[signatures, queries[indices]]
                / corpus.size_weights[signatures]
                for driver in _DISEASE_RELATIONS.values()
            ],
            dtype=float,
        )
        links = pd.DataFrame({"pair": pairs[indices], "row": signature_diseases[signatures]})
        links["column"] = columns[links["pair"]]
        links["relation"] = np.array(list(_DISEASE_RELATIONS))[cosines.argmax(axis=0)]
        links["likeness"] = cosines.max(axis=0).clip(max=1)
        tables.append(
            select_nearest_links(links[links["likeness"] >= MIN_RELATIVE_WEIGHT], max_links)
        )

        links = find_related_taxa(forecaster, columns[pairs])
        links = links[cells.is_known[links["column"], queries[links["index"]]]]
        link_pairs = pairs[links.pop("index")]
        links = links.assign(pair=link_pairs, row=rows[link_pairs])
        tables.append(select_nearest_links(links, max_links))
    links = pd.concat(tables).astype({"relation": "str"})
    return links.sort_values("pair", kind="stable", ignore_index=True)
