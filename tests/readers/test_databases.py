"""The databases' readers, on synthetic rows in their layouts and on the real exports."""

import io

import pandas as pd
import pytest

import microbelink as ml
from microbelink.io.read import read_raw_table
from microbelink.readers.databases import bugsigdb
from microbelink.readers.databases.comparisons import classify_comparison
from microbelink.readers.databases.registry import recognize_export

HMDAD = """\
Disease\tMicrobe\tPosition\tEvidence\tPMID
Gout\tRoseburia\tGastrointestinal tract\tDecrease\t11111111
Gout\tRothia\tSubgingival\tIncrease\t22222222
"""
EXPERIMENTS = pd.read_csv(
    io.StringIO("""\
qualitative_outcome,publication_id,disease_name,organism_name,sample_name,organism_ncbi_id,host_type
Reduced,1,Gout,Roseburia,Faeces,841,Human
Elevated,2,Gout,Lactobacillus,Tissue biopsie,1591,
Elevated,3,Gout,Rothia,Saliva,,Mouse
""")
)
PUBLICATIONS = pd.DataFrame(
    {
        "publication_id": [1, 2, 3],
        "year_of_publication": [2015, 2016, 2017],
        "pubmed_url": ["https://www.ncbi.nlm.nih.gov/pubmed/11111111\n", "pubmed/?term=gout", None],
        "doi": [None, "10.1000/B", None],
    }
)
PERYTON = """\
disease_name\tmicrobe_scientific_name\trelationship_name\tgroup_one\tgroup_two\t\
samples_origin_name\thost_species_name\tpublication_PMID\tpublication_doi\tpublication_year
Gout\tLactobacillus\tPresent\tGout\tHealthy Controls\tStool\tHomo sapiens\t33333333\t10.1000/b\t2017
Gout\tDorea\tIncreased\tGout\tAsthma\tStool\tHomo sapiens\t33333333\t10.1000/b\t2017
Gout\tBlautia\tIncreased\tGout smokers\tGout non-smokers\tStool\tHomo sapiens\t33333333\t\t2017
Gout\tRothia\tIncreased\tGout\tHealthy Controls\tStool\tMus musculus\t44444444\t\t2018
"""
MICROPHENODB = """\
Association_ID\tMicrobe\tDisease\tScore\tPmid\tType\tPosition\tTendency
M1\tRoseburia\tIschemia\t-0.5\t55555555\tBacteria\tOther\tDecrease
M2\tRothia\tPneumonia\t1\t29955859\tBacteria\tLung\tIncrease
M3\tDorea\tIschemia\t1\tNCIT C12345\tBacteria\tOther\tIncrease
M4\tMicroorganism\tDisease\t0\t\tBacteria\tOther\tTendency
"""
DUMP = """\
# BugSigDB, a made-up sample, with commas
BSDB ID,Study,PMID,DOI,Title,Year,Experiment,Host species,Body site,Condition,Group 0 name,\
Group 1 name,Abundance in Group 1,MetaPhlAn taxon names,NCBI Taxonomy IDs
bsdb:1/1/1,Study 1,66666666,NA,"On two
lines",2020,Experiment 1,Homo sapiens,"Feces,Colon","Gout,Hepatitis, Alcoholic",Controls,Cases,\
increased,"k__Bacillati|f__Lachnospiraceae|g__Dorea,,k__Bacillati|g__Blautia",\
1783272|186803|189330;1783272|572511
bsdb:2/1/1,Study 2,PMC1234,10.1000/C,NA,2021,Experiment 1,Homo sapiens,Saliva,Gout,Gout patients,\
Healthy controls,increased,k__Bacillati|g__Rothia,1783272|32207
bsdb:2/2/1,Study 2,PMC1234,10.1000/C,NA,2021,Experiment 2,Homo sapiens,Saliva,NA,a,b,decreased,\
k__Bacillati|g__Veillonella,1783272|29465
bsdb:3/1/1,Study 3,NA,NA,NA,NA,Experiment 1,Homo sapiens,NA,Gout,Controls,Cases,NA,NA,NA
"""


