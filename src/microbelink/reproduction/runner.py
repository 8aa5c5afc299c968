"""Execution of a paper's experiments."""

import pkgutil
from collections.abc import Iterable
from contextlib import nullcontext

from microbelink.core.exceptions import InputError
from microbelink.core.progress import track_progress
from microbelink.core.typing import FilePath
from microbelink.io.atomic import write_directory_atomically
from microbelink.models.ranking import to_name_list
from microbelink.preprocessing.similarity import SimilaritySource
from microbelink.reproduction.choices import PARTS
from microbelink.reproduction.context import RunContext
from microbelink.reproduction.mnnmda.inputs import check_optional_inputs
from microbelink.reproduction.result import Reproduction

#: The number of cross-validations that each paper averages.
_DEFAULT_REPEATS = {"mnnmda": 10, "bmcmda": 1}


def reproduce(
    paper: str,
    folder: FilePath | None = None,
    *,
    only: str | Iterable[str] | None = None,
    repeats: int | None = None,
    seed: int = 0,
    neural: bool = False,
    disease_similarity: SimilaritySource | None = None,
    microbe_similarity: SimilaritySource | None = None,
    jobs: int = 1,
    device: str = "cpu",
) -> Reproduction:
    """Compare a paper's results with ours, under the authors' protocol and leak-free.

    Parameters
    ----------
    paper : {"mnnmda", "bmcmda"}
        The paper to reproduce.
    folder : str or path, optional
        A new or empty output directory for the page, the tables and the figures.
    only : str or iterable of str, optional
        The parts to run. For mnnmda: leak, table1, grid, table2, table3, table4 and cases. For
        bmcmda: network, grid and loo.
    repeats : int, optional
        The number of repeats of each cross-validation. The default is the paper's.
    seed : int
        The seed of the splits and the models.
    neural : bool
        Whether to run mnnmda's comparators GATMDA and KGNMDA, which are slow and need PyTorch.
    disease_similarity : path, DataFrame or array, optional
        A disease similarity for HMDAD, evaluated as an additional mnnmda row.
    microbe_similarity : path, DataFrame or array, optional
        A microbe similarity for HMDAD, evaluated in the same row.
    jobs : int
        The number of worker processes, or -1 for one per core.
    device : str
        The compute device of the models that support one, such as "cuda".

    Returns
    -------
    Reproduction
        A `Result` with the table `summary` and each part's tables. `figures` has the plots by name.

    Raises
    ------
    InputError
        If `paper` or a part is unknown, if `folder` is not empty, or if a similarity leaks labels.
    """
    if (paper := paper.casefold()) not in PARTS:
        raise InputError(f"`paper` must be one of {', '.join(PARTS)}, not {paper!r}.")
    functions = PARTS[paper]
    requested = [name.casefold() for name in to_name_list(only)] or list(functions)
    if invalid := [name for name in requested if name not in functions]:
        raise InputError(f"{paper} has no part {invalid[0]!r}. Choose from {', '.join(functions)}.")
    parts = [name for name in functions if name in requested]
    repeats = _DEFAULT_REPEATS[paper] if repeats is None else repeats
    options = {"disease_similarity": disease_similarity, "microbe_similarity": microbe_similarity}
    similarities = {name: source for name, source in options.items() if source is not None}
    context = RunContext(repeats, seed, neural, similarities, jobs, device)
    # Validate every option before the long computation.
    context.make_config("cvs1")
    context.make_model(paper)
    check_optional_inputs(context, parts)
    with nullcontext() if folder is None else write_directory_atomically(folder) as directory:
        sections = {}
        for number, name in enumerate(parts, 1):
            run_part = pkgutil.resolve_name(f"{__package__}.{paper}.{functions[name]}")
            with track_progress(f"{paper} {name} ({number} of {len(parts)})", None, True):
                sections[name] = run_part(context)
        settings = {key: getattr(context, key) for key in ("repeats", "seed", "neural", "device")}
        fingerprints = {name: data.fingerprint() for name, data in context.datasets.items()}
        metadata = {"paper": paper, "parts": parts, **settings, "fingerprints": fingerprints}
        result = Reproduction(sections, metadata)
        if directory is not None:
            result.write_files(directory)
    return result
