"""The BibTeX and RIS writers, checked with independent parsers."""

import pandas as pd
import pytest
import rispy
from hypothesis import given
from hypothesis import strategies as st
from pybtex.database import parse_string

from microbelink.io.bibliography import format_bibtex, format_ris

STUDY = {
    "study": "12345678",
    "title": "Dorea & 5% of T_reg cells",
    "authors": "Aa BC; de la Bb J-P; et al.",
    "journal": "Journal A",
    "year": 2020,
    "doi": "10.1000/a_b",
}
FRAGMENTS = [*'{}\\%@,;"#$~\n\r\u2028\x00 .', " and ", "ER  - ", "@misc{x,", "Jr", "A", "Bé", "AB"]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join)


def parse_bibtex(studies):
    return parse_string(format_bibtex(pd.DataFrame(studies)), "bibtex").entries


def test_complete_study_round_trips():
    entry = parse_bibtex([STUDY])["pmid12345678"]
    assert entry.type == "article"
    assert list(map(str, entry.persons["author"])) == ["Aa, B. C.", "de la Bb, J.-P.", "others"]
    assert entry.fields["title"] == r"{Dorea \& 5\% of T\_reg cells}"
    assert (entry.fields["doi"], entry.fields["year"]) == ("10.1000/a_b", "2020")
    [record] = rispy.loads(format_ris(pd.DataFrame([STUDY])))
    assert record["authors"] == ["Aa, B. C.", "de la Bb, J.-P.", "et al."]
    assert (record["title"], record["accession_number"]) == (STUDY["title"], "12345678")


@pytest.mark.parametrize(
    ("authors", "expected"),
    [
        ("Aa B, Cc DE , Ff G Jr", ["Aa, B.", "Cc, D. E.", "Ff, Jr, G."]),
        ("Aa, B.C., Dd, E. and Ff, G.", ["Aa, B. C.", "Dd, E.", "Ff, G."]),
        ("Aa, Bbb; Cc, Ddd", ["Aa, Bbb", "Cc, Ddd"]),
        ("Bbb Aa, Ddd Cc", ["Aa, Bbb", "Cc, Ddd"]),
    ],
)
def test_author_lists_are_split(authors, expected):
    [entry] = parse_bibtex([STUDY | {"authors": authors}]).values()
    assert list(map(str, entry.persons["author"])) == expected


def test_keys_are_unique_and_stable_and_no_field_is_invented():
    studies = [{"study": name} for name in ("7", "a b", "A-B", "10.1000/X", "研究")]
    entries = parse_bibtex(studies)
    assert list(entries) == list(parse_bibtex(studies[::-1]))[::-1]
    assert [list(entry.fields) for entry in entries.values()] == [["note"]] * len(studies)


@given(st.fixed_dictionaries(dict.fromkeys(["study", "title", "authors", "journal", "doi"], texts)))
def test_text_adds_no_entry_or_field(study):
    entries = list(parse_bibtex([study, STUDY]).values())
    assert [entry.key == "pmid12345678" for entry in entries] == [False, True]
    assert set(entries[0].fields) <= {"title", "journal", "doi", "note"}
    text = format_ris(pd.DataFrame([study]))
    assert len(rispy.loads(text)) == 1
    assert {line[:6] for line in text.splitlines()[1:-1]} <= {
        f"{tag}  - " for tag in ("ID", "AU", "TI", "T2", "DO", "N1")
    }