def get_rows(data, *columns):
    table = data.records.reindex(columns=list(columns)).astype(object)
    return set(table.where(table.notna(), None).itertuples(index=False, name=None))


def make_workbook(*sheets):
    stream = io.BytesIO()
    with pd.ExcelWriter(stream) as book:
        for number, sheet in enumerate(sheets):
            sheet.to_excel(book, sheet_name=f"Sheet{number}", index=False)
    return stream.getvalue()


def test_hmdad_records(write):
    assert get_rows(
        ml.load(write(HMDAD)), "microbe", "study", "direction", "body_site", "source"
    ) == {
        ("Roseburia", "11111111", "lowered", "gut", "hmdad"),
        ("Rothia", "22222222", "raised", "oral", "hmdad"),
    }


def test_hmdad_with_remarks_column(write):
    annotated = write(HMDAD.replace("\n", "\tremarks\n"), "annotated.tsv")
    assert ml.load(annotated).fingerprint() == ml.load(write(HMDAD)).fingerprint()


def test_disbiome_workbook_json_or_csv(write):
    data = ml.load(write(make_workbook(EXPERIMENTS, PUBLICATIONS)))
    assert get_rows(data, "microbe", "study", "year", "direction", "body_site") == {
        ("Roseburia", "11111111", 2015, "lowered", "gut"),
        ("Lactobacillus", "10.1000/b", 2016, "raised", None),
    }
    assert data.skipped == {"not in humans": 1}
    separate_files = (
        write(EXPERIMENTS.to_json(orient="records"), "a.json"),
        write(PUBLICATIONS.to_csv()),
    )
    assert ml.load(*separate_files).fingerprint() == data.fingerprint()
    assert ml.load(EXPERIMENTS.merge(PUBLICATIONS)).fingerprint() == data.fingerprint()
    assert get_rows(ml.load(separate_files[0]), "study") == {("disbiome:1",), ("disbiome:2",)}
    with pytest.raises(ml.InputError, match="Give its experiments too"):
        ml.load(separate_files[1])


def test_peryton_direction_only_against_controls(run, write):
    data = ml.load(write(PERYTON))
    assert get_rows(data, "microbe", "direction", "kind") == {
        ("Lactobacillus", "raised", "case-control"),
        ("Dorea", None, "other comparison"),
    }
    assert data.skipped == {"not in humans": 1, "comparison not about the disease": 1}
    assert "`keep_all`" in data.notes[0]
    assert "unrelated comparison" in run("data", "export", write(PERYTON), "--keep-all").stdout


def test_microphenodb_labels_are_corrected(write):
    assert get_rows(ml.load(write(MICROPHENODB)), "disease", "microbe", "body_site") == {
        ("Irritable bowel syndrome", "Roseburia", None)
    }
    assert get_rows(ml.load(write(MICROPHENODB), keep_all=True), "disease", "study", "kind") == {
        ("Irritable bowel syndrome", "55555555", "case-control"),
        ("Pneumonia", "29955859", "infection reference"),
        ("Ischemia", None, "infection reference"),
    }


def test_microphenodb_miscited_rows_are_corrected(write):
    table = MICROPHENODB.splitlines()[0] + "".join(
        f"\nM\tDorea\t{disease}\t1\t{pmid}\tBacteria\tOther\tIncrease"
        for disease, pmid in [("Periodontal", 24629344), ("Periodontal", 7), ("Ischemia", 29533950)]
    )
    assert get_rows(ml.load(write(table), resolve=False), "disease", "study", "direction") == {
        ("Periodontal", "24692635", None),
        ("Periodontal", "7", "raised"),
        ("Idiopathic nephrotic syndrome", "29533950", "raised"),
    }


