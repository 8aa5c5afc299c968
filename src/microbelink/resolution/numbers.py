"""Evidence on whether bare numbers are NCBI taxids, or row numbers and feature identifiers.

A number alone is no evidence: the packaged taxonomy has a taxon for 87% of the numbers below
2,000, and for at most 31% of those in any higher range.
"""

from collections.abc import Mapping, Sequence

from microbelink.resolution.microbes import Query

#: Whether each number is the taxid of a taxon.
type NumberMatches = Mapping[int, bool]

_MIN_SPARSE_TAXID = 2_000
#: Below it, only Bacteria (2) is commonly reported in humans.
_MIN_COMMON_TAXID = 100
_MIN_EVIDENCE_COUNT = 5
_MAX_DIGITS = 20


def find_bare_numbers(queries: Sequence[Query]) -> dict[int, int]:
    """Map the index of each query that is a number, with no taxid to confirm it, to the number."""
    return {
        index: int(digits)
        for index, (name, taxid, _) in enumerate(queries)
        if (digits := name.removesuffix(".0")).isdecimal() and len(name) < _MAX_DIGITS and not taxid
    }


def are_certain_taxids(matches: NumberMatches) -> bool:
    """Return whether so many large numbers resolve that the probability by chance is below 1%."""
    large = [is_taxid for number, is_taxid in matches.items() if number >= _MIN_SPARSE_TAXID]
    return large.count(True) >= _MIN_EVIDENCE_COUNT + 2 * large.count(False)


def are_plausible_taxids(matches: NumberMatches) -> bool:
    """Return whether nothing suggests that the numbers are anything but taxids."""
    has_row_numbers = any(number < _MIN_COMMON_TAXID and number != 2 for number in matches)
    is_resolved = 3 * sum(matches.values()) >= 2 * len(matches)
    return (is_resolved and not has_row_numbers) or are_certain_taxids(matches)


def are_identifiers(matches: NumberMatches) -> bool:
    """Return whether the numbers count rows, or too few of them resolve to be taxids."""
    are_row_numbers = len(matches) > 1 and max(matches) <= 2 * len(matches)
    return are_row_numbers or 4 < len(matches) > 2 * sum(matches.values())
