"""Measure `evidence`: agreement with later studies, calibration on shuffled data, and time."""

from time import process_time
from timeit import repeat

import numpy as np
import pandas as pd
from simulate import simulate_records
from timing import EARLIER_DATASETS, print_cells, print_header

import microbelink as ml

KEY = ["disease_id", "taxid", "body_site"]
SHUFFLE_COUNT = 20


def count_later_agreement(atlas, earlier):
    """Return the earlier consensus, with the later studies that agree and that disagree."""
    earlier_ids = {*earlier.studies.index, *earlier.studies["doi"].dropna()}
    studies = atlas.studies
    later_ids = studies.index[~studies.index.isin(earlier_ids) & ~studies["doi"].isin(earlier_ids)]
    later = atlas.select_records(atlas.evidence["study"].isin(later_ids).to_numpy())
    # Without subtypes, so that no report counts for several rows.
    consensus, votes = (
        ml.evidence(data, exact=True).evidence.query("disease_id != ''").dropna(subset=KEY)
        for data in (earlier, later)
    )
    table = consensus[consensus["direction"] != ""].merge(votes, on=KEY, suffixes=("", "_later"))
    agreeing = table["raised_later"].where(table["direction"] == "raised", table["lowered_later"])
    return table.assign(agreeing=agreeing, votes=table["raised_later"] + table["lowered_later"])


def flip_directions(atlas, rng):
    """Give each study's report of a microbe a random direction."""
    records = atlas.evidence
    reports = records.groupby(["study", "column"], dropna=False).ngroup().to_numpy()
    directions = rng.choice(["raised", "lowered"], reports.max() + 1)[reports]
    is_directed = records["direction"].isin(["raised", "lowered"])
    directions = records["direction"].astype("str").mask(is_directed, directions)
    return atlas.replace_evidence(records.assign(direction=directions))


def shuffle_diseases(atlas, rng):
    """Permute the diseases of the signatures within each site."""
    signatures = atlas.signatures
    rows = pd.Series(signatures.disease_indices).groupby(signatures.site_codes)
    rows = rows.transform(rng.permutation).to_numpy()[signatures.record_signatures]
    return atlas.replace_evidence(atlas.evidence.assign(row=rows))


def compute_family_rejection_rate(summary, column):
    """Return the fraction of diseases and sites with 6 or more studies that have a q < 0.05."""
    families = summary.groupby(["disease", "body_site"])
    return (families[column].min() < 0.05)[families["studies"].max() >= 6].mean()


def measure_cpu_time(data, disease):
    return min(
        repeat(lambda: ml.evidence(data, disease=disease), timer=process_time, number=1, repeat=2)
    )


def main():
    atlas, rng = ml.load("atlas"), np.random.default_rng(0)
    table = count_later_agreement(atlas, ml.load(*EARLIER_DATASETS))
    print_header("Earlier consensus", "Rows", "Later reports", "Agreeing")
    for condition in ("direction_q < 0.05", "direction_p < 0.05", "studies > 1", "studies == 1"):
        rows = table.query(f"votes > 0 and {condition}")
        votes = rows["votes"].sum()
        print_cells(condition, len(rows), votes, f"{rows['agreeing'].sum() / votes:.1%}")

    rates = []
    for _ in range(SHUFFLE_COUNT):
        flipped = ml.evidence(flip_directions(atlas, rng)).evidence
        shuffled = ml.evidence(shuffle_diseases(atlas, rng)).evidence
        p_values = flipped["direction_p"][flipped["raised"] + flipped["lowered"] >= 6]
        rates.append(
            {
                "direction_p < 0.05, of all rows": (flipped["direction_p"].dropna() < 0.05).mean(),
                "direction_p < 0.05, of rows with 6+ studies": (p_values < 0.05).mean(),
                "Any direction_q < 0.05": compute_family_rejection_rate(flipped, "direction_q"),
                "Any specificity_q < 0.05": compute_family_rejection_rate(
                    shuffled, "specificity_q"
                ),
            }
        )
    print_header("On shuffled data", "Rate")
    for name, rate in pd.DataFrame(rates).mean().items():
        print_cells(name, f"{rate:.2%}")

    print_header("Data", "Records", "All diseases, CPU s", "One disease, CPU s")
    tenfold = ml.load(pd.concat([simulate_records("tenfold", seed) for seed in range(2)]))
    for name, data in (("atlas", atlas), ("simulated", tenfold)):
        disease = data.diseases[data.degrees("disease").argmax()]
        times = [measure_cpu_time(data, query) for query in (None, disease)]
        print_cells(name, f"{len(data.evidence):,}", *(f"{seconds:.2g}" for seconds in times))


if __name__ == "__main__":
    main()