def test_bugsigdb_full_dump(write):
    data = ml.load(write(DUMP))
    assert get_rows(data, "disease", "microbe", "study", "year", "direction", "body_site") == {
        *(
            (disease, microbe, "66666666", 2020, "raised", "gut")
            for disease in ("Gout", "Hepatitis, Alcoholic")
            for microbe in ("Dorea", "Blautia")
        ),
        ("Gout", "Rothia", "10.1000/c", 2021, "lowered", "oral"),
    }
    assert data.skipped == {"no disease or no microbe": 1}


def test_bugsigdb_wiki_exports_are_joined(write, tmp_path):
    dump = pd.read_csv(io.StringIO(DUMP), skiprows=1, dtype=str)
    parts = {
        "Signature page name": dump.iloc[:, [0, 1, 6, 12, 13, 14]],
        "Experiment page name": dump.iloc[:, [6, 1, 7, 8, 9, 10, 11]],
        "Study page name": dump.iloc[:, 1:6].drop_duplicates(),
    }
    texts = [
        part.rename(columns={part.columns[0]: key}).to_csv(index=False)
        for key, part in parts.items()
    ]
    with pytest.raises(ml.InputError, match="needs its experiments and studies too"):
        ml.load(write(texts[0], "0.csv"))
    paths = [write(text, f"{number}.csv") for number, text in enumerate(texts)]
    for sources in (paths[::-1], paths[0], tmp_path):
        assert ml.load(sources).fingerprint() == ml.load(write(DUMP, "dump.csv")).fingerprint()


def test_bugsigdb_gmt(write):
    gmt = write(
        "# BugSigDB\n"
        "bsdb:66666666/1/1_COVID-19:patients_vs_healthy-controls_UP\tNA\tDorea\tBlautia\n"
        "bsdb:12/1/2_Irritable-bowel-syndrome:Controls_vs_IBS_UP\tNA\tk__Bacteria|g__Dorea\n",
        "sets.gmt",
    )
    assert get_rows(ml.load(gmt), "disease", "microbe", "study", "direction") == {
        ("COVID-19", "Dorea", "66666666", "raised"),
        ("COVID-19", "Blautia", "66666666", "raised"),
        ("Irritable bowel syndrome", "Dorea", "bugsigdb:12", "lowered"),
    }
    with pytest.raises(ml.InputError, match="row 1: 'PATHWAY' is not the name"):
        ml.load(write("PATHWAY\tNA\tTP53\n", "genes.gmt"))
    with pytest.raises(ml.InputError, match="is empty"):
        ml.load(write("# BugSigDB\n", "none.gmt"))
    assert ml.load(write("disease,microbe,id\nGout,Dorea,bsdb:1/1/1_a:b_vs_c_UP\n")).shape == (1, 1)


