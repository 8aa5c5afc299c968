"""The notes that accompany the result of `match`."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from microbelink.core.formatting import format_count, format_values
from microbelink.core.notes import Note, Severity
from microbelink.core.statistics import MAX_FDR
from microbelink.matching.alignment import Resolution
from microbelink.matching.disease_ranking import get_significant_diseases
from microbelink.matching.query import Query
from microbelink.matching.replication import STATUSES
from microbelink.matching.taxon_sets import TRAITS
from microbelink.readers.differential_abundance.formats import DifferentialAbundanceTable

#: The values of `about["site_source"]`.
GIVEN, INFERRED, NOT_RESTRICTED = "given", "inferred", "not restricted"

type About = Mapping[str, Any]


def describe_input(table: DifferentialAbundanceTable, query: Query, about: About) -> Iterator[str]:
    """Yield how `table` was read, and which hits cannot be compared."""
    hits, associations = query.alignment.hits, query.associations
    yield (
        f"{about['hits_from']}: read as {table.format}; kept {about['significant_rows']:,} of "
        f"{format_count(len(table.rows), 'row')} ({table.rule}), which name "
        f"{format_count(len(hits), 'taxon', 'taxa')}."
    )
    if table.direction_note:
        yield table.direction_note
    if conflicting := [hit.name for hit in hits if hit.has_both_signs]:
        yield f"Significant in both directions, so not compared: {format_values(conflicting, 5)}."
    if 0 < (count := sum(not (hit.sign or hit.has_both_signs) for hit in hits)) < len(hits):
        yield f"The direction is missing for {format_count(count, 'hit')}."
    if hits and about["background"] is not None:
        yield (
            f"The background for p-values is the {about['background']:,} tested taxa that are hits "
            "or are in the data."
        )
    if unresolved := [hit for hit in hits if hit.resolution == Resolution.UNRESOLVED]:
        text = f"{format_count(len(unresolved), 'hit name')} could not be resolved: "
        text += f"{format_values([hit.name for hit in unresolved], 5)}."
        for hit in [hit for hit in unresolved if hit.suggestions][:3]:
            text += f" For {hit.name!r}, did you mean {hit.suggestions[0]!r}?"
        yield text
    absent = [
        hit.name
        for hit, is_known in zip(hits, query.has_records, strict=True)
        if not is_known and hit.resolution != Resolution.UNRESOLVED
    ]
    if absent:
        scope = "" if about["site_source"] == NOT_RESTRICTED else " from that site"
        yield (
            f"{associations.name} has no record{scope} of {format_count(len(absent), 'hit')}: "
            f"{format_values(absent, 5)}."
        )


def describe_site(query: Query, about: About) -> Iterator[Note]:
    """Yield a note unless the site was given, or the data has at most one."""
    if about["site_source"] == INFERRED:
        text = f"The body site {about['site']!r} was inferred from the taxa of the hits, and only "
        text += "its evidence is used."
        yield Note(f"{text} Set `site` to select another.", page_text=text)
    elif about["site_source"] != GIVEN and len(query.associations.signatures.site_names) > 1:
        text = "The body site was not specified and could not be inferred reliably, so studies of "
        text += "all sites are used."
        fix = "The tables show each study's site. Set `site` to compare with one site only."
        yield Note(f"{text} {fix}", Severity.WARNING, text)


def describe_tables(tables: Mapping[str, pd.DataFrame], about: About) -> Iterator[str]:
    """Yield the main findings."""
    if about["disease"] is not None:
        yield from _describe_disease(tables["hits"], about)
    if len(tables["hits"]):
        yield _describe_ranking(tables["ranking"], about)
    else:
        yield "No row is significant, so only the ranking of all taxa is compared."
    if len(tables["enrichment"]):
        yield from _describe_enrichment(tables["enrichment"], about)
    if len(tables.get("next", ())):
        names = format_values(tables["next"]["microbe"], 3)
        yield Note(f"Candidates to test next: {names} (table 'next').", page_text="")


def _describe_disease(hits: pd.DataFrame, about: About) -> Iterator[str]:
    disease, counts = about["disease"], hits["status"].value_counts()
    if about["subtypes"]:
        text = f"{disease} includes the studies of {format_values(about['subtypes'], 5)}."
        yield Note(f"{text} Set `exact=True` to exclude subtypes.", page_text=text)
    if not about["disease_studies"] or "unstudied" in counts:
        scope = f" from {about['site']}" if about["site"] else ""
        if about["disease_studies"]:
            scope = " from the body sites that the hits fit best"
        text = f"The data has no study of {disease}{scope}, so no hit can be called new."
        yield Note(text, Severity.WARNING)
    if len(hits):
        totals = ", ".join(f"{counts[name]:,} {name}" for name in STATUSES if name in counts)
        yield Note(f"Against {disease}: {totals} (table 'hits').", page_text="")
    if (p_value := about["disease_p_value"]) is not None:
        same, opposite = about["disease_same_direction"], about["disease_opposite_direction"]
        verdict = "closer" if p_value <= MAX_FDR else "not significantly closer"
        text = f"Tested on its own, {disease} is {verdict} to "
        text += f"the hits than chance (p = {p_value:.2g}): it shares "
        text += f"{about['disease_overlap']:,} of {format_count(len(hits), 'hit')}, over "
        text += format_count(about["disease_studies"], "study", "studies")
        if same + opposite:
            text += f", and {same:,} of {format_count(same + opposite, 'direction')} agree"
        yield f"{text}."
        if p_value > MAX_FDR:
            caveat = "That test has little power, so it is no evidence against the disease."
            yield Note(caveat, page_text="")  # The page gives the test's measured power.


def _describe_ranking(ranking: pd.DataFrame, about: About) -> str:
    significant = get_significant_diseases(ranking)
    caveat = (
        "The rank also depends on a disease's number of studies. Similarity is not a diagnosis."
    )
    if about["disease"] is None:
        names = format_values(significant, 5) or "no disease"
        return f"Closer than chance (q ≤ {MAX_FDR}): {names}. {caveat}"
    pooled = {*about["named_diseases"], *about["subtypes"]}
    names = format_values([name for name in significant if name not in pooled], 5) or "none"
    return f"Other diseases that are closer than chance (q ≤ {MAX_FDR}): {names}. {caveat}"


def _describe_enrichment(enrichment: pd.DataFrame, about: About) -> Iterator[str]:
    significant = enrichment[enrichment["q_value"] <= MAX_FDR]
    text = f"Enrichment among {about['ranked_taxa']:,} ranked taxa (q ≤ {MAX_FDR}), of "
    text += f"{format_count(len(enrichment), 'set')}: "
    ends = {"raised": significant["effect"] > 0, "lowered": significant["effect"] < 0}
    findings = [
        f"{end} in this study, {format_values(significant.loc[mask, 'set'], 3)}"
        for end, mask in ends.items()
        if mask.any()
    ]
    text += "; ".join(findings) or "none"
    yield Note(f"{text} (table 'enrichment').", page_text=f"{text}.")
    if about["sets"] == TRAITS:
        yield (
            "Traits are from bugphyzz (waldronlab/bugphyzzExports, CC BY 4.0). Many are inferred "
            "from related taxa."
        )
