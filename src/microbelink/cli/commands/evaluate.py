"""The `evaluate` command."""

from typing import Any

import click

from microbelink.cli.options import (
    MODEL_HELP,
    SPLIT_KEYS,
    DataRequest,
    add_data_options,
    add_evaluation_options,
    add_output_option,
    add_table_option,
)
from microbelink.cli.output import Output
from microbelink.models.choices import DEFAULT_MODEL

_FIT_KEYS = ("models", "test", "settings", "jobs", "scheduler", "device", "allow_leak")


@click.command()
@click.option(
    "--model",
    "models",
    multiple=True,
    default=[DEFAULT_MODEL],
    show_default=True,
    metavar="NAME",
    help=f"{MODEL_HELP} Repeat for several.",
)
@click.option(
    "--test",
    multiple=True,
    metavar="DATA",
    help="Train on all of DATA, and test on the studies of this data that it lacks.",
)
@add_evaluation_options
@click.option("--k", type=click.IntRange(min=1), default=20, help="A second cutoff, besides 20.")
@click.option("--export-splits", metavar="DIRECTORY", help="Write the folds for another program.")
@click.option(
    "--grade", metavar="DIRECTORY", help="Grade that program's scores in such a directory."
)
@add_table_option("summary", "differences", "folds", "curves", "signatures", "reliability")
@add_output_option
@add_data_options
def evaluate(
    data: DataRequest, output: Output, export_splits: str | None, grade: str | None, **options: Any
) -> None:
    """Test models on held-out studies or links, beside baselines."""
    from microbelink.evaluation import exchange
    from microbelink.evaluation.cross_validation import evaluate

    if grade:
        _reject_options("--grade", "export_splits", *_FIT_KEYS, *SPLIT_KEYS)
    elif export_splits:
        _reject_options("--export-splits", "k", "table", "baseline", *_FIT_KEYS)
    elif options["test"]:
        _reject_options("--test", "split", "year", "folds", "repeats")
    associations = data.load()
    if grade:
        output.write_result(
            exchange.grade_splits(associations, grade, options["k"], options["baseline"])
        )
    elif export_splits:
        split_options = {key: options[key] for key in SPLIT_KEYS}
        output.write_result(exchange.export_splits(associations, export_splits, **split_options))
    else:
        options["test"] = data.load_test_data(options["test"]) if options["test"] else None
        output.write_result(evaluate(associations, **options))


def _reject_options(flag: str, *names: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name in names and source != click.core.ParameterSource.DEFAULT:
            raise click.UsageError(f"{option.opts[0]} has no effect with {flag}. Remove it.")
