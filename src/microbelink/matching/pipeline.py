"""The `match` pipeline: read, resolve, infer the site, filter, align and score."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from microbelink.core.associations import Associations
from microbelink.core.exceptions import InputError
from microbelink.core.fingerprint import get_data_metadata
from microbelink.core.formatting import format_count, format_values
from microbelink.core.typing import FloatArray
from microbelink.core.validation import check_integer
from microbelink.datasets.load import Source, load
from microbelink.io.result import Result
from microbelink.matching import summary
from microbelink.matching.alignment import Resolution, align_table
from microbelink.matching.candidates import rank_next_microbes
from microbelink.matching.disease_group import DiseaseGroup
from microbelink.matching.disease_ranking import compare_with_group, rank_diseases
from microbelink.matching.enrichment import average_statistics, tabulate_enrichment
from microbelink.matching.query import Query
from microbelink.matching.replication import (
    classify_hits,
    tabulate_hits,
    tabulate_missed,
    tabulate_records,
)
from microbelink.matching.result import MatchResult
from microbelink.matching.similar_studies import rank_studies
from microbelink.matching.site_inference import infer_site
from microbelink.matching.taxon_sets import (
    MIN_SET_SIZE,
    TRAITS,
    SetSource,
    build_custom_sets,
    build_disease_sets,
    build_trait_sets,
    read_sets,
)
from microbelink.models.cache import fit_cached
from microbelink.models.choices import DEFAULT_MODEL
from microbelink.models.ranking import Names, to_name_list
from microbelink.models.registry import ModelSpec, make_model
from microbelink.preprocessing.extend import with_new
from microbelink.preprocessing.filters import RecordFilter, Sites
from microbelink.readers.differential_abundance.contrasts import HitReadOptions
from microbelink.readers.differential_abundance.dispatch import HitSource, read_hits
from microbelink.readers.differential_abundance.formats import DifferentialAbundanceTable


def match(
    hits: HitSource,
    data: Source,
    *,
    disease: Names = None,
    exact: bool = False,
    site: Sites = None,
    sets: SetSource | None = None,
    contrast: str | None = None,
    control: str | None = None,
    max_q: float | None = None,
    reverse: bool = False,
    hits_column: str | None = None,
    significance_column: str | None = None,
    effect_column: str | None = None,
    comparison_column: str | None = None,
    hits_sheet: str | None = None,
    top: int = 20,
    model: ModelSpec = DEFAULT_MODEL,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
) -> Result:
    """Compare one study's differential-abundance hits with earlier studies.

    Parameters
    ----------
    hits : path, DataFrame, mapping or iterable of str
        A differential-abundance result, with its non-significant rows; a list of taxa; or a
        mapping from taxa to directions or signed effects.
    data : Associations, str, path or DataFrame
        The earlier studies, as any source that `load` accepts.
    disease : str or sequence of str, optional
        The disease under study. It is tested on its own, and each hit is compared with its
        studies. Several diseases are pooled.
    exact : bool, default False
        Do not count the studies of a subtype for its disease.
    site : str or sequence of str, optional
        The body site of the samples. By default it is inferred if the hits identify it
        reliably, and otherwise all sites are used.
    sets : path, "traits" or mapping, optional
        The sets for the table `enrichment`: a GMT file, bugphyzz's traits, or a mapping from
        names to taxa. The default is each disease's raised and lowered taxa in `data`.
    contrast : str, optional
        The covariate, level or class that represents the disease, if `hits` has several.
    control : str, optional
        The level or class of the control group, if it is not recognized.
    max_q : float, optional
        The significance threshold, in (0, 1]. The default is that of the program that wrote
        `hits`.
    reverse : bool, default False
        Swap raised and lowered, for a table that compares controls with cases.
    hits_column : str, optional
        The column of `hits` that holds the taxa, if it is not detected.
    significance_column, effect_column, comparison_column : str, optional
        The columns of `hits` that hold the q-value, the signed effect and the name of the
        comparison, if they are ambiguous.
    hits_sheet : str, optional
        The sheet to read, if `hits` is a workbook.
    top : int, default 20
        The number of rows in the table `next`. With 0 that table is omitted.
    model : str or Model, default "ensemble"
        The model that ranks candidates, for the status `predicted` and the table `next`.
    settings : mapping, optional
        Parameters of `model`.
    seed : int, default 0
        The random seed of `model`.

    Returns
    -------
    Result
        The tables `ranking`, `hits`, `next`, `enrichment` and `studies`; with `disease`, also
        `records` and `missed`. The main table is `enrichment` if `sets` is specified or no row is
        significant, and otherwise `ranking`. `save` writes `studies` to a `.bib` or `.ris` file.

    Raises
    ------
    InputError
        If `hits` or `sets` is unreadable or ambiguous, or if neither the hits nor the ranking of
        the taxa can be compared with `data`.
    """
    estimator = make_model(model, settings, {"seed": seed})
    check_integer("top", top or 0, 0)
    set_members = None if sets is None else read_sets(sets)
    associations = load(data, site=site)
    metadata, diseases = get_data_metadata(associations), to_name_list(disease)
    fit_model = partial(fit_cached, estimator, training_data=associations)
    associations = _add_diseases(associations, diseases)
    options = HitReadOptions(
        contrast=contrast,
        control=control,
        max_q=max_q,
        reverse=reverse,
        column=hits_column,
        significance_column=significance_column,
        effect_column=effect_column,
        comparison_column=comparison_column,
        sheet=hits_sheet,
        disease=_list_disease_names(associations, diseases),
    )
    source_name, parsed = read_hits(hits, options)
    query, site_source = _select_site(Query(align_table(parsed, associations)), diseases)
    group = DiseaseGroup.from_names(query.associations, diseases, exact) if diseases else None

    statistics = average_statistics(query.alignment, parsed.rows)
    if set_members is None:
        taxon_sets = build_disease_sets(query, ~np.isnan(statistics), group, exact)
    else:
        build_sets = build_trait_sets if sets == TRAITS else build_custom_sets
        taxon_sets = build_sets(set_members, query.alignment)
    names = [taxon.name for taxon in query.alignment.taxa]
    enrichment = tabulate_enrichment(taxon_sets, statistics, names)
    if enrichment.empty:
        _check_comparable(source_name, parsed, query, statistics, sets is not None)

    hit_table = tabulate_hits(query, parsed.rows)
    tables = {"enrichment": enrichment} if sets is not None or not query.names else {}
    tables["ranking"] = rank_diseases(query)
    if group:
        tables["hits"] = classify_hits(query, hit_table, group, fit_model)
        tables["records"] = tabulate_records(query, group)
        tables["missed"] = tabulate_missed(query, group)
    else:
        tables["hits"] = hit_table.sort_values("microbe", ignore_index=True)
    if top and (group or query.names):
        tables["next"] = rank_next_microbes(query, group, fit_model, top)
    tables |= {"enrichment": enrichment, "studies": rank_studies(query, group)}

    about = {
        **metadata,
        "hits_from": source_name,
        "format": parsed.format,
        "rule": parsed.rule,
        "contrast": parsed.contrast,
        "direction_rule": str(getattr(parsed.direction_note, "page_text", parsed.direction_note)),
        "rows": len(parsed.rows),
        "significant_rows": int(parsed.rows["significant"].sum()),
        "background": None if query.hits.tested is None else len(query.hits.tested),
        "ranked_taxa": int(np.count_nonzero(~np.isnan(statistics))),
        "sets": "diseases"
        if sets is None
        else "custom"
        if isinstance(sets, Mapping)
        else str(sets),
        "site": ", ".join(query.associations.sites),
        "site_source": site_source,
        "disease": group.label if group else None,
        "exact": exact,
        **(_describe_group(query, group) if group else {}),
        "model": estimator.name,
        "settings": dict(settings or {}),
        "seed": seed,
        "top": top,
    }
    notes = [
        *associations.notes,
        *summary.describe_input(parsed, query, about),
        *summary.describe_site(query, about),
        *getattr(estimator, "notes_", ()),
        *summary.describe_tables(tables, about),
    ]
    return MatchResult(tables, about, notes, query.associations)


def _add_diseases(associations: Associations, diseases: list[str]) -> Associations:
    """Extend the disease axis with the `diseases` that have no record at the site."""
    all_sites = associations.all_sites if diseases else associations
    extended = with_new(all_sites, "disease", diseases)
    indices = np.unique([extended.find("disease", name) for name in diseases]).astype(np.intp)
    added = extended.disease_axis.take(indices[indices >= associations.shape[0]])
    if not len(added):
        return associations
    axis = associations.disease_axis.append_entities(added.names.tolist(), added.identities)
    return associations.replace_axis("disease", axis)


def _list_disease_names(associations: Associations, diseases: list[str]) -> list[str]:
    """Return `diseases` as typed, followed by their names and aliases in the data."""
    indices = [associations.find("disease", name) for name in diseases]
    identities = associations.disease_axis.identities
    aliases = [alias for index in indices for alias in identities[index].aliases]
    return [*diseases, *associations.diseases[indices], *aliases]


def _select_site(query: Query, diseases: list[str]) -> tuple[Query, str]:
    """Return `query`, restricted to a site if one can be inferred, and the site's source."""
    associations = query.associations
    if associations.sites:
        return query, summary.GIVEN
    if (site := infer_site(query.vectors, query.hits)) is None:
        return query, summary.NOT_RESTRICTED
    filtered = _add_diseases(RecordFilter((site,)).apply(associations), diseases)
    return Query(query.alignment.reindex(filtered)), summary.INFERRED


