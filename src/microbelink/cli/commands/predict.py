"""The `predict` command."""

from typing import Any

import click

from microbelink.cli.options import (
    DataRequest,
    add_data_options,
    add_device_option,
    add_model_options,
    add_output_option,
)
from microbelink.cli.output import Output


@click.command()
@click.option("--disease", multiple=True, metavar="NAME", help="Rank microbes for this disease.")
@click.option("--microbe", multiple=True, metavar="NAME", help="Rank diseases for this microbe.")
@click.option("--top", type=click.IntRange(min=1), help="Candidates in each list.  [default: 10]")
@click.option("--all", "list_all", is_flag=True, help="List every unknown pair, implied or not.")
@click.option(
    "--sort",
    type=click.Choice(["score", "specific"]),
    default="score",
    show_default=True,
    help="specific: only what is particular to the disease; the list may be short.",
)
@click.option(
    "--direction",
    type=click.Choice(["raised", "lowered"]),
    help="List only the candidates with this predicted direction.",
)
@click.option(
    "--include-implied",
    is_flag=True,
    help="Also list taxa above genus, and pairs that a lower taxon, subtype or synonym implies.",
)
@add_model_options
@add_device_option
@add_output_option
@add_data_options
def predict(
    data: DataRequest, output: Output, top: int | None, list_all: bool, model: str, **options: Any
) -> None:
    """Rank the unknown pairs that are new and testable.

    DATA is a file, - for standard input, or a data set's name; several are pooled. Without
    --disease or --microbe, every disease gets a list.
    """
    from microbelink.analysis.prediction import predict

    if list_all and top is not None:
        raise click.UsageError("Give --top or --all, not both.")
    options["include_implied"] |= list_all
    output.write_result(predict(data.load(), model, top=None if list_all else top or 10, **options))
