"""Measure how well `match` ranks a held-out study's disease, and the calibration of its p-values.

python benchmarks/match.py backtest [DATA...]     leave one study out; default: bugsigdb-2022
python benchmarks/match.py later                  the studies that bugsigdb-2024 adds to the atlas;
                                                  also updates the rates that the page quotes
python benchmarks/match.py site [DATA...]         accuracy of site inference; default: atlas
python benchmarks/match.py next [DATA...]         default: bugsigdb-2022
python benchmarks/match.py null [DATA...]         p-values of random hit lists; default: atlas
python benchmarks/match.py enrichment FILE        shuffled rankings, and speed beside gseapy
python benchmarks/match.py tune                   the parameters, without bugsigdb-2024's studies
"""

import argparse
import time
import timeit
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy.stats import hypergeom
from timing import EARLIER_DATASETS

import microbelink as ml
from microbelink.core.schema import to_signs
from microbelink.matching.alignment import Hits, align_table
from microbelink.matching.disease_ranking import (
    compute_prior_counts,
    compute_scores,
    score_diseases,
)
from microbelink.matching.enrichment import (
    average_statistics,
    compute_rank_tests,
    tabulate_enrichment,
)
from microbelink.matching.query import Query
from microbelink.matching.significance import compute_p_values
from microbelink.matching.site_inference import (
    MAX_FEATURE_COUNT,
    MIN_SIGNATURE_COUNT,
    MIN_SITE_PROBABILITY,
    compute_site_probabilities,
    infer_site,
    weight_by_site,
)
from microbelink.matching.taxon_sets import build_disease_sets, build_trait_sets, read_sets
from microbelink.matching.vectors import SignatureVectors
from microbelink.readers.differential_abundance.dispatch import read_hits
from microbelink.report.match_page import RATES_PATH

HYPERGEOMETRIC, STUDY_COUNT, MATCH = "hypergeometric test", "study count", "match"
PRIOR = "recency-weighted study count"
SITE_THRESHOLDS = (0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995)
SCENARIOS = (
    "no directions",
    "usual directions",
    "random directions",
    "tested taxa",
    "site not given",
)


def iter_held_out_signatures(associations, step=1):
    """Yield (study code, disease index, site, hits, vectors of all other studies).

    A signature is skipped if it has no site or study, or if no other study has its disease.
    """
    signatures = associations.signatures
    vectors = SignatureVectors.from_associations(associations)
    records = associations.evidence.reindex(columns=["column", "direction"])
    microbe_indices, signs = records["column"].to_numpy(), to_signs(records["direction"])
    # `step` samples in order of disease, study and site. Unsigned codes sort -1 (missing) last.
    site_codes, study_codes = signatures.site_codes, signatures.study_codes
    keys = site_codes.astype(np.uint64), study_codes.astype(np.uint64), vectors.disease_indices
    for index in np.lexsort(keys)[::step]:
        study, disease, site = study_codes[index], keys[2][index], vectors.sites[index]
        training = vectors.select_signatures(study_codes != study)
        if site and study >= 0 and training.study_counts[disease]:
            mask = signatures.record_signatures == index
            yield study, disease, site, Hits(microbe_indices[mask], signs[mask]), training


def drop_study(associations, study_code):
    signatures = associations.signatures
    record_studies = signatures.study_codes[signatures.record_signatures]
    return associations.select_records(record_studies != study_code)


def select_site(vectors, site):
    return vectors.select_signatures(vectors.sites == site)


def select_reference(vectors, hits, site=None):
    """Return the signatures that `match` compares `hits` with, given `site` or none."""
    site = site or infer_site(vectors, hits)
    return select_site(vectors, site) if site else weight_by_site(vectors, hits)


def iter_later_signatures(associations, earlier):
    """Yield as `iter_held_out_signatures` does, for the studies that `earlier` lacks.

    `associations` holds `earlier` and the later data. No later study is in the vectors. A
    signature is skipped if its disease has no earlier study at its site.
    """
    signatures, studies = associations.signatures, associations.studies
    is_earlier = studies.index.isin(earlier.studies.index)
    is_earlier |= studies["doi"].isin(earlier.studies["doi"].dropna()).to_numpy()
    later_codes = signatures.study_names.get_indexer(studies.index[~is_earlier])
    is_later = np.isin(signatures.study_codes, later_codes)
    training = SignatureVectors.from_associations(associations).select_signatures(~is_later)
    for study, disease, site, hits, _ in iter_held_out_signatures(associations):
        is_studied = ((training.sites == site) & (training.disease_indices == disease)).any()
        if study in later_codes and is_studied:
            yield study, disease, site, hits, training


