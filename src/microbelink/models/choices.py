"""The built-in model names. `--help` imports this module, so it must not import NumPy."""

DEFAULT_MODEL = "ensemble"
#: The import path of each model class, which is imported on first use.
MODELS = {
    "ensemble": "microbelink.models.ensemble.model:Ensemble",
    "mnnmda": "microbelink.models.mnnmda:MNNMDA",
    "bmcmda": "microbelink.models.bmcmda:BMCMDA",
    "katzhmda": "microbelink.models.katzhmda:KATZHMDA",
    "lrlshmda": "microbelink.models.lrlshmda:LRLSHMDA",
    "ntshmda": "microbelink.models.ntshmda:NTSHMDA",
    "rknnmda": "microbelink.models.rknnmda:RKNNMDA",
    "svd": "microbelink.models.svd:SVD",
    "gatmda": "microbelink.models.neural.gatmda:GATMDA",
    "kgnmda": "microbelink.models.neural.kgnmda:KGNMDA",
    "ease": "microbelink.models.ease:EASE",
    "popularity": "microbelink.models.popularity:Popularity",
    "site-popularity": "microbelink.models.popularity:SitePopularity",
    "study-frequency": "microbelink.models.popularity:StudyFrequency",
}
