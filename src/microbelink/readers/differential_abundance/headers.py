"""The role that a header suggests, in a table of no known program. The words are model-compiled."""

import re
from functools import lru_cache

from microbelink.readers.differential_abundance.contrasts import split_words
from microbelink.readers.differential_abundance.schema import Role

_VALUE = r"(?: ?val(?:ue)?s?)?"
_P = rf"(?:p{_VALUE}|pr(?: [tzf]| chi\w*)|pv)"
_METHOD = (
    r"(?:fdr|fwer|bh|holm|bonf(?:err?oni)?|benjamini(?: hochberg| yekutieli)?|lfsr"
    r"|false discovery rate)"
)
_ADJUSTED = rf"(?:{_METHOD}|adj(?:ust(?:ed)?)?|corr(?:ected)?|by)"
_LOG = r"log ?(?:2|10|e)?"
_FOLD = r"(?:fold ?changes?|fc|fold|odds ?ratio|odds|or|hr|rr|ratio)"
_TEST = r"wilcox\w*|mann(?: whitney)?|kruskal(?: wallis)?|kw|anova|t ?test|fishers?|welchs?|test"

#: The first pattern that occurs in a header decides.
_PATTERNS: dict[Role, str] = {
    "q": rf"(?:{_ADJUSTED} ?)*(?:q{_VALUE}|s ?value)(?: ?{_ADJUSTED})*|(?:{_ADJUSTED} ?)+{_P}"
    rf"(?: ?{_ADJUSTED})*|{_P}(?: ?{_ADJUSTED})+|{_METHOD}(?: {_ADJUSTED})*{_VALUE}",
    "p": rf"(?:raw ?|nominal |unadj\w* |uncorrected )?{_P}(?: raw| unadj\w*| uncorrected)?",
    "dispersion": r"(?:lfc ?)?se|std ?err(?:or)?|standard error|ci\d*|[lu]c[il]|conf(?:idence)?"
    r"|lower|upper|lwr|upr|2 5|97 5",
    "other": r"sd|std|stdev|sem|iqr|var|variance|n|number|counts?|df|base ?mean|abs(?:olute)?"
    r"|r2|auc|rank|log ?cpm|ave ?expr|intercept",
    "effect": rf"(?:{_LOG}|ln|l2?) ?{_FOLD}|coef(?:f|ficient)?s?|beta|β|estimate|slope"
    r"|(?:mean |median )?(?:diff|difference|delta)(?: (?:between|in|of) me\w+)?|^effect$"
    r"|cohens?(?: s)? d|hedges g|smd|rho|cor|correlation|gfc",
    "ratio": _FOLD,
    "magnitude": rf"(?:{_LOG} ?)?lda(?: ?scores?)?(?: {_LOG})?|effect(?: ?size)?|^scores?$",
    "statistic": r"(?:[tzwf] ?)?stat(?:istic)?s?|[tzwf](?: value| score)|^(?:[tzwfu]|lr)$"
    r"|chi(?:2|sq\w*)?",
    "flag": r"(?:is )?sig(?:n?if(?:ican(?:t|ce))?)?|reject(?:ed)?|diff abn|detected",
}
_COMPILED = {role: re.compile(rf"\b(?:{p})(?!\w)", re.IGNORECASE) for role, p in _PATTERNS.items()}
_NOISE = re.compile(rf"\b(?:{_TEST}|{_ADJUSTED}|value|score|model|of|for|in|the)\b", re.IGNORECASE)
_TEST_NAME = re.compile(rf"\b(?:{_TEST})\b", re.IGNORECASE)
#: As in `OR (95% CI)`, whose cells start with the estimate.
_DISPERSION_SUFFIX = re.compile(
    r"(?<=\w\w) ?(?:[(\[] ?(?:\d\d ?% ?CI|SE)[)\]]|(?:±|\+/-) ?SE)$", re.IGNORECASE
)
_MEASURE = re.compile(
    r"\b(?:means?|medians?|averages?|avg|rel(?:ative)?|abund\w*|freq\w*|m?ra(?= )|mra|prop\w*"
    r"|prev\w*|percent\w*|clr)\b|%",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def classify_header(header: str) -> tuple[Role, str]:
    """Return the role that `header` names, and its remaining words, which may name a term."""
    if re.match(r"[a-z]__", header) or len(header) > 200:  # A taxon, as in `p__Firmicutes`.
        return "unknown", ""
    words = _normalize_header(_DISPERSION_SUFFIX.sub("", header))
    for role, pattern in _COMPILED.items():
        if pattern.search(words):
            label = pattern.sub(" ", words)
            if role in ("p", "q"):
                label = re.sub(rf"(?i)\b(?:neg(?:ative)? ?)?{_LOG}\b", "", label)
            return role, " ".join(_NOISE.sub(" ", label).split())
    return "unknown", words


def is_result_header(header: str) -> bool:
    """Return whether `header` names a p-value, a q-value or an effect, and nothing else."""
    role, label = classify_header(header)
    return role in ("q", "p", "effect", "ratio") and not label


def has_test_name(header: str) -> bool:
    return bool(_TEST_NAME.search(_normalize_header(header)))


def split_measure(header: str) -> tuple[str, str]:
    """Split a header such as `Case_mean` into its measure of abundance and the other words."""
    # The size and the spread of a group may follow its name.
    text = re.sub(r"(?i)\bn ?= ?\d+|(?:±|\+/-) ?\w+|[(\[](?:sd|sem?|iqr)[)\]]", " ", header)
    words = _normalize_header(text)
    measure = " ".join(_MEASURE.findall(words)).lower()
    return measure, " ".join(_NOISE.sub(" ", _MEASURE.sub(" ", words)).split())


def _normalize_header(header: str) -> str:
    text = re.sub(r"(?<=\w) ?/ ?(?=\w)| - ", " vs ", header.replace("₂", "2"))
    text = re.sub(r"^([OHR]R)[a-d]\b", r"\1", text)  # A footnote's letter.
    text = re.sub(r"(?i)(log(?:2|10))(?=[a-z])", r"\1 ", text)
    return split_words(re.sub(r"[^\w%]+", " ", text))
