"""Attribution of scores to feature groups, and the known links that support a pair."""

import numpy as np
import pandas as pd
from scipy import sparse

from microbelink.core.typing import Float32Array, IntArray
from microbelink.models.ensemble.feature_groups import DEGREES, PATHS
from microbelink.models.ensemble.features import BASELINE, FeatureBlock
from microbelink.models.ensemble.scoring import EnsembleScorer

#: Below this similarity, two diseases are unrelated.
_MIN_DISEASE_SIMILARITY = 0.1


def attribute_scores(scorer: EnsembleScorer, rows: IntArray, columns: IntArray) -> pd.DataFrame:
    """Return pairs × group labels: each group's effect on the score. A row sums to the score.

    The column `baseline` is the score of the disease's typical candidate, whose inputs are the
    popularity-weighted mean of its candidates' inputs. Groups without an effect are omitted.
    """
    labels = [group.label for group in scorer.groups]
    effects, scores = np.zeros((len(rows), len(labels))), np.empty(len(rows))
    popularity = scorer.context.microbe_degrees + 0.5
    diseases = np.unique(rows)
    for indices in scorer.split_blocks(diseases):
        block = FeatureBlock(scorer.context, scorer.groups, diseases[indices])
        pairs = np.flatnonzero(np.isin(rows, block.rows))
        block_rows, microbes = np.searchsorted(block.rows, rows[pairs]), columns[pairs]
        weights = (scorer.mask_candidates(block.rows) + np.float32(1e-9)) * popularity[:, None]
        weights /= weights.sum(axis=0)
        for unseen_microbe in np.unique(scorer.unseen_microbes[microbes]).tolist():
            if ranker := scorer.get_ranker(scorer.unseen_diseases[block.rows[0]], unseen_microbe):
                mask = scorer.unseen_microbes[microbes] == unseen_microbe
                inputs = ranker.scaler.transform(block.values, block.shape)
                references = np.einsum("imr,mr->ri", inputs, weights)[block_rows[mask]]
                pair_inputs = inputs[:, microbes[mask], block_rows[mask]].T
                input_effects = ranker.networks.compute_attributions(pair_inputs, references)[
                    :, :-1
                ]
                effects[pairs[mask]] = input_effects @ np.equal.outer(block.labels, labels)
        offsets = np.log(popularity[microbes]) - (np.log(popularity) @ weights)[block_rows]
        effects[pairs, labels.index(DEGREES.label)] += offsets
        if scorer.context.entities.uses_regression:
            terms = scorer.context.compute_regression_term(block.rows)
            terms -= (terms * weights).sum(axis=0)
            label = PATHS.label if PATHS in scorer.groups else DEGREES.label
            effects[pairs, labels.index(label)] += terms[microbes, block_rows]
        unique_microbes, codes = np.unique(microbes, return_inverse=True)
        scores[pairs] = scorer.score_block(block, unique_microbes)[codes, block_rows]
    table = pd.DataFrame(np.c_[scores - effects.sum(axis=1), effects], columns=[BASELINE, *labels])
    return table.loc[:, table.any() | table.columns.isin([BASELINE, DEGREES.label])]


def find_related_links(
    scorer: EnsembleScorer, rows: IntArray, columns: IntArray, max_links: int = 5
) -> pd.DataFrame:
    """Return, for each pair, the `max_links` nearest links of its microbe, then of its disease.

    The columns are `pair` (an index into `rows`), the link's `row` and `column`, its `relation` to
    the pair, and the `likeness` in [0, 1] of the entities in which the two differ.
    """
    blocks = scorer.context.split_blocks(np.unique(rows))
    tables = [
        select_nearest_links(_find_microbe_links(scorer, rows, columns, block), max_links)
        for block in blocks
    ]
    tables.append(select_nearest_links(_find_disease_links(scorer, rows, columns), max_links))
    links = pd.concat(tables).astype({"relation": "str", "likeness": float})
    return links.sort_values("pair", kind="stable", ignore_index=True)


def select_nearest_links(links: pd.DataFrame, max_links: int) -> pd.DataFrame:
    """Keep the `max_links` distinct links of each pair that have the greatest `likeness`."""
    links = links.sort_values("likeness", ascending=False, kind="stable")
    return links.drop_duplicates(["pair", "row", "column"]).groupby("pair").head(max_links)


def _find_microbe_links(
    scorer: EnsembleScorer, rows: IntArray, columns: IntArray, diseases: IntArray
) -> pd.DataFrame:
    """Find the links from a pair's microbe to similar diseases, for the pairs of `diseases`."""
    relations: dict[str, Float32Array] = {}
    for relate in filter(None, (group.disease_relations for group in scorer.groups)):
        relations |= relate(scorer.context, diseases)
    pairs = np.flatnonzero(np.isin(rows, diseases))
    indices, link_rows = scorer.context.microbe_links[columns[pairs]].nonzero()
    pairs = pairs[indices]
    cells = link_rows, np.searchsorted(diseases, rows[pairs])
    similarities = np.stack([matrix[cells] for matrix in relations.values()])
    links = pd.DataFrame({"pair": pairs, "row": link_rows, "column": columns[pairs]})
    links["relation"] = pd.Categorical(list(relations)).take(similarities.argmax(axis=0))
    links["likeness"] = similarities.max(axis=0)
    return links[links["likeness"].ge(_MIN_DISEASE_SIMILARITY) & links["row"].ne(rows[pairs])]


def _find_disease_links(scorer: EnsembleScorer, rows: IntArray, columns: IntArray) -> pd.DataFrame:
    """Find the links from each pair's disease to microbes that are related to its microbe."""
    tables = []
    for relate in filter(None, (group.microbe_relations for group in scorer.groups)):
        for relation, similarity in relate(scorer.context).items():
            cells = sparse.coo_array(similarity[columns].multiply(scorer.context.links[rows]))
            links = pd.DataFrame({"pair": cells.row, "row": rows[cells.row], "column": cells.col})
            tables.append(links.assign(relation=relation, likeness=cells.data))
    links = pd.concat(tables, ignore_index=True)
    return links[(links["column"] != columns[links["pair"]]) & (links["likeness"] > 0)]
