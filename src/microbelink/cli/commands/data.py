"""The `data` command."""

import click

from microbelink.cli.options import (
    DataRequest,
    add_data_options,
    add_output_option,
    add_table_option,
)
from microbelink.cli.output import Output


@click.group()
def data() -> None:
    """List, inspect, download and export data."""


@data.command("list")
@add_output_option
def list_catalog(output: Output) -> None:
    """List the data sets that are available by name."""
    from microbelink.datasets.catalog import list_datasets

    output.write_result(list_datasets())


@data.command()
@add_table_option(
    "summary", "diseases", "microbes", "merged", "unresolved", "not_diseases", "skipped"
)
@add_output_option
@add_data_options
def show(data: DataRequest, output: Output) -> None:
    """Summarize DATA, and show how its names were resolved."""
    from microbelink.datasets.summary import describe

    associations = data.load()
    output.write_result(describe(associations))


@data.command()
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def fetch(names: tuple[str, ...]) -> None:
    """Download data sets into the cache, for use offline."""
    from microbelink.datasets.catalog import fetch

    Output().write_result(fetch(*names))


@data.command()
@click.option(
    "--matrix", is_flag=True, help="A diseases × microbes matrix, instead of one row per record."
)
@add_output_option
@add_data_options
def export(data: DataRequest, output: Output, matrix: bool) -> None:
    """Write DATA as one table that can be read back."""
    from microbelink.preprocessing.build import to_export_matrix, to_export_table

    associations = data.load()
    output.write_result((to_export_matrix if matrix else to_export_table)(associations))
