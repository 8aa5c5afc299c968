"""The figures of docs/ensemble.md: `python benchmarks/accuracy.py [PART...]`.

The part `drug-target` needs the Yamanishi GPCR files in $MICROBELINK_DATA/yamanishi.
"""

import os
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from timing import EARLIER_DATASETS

import microbelink as ml
from microbelink.model_selection.splits import SplitConfig
from microbelink.models.choices import MODELS
from microbelink.models.ensemble.feature_groups import FEATURE_GROUPS
from microbelink.models.ensemble.features import Feature, FeatureGroup

NEURAL = ["gatmda", "kgnmda"]
CLASSICAL = [name for name in MODELS if name not in NEURAL]
PAPER_SETS = {"hmdad-paper": 10, "disbiome-paper": 3, "combined-paper": 3}
COLD_START = {split: {"split": split} for split in ("diseases", "microbes", "both")}
SCENARIOS = COLD_START | {"degree negatives": {"split": "pairs", "negatives": "degree"}}
#: Settings are selected on this seed, and the other parts report seed 0.
SELECTION_SEED = 100
#: Without studies or sites, these equal popularity within each disease.
EVIDENCE_BASELINES = ("site-popularity", "study-frequency")
SIGNATURE_COLUMNS = slice("signature_ap", "calibration")

load = cache(ml.load)


def measure_accuracy(data, models, **options) -> pd.Series:
    summary = ml.evaluate(data, models, **options).main.set_index("model")
    cells = summary.apply("{0[auroc]:.3f} / {0[aupr]:.4f} / {0[recall_at_20]:.3f}".format, axis=1)
    return cells.str.replace("0.", ".")


def print_table(columns: dict[str, pd.Series]) -> None:
    table = pd.DataFrame(columns).reindex(pd.concat(columns.values()).index.unique()).fillna("")
    print(f"| Model | {' | '.join(table)} |\n|---|{'---|' * table.shape[1]}")
    for model, cells in table.iterrows():
        print(f"| `{model}` | {' | '.join(cells)} |")
    print(flush=True)


def benchmark_pairs() -> None:
    models = [name for name in CLASSICAL if name not in EVIDENCE_BASELINES]
    print_table(
        {
            name: measure_accuracy(load(name), models, repeats=count)
            for name, count in PAPER_SETS.items()
        }
    )


def benchmark_neural_pairs() -> None:
    print_table({name: measure_accuracy(load(name), NEURAL) for name in PAPER_SETS})


def benchmark_later_studies() -> None:
    models = ["ensemble", "mnnmda", "ease"]
    cutoffs = [(name, year) for name in ("bugsigdb-2022", "peryton") for year in (2018, 2019)]
    print_table(
        {
            f"{name}, after {year}": measure_accuracy(load(name), models, split="time", year=year)
            for name, year in cutoffs
        }
    )
    names = ("bugsigdb-2022", "peryton", "disbiome", "atlas")
    print_table(
        {name: measure_accuracy(load(name), models, split="studies", repeats=3) for name in names}
    )


def print_signature_metrics(result: ml.Result) -> None:
    summary = result.summary.set_index("model").loc[:, SIGNATURE_COLUMNS]
    summary.insert(1, "ratio", summary["signature_ap"] / summary["signature_ap"]["study-frequency"])
    directions = result.folds.groupby("model").mean().filter(regex="direction_(coverage|accuracy)")
    by_site = result.signatures.groupby(["body_site", "model"])["signature_ap"]
    tables = [
        summary.join(directions),
        by_site.mean().unstack().assign(count=by_site.size().unstack()["popularity"]),
    ]
    for table in (*tables, result.tables.get("reliability", pd.DataFrame())):
        print(table.round(3).to_string(), end="\n\n", flush=True)


def benchmark_new_studies(train: tuple[str, ...], test: tuple[str, ...]) -> None:
    """Train on some databases, and test on the studies that only the others have."""
    models = ["ensemble", "mnnmda", "bmcmda", "ease"]
    print_signature_metrics(
        ml.evaluate(load(*train), models, test=load(*test), baseline="study-frequency")
    )


def benchmark_scenarios(models, **shared_options) -> None:
    print_table(
        {
            title: measure_accuracy(load("atlas"), models, **shared_options, **options)
            for title, options in SCENARIOS.items()
        }
    )


def benchmark_drug_target() -> None:
    directory = Path(os.environ["MICROBELINK_DATA"], "yamanishi")
    data = ml.load(
        directory / "gpcr_admat_dgc.txt",
        rows="diseases",
        disease_similarity=directory / "gpcr_simmat_dg.txt",
        microbe_similarity=directory / "gpcr_simmat_dc.txt",
    )
    models = [name for name in MODELS if name not in EVIDENCE_BASELINES]
    print_table({"GPCR": measure_accuracy(data, models, repeats=3)})


def make_ensemble(feature_groups) -> ml.Ensemble:
    return type("Variant", (ml.Ensemble,), {"feature_groups": tuple(feature_groups)})()


