"""Scaling of skewed features to network inputs."""

from typing import NamedTuple, Self

import numpy as np

from microbelink.core.typing import Float32Array

_SAMPLE_SIZE = 10_000
#: Smaller magnitudes are rounding noise.
_MIN_MAGNITUDE = 1e-7


class AsinhScaler(NamedTuple):
    """Standardized asinh(x / scale): linear near zero, and logarithmic in the tail."""

    asinh_scales: Float32Array
    means: Float32Array
    gains: Float32Array

    @classmethod
    def fit(cls, features: Float32Array) -> Self:
        """Fit the scaler to samples × features."""
        sample = features[:: max(len(features) // _SAMPLE_SIZE, 1)]
        magnitudes = [column[column > _MIN_MAGNITUDE] for column in np.abs(sample.T)]
        quartiles = [np.quantile(column, 0.25) if len(column) else 1 for column in magnitudes]
        asinh_scales = np.array(quartiles, np.float32)
        transformed = np.arcsinh(sample / asinh_scales)
        means, deviations = transformed.mean(axis=0), transformed.std(axis=0)
        # The floor keeps the outliers of a nearly constant feature from dominating.
        gains = (deviations > 1e-4) / np.maximum(deviations, np.float32(0.2))
        return cls(asinh_scales, means, gains)

    def transform_rows(self, features: Float32Array) -> Float32Array:
        """Map samples × features to samples × inputs."""
        return np.ascontiguousarray(self.transform(list(features.T), (len(features),)).T)

    def transform(self, features: list[Float32Array], shape: tuple[int, ...]) -> Float32Array:
        """Map arrays that broadcast to `shape` to inputs × `shape`. The last input is 1."""
        inputs = np.empty((len(features) + 1, *shape), np.float32)
        inputs[-1] = 1
        for index, values in enumerate(features):
            transformed = values / self.asinh_scales[index]
            np.arcsinh(transformed, out=transformed)
            transformed -= self.means[index]
            np.multiply(transformed, self.gains[index], out=inputs[index])
        return inputs
