"""Arrays by DLPack, and the streams that their libraries work on."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

from hawk.exc import UsageError

_CUDA, _ROCM, _CUDA_MANAGED = 2, 10, 13
_NO_SYNCHRONISATION, _LEGACY_DEFAULT_STREAM, _PER_THREAD_STREAM = -1, 1, 2


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    names = (name for name in ("cuda_stream", "ptr", "native_handle") if hasattr(stream, name))
    handle = next((getattr(stream, name) for name in names), stream)
    if not isinstance(handle, int) or handle < 0:
        raise UsageError(f"{stream!r} is no stream; pass PyTorch's, CuPy's, or a handle")
    return handle


def export(array: Any, stream: int | None) -> tuple[object, int | None, bool]:
    """An array's capsule, the stream to launch on, and whether its library forbids writes to it.

    The stream is the given one, else the library's current one. There is no capsule for host memory
    that the buffer protocol serves.
    """
    torch, cupy, jax = sys.modules.get("torch"), sys.modules.get("cupy"), sys.modules.get("jax")
    is_tensor = torch and isinstance(array, torch.Tensor)
    if is_tensor:
        array = _exportable(torch, array)
    # JAX's capsules are of a version that cannot say so.
    is_immutable = jax is not None and isinstance(array, jax.Array)
    kind, device = array.__dlpack_device__()
    if kind not in (_CUDA, _ROCM, _CUDA_MANAGED):
        return (
            None if not is_tensor and _has_buffer(array) else _capsule(array),
            stream,
            is_immutable,
        )
    # PyTorch exports only from the current device, and CuPy has a current stream for each.
    guard, current = contextlib.nullcontext(), None
    if torch and is_tensor:
        guard, current = torch.cuda.device(device), torch.cuda.current_stream
    elif cupy and isinstance(array, cupy.ndarray):
        guard, current = cupy.cuda.Device(device), cupy.cuda.get_current_stream
    with guard:
        if stream is None:
            stream = stream_handle(current()) if current else 0
        waiting = stream or (0 if kind == _ROCM else _LEGACY_DEFAULT_STREAM)
        if current and stream == _PER_THREAD_STREAM:
            # Their exports refuse this stream, so the library's work is waited for here.
            if stream_handle(current()) != stream:
                current().synchronize()
            waiting = _NO_SYNCHRONISATION
        return _capsule(array, stream=waiting), stream, is_immutable


def _exportable(torch: Any, tensor: Any) -> Any:
    if tensor.is_neg():
        raise UsageError("its memory holds the negated values; pass its resolve_neg()")
    if type(tensor) is not torch.Tensor and hasattr(tensor, "to_local"):
        raise UsageError("a DTensor has no memory of its own; pass its to_local()")
    # A view of a freed storage would export its offset as an address.
    offset = tensor.storage_offset() if hasattr(tensor, "storage_offset") else 0
    if offset and tensor.numel() and tensor.data_ptr() <= offset * tensor.element_size():
        raise UsageError("it has a shape but no memory, since its storage was freed")
    # Where gradients are recorded, PyTorch's refusal stands, as autograd cannot see the kernel.
    is_unrecorded = getattr(tensor, "requires_grad", False) and not torch.is_grad_enabled()
    return tensor.detach() if is_unrecorded else tensor


def _capsule(array: Any, **options: int) -> object:
    try:
        return array.__dlpack__(max_version=(1, 1), **options)
    except TypeError:  # It is older than version 1.
        return array.__dlpack__(**options)


def _has_buffer(array: Any) -> bool:
    # NumPy has one for the types of ml_dtypes too, though none that a memoryview can take.
    if (numpy := sys.modules.get("numpy")) and isinstance(array, numpy.ndarray):
        return True
    try:
        memoryview(array).release()
    except (TypeError, ValueError, BufferError):
        return False
    return True


def empty_like(arrays: list[Any], shape: list[int], dtype: str) -> Any:
    """A new array in the library and on the device of the given ones, or else NumPy's."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    # Only an array can tell what its library calls bfloat16.
    dtypes = {str(each.dtype): each.dtype for each in arrays if hasattr(each, "dtype")}
    for array in arrays:
        if torch and isinstance(array, torch.Tensor):
            return torch.empty(shape, dtype=getattr(torch, dtype), device=array.device)
        if cupy and isinstance(array, cupy.ndarray):
            with array.device:
                return cupy.empty(shape, dtypes.get(dtype, dtype))
        if hasattr(array, "__array_namespace__"):
            library = array.__array_namespace__()
            return library.empty(
                shape,
                dtype=dtypes[dtype] if dtype in dtypes else getattr(library, dtype),
                device=array.device,
            )
    import numpy

    return numpy.empty(shape, dtypes.get(dtype, dtype))
