"""The `reproduce` command."""

from typing import Any

import click

from microbelink.cli.options import (
    add_device_option,
    add_jobs_option,
    add_seed_option,
)
from microbelink.cli.output import Output, print_notes
from microbelink.reproduction.choices import PARTS

_PARTS = " ".join(f"Of {paper}: {', '.join(parts)}." for paper, parts in PARTS.items())


@click.command()
@click.argument("paper", type=click.Choice(list(PARTS), case_sensitive=False))
@click.option(
    "-o",
    "--output",
    "folder",
    metavar="DIRECTORY",
    help="A new directory for the page, the tables and the figures.",
)
@click.option("--only", multiple=True, metavar="PART", help=f"Repeat for several. {_PARTS}")
@click.option(
    "--repeats",
    type=click.IntRange(min=1),
    help="Of each cross-validation.  [default: 10 for mnnmda, 1 for bmcmda]",
)
@click.option("--neural", is_flag=True, help="Also run GATMDA and KGNMDA; slow, needs PyTorch.")
@click.option("--disease-similarity", metavar="FILE", help="For HMDAD; adds one row.")
@click.option("--microbe-similarity", metavar="FILE", help="For HMDAD; adds one row.")
@add_seed_option
@add_jobs_option
@add_device_option
def reproduce(paper: str, folder: str | None, **options: Any) -> None:
    """Run a paper's experiments again, as published and leak-free.

    Prints each of the paper's figures beside ours, and whether it is reproduced. A whole paper
    takes a few minutes.
    """
    from microbelink.reproduction.runner import reproduce

    Output().write_result(reproduce(paper, folder, **options))
    if folder is not None:
        print_notes(f"Wrote {folder}. Start with its README.md.")
