"""Values under the caller's own keys."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from hawk import _native, exc
from hawk._settings import values_of

_Bytes = bytes | bytearray | memoryview


def _key(key: str | _Bytes) -> bytes:
    return (
        key.encode(errors="surrogatepass")
        if isinstance(key, str)
        else _bytes("a key must be text or", key)
    )


def _bytes(rule: str, given: _Bytes) -> bytes:
    if not isinstance(given, _Bytes):
        raise exc.UsageError(f"{rule} bytes, and not {type(given).__name__}")
    return bytes(given)


class Cache:
    """Bytes under keys of your own, which are checked, evicted and shared as builds are.

    A key must stand for all that its value depends on. Caches with different namespaces share no
    keys. A keyword is a setting, as in `cache_dir`. A fault of the cache is a miss and a warning.
    """

    def __init__(self, namespace: str, **settings: Any) -> None:
        self._place = (namespace, values_of(settings))

    def get(self, key: str | _Bytes) -> bytes | None:
        return _native.cache_get(*self._place, _key(key))

    def put(self, key: str | _Bytes, value: _Bytes) -> None:
        _native.cache_put(*self._place, _key(key), _bytes("a value must be", value))

    def get_or_compute(self, key: str | _Bytes, compute: Callable[[], _Bytes]) -> bytes:
        """However many threads, processes and machines lack the key, one of them computes it."""
        return _native.cache_get_or_compute(
            *self._place, _key(key), lambda: _bytes("compute must return", compute())
        )
