"""The `similarity` command."""

from typing import Any

import click

from microbelink.cli.options import (
    DataRequest,
    add_data_options,
    add_output_option,
    add_table_option,
)
from microbelink.cli.output import Output


@click.group()
def similarity() -> None:
    """Build a similarity matrix of diseases or of microbes."""


@similarity.command()
@click.option("--disease-genes", metavar="FILE", help="DisGeNET's table, or disease and gene.")
@click.option("--gene-network", metavar="FILE", help="HumanNet, or two genes and a score.")
@add_table_option("similarity", "coverage")
@add_output_option
@add_data_options
def diseases(data: DataRequest, output: Output, **tables: Any) -> None:
    """Compute disease similarity from genes, or without them from the ontology."""
    from microbelink.similarity.build import disease_similarity

    resolver_options = {key: data.options[key] for key in ("ontology", "mapping")}
    output.write_result(disease_similarity(data.load(), **tables, **resolver_options))


@similarity.command()
@click.option("--gene-families", metavar="FILE", help="STRING's species.mappings or COG.mappings.")
@click.option("--family-links", metavar="FILE", help="STRING's COG.links.")
@click.option("--min-score", type=float, metavar="N", help="Drop links with a lower score.")
@add_table_option("similarity", "coverage")
@add_output_option
@add_data_options
def microbes(data: DataRequest, output: Output, **tables: Any) -> None:
    """Compute microbe similarity from gene families, or without them from the taxonomy."""
    from microbelink.similarity.build import microbe_similarity

    resolver_options = {key: data.options[key] for key in ("taxonomy", "mapping")}
    output.write_result(microbe_similarity(data.load(), **tables, **resolver_options))