def compute_rank_metrics(scores, disease, candidates):
    """Return the reciprocal rank and top-1 and top-5 accuracy, averaged over ties."""
    scores, disease_score = scores[candidates], scores[disease]
    tied = np.isclose(scores, disease_score, rtol=1e-9, atol=0)
    ranks = ((scores > disease_score) & ~tied).sum() + 1 + np.arange(tied.sum())
    return {"mrr": (1 / ranks).mean(), "top_1": (ranks == 1).mean(), "top_5": (ranks <= 5).mean()}


def compute_hypergeometric_scores(vectors, hits):
    """Return -log(p) of each disease's overlap with `hits`, among all reported microbes."""
    if not vectors.matrix.nnz:
        return np.zeros(vectors.disease_count)
    raised, lowered = np.hsplit(vectors.profiles[:, : 2 * len(vectors.genus_codes)].toarray(), 2)
    links = raised + lowered > 0
    reported, overlap = links.any(axis=0), links[:, hits.columns].sum(axis=1)
    draw_count = reported[hits.columns].sum()
    p_values = hypergeom.sf(overlap - 1, reported.sum(), links.sum(axis=1), draw_count)
    return -np.log(np.maximum(p_values, 1e-300))


def compute_score_inputs(vectors, hits, microbe_axis):
    p_values = compute_p_values(vectors, hits, microbe_axis)
    return vectors.study_counts, vectors.compute_similarity(hits), p_values


def compute_match_scores(vectors, hits, site, microbe_axis):
    reference = select_reference(vectors, hits, site)
    if not reference.matrix.nnz:
        return np.zeros(vectors.disease_count)
    return score_diseases(reference, hits, microbe_axis)[0]


def run_backtest(associations, held_out):
    """Return a row for each held-out signature and ranking method."""
    rows, axis = [], associations.microbe_axis
    for index, (study, disease, site, hits, training) in enumerate(held_out):
        site_vectors = select_site(training, site)
        rankings = {
            ("given", MATCH): compute_match_scores(training, hits, site, axis),
            ("given", STUDY_COUNT): site_vectors.study_counts,
            ("given", PRIOR): compute_prior_counts(site_vectors),
            ("given", HYPERGEOMETRIC): compute_hypergeometric_scores(site_vectors, hits),
            ("not given", MATCH): compute_match_scores(training, hits, None, axis),
            ("not given", STUDY_COUNT): training.study_counts,
            ("not given", PRIOR): compute_prior_counts(training),
            ("not given", HYPERGEOMETRIC): compute_hypergeometric_scores(training, hits),
        }
        keys = {"signature": index, "study": study}
        for (site_mode, ranking), scores in rankings.items():
            metrics = compute_rank_metrics(scores, disease, training.study_counts > 0)
            rows.append({**keys, "site": site_mode, "ranking": ranking, **metrics})
    return pd.DataFrame(rows)


def compute_gains(results, seed=0):
    """Return the gain of `match` over each baseline, with a 95% bootstrap interval over studies."""
    rows, rng = [], np.random.default_rng(seed)
    for (site_mode, group), baseline, metric in product(
        results.groupby("site"), (STUDY_COUNT, PRIOR, HYPERGEOMETRIC), ("mrr", "top_5")
    ):
        wide = group.pivot(index=["study", "signature"], columns="ranking", values=metric)
        sums = (wide[MATCH] - wide[baseline]).groupby("study").agg(["sum", "size"]).to_numpy()
        samples = sums[rng.integers(len(sums), size=(2000, len(sums)))].sum(axis=1)
        low, high = np.quantile(samples[:, 0] / samples[:, 1], [0.025, 0.975])
        rows.append((site_mode, baseline, metric, sums[:, 0].sum() / len(wide), low, high))
    return pd.DataFrame(rows, columns=["site", "against", "metric", "gain", "low", "high"])


