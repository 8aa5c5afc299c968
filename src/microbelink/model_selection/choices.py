"""Valid values of `split` and `negatives`, in a module that `--help` can import without NumPy."""

#: The MNNMDA authors' protocols, with the value of `negatives` that each requires.
PRESETS = {"cvs1": "fold", "cvs2": "all", "cvs3": "all"}
SPLITS = ("pairs", "studies", "time", "diseases", "microbes", "both", "loo", *PRESETS)
NEGATIVES = ("all", "fold", "balanced", "degree")