def make_score_group(model: type[ml.Model]) -> FeatureGroup:
    def compute_features(context, rows, profiles):
        scores = model().fit(context.data).scores_.to_numpy(np.float32)
        yield Feature(model.name, "pair", scores[rows].T)

    return FeatureGroup(model.name, model.name, compute_features, describe=lambda *_: "")


def benchmark_ablation() -> None:
    """Remove each feature group; on the small data set, also add other models' scores."""
    link_only = {"ensemble": ml.Ensemble()} | {
        f"− {removed.name}": make_ensemble(
            group for group in FEATURE_GROUPS if group is not removed
        )
        for removed in FEATURE_GROUPS
        if removed.name in ("paths", "taxonomy", "ranks", "ontology")
    }
    extended = {
        f"+ {model.name}": make_ensemble([*FEATURE_GROUPS, make_score_group(model)])
        for model in (ml.EASE, ml.MNNMDA, ml.BMCMDA)
    }
    cases = [
        ("hmdad-paper", link_only | extended, "pairs"),
        ("disbiome-paper", link_only, "pairs"),
    ]
    print_table(
        {
            f"{name}, {split}": measure_accuracy(
                load(name), models, split=split, seed=SELECTION_SEED
            )
            for name, models, split in cases
        }
    )


def benchmark_sort_orders() -> None:
    """Measure the diversity of the gut lists of genera, and their hits in held-out studies."""
    results = []
    for split in SplitConfig("studies").iter_splits(load("atlas", site="gut")):
        model, (rows, columns) = ml.Ensemble().fit(split.train), split.links.nonzero()
        links = split.train.get_pair_names(split.rows[rows], split.columns[columns])
        seen = split.train.microbes[split.columns]

        def list_genera(model=model, links=links, seen=seen, **options) -> pd.DataFrame:
            ranked = model.predict(links["disease"].unique(), include_implied=False, **options)
            ranked = ranked[(ranked["taxon_rank"] == "genus") & ranked["microbe"].isin(seen)]
            return ranked.merge(links.assign(is_hit=1), how="left").fillna({"is_hit": 0})

        chance = list_genera(top=None).groupby("disease")["is_hit"].mean()
        for order in ("score", "specific"):
            top = list_genera(sort=order)
            list_count = top["disease"].nunique()
            enrichment = top["is_hit"].sum() / chance[top["disease"]].sum()
            results.append(
                (order, list_count, enrichment, top["microbe"].value_counts().max() / list_count)
            )
    table = pd.DataFrame(
        results, columns=["order", "lists", "hits over chance", "top genus's share"]
    )
    print(table.groupby("order", sort=False).mean().round(2), end="\n\n", flush=True)


def benchmark_later_specific_lists() -> None:
    """Measure the diversity of the gut lists, and their genera's reports in the 2024 studies."""
    data = ml.load(list(EARLIER_DATASETS), site="gut")
    later = ml.load("bugsigdb-2024", site="gut")
    model, records = ml.Ensemble().fit(data), later.evidence
    records = records[~records["study"].isin(data.all_sites.studies.index)]
    rows = data.disease_axis.get_indices(later.diseases, later.disease_axis.identities)
    columns = data.microbe_axis.get_indices(later.microbes, later.microbe_axis.identities)
    rows, columns = rows[records["row"]], columns[records["column"]]
    mask = (rows >= 0) & (columns >= 0)
    hits = data.get_pair_names(rows[mask], columns[mask]).drop_duplicates().assign(is_hit=1)

    def list_genera(**options) -> pd.DataFrame:
        ranked = model.predict(include_implied=False, **options)
        ranked = ranked.assign(list_count=ranked["disease"].nunique())
        ranked = ranked[ranked["taxon_rank"] == "genus"]
        return ranked.merge(hits, how="left").fillna({"is_hit": 0})

    chance = list_genera(top=None).groupby("disease")["is_hit"].mean()
    for order in ("score", "specific"):
        top = list_genera(sort=order)
        list_count, hit_count = top["list_count"].iloc[0], top["is_hit"].sum()
        print(
            f"{order}: {list_count} lists; {hit_count:.0f} hits, "
            f"{hit_count / chance[top['disease']].sum():.1f} times chance; the top genus is in "
            f"{top['microbe'].value_counts().max() / list_count:.0%}",
            flush=True,
        )


PARTS = {
    "pairs": benchmark_pairs,
    "pairs-neural": benchmark_neural_pairs,
    "later": benchmark_later_studies,
    "bugsigdb-2024": lambda: benchmark_new_studies(EARLIER_DATASETS, ("bugsigdb-2024",)),
    "other-databases": lambda: benchmark_new_studies(("bugsigdb-2024",), EARLIER_DATASETS[:-1]),
    "new": lambda: benchmark_scenarios([name for name in CLASSICAL if name != "bmcmda"], repeats=3),
    "new-slow": lambda: benchmark_scenarios(["ensemble", "bmcmda", *NEURAL], folds=2),
    "drug-target": benchmark_drug_target,
    "ablation": benchmark_ablation,
    "specific": benchmark_sort_orders,
    "specific-2024": benchmark_later_specific_lists,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
