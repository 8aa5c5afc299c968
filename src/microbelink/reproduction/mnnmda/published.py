"""The values that the paper publishes."""

from microbelink.reproduction.claims import Areas

DATASETS = {"HMDAD": "hmdad-paper", "Disbiome": "disbiome-paper", "Combined": "combined-paper"}
CLASSICAL, NEURAL = ("katzhmda", "lrlshmda", "ntshmda"), ("gatmda", "kgnmda")

#: Microbes, diseases and associations.
TABLE_1 = {"HMDAD": (292, 39, 450), "Disbiome": (1052, 218, 4351), "Combined": (2546, 537, 9660)}
#: By the percentage of false associations.
TABLE_2 = {
    0: Areas(0.958, 0.662),
    1: Areas(0.939, 0.630),
    2: Areas(0.940, 0.674),
    3: Areas(0.926, 0.685),
    4: Areas(0.918, 0.686),
    5: Areas(0.916, 0.681),
}
TABLE_3 = {
    "HMDAD": Areas(0.9536, 0.6550),
    "Disbiome": Areas(0.9364, 0.4182),
    "Combined": Areas(0.8858, 0.3014),
}
TABLE_4 = {
    "cvs2": {
        "mnnmda": Areas(0.7250, 0.4214),
        "katzhmda": Areas(0.6573, 0.1579),
        "lrlshmda": Areas(0.6568, 0.1637),
        "ntshmda": Areas(0.7231, 0.0861),
        "gatmda": Areas(0.6000, 0.1702),
        "kgnmda": Areas(0.7541, 0.1534),
    },
    "cvs3": {
        "mnnmda": Areas(0.9737, 0.9575),
        "katzhmda": Areas(0.9079, 0.6579),
        "lrlshmda": Areas(0.9094, 0.6588),
        "ntshmda": Areas(0.9111, 0.6568),
        "gatmda": Areas(0.8683, 0.6442),
        "kgnmda": Areas(0.9093, 0.6582),
    },
}
#: Each table's disease as HMDAD spells it, and its top ten. Table 5 lists one microbe twice.
CASES = {
    "Table 5": (
        "Colon cancer",
        "Helicobacter pylori, Oxalobacter formigenes, Tropheryma whipplei, Prevotella copri, "
        "Corynebacterium, Staphylococcus aureus, Clostridium difficile, Desulfovibrio, "
        "Helicobacter pylori, Dietzia maris",
    ),
    "Table 6": (
        "Inflammatory bowel disease(IBD)",
        "Actinobacteria, Proteobacteria, Lachnospiraceae, Propionibacterium, "
        "Propionibacterium acnes, Pseudomonas, Staphylococcus, Clostridium coccoides, "
        "Verrucomicrobiaceae, Oxalobacteraceae",
    ),
}
