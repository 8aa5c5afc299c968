"""The result layouts of differential-abundance programs."""

from collections.abc import Sequence

from microbelink.readers.differential_abundance.schema import Column, Producer

_ANCOM_BC2_HEADER = (
    r"(?P<stem>lfc|se|W|p|q|diff_robust|diff|passed_ss)_"
    r"(?!val(?:ue)?(?:$|[_.])|adj|(?:robust_)?abn(?:$|[_.])|taxon$)(?P<label>.+)"
)
_ANCOM_BC_HEADER = (
    r"(?:res[._])?(?P<stem>lfc|beta|se|W|p_val|q_val|diff_abn)[._]"
    r"(?!taxon$|val(?:ue)?$|[xy]$)(?P<label>.+)"
)
_DESEQ_STEMS = "baseMean|log2FoldChange|lfcSE|stat|pvalue|padj|reject|df"

#: A table belongs to the first producer whose signature it has.
PRODUCERS = (
    Producer(
        "MaAsLin 3",
        "qvalindividual coef",
        {
            "q": "qvalindividual",
            "p": "pvalindividual",
            "joint_q": "qvaljoint",
            "error": "error",
            "effect": "coef",
            "null_effect": "nullhypothesis",
            "variable": "metadata test",
            "level": "value",
            "other": "name|pvaljoint",
        },
        max_q=0.1,
    ),
    Producer(
        "MaAsLin 2",
        "metadata qval",
        {
            "q": "qval",
            "p": "pval",
            "effect": "coef",
            "variable": "metadata",
            "level": "value",
            "other": "name",
        },
        max_q=0.25,
    ),
    Producer(
        "ANCOM-BC2 trend test",
        "lfc se qval diffabn passedss",
        {
            "q": "qval",
            "p": "pval",
            "flag": "diffabn",
            "filter": "passedss",
            "effect": "lfc",
            "other": "w|diffrobustabn",
        },
        labelled_header=r"(?P<stem>lfc|se)_(?P<label>.+)",
        is_trend=True,
    ),
    Producer(
        "ANCOM-BC2",
        "lfc q|diff",
        {
            "q": "q",
            "p": "p",
            "flag": "diff",
            "filter": "passedss",
            "effect": "lfc",
            "statistic": "w",
        },
        labelled_header=_ANCOM_BC2_HEADER,
    ),
    Producer(
        "ANCOM-BC",
        "lfc|beta qval|diffabn",
        {"q": "qval", "p": "pval", "flag": "diffabn", "effect": "lfc beta", "statistic": "w"},
        labelled_header=_ANCOM_BC_HEADER,
    ),
    Producer(
        "ANCOM-BC global test",
        "w qval diffabn",
        {
            "q": "qval",
            "p": "pval",
            "flag": "diffabn",
            "filter": "passedss",
            "other": "diffrobustabn",
        },
    ),
    Producer("ANCOM", "detected0[6-9]", {"flag": "detected07 detected08 detected09 detected06"}),
    Producer(
        "ALDEx2 GLM",
        "est tval",
        {"q": "pvalpadj pvalholm", "p": "pval", "effect": "est", "statistic": "tval"},
        labelled_header=r"(?P<label>.+?)[:._]+(?P<stem>Est|SE|t.val|pval(?:.padj|.holm)?)",
    ),
    Producer(
        "ALDEx2 GLM",
        "estimate prtbh",
        {"q": "prtbh", "p": "prt", "effect": "estimate", "statistic": "tvalue"},
        labelled_header=r"(?:model\.)?(?P<label>.+?)[ .]+"
        r"(?P<stem>Estimate|Std\..Error|t.value|Pr\W+t\W+(?:BH)?)",
    ),
    Producer(
        "ALDEx2",
        "w[ei]ebh|diffbtw",
        {
            "q": "weebh wiebh",
            "p": "weep wiep",
            "effect": "effect diffbtw",
            "mean": "rabwin",
            "other": "raball|diffwin|overlap|wiep|wiebh|diffbtw",
        },
        labelled_header=r"(?P<stem>rab[._]win)[._](?P<label>.+)",
        has_sorted_groups=True,
    ),
    Producer("ALDEx2 Kruskal–Wallis test", "kwebh", {"q": "kwebh", "p": "kwep", "other": "glm.+"}),
    Producer(
        "LinDA",
        "log2foldchange reject df",
        {
            "q": "padj",
            "p": "pvalue",
            "flag": "reject",
            "effect": "log2foldchange",
            "statistic": "stat",
        },
        labelled_header=rf"(?:output\.)?(?P<label>.+)\.(?P<stem>{_DESEQ_STEMS})",
    ),
    Producer(
        "DESeq2",
        "basemean log2foldchange padj",
        {"q": "padj", "p": "pvalue", "effect": "log2foldchange", "statistic": "stat"},
        max_q=0.1,
    ),
    Producer(
        "DESeq2",
        "basemean log2foldchange svalue",
        {"q": "svalue", "effect": "log2foldchange"},
        max_q=0.005,
    ),
    Producer("edgeR", "logfc logcpm", {"q": "fdr fwer", "p": "pvalue", "effect": "logfc"}),
    Producer(
        "limma",
        "logfc aveexpr",
        {"q": "adjpval", "p": "pvalue", "effect": "logfc", "statistic": "t", "other": "b"},
    ),
    Producer(
        "metagenomeSeq",
        "pvalues adjpvalues",
        {
            "q": "adjpvalues",
            "p": "pvalues",
            "effect": "logfc",
            "other": "fisher.+|oddsratio|lower|upper|(samples|counts)ingroup.+",
        },
    ),
    Producer("corncob", "x xmin xmax taxa", {"effect": "x", "variable": "variable"}, max_q=None),
    Producer(
        "scikit-bio",
        "log2?fc qvalue signif",
        {
            "q": "qvalue",
            "p": "pvalue",
            "flag": "signif",
            "effect": "log2?fc",
            "statistic": "tstatistic w",
            "variable": "covariate",
        },
    ),
    Producer("ANCOM", "w signif|rejectnullhypothesis", {"flag": "signif rejectnullhypothesis"}),
    Producer(
        "microbiomeMarker",
        "enrichgroup ef.+",
        {"q": "padj", "p": "pvalue", "class": "enrichgroup", "magnitude": "ef.+"},
    ),
    Producer("QIIME 1", "teststatistic fdrp", {"q": "fdrp", "p": "p", "other": "bonferronip"}),
    Producer(
        "SIAMCAT",
        "fc(log10)? prshift",
        {"q": "padj", "p": "pval", "effect": "fc(log10)?", "other": "pr[np]"},
    ),
    Producer(
        "metacoder",
        "treatment1 treatment2 log2medianratio",
        {
            "p": "wilcoxpvalue",
            "effect": "log2medianratio",
            "variable": "treatment1",
            "reference": "treatment2",
        },
    ),
    Producer("lefser", "features|names scores", {"effect": "scores"}),
    # `lefse.py` supplies the headers of these two.
    Producer(
        "LEfSe",
        "logofhighestmean class ldascore",
        {"p": "p", "class": "class", "marker": "ldascore", "other": "logofhighestmean"},
        max_q=None,
    ),
    Producer(
        "MaAsLin 3",
        "coef term coefofhit",
        {"p": "p", "variable": "term", "marker": "coefofhit", "other": "coef"},
        max_q=None,
    ),
    Producer(
        "ANCOM-BC",
        "structuralzero.+",
        {},
        rejection="is ANCOM-BC's table of structural zeros (zero_ind), which holds no test. "
        "Save the result with write.csv(out$res).",
    ),
)
GENERIC = Producer("table", "", {})


def detect_producer(header: Sequence[str]) -> tuple[Producer, list[Column]]:
    """Return the program that wrote `header` and its declared columns, or else `GENERIC`."""
    for producer in PRODUCERS:
        if (columns := producer.match_columns(header)) is not None:
            return producer, columns
    return GENERIC, []
