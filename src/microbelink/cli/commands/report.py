"""The `report` command."""

from typing import Any

import click

from microbelink.cli.options import (
    DataRequest,
    add_data_options,
    add_device_option,
    add_jobs_option,
    add_model_options,
)
from microbelink.cli.output import check_output, print_notes


@click.command()
@click.option("-o", "--output", "path", required=True, metavar="FILE", help="The .html to write.")
@click.option("--disease", metavar="NAME", help="The initial disease.  [default: most links]")
@click.option("--title", help="The page's heading.")
@add_model_options
@add_jobs_option
@add_device_option
@add_data_options
def report(data: DataRequest, path: str, **options: Any) -> None:
    """Write one HTML page to explore and to share.

    It works offline, and holds the candidates with their reasons, the known evidence, and a
    back-test that says how far to trust the model on this DATA.
    """
    from microbelink.report.html import PAGE_FORMATS
    from microbelink.report.report_page import write_report

    check_output(path, PAGE_FORMATS)
    back_test = write_report(data.load(), path, **options)
    print_notes(*back_test.notes, f"Wrote {path}.")
