"""Caching of values that depend only on the entities of one axis."""

from collections.abc import Callable
from functools import partial, wraps

from microbelink.core.entities import Entities
from microbelink.io.cache import load_or_compute
from microbelink.resolution.resolver import get_resolver_config

#: A shorter axis is processed about as fast as its cache entry would be read.
_MIN_AXIS_LENGTH = 500


def cache_by_axis[Value](function: Callable[[Entities], Value]) -> Callable[[Entities], Value]:
    """Store the results of `function` on disk. It must not read the axis's `similarity`."""

    @wraps(function)
    def load_value(axis: Entities) -> Value:
        config = get_resolver_config(axis)
        if len(axis) < _MIN_AXIS_LENGTH or not config.is_packaged:
            return function(axis)
        inputs = function.__module__, function.__qualname__, axis.digest, config.cache_key
        return load_or_compute("axis", inputs, partial(function, axis))

    return load_value
