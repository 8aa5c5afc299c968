"""Validation of the bare numbers among a result's names, which would resolve as NCBI taxids."""

from microbelink.core.entities import Entities
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_values
from microbelink.readers.differential_abundance.formats import DifferentialAbundanceTable
from microbelink.resolution.microbes import Query
from microbelink.resolution.numbers import are_certain_taxids, find_bare_numbers
from microbelink.resolution.resolver import MAPPING_NOTE, get_resolver_config, identify_names


def check_numeric_names(table: DifferentialAbundanceTable, microbes: Entities) -> None:
    """Raise `InputError` if numbers resolve as taxids, but may be row numbers or feature IDs."""
    names = table.rows["name"].unique().tolist()
    numbers = find_bare_numbers(list(map(Query, names)))
    if table.has_taxids or not numbers:
        return
    texts = [names[index] for index in numbers]
    identities = identify_names("microbe", texts, get_resolver_config(microbes))
    ids = {
        number: identity.id
        for number, identity in zip(numbers.values(), identities, strict=True)
        if identity.note != MAPPING_NOTE
    }
    if not any(ids.values()) or are_certain_taxids({n: bool(id) for n, id in ids.items()}):
        return
    # No program wrote a list, and arbitrary numbers are rarely all microbes of the data.
    is_list = table.format == "list"
    has_test = table.complete or table.rows[["effect", "q_value"]].notna().any(axis=None)
    known_ids = {identity.id for identity in microbes.identities if identity.id}
    if (is_list or not has_test) and known_ids.issuperset(ids.values()):
        return
    fix = "write 'taxid' above the list" if is_list else "set `hits_column` to their column"
    raise InputError(
        f"The hits have taxa named {format_values(texts, 4)}, which may be row numbers, OTU "
        f"identifiers or NCBI taxids. If they are taxids, {fix}. Otherwise add their taxonomy."
    )
