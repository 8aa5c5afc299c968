"""The `match` command."""

from pathlib import Path
from typing import Any

import click

from microbelink.cli.options import (
    DataRequest,
    add_data_options,
    add_model_options,
    add_table_option,
)
from microbelink.cli.output import Output, check_output, print_notes


@click.command()
@click.argument("hits")
@click.option(
    "--disease",
    metavar="NAME",
    multiple=True,
    help="Compare each hit with this disease's studies. Repeat to pool several.",
)
@click.option("--exact", is_flag=True, help="Do not count a subtype's studies for its disease.")
@click.option(
    "--sets",
    metavar="FILE.gmt|traits",
    help="The sets to test for enrichment.  [default: each disease's raised and lowered taxa]",
)
@click.option("--contrast", metavar="NAME", help="The covariate, level or class of the disease.")
@click.option("--control", metavar="LEVEL", help="The level or class of the control group.")
@click.option(
    "--max-q",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="Q",
    help="The cutoff for significance.  [default: that of the program]",
)
@click.option("--reverse", is_flag=True, help="Swap raised and lowered.")
@click.option("--hits-column", metavar="NAME", help="The column of taxa in HITS.")
@click.option("--significance-column", metavar="NAME", help="The column of q-values in HITS.")
@click.option("--effect-column", metavar="NAME", help="The column of signed effects in HITS.")
@click.option("--comparison-column", metavar="NAME", help="The column that names comparisons.")
@click.option("--hits-sheet", metavar="NAME", help="The sheet of HITS, if it is a workbook.")
@click.option(
    "--top",
    type=click.IntRange(min=0),
    default=20,
    show_default=True,
    metavar="N",
    help="The number of microbes to test next; 0 omits them.",
)
@add_model_options
@add_table_option("ranking", "hits", "next", "enrichment", "studies", "records", "missed")
@click.option(
    "-o",
    "--output",
    "path",
    metavar="FILE",
    help="Write an .html page; a .tsv, .csv, .json, .xlsx or .parquet file; or the studies as "
    ".bib or .ris.",
)
@add_data_options
def match(
    hits: str, data: DataRequest, path: str | None, table: str | None, **options: Any
) -> None:
    """Compare one study's hits with earlier studies.

    HITS is a list of taxa, or a whole differential-abundance result, such as that of MaAsLin,
    ANCOM-BC, DESeq2 or LEfSe. Give the samples' body site with --site; otherwise all sites are
    used, unless the hits identify one.

    The tables are ranking (of diseases), hits, next, enrichment and studies; with --disease, also
    records and missed. --table hits gives each hit's status, and -o hits.html all as one page.
    """
    from microbelink.matching.pipeline import match
    from microbelink.matching.result import MATCH_FORMATS

    is_page = path is not None and _is_page_path(path)
    output = Output(None if is_page else path, table, MATCH_FORMATS)
    result = match(hits, data.load(), **options)
    if path is not None and is_page:
        from microbelink.report.match_page import write_match_page

        print_notes(*result.notes)
        write_match_page(result, path)
    else:
        output.write_result(result, preview=True)


def _is_page_path(path: str) -> bool:
    from microbelink.matching.result import MATCH_FORMATS
    from microbelink.report.html import PAGE_FORMATS

    check_output(path, MATCH_FORMATS + PAGE_FORMATS)
    return Path(path).suffix.lower() in PAGE_FORMATS
