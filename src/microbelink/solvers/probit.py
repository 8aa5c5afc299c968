"""The probit likelihood of one-bit observations, for BMCMDA."""

from math import log, pi, sqrt

import numpy as np
from scipy.special import log_ndtr

from microbelink.core.backend import Array, convert_like, get_namespace, to_numpy

# A cell whose margin y·x/σ exceeds this adds less than 1e-19 to the loss. After one iteration
# nearly every cell does, so only the others are evaluated.
_MAX_ACTIVE_MARGIN = 9.0


class ProbitLoss:
    """−Σ log Φ(y·x/σ) over the cells whose label y is 1 or −1; 0 marks a cell as unobserved."""

    def __init__(self, labels: Array, sigma: float) -> None:
        self._xp = get_namespace(labels)
        self._slopes = self._xp.reshape(labels, (-1,)) * (1 / sigma)
        self._observed = self._slopes != 0

    def __call__(self, matrix: Array) -> tuple[float, Array]:
        """Return the loss and its gradient."""
        margins = self._xp.reshape(matrix, (-1,)) * self._slopes
        if not self._xp.any(margins):
            # At the start every cell is active, and Φ(0) and φ(0) are known.
            loss = log(2) * int(self._xp.count_nonzero(self._observed))
            return loss, self._xp.reshape(self._slopes * -sqrt(2 / pi), matrix.shape)
        active = (margins < _MAX_ACTIVE_MARGIN) & self._observed
        if self._xp is np:
            active = np.flatnonzero(active)  # Faster than scanning the mask three times.
        z = to_numpy(margins[active])
        log_likelihood = log_ndtr(z)
        # φ/Φ in log space: both underflow at a large negative margin.
        hazard = np.exp(-0.5 * (z * z + log(2 * pi)) - log_likelihood)
        gradient = margins  # Reusing the buffer is much faster than paging in a new matrix.
        gradient[...] = 0.0
        gradient[active] = convert_like(-hazard, matrix) * self._slopes[active]
        return -float(log_likelihood.sum()), self._xp.reshape(gradient, matrix.shape)
