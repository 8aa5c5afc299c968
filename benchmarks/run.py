"""Time everything, with peak memory, and print Markdown tables.

python benchmarks/run.py [PART...]

With no part it runs the usual ones; `all` adds the long ones. It needs MICROBELINK_DATA, a Unix
system and the test group. A row that fails is marked, and the exit status is then 1.
"""

import argparse
import pkgutil
import sys
import time
from contextlib import nullcontext

from timing import disable_cache, failures, report_failure

DEFAULT_PARTS = {
    "latency": "latency:main",
    "solvers": "solvers:main",
    "workflows": "commands:compare_workflows",
    "growth": "sizes:time_growth",
    "similarity": "similarity:main",
    "commands": "commands:time_commands",
    "calls": "commands:time_calls",
    "shapes": "sizes:time_shapes",
    "networks": "sizes:time_networks",
    "tenfold": "sizes:time_tenfold",
    "large": "sizes:time_large",
}
LONG_PARTS = {
    "jobs": "commands:compare_jobs",
    "reading": "reading:main",
    "page": "report:main",
    "reproductions": "commands:time_reproductions",
    "slow": "sizes:time_slow",
    "gpu": "sizes:compare_devices",
}
CACHED_PARTS = ("latency", "reading")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"Usual: {', '.join(DEFAULT_PARTS)}.\nLong: {', '.join(LONG_PARTS)}.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("parts", nargs="*", metavar="PART")
    requested, parts = parser.parse_args().parts or list(DEFAULT_PARTS), DEFAULT_PARTS | LONG_PARTS
    if unknown := set(requested) - {*parts, "all"}:
        parser.error(f"no part is named {min(unknown)}. Choose from all, {', '.join(parts)}.")
    for part in parts if "all" in requested else requested:
        print(f"\n## {part}", flush=True)
        started = time.perf_counter()
        # The other parts repeat a job and keep its best time, which would be that of a cache hit.
        with report_failure(part), nullcontext() if part in CACHED_PARTS else disable_cache():
            pkgutil.resolve_name(parts[part])()
        print(f"\n<!-- {part} took {time.perf_counter() - started:.0f} s -->", flush=True)
    if failures:
        sys.exit(f"Failed: {'; '.join(failures)}")


if __name__ == "__main__":
    main()
