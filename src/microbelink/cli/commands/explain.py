"""The `explain` command."""

import click

from microbelink.cli.options import (
    DataRequest,
    add_data_options,
    add_output_option,
    add_seed_option,
    add_table_option,
)
from microbelink.cli.output import Output


@click.command()
@click.option("--disease", required=True, metavar="NAME", help="The pair's disease.")
@click.option("--microbe", required=True, metavar="NAME", help="The pair's microbe.")
@add_seed_option
@add_table_option("drivers", "related", "candidate", "direction", "reports", "evidence", "records")
@add_output_option
@add_data_options
def explain(data: DataRequest, output: Output, disease: str, microbe: str, seed: int) -> None:
    """Explain a candidate's score.

    The tables are drivers, related (the known links that support it, with their studies) and
    candidate; where the data names its studies, also direction (the drivers of the direction) and
    reports (the studies behind each driver). For a known pair, this gives its evidence.
    """
    from microbelink.analysis.explanation import explain

    output.write_result(explain(data.load(), disease, microbe, seed=seed))
