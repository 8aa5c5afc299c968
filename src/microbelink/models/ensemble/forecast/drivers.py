"""The groups of features that `explain` reports, and the records behind each."""

from collections.abc import Callable
from operator import attrgetter
from typing import Literal, NamedTuple

from microbelink.core.typing import Float32Array
from microbelink.models.ensemble.forecast.weights import SignatureWeights

#: A signature with more taxa than this is long.
MAX_SHORT_SIZE = 15


class Driver(NamedTuple):
    """A group of features. Its evidence is the reports of some taxa in some signatures."""

    #: The value in the `driver` column of `explain`, and its subtitle in a report.
    label: str
    summary: str
    #: Names the signatures in a sentence. `{site}` is the site's name and a space, or nothing.
    studies: str
    get_weights: Callable[[SignatureWeights], Float32Array]
    #: The candidate itself, its taxonomic relatives, its neighbors under an external similarity,
    #: all taxa of its rank, or all taxa.
    taxa: Literal["itself", "relatives", "neighbors", "rank", "all"] = "itself"
    #: Whether the weights are similarities, so that only the nearest signatures are cited.
    is_graded: bool = False

    @property
    def lists_reports(self) -> bool:
        """Whether the driver rests on particular reports, rather than on totals of many taxa."""
        return self.taxa not in ("rank", "all") and self is not TAXA_AT_SITE


def _get_recent(weights: SignatureWeights) -> Float32Array:
    """Return the site's signatures that have at least a quarter of the greatest weight."""
    recency = weights.recency * weights.at_site
    return recency * (recency >= recency.max(axis=0) / 4)


_OF_DISEASE = "{site}studies of this disease"

SITE = Driver("body site", "what studies at this site report", "{site}studies", attrgetter("site"))
ALL_SITES = Driver(
    "popularity", "how widely it is reported at all", "studies at any site", attrgetter("visible")
)
RECENT = Driver(
    "recent studies", "whether newer studies report it", "latest {site}studies", _get_recent
)
SHORT_SIGNATURES = Driver(
    "studies with few findings",
    "whether it is reported outside long lists",
    f"{{site}}studies with at most {MAX_SHORT_SIZE} taxa",
    lambda weights: weights.site * (weights.corpus.sizes <= MAX_SHORT_SIZE)[:, None],
)
DISEASE = Driver("this disease", "what its own studies report", _OF_DISEASE, attrgetter("disease"))
RELATED_DISEASES = Driver(
    "related diseases",
    "whether diseases of this kind have it",
    "{site}studies of the most closely related diseases",
    attrgetter("related_diseases"),
    is_graded=True,
)
SIMILAR_STUDIES = Driver(
    "similar studies",
    "whether studies with like findings have it",
    "{site}studies of other diseases with the most similar taxa",
    attrgetter("similar_studies"),
    is_graded=True,
)
SIMILAR_DIRECTIONS = Driver(
    "similar studies",
    "its direction in studies with like directions",
    "{site}studies of other diseases with the most similar directions",
    attrgetter("agreement"),
    is_graded=True,
)
RELATED_TAXA = Driver(
    "related taxa",
    "whether its relatives are known here",
    _OF_DISEASE,
    attrgetter("disease"),
    "relatives",
)
TAXA_AT_SITE = Driver(
    "related taxa at the site",
    "what studies at this site report of its relatives",
    "{site}studies",
    attrgetter("site"),
    "relatives",
)
TAXA_IN_RELATED_DISEASES = RELATED_DISEASES._replace(
    label="related taxa in related diseases",
    summary="what diseases of this kind have of its relatives",
    taxa="relatives",
)
RANK = Driver(
    "taxonomic rank",
    "whether studies here report that rank",
    "{site}studies",
    attrgetter("site"),
    "rank",
)
GIVEN_DISEASES = Driver(
    "diseases given as similar",
    "by the matrix that was supplied",
    "{site}studies of the diseases that are given as most similar",
    attrgetter("given_neighbors"),
    is_graded=True,
)
GIVEN_MICROBES = Driver(
    "microbes given as similar",
    "by the matrix that was supplied",
    _OF_DISEASE,
    attrgetter("disease"),
    "neighbors",
)

#: The drivers whose report features are 0 for a disease that is like any other at its site.
DISEASE_SPECIFIC = (RELATED_DISEASES, SIMILAR_STUDIES, RELATED_TAXA, GIVEN_DISEASES, GIVEN_MICROBES)
