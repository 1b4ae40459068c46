"""Arrays by DLPack, and the streams that their libraries work on."""

from __future__ import annotations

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


def _current_stream(array: Any, device: int) -> int:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if torch and isinstance(array, torch.Tensor):
        return stream_handle(torch.cuda.current_stream(device))
    if cupy and isinstance(array, cupy.ndarray):
        with cupy.cuda.Device(device):
            return stream_handle(cupy.cuda.get_current_stream())
    return 0


def export(array: Any, stream: int | None) -> tuple[object, int | None]:
    """An array's capsule, and the stream to launch on: the given one, else its library's current
    one. There is no capsule for host memory that the buffer protocol serves."""
    kind, device = array.__dlpack_device__()
    options = {}
    if kind in (_CUDA, _ROCM, _CUDA_MANAGED):
        stream = _current_stream(array, device) if stream is None else stream
        options["stream"] = stream or (0 if kind == _ROCM else _LEGACY_DEFAULT_STREAM)
    elif _has_buffer(array):
        return None, stream
    try:
        return array.__dlpack__(max_version=(1, 1), **options), stream
    except TypeError:  # It is older than version 1.
        return array.__dlpack__(**options), stream


def _has_buffer(array: Any) -> bool:
    try:
        memoryview(array).release()
    except (TypeError, ValueError, BufferError):
        return False
    return True
