"""Every command from start to exit, and every Python entry point on data that is loaded."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from functools import cache, partial
from pathlib import Path
from shlex import split
from tempfile import TemporaryDirectory

from solvers import measure_plain_seconds
from timing import (
    COMMAND,
    Usage,
    measure_best_time,
    measure_best_times,
    measure_command,
    measure_usage,
    print_cells,
    print_header,
    print_row,
    report_failure,
    run_in_fresh_process,
)

import microbelink as ml

DISEASE, MICROBE = "Crohn's disease", "Rothia dentocariosa"
HITS = ["Escherichia coli", "Ruminococcus gnavus", "Faecalibacterium", "Roseburia", "Veillonella"]
ONE_DISEASE = 'predict combined-paper --disease "Colorectal cancer"'
COMMANDS = (
    "data list",
    "data fetch atlas",
    "data show atlas",
    "data export atlas -o atlas.xlsx",
    "predict example",
    ONE_DISEASE,
    "predict atlas",
    "predict atlas --model ease --all -o all.tsv",
    "evidence atlas",
    f'explain atlas --disease "{DISEASE}" --microbe "{MICROBE}"',
    "match hits.txt atlas",
    "report atlas -o report.html",
    "evaluate atlas",
    "tune atlas --model ease",
    "similarity diseases atlas -o diseases.tsv",
    "similarity microbes atlas -o microbes.tsv",
    "reproduce mnnmda --only table4",
)


@cache
def measure_line(line: str) -> Usage:
    with TemporaryDirectory() as directory:
        Path(directory, "hits.txt").write_text("\n".join(HITS))
        return measure_command(COMMAND, *split(line), cwd=directory, budget=1)


def time_commands(lines: tuple[str, ...] = COMMANDS) -> None:
    print_header("Command", "Time, s", "Peak, MB")
    for line in lines:
        with report_failure(line):
            print_cells(f"`{line}`", measure_line(line))


def time_reproductions() -> None:
    time_commands(("reproduce mnnmda -o out", "reproduce bmcmda -o out"))


def compare_workflows() -> None:
    print_header()
    with report_failure(job := "`--help`, beside `import numpy`"):
        baseline = measure_command(sys.executable, "-c", "import numpy", budget=1)
        print_row(job, baseline.seconds, measure_line("--help").seconds)
    with report_failure(
        job := "5-fold `evaluate` of `mnnmda` on combined-paper, beside one plain fit"
    ):
        data = ml.load("combined-paper")
        print_row(
            job,
            measure_plain_seconds(data.name),
            measure_best_time(lambda: ml.evaluate(data, "mnnmda"))[0],
        )
    with report_failure(job := f"The whole `{ONE_DISEASE}`, beside one plain fit"):
        print_row(job, measure_plain_seconds("combined-paper"), measure_line(ONE_DISEASE).seconds)
    with report_failure(job := "`report atlas`, beside `predict atlas`"):
        listing, page = measure_line("predict atlas"), measure_line("report atlas -o report.html")
        print_row(job, listing.seconds, page.seconds, _format_slowdown(listing, page))


def compare_jobs() -> None:
    print_header()
    _compare_jobs("evaluate combined-paper --model mnnmda --repeats 16")
    _compare_jobs("evaluate atlas --split studies --repeats 8")


def _compare_jobs(line: str) -> None:
    threads = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    run = partial(measure_command, COMMAND, *split(line))
    alone = partial(run, env=os.environ | dict.fromkeys(threads, "1"))
    (one, _), (two, _) = measure_best_times(alone, partial(run, "--jobs", 2), budget=100)
    with ThreadPoolExecutor(2) as pool:
        both, _ = measure_best_time(lambda: list(pool.map(lambda _: alone(), range(2))))
    check = f"two such single jobs at once reach {2 * one / both:.1f}"
    print_row(f"`{line} --jobs 2`, beside one job on one thread", one, two, check)


def _format_slowdown(baseline: Usage, ours: Usage) -> str:
    return f"{ours.seconds / baseline.seconds:.1f} times as long"


#: The calls that fit the ensemble are timed as commands. These take `ease`, to show their own cost.
CALLS = (
    'ml.load("atlas")',
    'ml.fetch("atlas")',
    "ml.list_datasets()",
    "ml.describe(data)",
    "ml.evidence(data)",
    'ml.with_new(data, "disease", "Kuru")',
    'ml.predict(data, "ease")',
    'ml.predict(data, "ease", top=None)',
    "ml.explain(data, DISEASE, MICROBE)",
    'ml.match(HITS, data, model="ease")',
    'ml.evaluate(data, "ease")',
    'ml.tune(data, "ease")',
    'ml.export_splits(data, "splits", negatives="balanced", folds=2)',
    "ml.disease_similarity(data)",
    "ml.microbe_similarity(data)",
    'ml.save(data.records, "records.xlsx")',
    'ml.write_report(data, "report.html", "ease")',
    'ml.reproduce("mnnmda", only="table1")',
)


def _measure_call(text: str, data: ml.Associations, directory: str) -> Usage:
    getattr(ml, text[len("ml.") : text.index("(")])  # Importing is not timed.
    with chdir(directory):
        return measure_usage(lambda: eval(text, globals(), {"data": data}))


def time_calls() -> None:
    data = ml.load("atlas")
    print_header("Call, with `data` = atlas", "Time, s", "Added peak, MB")
    with TemporaryDirectory() as directory:
        for text in CALLS:
            with report_failure(text):
                print_cells(f"`{text}`", run_in_fresh_process(_measure_call, text, data, directory))
