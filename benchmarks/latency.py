"""The default workflow beside importing its libraries, and at ten times the size of the atlas."""

import compileall
import os
import sys
from pathlib import Path
from shlex import quote, split
from statistics import median
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pandas as pd
import simulate
from timing import COMMAND, Usage, measure_command, print_cells, print_header, report_failure

import microbelink as ml

BASELINE = "import pandas, scipy.sparse, pyarrow"
ROUND_COUNT = 5
WORKFLOW = {
    "predict --disease": "predict {data} --disease {disease}",
    "predict": "predict {data}",
    "explain": "explain {data} --disease {disease} --microbe {microbe}",
    "evidence --disease": "evidence {data} --disease {disease}",
    "evidence": "evidence {data}",
    "match --disease": "match {hits} {data} --disease {disease}",
    "report": "report {data} -o report.html",
}


class Workspace:
    """A data source with arguments for its commands, and a cache of its own."""

    def __init__(self, source: str, parent_directory: Path) -> None:
        self.directory = Path(mkdtemp(dir=parent_directory))
        self.data = data = ml.load(source)
        row = data.degrees("disease").argmax()
        is_known = data.matrix[[row]].toarray()[0] > 0
        self.arguments = {
            "data": source,
            "disease": data.diseases[row],
            "microbe": data.microbes[(data.degrees("microbe") * ~is_known).argmax()],
            "hits": self.write_hits(hit_count=30, row_count=200),
        }
        self.reset_cache()

    def write_hits(self, hit_count: int, row_count: int) -> str:
        """Write a DESeq2 table of the most reported microbes, and return its file name."""
        rng = np.random.default_rng(0)
        names = self.data.microbes[np.argsort(-self.data.degrees("microbe"))[:row_count]]
        table = pd.DataFrame({"taxon": names, "log2FoldChange": rng.normal(size=row_count)})
        table["padj"] = np.where(rng.permutation(row_count) < hit_count, 0.01, 0.5)
        table.to_csv(path := self.directory / f"hits-{hit_count}.csv", index=False)
        return path.name

    def reset_cache(self) -> None:
        self.environment = os.environ | {"MICROBELINK_CACHE": mkdtemp(dir=self.directory)}

    def measure_line(self, line: str, **arguments: str) -> Usage:
        quoted = {key: quote(value) for key, value in (self.arguments | arguments).items()}
        words = split(line.format(**quoted))
        return measure_command(COMMAND, *words, cwd=self.directory, env=self.environment)


def compare_with_imports(atlas: Workspace) -> None:
    predict, match = WORKFLOW["predict --disease"], WORKFLOW["match --disease"]
    rounds = []
    for _ in range(ROUND_COUNT):
        atlas.reset_cache()
        ratios = {}
        for job, line in (
            ("First `predict atlas --disease X`, with an empty cache", predict),
            ("Repeated `predict atlas --disease X`", predict),
            ("`match` with new hits", match),
            ("Repeated `match`", match),
        ):
            baseline = measure_command(sys.executable, "-c", BASELINE).seconds
            seconds = atlas.measure_line(line).seconds
            ratios[job] = baseline, seconds, seconds / baseline
        rounds.append(ratios)
    print_header("Command", "Imports, s", "Command, s", "Times as long")
    for job in rounds[0]:
        columns = zip(*(ratios[job] for ratios in rounds), strict=True)
        print_cells(job, *(f"{median(column):.2f}" for column in columns))


def compare_sizes(atlas: Workspace, tenfold: Workspace) -> None:
    print_header("Command", "Atlas, s", "Ten times the atlas, s", "Times as long", "Peak, MB")
    atlas.reset_cache()
    lines = {f"`{job}`": line for job, line in WORKFLOW.items()}
    for job, line in {"First `predict --disease`": WORKFLOW["predict --disease"], **lines}.items():
        with report_failure(job):
            small, large = atlas.measure_line(line), tenfold.measure_line(line)
            values = small.seconds, large.seconds, large.seconds / small.seconds
            print_cells(job, *(f"{value:.1f}" for value in values), f"{large.megabytes:,.0f}")


def time_large_inputs(tenfold: Workspace, wide_path: str) -> None:
    print_header("Command", "Time, s", "Peak, MB")
    hits = tenfold.write_hits(hit_count=5000, row_count=10_000)
    tenfold.reset_cache()
    first = f"First `match`, 5,000 hits and {len(tenfold.data.evidence):,} records"
    for job in (first, "The same, repeated"):
        with report_failure(job):
            print_cells(job, tenfold.measure_line(WORKFLOW["match --disease"], hits=hits))
    with report_failure(job := "`data export --matrix`, 73 million cells to TSV"):
        line = "data export {data} --matrix -o matrix.tsv"
        print_cells(job, tenfold.measure_line(line, data=wide_path))


def main() -> None:
    # pip compiles the libraries, but not an editable install.
    compileall.compile_dir(Path(ml.__file__).parent, quiet=1)
    with TemporaryDirectory() as name:
        directory = Path(name)
        atlas = Workspace("atlas", directory)
        compare_with_imports(atlas)
        tenfold = Workspace(
            simulate.write_records("tenfold-atlas", directory / "tenfold-atlas.tsv"), directory
        )
        compare_sizes(atlas, tenfold)
        time_large_inputs(tenfold, simulate.write_records("wide", directory / "wide.tsv"))
