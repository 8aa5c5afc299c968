"""Measure the report's build time relative to `predict`, its size and its latency in a browser.

python benchmarks/report.py [DATA]. It needs chromium on PATH. Times are CPU times, so other
load on the machine has little effect.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright
from timing import COMMAND, print_cells, print_header

#: The slowest of these is reported: one letter matches the most, and a typo is searched twice.
QUERIES = ["a", "s", "bact", "crohn", "e coli", "akermansia mucinifila"]


def measure_command_seconds(*arguments: str) -> float:
    before = os.times()
    subprocess.run([COMMAND, *arguments], check=True, capture_output=True)
    after = os.times()
    return sum(
        getattr(after, field) - getattr(before, field)
        for field in ("children_user", "children_system")
    )


def measure_browser_seconds(path: Path) -> tuple[float, float]:
    """Return the CPU time of the page load and of the slowest search."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        session = page.context.new_cdp_session(page)
        session.send("Performance.enable", {"timeDomain": "threadTicks"})

        def get_task_seconds() -> float:
            page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            metrics = session.send("Performance.getMetrics")["metrics"]
            return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")

        page.goto(path.as_uri())
        page.wait_for_selector("body:not([aria-busy])")
        load_seconds, search_seconds = get_task_seconds(), []
        page.focus("#search")
        for query in QUERIES:
            page.fill("#search", "")
            before = get_task_seconds()
            page.keyboard.insert_text(query)
            search_seconds.append(get_task_seconds() - before)
        return load_seconds, max(search_seconds)


def main(data: str = "atlas") -> None:
    with TemporaryDirectory() as directory:
        path = Path(directory, "report.html")
        predict = min(measure_command_seconds("predict", data) for _ in range(3))
        report = measure_command_seconds("report", data, "-o", str(path))
        load_seconds, search = measure_browser_seconds(path)
        times = (f"{value:.1f}" for value in (predict, report, report / predict))
        size = f"{path.stat().st_size / 1e6:.1f}"
        titles = "`predict`, s", "`report`, s", "Ratio", "Size, MB", "Opening, s", "Search, ms"
        print_header("Data", *titles)
        print_cells(f"`{data}`", *times, size, f"{load_seconds:.1f}", f"{search * 1e3:.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