def compute_held_out_rejection_rates(associations, held_out):
    """Return how often a held-out signature has p < 0.05, for its disease and for the others."""
    same, other = [], []
    for _, disease, site, hits, training in held_out:
        site_vectors = select_site(training, site)
        is_studied = site_vectors.study_counts > 0
        if is_studied[disease]:
            rejected = compute_p_values(site_vectors, hits, associations.microbe_axis) < 0.05
            same.append(rejected[disease])
            other.extend(np.delete(rejected, disease)[np.delete(is_studied, disease)])
    rates = {"same disease": np.mean(same), "other diseases": np.mean(other)}
    return pd.Series(rates, name="p < 0.05").to_frame()


def compute_next_recall(associations, step=4, seed=0):
    """Pass half of a held-out signature to `match`, and return the other half's recall at 20."""
    rows, rng = [], np.random.default_rng(seed)
    for study, _, site, hits, vectors in iter_held_out_signatures(associations, step):
        training = drop_study(associations, study)
        site_microbes = training.evidence["column"][training.evidence["body_site"] == site]
        names = associations.microbes[np.intersect1d(hits.columns, site_microbes)]
        if len(names) < 6 or (vectors.sites == site).sum() < 10:
            continue
        query, targets = np.array_split(rng.permutation(names), 2)
        suggestions = {
            model: ml.match(query, training, site=site, model=model).next["microbe"]
            for model in ("ensemble", "popularity")
        }
        rows.append({model: np.isin(targets, top).mean() for model, top in suggestions.items()})
    recalls = pd.DataFrame(rows)
    recalls["gain"] = recalls["ensemble"] - recalls["popularity"]
    return recalls.agg(["mean", "sem", "size"])


