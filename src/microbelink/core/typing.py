"""Type aliases shared by all packages."""

import os
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

type FloatArray = NDArray[np.float64]
type Float32Array = NDArray[np.float32]
type IntArray = NDArray[np.integer[Any]]
type BoolArray = NDArray[np.bool_]
type SparseMatrix = sparse.csr_array
type EntityType = Literal["disease", "microbe"]

ENTITY_TYPES: tuple[EntityType, EntityType] = ("disease", "microbe")

FilePath = str | os.PathLike[str]
