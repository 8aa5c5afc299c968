"""The `evidence` command."""

from typing import Any

import click

from microbelink.cli.options import (
    DataRequest,
    add_data_options,
    add_table_option,
    make_output_option,
)
from microbelink.cli.output import Output


@click.command()
@click.option("--disease", multiple=True, metavar="NAME", help="Only this disease.")
@click.option("--microbe", multiple=True, metavar="NAME", help="Only this microbe.")
@click.option("--exact", is_flag=True, help="Do not count the studies of a disease's subtypes.")
@click.option(
    "--direction", type=click.Choice(["raised", "lowered"]), help="Only rows with this consensus."
)
@add_table_option("evidence", "records", "studies", "similar_diseases")
@make_output_option(".gmt", ".bib", ".ris")
@add_data_options
def evidence(data: DataRequest, output: Output, **query: Any) -> None:
    """List what is already known, best supported first.

    For each pair and body site: how many studies found the microbe raised and lowered, their
    consensus, and whether other diseases share it. -o also writes the taxon sets (.gmt) or the
    references (.bib, .ris).
    """
    from microbelink.analysis.evidence import evidence

    output.write_result(evidence(data.load(), **query), preview=True)
