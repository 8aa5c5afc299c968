"""Array backends. The solvers use the array API, so they run on NumPy and on PyTorch."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from microbelink.core.arrays import CACHE_CELLS, split_row_blocks
from microbelink.core.exceptions import InputError
from microbelink.core.formatting import format_count
from microbelink.core.typing import FloatArray, SparseMatrix

if TYPE_CHECKING:
    import torch

#: An array of any library that follows the array API standard.
type Array = Any


def get_torch_device(device: str, model_name: str | None = None) -> torch.device:
    """Return the PyTorch device named `device`, or raise `InputError` if it is unavailable."""
    argument = f"`device={device!r}`"
    name_match = re.fullmatch(r"(?:torch:)?(?:cpu|(cuda)(?::([0-9]{1,3}))?)", str(device).lower())
    if name_match is None:
        raise InputError(f"{argument} is unknown. Choose cpu, cuda, cuda:N (from 0) or torch:cpu.")
    try:
        import torch
    except ImportError as error:
        raise InputError(
            f"{model_name or argument} needs PyTorch, which is not installed. "
            'In microbelink\'s source directory, run: pip install ".[neural]"'
        ) from error
    if not name_match[1]:
        return torch.device("cpu")
    index, count = int(name_match[2] or 0), torch.cuda.device_count()
    if index >= count:
        fix = "GPU indices start at 0." if count else "Use `device='cpu'`, or its CUDA build."
        raise InputError(
            f"Cannot use {argument}: PyTorch finds {format_count(count, 'GPU')}. {fix}"
        )
    return torch.device("cuda", index)


def is_numpy_device(device: str) -> bool:
    return str(device).lower() == "cpu"


def check_device(device: str) -> None:
    """Raise `InputError` if `device` is unavailable."""
    to_device(np.zeros(0), device)


def to_device(array: np.ndarray, device: str) -> Array:
    """Return `array` itself for "cpu", and a PyTorch copy for any other device."""
    if is_numpy_device(device):
        return array
    torch_device = get_torch_device(device)
    import torch

    return torch.from_numpy(np.array(array, order="C")).to(torch_device)


def to_dense(matrix: SparseMatrix | sparse.csc_array, device: str) -> Array:
    """Return a binary `matrix` in double precision. It is transferred as one byte per cell."""
    dense = to_device(matrix.astype(np.int8).toarray(order="C"), device)
    xp = get_namespace(dense)
    return xp.astype(dense, xp.float64)


def get_namespace(array: Array) -> Any:
    """Return the array API namespace of `array`."""
    if isinstance(array, np.ndarray):
        return np
    from array_api_compat import array_namespace

    return array_namespace(array)


def _is_on_gpu(array: Array) -> bool:
    return getattr(array, "is_cuda", False)


def to_numpy(array: Array) -> FloatArray:
    if _is_on_gpu(array):
        import torch

        # NumPy allocates huge pages, which are several times faster to fill than PyTorch's.
        return torch.from_numpy(np.empty(array.shape)).copy_(array.detach()).numpy()
    return np.asarray(array.cpu() if hasattr(array, "cpu") else array, dtype=np.float64)


def run_in_stream[Report](
    solve: Callable[[], tuple[Array, Report]], operand: Array
) -> tuple[Array, Report]:
    """Call `solve`. If `operand` is on a GPU, use a new stream, so that threads overlap there."""
    if not _is_on_gpu(operand):
        return solve()
    import torch

    caller_stream = torch.accelerator.current_stream(operand.device)
    stream = torch.Stream(operand.device)
    stream.wait_stream(caller_stream)
    with stream:
        solution, report = solve()
    stream.synchronize()
    solution.record_stream(caller_stream)  # Its memory must outlast the caller's queued reads.
    return solution, report


def convert_like(values: Any, other: Array) -> Array:
    """Convert `values` to the library, device and dtype of `other`."""
    return get_namespace(other).asarray(values, dtype=other.dtype, device=other.device)


def split_cache_blocks(matrix: Array) -> list[slice]:
    """Return row slices small enough for a chain of NumPy operations to stay in the CPU cache."""
    if isinstance(matrix, np.ndarray):
        return split_row_blocks(len(matrix), matrix.shape[1], CACHE_CELLS)
    return [slice(0, matrix.shape[0])]


def sum_products(left: Array, right: Array) -> float:
    """Return the Frobenius inner product of two matrices."""
    if isinstance(left, np.ndarray):
        # einsum does not start NumPy's BLAS threads, which would compete with SciPy's.
        return float(np.einsum("ij,ij->", left, right))
    return float(get_namespace(left).sum(left * right))
