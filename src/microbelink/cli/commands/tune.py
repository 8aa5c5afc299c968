"""The `tune` command."""

from typing import Any

import click

from microbelink.cli.options import (
    DataRequest,
    add_data_options,
    add_evaluation_options,
    add_output_option,
    add_table_option,
)
from microbelink.cli.output import Output
from microbelink.cli.settings import parse_grid


@click.command()
@click.option("--model", required=True, metavar="NAME", help="The model to tune.")
@click.option(
    "--grid",
    multiple=True,
    metavar="KEY=V1,V2",
    help="Values to try. Repeat for several parameters.  [default: the model's own grid]",
)
@click.option(
    "--metric",
    default="aupr",
    show_default=True,
    help="Choose by aupr, auroc, recall_at_20 or signature_ap.",
)
@add_evaluation_options
@add_table_option("summary", "differences", "folds", "curves", "grid", "signatures")
@add_output_option
@add_data_options
def tune(data: DataRequest, output: Output, grid: tuple[str, ...], **options: Any) -> None:
    """Search for a model's best parameters, and test the search."""
    from microbelink.evaluation.tuning import tune

    values = parse_grid(grid)
    output.write_result(tune(data.load(), grid=values, **options))