def _describe_group(query: Query, group: DiseaseGroup) -> dict[str, Any]:
    """Return the entries of `about` for the disease under study."""
    subtypes = np.setdiff1d(group.indices, group.named_indices)
    subtypes = subtypes[query.associations.degrees("disease")[subtypes] > 0]
    return {
        "named_diseases": query.associations.diseases[group.named_indices].tolist(),
        "subtypes": sorted(query.associations.diseases[subtypes]),
        **{f"disease_{name}": value for name, value in compare_with_group(query, group).items()},
    }


def _check_comparable(
    source_name: str,
    table: DifferentialAbundanceTable,
    query: Query,
    statistics: FloatArray,
    has_sets: bool,
) -> None:
    """Raise `InputError` if a result without enrichment would not answer the request."""
    associations, hits = query.associations, query.alignment.hits
    ranked_count = int(np.count_nonzero(~np.isnan(statistics)))
    reason = (
        f"no set has at least {MIN_SET_SIZE} of the table's "
        f"{format_count(ranked_count, 'ranked taxon', 'ranked taxa')} both inside and outside it"
        if ranked_count
        else "the table has no signed effect to rank its taxa by"
    )
    if has_sets:
        raise InputError(
            f"{source_name}: `sets` cannot be tested, because {reason}. Pass the whole result, "
            "including its non-significant rows, and check that the sets name its taxa."
        )
    if not hits:
        raise InputError(
            f"{source_name}: no row is significant ({table.rule}), and enrichment cannot be "
            f"tested, because {reason}. Raise `max_q`."
        )
    if query.has_records.any() or any(hit.suggestions for hit in hits):
        return
    fix = "Use a larger data set, such as atlas, or load it with `taxon_rank='genus'`."
    if all(hit.resolution == Resolution.UNRESOLVED for hit in hits):
        fix = "These are not taxon names: add the taxonomy to the table, or set `hits_column`."
    scope = " from that site" if associations.sites else ""
    raise InputError(
        f"{source_name}: {associations.name} has no record{scope} of any hit, such as "
        f"{format_values(query.names[:4])}. {fix}"
    )