def sample_hits(vectors, rng, scenario):
    """Sample 3 to 40 taxa without replacement, in proportion to their number of signatures."""
    microbe_count = len(vectors.genus_codes)
    raised, lowered = np.split(vectors.matrix[:, : 2 * microbe_count].sum(axis=0), 2)
    frequencies, tested = raised + lowered, None
    if scenario == "tested taxa":
        tested = np.flatnonzero((frequencies > 0) & (rng.random(microbe_count) < 0.5))
        tested = np.union1d(tested, frequencies.argmax())
        frequencies = frequencies * np.isin(np.arange(microbe_count), tested)
    size = min(rng.integers(3, 41), max((frequencies > 0).sum() // 2, 1))
    indices = rng.choice(microbe_count, size, replace=False, p=frequencies / frequencies.sum())
    p_raised = 0.5 if scenario == "random directions" else raised[indices] / frequencies[indices]
    signs = np.where(rng.random(size) < p_raised, 1, -1) * (scenario != "no directions")
    return Hits(indices, signs, tested)


def compute_null_rejection_rates(associations, list_count=200, seed=0):
    """Return the fraction of p-values below 0.05 for random hits, by site and scenario."""
    vectors = SignatureVectors.from_associations(associations)
    vectors_by_site = {
        site: select_site(vectors, site) for site in sorted(set(vectors.sites) - {""})
    }
    rng, rates = np.random.default_rng(seed), {}
    for (site, site_vectors), scenario in product(vectors_by_site.items(), SCENARIOS):
        p_values = []
        for _ in range(list_count):
            hits, reference = sample_hits(site_vectors, rng, scenario), site_vectors
            if scenario == "site not given":
                reference = select_reference(vectors, hits)
            values = compute_p_values(reference, hits, associations.microbe_axis)
            p_values.append(values[reference.study_counts > 0])
        rates.setdefault(site, {"diseases": (site_vectors.study_counts > 0).sum()})
        rates[site][scenario] = (np.concatenate(p_values) < 0.05).mean()
    return pd.DataFrame.from_dict(rates, orient="index")


def cross_validate_sites(associations, fold_count=10, training_size=None, seed=0):
    """Return each signature's fold, and its most probable site given the other folds' studies."""
    vectors, rng = SignatureVectors.from_associations(associations), np.random.default_rng(seed)
    study_codes = associations.signatures.study_codes
    folds = rng.integers(fold_count, size=study_codes.max() + 2)[study_codes]
    tables = []
    for fold in range(fold_count):
        is_test = (folds == fold) & (vectors.sites != "")
        indices = rng.permutation(np.flatnonzero((folds != fold) & (vectors.sites != "")))
        training = vectors.select_signatures(indices[:training_size])
        probabilities = compute_site_probabilities(
            training, vectors.matrix[is_test], max_feature_count=MAX_FEATURE_COUNT
        )
        columns = {"probability": probabilities.max(axis=1), "site": probabilities.idxmax(axis=1)}
        is_correct = columns["site"] == vectors.sites[is_test]
        tables.append(pd.DataFrame({"fold": fold, **columns, "is_correct": is_correct}))
    return pd.concat(tables, ignore_index=True)


def select_site_threshold(predictions):
    """Return the lowest threshold at which accuracy is at least 96%: a margin over 95%."""
    for threshold in SITE_THRESHOLDS:
        is_correct = predictions["is_correct"][predictions["probability"] >= threshold]
        if is_correct.mean() >= 0.96:
            return threshold
    return 1.0


def evaluate_site_inference(associations):
    """Select the threshold on half of the folds, and report on the other half."""
    predictions = cross_validate_sites(associations)
    is_selection = predictions["fold"] < 5
    print("Threshold selected on folds 0-4:", select_site_threshold(predictions[is_selection]))
    small = cross_validate_sites(associations, training_size=MIN_SIGNATURE_COUNT)
    reported = predictions[~is_selection]
    subsets = {
        "folds 5-9": reported,
        **{f"folds 5-9, most probably {site}": rows for site, rows in reported.groupby("site")},
        f"folds 5-9, trained on {MIN_SIGNATURE_COUNT} signatures": small[~is_selection],
    }
    rows = {}
    for name, subset in subsets.items():
        inferred = subset[subset["probability"] >= MIN_SITE_PROBABILITY]
        rows[name] = len(subset), len(inferred), inferred["is_correct"].mean()
    columns = ["signatures", f"inferred at {MIN_SITE_PROBABILITY}", "accuracy"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)


def evaluate_enrichment(path, associations, shuffle_count=500, seed=0):
    """Return the rate of p < 0.05 with the rows' statistics shuffled, and times in seconds."""
    table, rng = read_hits(path)[1], np.random.default_rng(seed)
    query = Query(align_table(table, associations))
    statistics = average_statistics(query.alignment, table.rows)
    collections = {
        "diseases": build_disease_sets(query, ~np.isnan(statistics), None, exact=False),
        "traits": build_trait_sets(read_sets("traits"), query.alignment),
    }
    rows = {}
    for name, sets in collections.items():
        p_values = []
        for _ in range(shuffle_count):
            shuffled = table.rows.assign(statistic=rng.permutation(table.rows["statistic"]))
            values = average_statistics(query.alignment, shuffled)
            for indices, background in sets.iter_backgrounds():
                ranked = np.where(background, values, np.nan)
                p_values.append(compute_rank_tests(ranked, sets.members[indices])[2])
        p_values = pd.Series(np.concatenate(p_values)).dropna()
        rows[name] = {
            "sets": len(p_values) // shuffle_count,
            "p < 0.05": (p_values < 0.05).mean(),
            "p < 0.005": (p_values < 0.005).mean(),
            **time_enrichment(replace(sets, traits=None), statistics),
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def time_enrichment(sets, statistics):
    """Return the best CPU time of three for the same ranking and sets, here and in gseapy."""
    names = [f"T{index}" for index in range(len(statistics))]
    functions = {"seconds": lambda: tabulate_enrichment(sets, statistics, names)}
    try:
        import gseapy
    except ImportError:
        print("gseapy is not installed, so it is not timed.")
    else:
        ranking = pd.Series(statistics, names).dropna().sort_values(ascending=False)
        members = {
            name: [names[index] for index in sets.members[[row]].indices]
            for row, name in enumerate(sets.labels["set"])
        }
        functions["gseapy seconds"] = lambda: gseapy.prerank(
            ranking, members, min_size=3, max_size=len(ranking) - 3, threads=1, no_plot=True
        )
    return {
        name: min(timeit.repeat(function, timer=time.process_time, number=1, repeat=3))
        for name, function in functions.items()
    }


def load_tuning_data():
    """Load Disbiome and Peryton without the studies that the reported backtest holds out."""
    associations = ml.load("disbiome", "peryton")
    reserved = ml.load("bugsigdb-2022", keep_all=True).evidence["study"].unique()
    study = associations.evidence["study"]
    return associations.select_records((study.notna() & ~study.isin(reserved)).to_numpy())


def search_parameter_grid(associations):
    """Return, by parameters, the true disease's mean reciprocal rank and true site's log(p)."""
    disease_rows, site_rows = [], []
    for _, disease, site, hits, training in iter_held_out_signatures(associations):
        site_vectors = select_site(training, site)
        is_studied = site_vectors.study_counts > 0
        if not is_studied[disease]:
            continue
        inputs = compute_score_inputs(site_vectors, hits, associations.microbe_axis)
        for parameters in product((3, 6, 10), (20, 30, 45), (0, 0.15, 0.3)):
            metrics = compute_rank_metrics(
                compute_scores(*inputs, *parameters), disease, is_studied
            )
            disease_rows.append((*parameters, metrics["mrr"]))
        query = training.encode_hits(hits)
        for parameters in product((30, 100, 300, 1000), (0.25, 0.5, 1)):
            probability = compute_site_probabilities(training, query, *parameters).at[0, site]
            site_rows.append((*parameters, np.log(probability)))
    axes = [
        ["shrinkage", "similarity_weight", "p_value_weight"],
        ["smoothing", "likelihood_weight"],
    ]
    return [
        pd.DataFrame(rows, columns=[*names, "fit"]).groupby(names)["fit"].mean().unstack()
        for rows, names in zip((disease_rows, site_rows), axes, strict=True)
    ]


def compare_half_lives(associations):
    """Return the mean reciprocal rank of studies from 2018 on, each against the earlier years."""
    vectors, rows = SignatureVectors.from_associations(associations), []
    years = associations.studies["year"].reindex(associations.signatures.study_names)
    years = years.to_numpy(float, na_value=np.nan)
    for study, disease, site, hits, _ in iter_held_out_signatures(associations):
        training = vectors.select_signatures(
            (vectors.sites == site) & ~(vectors.years >= min(years[study], 2020))
        )
        if years[study] >= 2018 and (counts := training.study_counts)[disease]:
            inputs = compute_score_inputs(training, hits, associations.microbe_axis)
            scores = compute_scores(*inputs) - np.log(np.maximum(counts, 1))
            for half_life in (2, 4, 8, np.inf):
                prior = np.log(np.maximum(compute_prior_counts(training, half_life), 1e-9))
                metrics = compute_rank_metrics(scores + prior, disease, counts > 0)
                rows.append({"half_life": half_life, **metrics})
    return pd.DataFrame(rows).groupby("half_life").mean()


def summarize_backtest(associations, held_out):
    results = run_backtest(associations, held_out)
    print(f"{results['signature'].nunique()} signatures from {results['study'].nunique()} studies")
    means = results.groupby(["site", "ranking"])[["mrr", "top_1", "top_5"]].mean()
    return [means, compute_gains(results), compute_held_out_rejection_rates(associations, held_out)]


def save_page_rates(means, rejection_rates):
    rates = {
        **means.loc["given", MATCH][["top_1", "top_5"]],
        "same_disease": rejection_rates.loc["same disease"].item(),
        "other_disease": rejection_rates.loc["other diseases"].item(),
    }
    RATES_PATH.write_text(pd.Series(rates).round(3).to_json(indent=2) + "\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    tasks = ["backtest", "later", "site", "next", "null", "enrichment", "tune"]
    parser.add_argument("task", choices=tasks)
    parser.add_argument("data", nargs="*")
    parser.add_argument("--lists", type=int, default=40, help="Random lists per site and scenario.")
    arguments = parser.parse_args()
    if arguments.task == "backtest":
        associations = ml.load(arguments.data or "bugsigdb-2022")
        tables = summarize_backtest(associations, list(iter_held_out_signatures(associations)))
    elif arguments.task == "later":
        atlas, earlier = ml.load("atlas"), ml.load(*EARLIER_DATASETS)
        tables = summarize_backtest(atlas, list(iter_later_signatures(atlas, earlier)))
        save_page_rates(tables[0], tables[2])
    elif arguments.task == "site":
        tables = [evaluate_site_inference(ml.load(arguments.data or "atlas"))]
    elif arguments.task == "enrichment":
        tables = [evaluate_enrichment(*arguments.data, ml.load("atlas", site="gut"))]
    elif arguments.task == "next":
        tables = [compute_next_recall(ml.load(arguments.data or "bugsigdb-2022"))]
    elif arguments.task == "null":
        tables = [compute_null_rejection_rates(ml.load(arguments.data or "atlas"), arguments.lists)]
    else:
        tables = search_parameter_grid(load_tuning_data())
        tables.append(compare_half_lives(ml.load(*EARLIER_DATASETS)))
    for table in tables:
        print(table.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
