"""An ensemble of small one-hidden-layer perceptrons, trained in one batch on a logistic loss."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from microbelink.core.arrays import split_row_blocks
from microbelink.core.typing import Float32Array, IntArray

_MEMBER_COUNT, _WIDTH = 4, 24
_BATCH_SIZE = 512
_EPOCHS, _MIN_STEPS, _MAX_STEPS = 20, 30, 1000
_LEARNING_RATE = 0.01
#: The number of input values per chunk, chosen to fit in the CPU cache.
_CHUNK_VALUES = 50_000


@dataclass(frozen=True)
class MLPEnsemble:
    """f(x) = x·direct + relu(x·hidden)·output. The last input is the constant 1."""

    direct: Float32Array
    hidden: Float32Array
    output: Float32Array

    @classmethod
    def fit(
        cls,
        inputs: Float32Array,
        labels: Float32Array,
        offsets: Float32Array,
        lists: IntArray,
        importance: Float32Array,
        monotonic_features: IntArray,
        penalty: float,
        rng: np.random.Generator,
    ) -> Self:
        """Minimize Σ importance·loss(offset + b + f(x)) + ½·penalty·‖w‖² by Adam, for each member.

        `lists` holds each row's group index. Each group has a free intercept b, so f learns only
        the order within groups. f is nondecreasing in the columns `monotonic_features`.
        """
        row_count, input_count = inputs.shape
        # Each member's last row holds its output weights. Unit 0 is its skip connection:
        # linear, with a fixed output weight of 1.
        weights = np.zeros((_MEMBER_COUNT, input_count + 1, _WIDTH + 1), np.float32)
        gradient, decay, first_moment, second_moment = (np.zeros_like(weights) for _ in range(4))
        w_in, w_out = weights[:, :-1], weights[:, -1:]
        w_in[..., 1:] = rng.normal(0, input_count**-0.5, w_in[..., 1:].shape)
        w_out[..., 1:] = rng.normal(0, 0.05, w_out[..., 1:].shape)
        w_out[..., 0] = 1
        signs = np.sign(w_out)
        decay[:] = penalty / row_count
        decay[:, -2:, 0] = 0
        floor = np.zeros((_BATCH_SIZE, _WIDTH + 1), np.float32)
        floor[:, 0] = -np.inf

        step_count = int(np.clip(_EPOCHS * row_count // _BATCH_SIZE, _MIN_STEPS, _MAX_STEPS))
        intercepts = None
        for step in range(1, step_count + 1):
            if step == 1 or step % max(step_count // 8, 10) == 0:
                logits = offsets + cls._from_weights(weights)(inputs)
                intercepts = fit_intercepts(logits, labels, lists, intercepts)
                base_logits = offsets + intercepts[lists]
            batch = rng.integers(0, row_count, (_MEMBER_COUNT, _BATCH_SIZE))
            x = inputs.take(batch, axis=0)
            units = x @ w_in
            np.maximum(units, floor, out=units)
            error = expit((units @ w_out.mT)[..., 0] + base_logits[batch]) - labels[batch]
            error *= importance[batch] / _BATCH_SIZE
            gradient[:, -1:, 1:] = (error[:, None] @ units)[..., 1:]
            x *= error[..., None]
            gradient[:, :-1] = (x.mT @ (units > floor).astype(np.float32)) * w_out
            gradient += decay * weights
            first_moment += 0.1 * (gradient - first_moment)
            second_moment += 0.01 * (gradient * gradient - second_moment)
            bias_correction = (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            rate = _LEARNING_RATE * (1 - step / (step_count + 1)) * bias_correction
            weights -= rate * first_moment / (np.sqrt(second_moment) + 1e-8)
            w_out[:] = np.maximum(w_out * signs, 0) * signs
            w_in[:, monotonic_features] = np.maximum(w_in[:, monotonic_features] * signs, 0) * signs
            # Weights that decay toward 0 would become subnormal, which is very slow.
            weights[np.abs(weights) < 1e-10] = 0
        return cls._from_weights(weights)

    @classmethod
    def build_zero(cls, input_count: int) -> Self:
        """Return the function that is 0 for every input."""
        shapes = (input_count,), (input_count, 0), (0,)
        return cls(*(np.zeros(shape, np.float32) for shape in shapes))

    @classmethod
    def _from_weights(cls, weights: Float32Array) -> Self:
        hidden = np.concatenate(weights[:, :-1, 1:], axis=1)
        output = weights[:, -1, 1:].ravel() / _MEMBER_COUNT
        is_active = np.abs(output) * np.linalg.norm(hidden, axis=0) > 1e-5
        return cls(weights[:, :-1, 0].mean(axis=0), hidden[:, is_active], output[is_active])

    def __call__(self, inputs: Float32Array) -> Float32Array:
        values: Float32Array = inputs @ self.direct
        for chunk in split_row_blocks(len(inputs), len(self.direct), _CHUNK_VALUES):
            units = inputs[chunk] @ self.hidden
            np.maximum(units, 0, out=units)
            values[chunk] += units @ self.output
        return values

    def compute_attributions(self, inputs: Float32Array, reference: Float32Array) -> Float32Array:
        """Return each input's term of f(x) − f(reference): its exact integrated gradient."""
        start, end = reference @ self.hidden, inputs @ self.hidden
        # The fraction of the straight path on which each unit is active.
        active = np.divide(
            np.maximum(end, 0) - np.maximum(start, 0),
            end - start,
            out=(end > 0).astype(np.float32),
            where=end != start,
        )
        slopes = (active * self.output) @ self.hidden.T + self.direct
        return np.asarray((inputs - reference) * slopes)


def fit_intercepts(
    logits: Float32Array, labels: Float32Array, lists: IntArray, start: Float32Array | None = None
) -> Float32Array:
    """Return, for each group, the intercept at which its probabilities sum to its label count."""
    intercepts = np.zeros(lists.max() + 1, np.float32) if start is None else start
    for _ in range(20):
        probabilities = expit(logits + intercepts[lists])
        slopes = np.bincount(lists, labels - probabilities)
        updates = slopes / (np.bincount(lists, probabilities * (1 - probabilities)) + 0.01)
        intercepts = intercepts + updates.clip(-2, 2).astype(np.float32)
        if np.abs(updates).max() < 0.05:
            break
    return intercepts
