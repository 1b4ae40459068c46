"""hawk.Cache, and the other things that a JIT library needs of the package."""

import ctypes
import threading
import time

import pytest
from harness import need

import hawk

pytestmark = pytest.mark.usefixtures("own_cache")


def test_a_value_comes_back_under_its_key_and_namespace():
    cache = hawk.Cache("one")
    assert cache.get("key") is None
    for value in b"", b"\0first", bytearray(b"second"):
        cache.put("key", value)
        assert hawk.Cache("one").get(b"key") == value
    assert hawk.Cache("onek").get("ey") is None


def test_one_of_many_threads_computes_and_a_failure_is_not_stored():
    cache, calls, found = hawk.Cache("one"), [], []

    def compute():
        calls.append(time.sleep(0.2))
        return b"value"

    with pytest.raises(ZeroDivisionError):
        cache.get_or_compute("key", lambda: 1 / 0)
    threads = [
        threading.Thread(target=lambda: found.append(cache.get_or_compute("key", compute)))
        for _ in range(8)
    ]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    assert (len(calls), found) == (1, [b"value"] * 8)


def test_values_are_shared_through_a_remote_and_an_archive(ws, redis):
    hawk.Cache("one", cache_remote=redis.url).put("key", b"value")
    assert (
        hawk.Cache("one", cache_remote=redis.url, cache_dir=ws.root / "second").get("key")
        == b"value"
    )
    ws.ok("cache", "export", "all.hawk")
    ws.ok("cache", "import", "all.hawk", "--cache-dir", ws.root / "third")
    assert hawk.Cache("one", cache_dir=ws.root / "third").get("key") == b"value"


def test_damage_is_a_miss_and_old_values_are_evicted(ws):
    cache = hawk.Cache("one", cache_max_size="4MiB")
    cache.put("key", b"precious" * 100)
    store = ws.store_file().read_bytes()
    with ws.store_file().open("r+b") as file:
        file.write(store.replace(b"precious", b"Precious"))
    with pytest.warns(hawk.exc.CacheRepaired):
        assert cache.get_or_compute("key", lambda: b"again") == b"again"
    for i in range(12):
        cache.put(str(i), bytes(500_000))
    assert (cache.get("0"), len(cache.get("11"))) == (None, 500_000)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hawk.Cache("").get("key"), "from 1 to 200 bytes"),
        (lambda: hawk.Cache("one").get(bytes(2**20 + 1)), "may have 1 MiB"),
        (lambda: hawk.Cache("one").put("key", bytes(256 << 20)), "may have 255 MiB"),
        (lambda: hawk.Cache("one").put("key", "text"), "must be bytes, and not str"),
        (lambda: hawk.Cache("one").get_or_compute("key", lambda: None), "must return bytes"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(hawk.Error, match=message):
        call()


def test_each_version_of_a_library_has_a_path_of_its_own():
    for number in 1, 2:
        source = hawk.Source("ext.cpp", f'extern "C" int f() {{ return {number}; }}')
        entry = hawk.build(source, "out").artifacts[0].entries["host"]
        assert ctypes.CDLL(entry.unique_path()).f() == number


def test_nvrtc_takes_the_names_that_libraries_give_it():
    need("nvrtc")
    names = ["../detail/a.h", "./b.h", "/opt/c.h", "lib//d.h", "tuple", "tuple/e.h"]
    headers = {name: f"constexpr int v{i} = {i};" for i, name in enumerate(names)}
    text = "".join(f'#include "{name}"\n' for name in names)
    text += "static_assert(v0 + v1 + v2 + v3 + v4 + v5 == 15);"

    def build(name, **more):
        options = {"targets": "cuda", "cuda_plugin": "nvrtc", "device_arch": "sm_80"}
        result = hawk.build(hawk.Source(name, text), headers=headers | more, **options)
        return result.artifacts[0].entries["cuda"].hit

    assert [build(name) for name in ("", "/scratch/a/k.cu", "/scratch/b/k.cu")] == [
        False,
        False,
        True,
    ]
    with pytest.raises(hawk.exc.CompileError):
        build("", **{"./b.h": "constexpr int v1 = 7;"})
