"""Time reading and resolving a million-row CSV against `pandas.read_csv`, and loading `atlas`.

The target is a ratio of at least 0.2, that is, within five times the baseline. The name indexes are
loaded before timing starts. The `atlas` rows need a local copy of its files.
"""

import gzip
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from timing import disable_cache, measure_best_time, print_header, print_row

import microbelink as ml

ROWS = 1_000_000


def make_synthetic_table(seed: int = 0) -> pd.DataFrame:
    """Make records of real names, numbered strains and subtypes, from 20,000 studies."""
    rng, example = np.random.default_rng(seed), ml.load("example")
    diseases = [
        *example.diseases,
        *(f"{name} type {n}" for name in example.diseases for n in range(15)),
    ]
    microbes = [
        *example.microbes,
        *(f"{name} sp. X{n}" for name in example.microbes for n in range(30)),
    ]
    study = rng.integers(20_000, size=ROWS)
    return pd.DataFrame(
        {
            "disease": np.array(diseases, dtype=object)[study % len(diseases)],
            "microbe": rng.choice(np.array(microbes, dtype=object), ROWS),
            "pmid": 20_000_000 + study,
            "year": 2005 + study % 18,
            "direction": rng.choice(["increased", "decreased"], ROWS),
            "body_site": np.array(["Feces", "Stool", "Saliva", "Skin swab"])[study % 4],
        }
    )


def print_load_row(job: str, baseline: float, seconds: float, data: ml.Associations) -> None:
    check = f"{data.shape[0]:,} × {data.shape[1]:,}, {len(data.evidence):,} records"
    print(
        f"| {job} | {baseline:.3g} | {seconds:.3g} | {baseline / seconds:.2f} | {check} |",
        flush=True,
    )


def read_with_pandas(paths: list[Path]) -> None:
    for path in paths:
        if path.suffix == ".xlsx":
            pd.read_excel(path, sheet_name=None, engine="calamine")
        else:
            pd.read_csv(path, sep="," if path.suffix == ".csv" else "\t")


def load_uncached(*paths: Path) -> ml.Associations:
    with disable_cache():
        return ml.load(*paths)


def get_load_error(path: Path) -> str:
    try:
        ml.load(path)
    except ml.InputError as error:
        return str(error).removeprefix(f"{path} ").partition(", the")[0]
    raise AssertionError(f"{path} was read")


def benchmark_size_limit(directory: Path) -> None:
    """Time the error for a gzipped 2 GB table against decompressing up to the size limit."""
    gzip_path = directory / "huge.csv.gz"
    gzip_path.write_bytes(gzip.compress(b"Gout,Dorea,12345\n" * 2**20) * 121)

    def decompress_to_limit() -> None:
        with gzip.open(gzip_path) as stream:
            stream.seek(2**30)

    baseline, _ = measure_best_time(decompress_to_limit)
    print_row(
        "Refusing 2 GB, gzipped", baseline, *measure_best_time(partial(get_load_error, gzip_path))
    )


def main() -> None:
    table = make_synthetic_table()
    jobs = {
        "A million pairs": table.iloc[:, :2],
        "A million records with evidence": table,
        "The same, with a column of row numbers": table.reset_index(),
    }
    print_header()
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "table.csv")
        for job, columns in jobs.items():
            columns.to_csv(path, index=False)
            baseline, _ = measure_best_time(partial(pd.read_csv, path))
            print_load_row(
                job, baseline, *measure_best_time(partial(load_uncached, path), budget=5)
            )
        benchmark_size_limit(Path(directory))
    if ml.list_datasets().set_index("name").loc["atlas", "offline"]:
        paths = list(map(Path, ml.fetch("atlas")["file"]))
        baseline, _ = measure_best_time(partial(read_with_pandas, paths))
        print_load_row(
            "`atlas`, from its exports",
            baseline,
            *measure_best_time(partial(load_uncached, *paths)),
        )
        print_load_row(
            "`atlas`, from the cache",
            baseline,
            *measure_best_time(partial(ml.load, "atlas"), budget=5),
        )


if __name__ == "__main__":
    main()
