"""The case studies: Tables 5 and 6."""

import pandas as pd

from microbelink.reproduction.claims import Claim
from microbelink.reproduction.context import RunContext, Section
from microbelink.reproduction.mnnmda.inputs import load_with_authors_files
from microbelink.reproduction.mnnmda.published import CASES, DATASETS

_DESCRIPTION = (
    "One fit on all of HMDAD. A disease's known microbes are excluded from its list, not from the "
    "training data. Nothing is held out, so the files equal the kernel that the fit computes. Ties "
    "are ordered by name. The paper's references are not checked here."
)


def run_case_studies(context: RunContext) -> Section:
    """Compare the top ten microbes of two diseases with the paper's."""
    hmdad = context.load_data(DATASETS["HMDAD"])
    models = [context.make_model("mnnmda").fit(load_with_authors_files(context, "HMDAD"))]
    models += [context.make_model(name).fit(hmdad) for name in ("mnnmda", "popularity")]
    claims, tables, remarks = [], [], []
    for source, (disease, names) in CASES.items():
        published = [hmdad.microbes[hmdad.find("microbe", name)] for name in names.split(", ")]
        rankings, count = [model.predict(disease, top=None) for model in models], len(published)
        overlaps = [len(set(published) & set(ranking["microbe"][:count])) for ranking in rankings]
        measure = "of the paper's top ten"
        claims.append(Claim(source, disease, "mnnmda", measure, len(set(published)), *overlaps))
        ranks = rankings[0].set_index("microbe")["rank"].reindex(published).astype("Int64")
        table = {
            "disease": disease,
            "place": range(1, count + 1),
            "paper": published,
            "already_known": ranks.isna().to_numpy(),
            "its_rank_here": ranks.array,
            "authors_protocol": rankings[0]["microbe"][:count],
            "leak_free": rankings[1]["microbe"][:count],
            "score": rankings[1]["score"][:count],
        }
        tables.append(pd.DataFrame(table))
        if linked := ", ".join(ranks.index[ranks.isna()]):
            remarks.append(f"{source} lists {linked}, which HMDAD already links to the disease.")
        if duplicates := ", ".join(ranks.index[ranks.index.duplicated()]):
            remarks.append(f"{source} lists {duplicates} twice.")
    title, cases = "Tables 5 and 6: the case studies", pd.concat(tables, ignore_index=True)
    return Section(title, [_DESCRIPTION, " ".join(remarks)], claims, {"cases": cases})
