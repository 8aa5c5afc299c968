"""The report: candidates, evidence and a back-test in one HTML file."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.statistics import MAX_FDR
from microbelink.core.typing import FilePath
from microbelink.datasets.load import Source, load
from microbelink.datasets.summary import describe
from microbelink.io.result import Result
from microbelink.io.write import check_output_path
from microbelink.model_selection.leakage import check_similarities
from microbelink.models.cache import fit_cached
from microbelink.models.choices import DEFAULT_MODEL
from microbelink.models.registry import ModelSpec, make_models
from microbelink.plotting.links import has_directions
from microbelink.report.backtest import MIN_TEST_LINKS, get_verdict, run_backtest
from microbelink.report.candidates import select_candidates
from microbelink.report.html import PAGE_FORMATS, get_page_texts, write_page
from microbelink.report.packing import pack_table
from microbelink.report.payload import build_report_payload
from microbelink.report.provenance import (
    build_directory_stripper,
    describe_provenance,
    select_citable_data,
)

#: Beyond these sizes, the page would be too slow in a browser.
_MAX_SIZES = {"records": 300_000, "diseases": 3_000, "microbes": 20_000}
#: The tables of `describe` that the page shows.
_DATA_TABLES = ("merged", "skipped", "unresolved", "not_diseases", "diseases", "microbes")


def write_report(
    data: Source,
    path: FilePath,
    model: ModelSpec = DEFAULT_MODEL,
    *,
    disease: str | None = None,
    title: str | None = None,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    device: str = "cpu",
    jobs: int = 1,
) -> Result:
    """Fit and back-test a model, and write one HTML file that works offline.

    The page contains every record of `data`, the top candidates of each disease and microbe, and
    the result of five-fold cross-validation against the baselines. The records that a `site` filter
    dropped are included only if all sources are named data sets, which are public.

    Parameters
    ----------
    data : str, path-like, pandas.DataFrame or Associations
        Any data that `load` accepts.
    path : str or path-like
        The output file, with the extension `.html` or `.htm`. It is written atomically.
    model : str or Model
        The model's name, or a model. Only `ensemble` provides specificity and explanations.
    disease : str, optional
        The disease that the page shows first. The default is the one with the most links.
    title : str, optional
        The page's heading. The default names the data and its restrictions.
    settings : mapping, optional
        The model's parameters, by name.
    seed : int
        The random seed of the model and of the folds.
    device : str
        The device that the model runs on, such as `"cpu"` or `"cuda"`.
    jobs : int
        The number of folds to run in parallel.

    Returns
    -------
    Result
        The back-test, with the tables of `evaluate`. Its last note is the verdict, except for data
        that includes `example`. If the data is too small to test, its `summary` is empty.

    Raises
    ------
    InputError
        If `path` has another extension or cannot be written, if `disease` is not in the data, or
        if the data has over 300,000 records, 3,000 diseases or 20,000 microbes.
    """
    check_output_path(path, PAGE_FORMATS)
    [(label, estimator)] = make_models([model], settings, {"seed": seed, "device": device}).items()
    associations = load(data)
    _check_size(associations)
    check_similarities(associations, False)
    degrees = associations.degrees("disease")
    initial_disease = associations.find("disease", disease) if disease else degrees.argmax()

    estimator.check_input(associations)
    evaluation = run_backtest(associations, label, estimator, seed, jobs)
    fitted, provenance = fit_cached(estimator, associations), describe_provenance(associations)
    payload = build_report_payload(fitted, select_candidates(fitted))
    tables = describe(associations).tables
    payload["tables"] = {name: pack_table(tables[name]) for name in _DATA_TABLES}
    payload |= {
        "initial_disease": int(initial_disease),
        "restrictions": provenance.restrictions,
        "max_fdr": MAX_FDR,
    }

    result = evaluation or Result({"summary": pd.DataFrame()}, notes=associations.notes)
    # The example data supports no claim of accuracy.
    verdict = None if "example" in provenance.credits else get_verdict(evaluation)
    context = {
        "title": title,
        "associations": associations,
        "strip_directories": build_directory_stripper(associations.name),
        "has_directions": has_directions(associations),
        "model": {"label": label, "seed": seed, "settings": settings or {}},
        "evaluation": evaluation,
        "evaluation_notes": get_page_texts(
            note for note in result.notes if note not in associations.notes
        ),
        "min_test_links": MIN_TEST_LINKS,
        "verdict": verdict,
        "provenance": provenance,
        "cites_other_sites": select_citable_data(associations) is not associations,
    }
    write_page(path, "report", payload, [*associations.notes, *fitted.notes_], **context)
    notes = filter(None, [*result.notes, *fitted.notes_, verdict])
    return Result(result.tables, result.about, notes)


def _check_size(associations: Associations) -> None:
    sizes = (len(associations.evidence), *associations.shape)
    for (noun, max_size), size in zip(_MAX_SIZES.items(), sizes, strict=True):
        if size > max_size:
            raise InputError(
                f"{associations.name} has {size:,} {noun}, and a report holds at most {max_size:,}."
                "\nFilter the data with `site`, `years` or `taxon_rank`, or use predict."
            )
