"""Options that several commands share. Each is a decorator."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce, wraps
from typing import TYPE_CHECKING, Any

import click

from microbelink.cli.output import Output, print_notes
from microbelink.cli.settings import parse_settings
from microbelink.model_selection.choices import NEGATIVES, SPLITS
from microbelink.models.choices import DEFAULT_MODEL, MODELS

if TYPE_CHECKING:
    from microbelink.core.associations import Associations

type Callback = Callable[..., None]
type Decorator = Callable[[Callback], Callback]

MODEL_HELP = f"{', '.join(MODELS)}, or package.module:Class."
SPLIT_KEYS = ("split", "negatives", "folds", "repeats", "year", "seed")

#: Each option sets the keyword of `load` with the same name.
_LOAD_OPTIONS: dict[str, dict[str, Any]] = {
    "--site": {
        "multiple": True,
        "metavar": "SITE",
        "help": "Use only evidence from this body site: gut, oral, airway, skin, vaginal...",
    },
    "--years": {"metavar": "A:B", "help": "Use only evidence from these years, both included."},
    "--taxon-rank": {
        "metavar": "RANK",
        "help": "Roll lower taxa up to this rank, such as genus, and drop higher ones.",
    },
    "--keep-all": {
        "is_flag": True,
        "help": "Keep every database record: other hosts, non-diseases, duplicates...",
    },
    "--merge/--no-merge": {"default": True, "help": "Merge the names of one taxon or disease."},
    "--resolve/--no-resolve": {"default": True, "help": "Look names up in NCBI and MONDO."},
    "--mapping": {"metavar": "FILE", "help": "A table of name and same_as; overrides the lookup."},
    "--taxonomy": {"metavar": "PATH", "help": "An NCBI taxdump, instead of the built-in one."},
    "--ontology": {"metavar": "FILE", "help": "An OBO file of diseases, instead of MONDO."},
    "--rows": {
        "type": click.Choice(["diseases", "microbes"]),
        "help": "What a matrix's rows are.",
    },
    "--sheet": {"metavar": "NAME", "help": "A workbook's sheet, or a .mat file's variable."},
    "--disease-column": {"metavar": "NAME", "help": "The column of diseases."},
    "--microbe-column": {"metavar": "NAME", "help": "The column of microbes."},
    "--label-column": {"metavar": "NAME", "help": "The column of 1, 0 and -1."},
    "--disease-similarity": {"metavar": "FILE", "help": "A labeled matrix, from 0 to 1."},
    "--microbe-similarity": {"metavar": "FILE", "help": "A labeled matrix, from 0 to 1."},
}


@dataclass(frozen=True)
class DataRequest:
    """DATA and its options, which a command loads after it has validated its other arguments."""

    sources: tuple[str, ...]
    options: dict[str, Any]

    def load(self) -> Associations:
        from microbelink.datasets.load import load

        associations = load(*self.sources, **self.options)
        print_notes(*associations.notes)
        return associations

    def load_test_data(self, sources: tuple[str, ...]) -> Associations:
        """Read `sources` as DATA is read, without its filters and similarities."""
        from microbelink.datasets.load import load

        omitted = ("site", "years", "disease_similarity", "microbe_similarity")
        options = {key: value for key, value in self.options.items() if key not in omitted}
        return load(*sources, **options)


def _combine_decorators(*decorators: Decorator) -> Decorator:
    return lambda callback: reduce(lambda inner, outer: outer(inner), decorators[::-1], callback)


def add_data_options(callback: Callback) -> Callback:
    """Add DATA... and the options of `load`. `callback` receives them as `data`."""
    keys = [flag.split("/")[0][2:].replace("-", "_") for flag in _LOAD_OPTIONS]

    @wraps(callback)
    def call_with_data(sources: tuple[str, ...], verbose: bool, **options: Any) -> None:
        load_options = {key: options.pop(key) for key in keys}
        callback(data=DataRequest(sources, load_options), **options)

    return _combine_decorators(
        click.argument("sources", nargs=-1, required=True, metavar="DATA..."),
        *(click.option(flag, **attributes) for flag, attributes in _LOAD_OPTIONS.items()),
        click.option("--verbose", is_flag=True, help="Also print how the data was loaded."),
    )(call_with_data)


def make_output_option(*extra_formats: str) -> Decorator:
    """Add -o, validated before the callback runs. The callback receives it as `output`."""
    formats = (".tsv", ".csv", ".json", ".xlsx", ".parquet", *extra_formats)
    description = f"Write a {', '.join(formats[:-1])} or {formats[-1]} file."

    def add_option(callback: Callback) -> Callback:
        @wraps(callback)
        def call_with_output(path: str | None, table: str | None = None, **options: Any) -> None:
            callback(output=Output(path, table, formats), **options)

        option = click.option("-o", "--output", "path", metavar="FILE", help=description)
        return option(call_with_output)

    return add_option


add_output_option = make_output_option()


def add_table_option(*names: str) -> Decorator:
    """Add --table. Its value is validated against `names` before any work starts."""
    return click.option(
        "--table", type=click.Choice(names), help="Which of the result's tables to print or write."
    )


add_model_option = click.option(
    "--model", default=DEFAULT_MODEL, show_default=True, metavar="NAME", help=MODEL_HELP
)
add_settings_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="[MODEL.]KEY=VALUE",
    callback=lambda _context, _parameter, assignments: parse_settings(assignments),
    help="A model's parameter. Repeat for several.",
)
add_seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="The random seed."
)
add_model_options = _combine_decorators(add_model_option, add_settings_option, add_seed_option)
add_device_option = click.option(
    "--device", default="cpu", show_default=True, help="cuda runs the solvers through PyTorch."
)
add_jobs_option = click.option(
    "--jobs", type=int, default=1, show_default=True, help="Local workers; -1 for every core."
)
add_evaluation_options = _combine_decorators(
    click.option(
        "--split",
        type=click.Choice(SPLITS, case_sensitive=False),
        help="What is held out. cvs1 to cvs3 are the MNNMDA authors' protocols.  "
        "[default: studies if DATA names them, else pairs]",
    ),
    click.option(
        "--baseline",
        metavar="MODEL",
        help="The model that gains and intervals refer to.  [default: the strongest baseline]",
    ),
    click.option("--year", type=int, help="With --split time: the last year to train on."),
    click.option(
        "--negatives",
        type=click.Choice(NEGATIVES),
        help="The unknown pairs that links are ranked against.  [default: all]",
    ),
    click.option("--folds", type=click.IntRange(min=2), default=5, show_default=True),
    click.option("--repeats", type=click.IntRange(min=1), default=1, show_default=True),
    add_seed_option,
    click.option(
        "--allow-leak",
        is_flag=True,
        help="Accept a similarity that was computed from the complete label matrix.",
    ),
    add_settings_option,
    add_jobs_option,
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead."),
    add_device_option,
)