@pytest.mark.parametrize(
    ("disease", "group", "reference", "kind", "swapped"),
    [
        ("asthma", "children with asthma", "children without asthma", "case-control", False),
        ("HIV infection", "HIV+", "HIV-", "case-control", False),
        ("obesity", "non-obese", "obese", "case-control", True),
        ("non-alcoholic steatohepatitis", "non-alcoholic cases", "controls", "case-control", False),
        ("lung cancer", "non-smoking lung cancer cases", "healthy", "case-control", False),
        ("colorectal cancer", "CRC", "adenoma", "other comparison", False),
        ("colorectal cancer", "tumour", "normal adjacent", "other comparison", False),
        ("psoriasis", "severe psoriasis", "mild psoriasis", "other comparison", False),
        ("psoriasis", "", "", "other comparison", False),
        ("psoriasis", "after treatment", "baseline", "unrelated comparison", False),
        ("psoriasis", "healthy siblings", "healthy controls", "unrelated comparison", False),
        ("breast cancer", "breast cancer", "breast cancer ER-", "unrelated comparison", False),
        ("gastric cancer", "gastritis cases", "normal", "unrelated comparison", False),
        ("atopic eczema", "atopic dermatitis", "controls", "case-control", False),
        ("obesity", "infants of obese mothers", "controls", "unrelated comparison", False),
        ("hypertension", "Tibetan healthy (HTN)", "Han healthy", "unrelated comparison", False),
        ("COVID-19", "flu patients", "healthy controls", "unrelated comparison", False),
        ("premature birth", "preterm birth (PTB)", "term birth", "case-control", False),
        ("premature birth", "delivered at <34 weeks", "at ≥37 weeks", "case-control", False),
        (
            "atrial fibrillation",
            "new AF",
            "without new atrial fibrillation (AF)",
            "case-control",
            False,
        ),
        ("hypertension", "hypertension (HTN)", "no-hypertension (no-HTN)", "case-control", False),
        ("colorectal cancer", "CRC", "samples free from colorectal cancer", "case-control", False),
        ("Crohn's disease", "CD", "non-IBD", "case-control", False),
        ("hepatitis C", "no cirrhosis", "healthy controls", "case-control", False),
        ("celiac disease", "celiac disease", "relatives of celiac patients", "case-control", False),
        (
            "celiac disease",
            "relatives of celiac patients",
            "controls",
            "unrelated comparison",
            False,
        ),
        ("colorectal cancer", "probiotic", "placebo control", "unrelated comparison", False),
        ("rheumatoid arthritis", "smokers", "never smokers", "unrelated comparison", False),
        ("Alzheimer's disease", "aMCI", "healthy controls", "unrelated comparison", False),
        ("type 2 diabetes", "prediabetes", "healthy controls", "unrelated comparison", False),
        ("COVID-19", "recovered patients", "healthy controls", "unrelated comparison", False),
    ],
)
def test_classify_comparison_by_group_names(disease, group, reference, kind, swapped):
    assert classify_comparison(disease, group, reference) == (kind, swapped)


def test_duplicate_across_databases_is_merged(write):
    disbiome = write(make_workbook(EXPERIMENTS, PUBLICATIONS), "d.xlsx")
    data = ml.load(write(HMDAD, "h.txt"), disbiome, write(PERYTON, "p.tsv"))
    assert len(data.evidence) == data.matrix.nnz == 4
    assert get_rows(data, "microbe", "study", "year", "body_site", "source") == {
        ("Roseburia", "11111111", 2015, "gut", "disbiome; hmdad"),
        ("Rothia", "22222222", None, "oral", "hmdad"),
        ("Lactobacillus", "33333333", 2016, "gut", "disbiome; peryton"),
        ("Dorea", "33333333", 2016, "gut", "peryton"),
    }


def test_database_record_counts(real_data):
    assert ml.load("hmdad", keep_all=True, resolve=False).matrix.nnz == 450
    assert len(ml.load("disbiome", keep_all=True, resolve=False).evidence) == 5573
    parts = [
        recognize_export(read_raw_table(path))
        for path in (real_data / "bugsigdb-2022").glob("*.csv")
    ]
    table = bugsigdb.join_tables({part.name: part.table for part in parts})
    human = table[(table["hostspecies"] == "Homo sapiens") & (table["condition"] != "")]
    pairs = bugsigdb.explode_taxa(human).join(human["condition"])[["condition", "taxid"]]
    assert len(pairs.drop_duplicates()) == 9956


@pytest.fixture(scope="module")
def atlas(real_data):
    return ml.load("atlas")


def test_atlas_has_no_duplicates(atlas):
    cited = atlas.records.dropna(subset="study")
    assert not cited.duplicated(["disease", "microbe", "study", "body_site"]).any()
    assert cited.groupby("study")["year"].nunique(dropna=False).max() == 1
    assert set(cited["kind"]) == {"case-control", "other comparison"}
    assert cited.loc[cited["kind"] != "case-control", "direction"].isna().all()
    assert not {"Ischemia", "diet", "age", "Pregnancy"} & set(atlas.diseases)


def test_atlas_export_round_trip(run, atlas, tmp_path):
    run("data", "export", "atlas", "-o", tmp_path / "atlas.tsv")
    assert ml.load(tmp_path / "atlas.tsv").fingerprint() == atlas.fingerprint()
