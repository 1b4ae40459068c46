"""Arrays by DLPack, and the streams that their libraries work on."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

from hawk.exc import UsageError

_CUDA, _ROCM, _CUDA_MANAGED = 2, 10, 13
_LEGACY_DEFAULT_STREAM = 1


def stream_handle(stream: Any) -> int:
    if hasattr(stream, "__cuda_stream__"):
        return int(stream.__cuda_stream__()[1])
    handle = getattr(stream, "cuda_stream", getattr(stream, "ptr", stream))
    if not isinstance(handle, int) or handle < 0:
        raise UsageError(f"{stream!r} is no stream; pass PyTorch's, CuPy's, or a handle")
    return handle


def export(array: Any, stream: int | None) -> tuple[object, int | None]:
    """An array's capsule, and the stream to launch on: the given one, else its library's current
    one. There is no capsule for host memory that the buffer protocol serves."""
    kind, device = array.__dlpack_device__()
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    is_tensor = torch and isinstance(array, torch.Tensor)
    if is_tensor and array.is_neg():
        raise UsageError("its memory holds the negated values; pass its resolve_neg()")
    if kind not in (_CUDA, _ROCM, _CUDA_MANAGED):
        return None if _has_buffer(array) else _capsule(array), stream
    # PyTorch exports only from the current device, and CuPy has a current stream for each.
    guard, current = contextlib.nullcontext(), None
    if torch and is_tensor:
        guard, current = torch.cuda.device(device), torch.cuda.current_stream
    elif cupy and isinstance(array, cupy.ndarray):
        guard, current = cupy.cuda.Device(device), cupy.cuda.get_current_stream
    with guard:
        if stream is None:
            stream = stream_handle(current()) if current else 0
        default = 0 if kind == _ROCM else _LEGACY_DEFAULT_STREAM
        return _capsule(array, stream=stream or default), stream


def _capsule(array: Any, **options: int) -> object:
    try:
        return array.__dlpack__(max_version=(1, 1), **options)
    except TypeError:  # It is older than version 1.
        return array.__dlpack__(**options)


def _has_buffer(array: Any) -> bool:
    try:
        memoryview(array).release()
    except (TypeError, ValueError, BufferError):
        return False
    return True
