"""Parser of sample descriptions into body sites. The word lists are model-compiled."""

import re

from microbelink.core.exceptions import InputError

OTHER = "other"

#: Word prefixes of anatomical terms, by site.
_STEMS = {
    "blood": r"bloodstream athero arter aort carotid coronary thromb vascul",
    "vaginal": r"vagin cervicovag cervix cervical endocerv ectocerv vulv introit",
    "airway": r"airway respirat lung pulmon bronch sputum trache nasal nose nares nostril nasoph "
    r"rhinoph sinus sinonas laryn transnasal middle\smeatus balf?\b alveolar\sl adenoid\b",
    "oral": r"oral mouth saliva tongue lingual dental tooth teeth gingiv subging supraging buccal "
    r"periodont endodont oroph hypoph pharyn throat tonsil palat lips?\b cheek\spouch gums?\b",
    "liver": r"liver hepat bil(e|iary) gall pancrea",
    "gut": r"gut fa?ec[ae] stool meconium intestin gastr(?!ocn) gi\b git\b digestive bowel "
    r"colon(?!i[sz]|y) colorec "
    r"rect(um|al|os) ca?ec(um|al) ile[uao] jejun duoden sigmoid appendi stomach o?esophag "
    r"pouch\sbiop anal\b anus enteric",
    "skin": r"skin cutan derm epiderm scalp foot feet interdigital axill forearm forehead wound "
    r"psoria pustul cyanoacrylate hair sebum",
    "urinary": r"urin bladder urethr urothel kidney renal",
    "reproductive": r"reproduct genital uter(us|ine|o) endometri[au] ovar fallopian placent amnio "
    r"semen seminal prostat testi[sc]",
    "breast": r"breast milk nipple mammary colostrum",
    "eye": r"eye ocular conjunctiv tears?\b cornea",
}
#: The first tier that matches decides. Thus a specimen outranks the organ of the donor's disease
#: ("stool of lung cancer patients"), and "plaque" is oral only if no other word gives the site.
_TIERS = (
    {
        "gut": r"(hepatic|splenic)\sflexure fa?ec(es|al) stool meconium",
        "vaginal": r"uterine\scervix cervix\suteri menstrual",
        "liver": r"gall\sbladder bile\b",
        "oral": r"saliva root\scanal",
        "airway": r"sputum maxillary\s(antr|sinus)",
        "urinary": r"urine\b",
        "reproductive": r"semen seminal",
        "breast": r"(breast|human)\s?milk colostrum",
        OTHER: r"lymph\snode cervical\s(spin|dis[ck]|vertebr) synovi cerebrospinal",
    },
    {"blood": r"blood\b serum", "skin": r"skin\b"},
    _STEMS,
    {
        "blood": r"plasma",
        "oral": r"plaque",
        "gut": r"antr(um|al)",
        "skin": r"punch\sbiop",
        "reproductive": r"pelvic",
    },
)
_PATTERNS = [
    {site: re.compile(rf"\b({'|'.join(stems.split())})") for site, stems in tier.items()}
    for tier in _TIERS
]
#: A negated site, or the organ in the name of a disease.
_NOT_THE_SITE = re.compile(
    r"\b(?:(?:non|extra)[ -]|not |except |excluding )\w+"
    r"|\b\w+ (?:cancer|carcinoma|disease|cirrhosis) (?:patients?|cases?)"
)

SITES = (*sorted(_STEMS), OTHER)

#: Descriptions that state only how a sample was taken.
_NO_SITE = re.compile(
    r"(\W|biops\w*|tissues?|samples?|specimens?|swabs?|brush\w*|mucosal?|inflamed|ulcerated|lesions?"
    r"|tumou?rs?|biofilm|unknown|unspecified|undefined|not|specified|reported|multiple|various|and)*+"
)


def parse_sites(description: str) -> tuple[str, ...]:
    """Return the sites in `description`, such as ("gut", "oral") for "Feces, Saliva"."""
    text = description.casefold().replace("_", " ")
    matches = list(map(_find_sites, re.split(r"[,;/|&+]| and ", _NOT_THE_SITE.sub("", text))))
    # A part that matches several sites is ambiguous, and gives none.
    sites = tuple(dict.fromkeys(match[0] for match in matches if len(match) == 1))
    if len(sites) > 1:
        sites = tuple(site for site in sites if site != OTHER)
    return sites if any(matches) or _NO_SITE.fullmatch(text) else (OTHER,)


def is_site_word(word: str) -> bool:
    """Return whether the lowercase `word` names a body site or a specimen."""
    return bool(_find_sites(word))


def parse_requested_sites(text: str) -> tuple[str, ...]:
    """Return the sites that a user requests, in any spelling."""
    sites = parse_sites(text)
    if not sites or (sites == (OTHER,) and text.strip().casefold() != OTHER):
        raise InputError(f"{text!r} is not a body site. Choose from {', '.join(SITES)}.")
    return sites


def _find_sites(text: str) -> list[str]:
    tiers = ([site for site, pattern in tier.items() if pattern.search(text)] for tier in _PATTERNS)
    return next(filter(None, tiers), [])
