"""A bare number is an NCBI taxid only where a header, an option or the evidence says so."""

import pandas as pd
import pytest

import microbelink as ml
from microbelink.matching.alignment import align_table
from microbelink.readers.differential_abundance.contrasts import HitReadOptions
from microbelink.readers.differential_abundance.dispatch import read_hits

COLI = "NCBITaxon:562"
#: Taxids of gut microbes that no counter of rows or OTUs would hit by chance.
LARGE_TAXIDS = [28050, 39491, 189330, 239935, 572511]


@pytest.fixture(scope="module")
def example():
    return ml.load("example")


@pytest.fixture
def read_ids(example, write):
    def read_hit_ids(source, **options):
        source = write(source, "hits.txt") if isinstance(source, str) else source
        alignment = align_table(read_hits(source, HitReadOptions(**options))[1], example)
        return {hit.identity.id for hit in alignment.hits}

    return read_hit_ids


def make_result(header, names):
    rows = "".join(f"{name},1.5,0.001\n" for name in names)
    return f"{header},log2FoldChange,padj\n{rows}Dorea,-1,0.9\n"


def load_ids(source, **options):
    return {identity.id for identity in ml.load(source, **options).microbe_axis.identities}


@pytest.mark.parametrize("header", ["Taxon", "feature", "", "taxon_id"])
@pytest.mark.parametrize("spelling", ["{}", "X{}", "{}.0"])
def test_result_with_ambiguous_numbers_raises_until_column_is_named(read_ids, header, spelling):
    text = make_result(header, map(spelling.format, [562, 17, 4468234]))
    with pytest.raises(ml.InputError, match=r"'562'.*`hits_column`"):
        read_ids(text)
    assert COLI in read_ids(text, column="1")


@pytest.mark.parametrize(
    ("header", "names", "expected"),
    [
        ("taxid", [562], {COLI}),
        ("taxid", ['"189,330"'], {"NCBITaxon:189330"}),
        ("NCBI_ID", ["X562"], {COLI}),
        ("", LARGE_TAXIDS, {f"NCBITaxon:{taxid}" for taxid in LARGE_TAXIDS}),
        ("OTU", [562, 816], {""}),
        ("ASV_ID", [562, 816], {""}),
        ("", [1, 2, 3], {""}),
        ("feature", ["k__Bacteria|g__Blautia|562", "Bacteria.Firmicutes.562"], {""}),
    ],
)
def test_result_with_unambiguous_numbers(read_ids, header, names, expected):
    assert read_ids(make_result(header, names)) == expected


def test_row_name_does_not_replace_missing_taxon_as_taxid(read_ids):
    text = '"",Genus,log2FoldChange,padj\n562,NA,2,0.001\n816,Dorea,2,0.001\n'
    assert read_ids(text) == {"", "NCBITaxon:189330"}


def test_invalid_effect_beside_taxids_raises(read_ids):
    with pytest.raises(ml.InputError, match=r"'logFC', row 2: .*'#DIV/0!' should be a number"):
        read_ids("taxid,logFC,FDR\n562,#DIV/0!,0.001\n841,-1,0.01\n1678,0.5,0.6\n")


def test_dataframe_index_named_taxid(read_ids):
    frame = pd.DataFrame({"coef": [1.0], "qval": [0.01]}, pd.Index([562], name="taxid"))
    assert read_ids(frame) == {COLI}


def test_list_of_numbers_needs_header_unless_all_are_in_data(read_ids):
    assert read_ids("562\n841\n") == {COLI, "NCBITaxon:841"}
    with pytest.raises(ml.InputError, match="write 'taxid' above the list"):
        read_ids("22\n562\n")
    assert read_ids("taxid\n22\n562\n") == {COLI, "NCBITaxon:22"}


@pytest.mark.parametrize(
    "template", ["disease,{}\nGout,22\nAsthma,562\n", "{},Gout,Asthma\n22,1,0\n562,0,1\n"]
)
def test_associations_with_row_numbers_raise_until_header_says_taxid(write, template):
    path = write(template.format("taxon"))
    with pytest.raises(ml.InputError, match=r"'22', '562'.*'taxid'.*`resolve=False`"):
        ml.load(path)
    assert load_ids(path, resolve=False) == {""}
    assert load_ids(write(template.format("taxid"))) == {COLI, "NCBITaxon:22"}


def test_associations_with_taxids_or_feature_ids(write):
    assert load_ids(write("disease,microbe\nGout,562\nGout,841\n")) == {COLI, "NCBITaxon:841"}
    assert load_ids(write("disease;microbe\nGout;1 678\n")) == {"NCBITaxon:1678"}
    assert load_ids(write("disease,OTU\nGout,562\nGout,841\n"), microbe_column="OTU") == {""}
    assert load_ids(write("#OTU ID,Gout,Asthma\n562,1,0\n841,0,1\n")) == {""}
    assert load_ids(write("disease,microbe\n1,22\n2,562\n")) == {""}
