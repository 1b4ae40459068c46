"""Bundles and the remote cache, from Python."""

import pytest

import hawk

SCALE = """
    import sys, hawk, numpy
    from hawk import Mutable, Param, Scalar

    @hawk.kernel
    def scale(x: Scalar, a: Param, y: Mutable[Scalar]):
        y = a * x

    if sys.argv[1:]:
        hawk.build(scale, sys.argv[1], targets=("host",))
    y = numpy.empty(3)
    scale(numpy.arange(3.0), 2.0, y)
    print(y)
"""


def test_a_kernel_runs_from_a_bundle_with_no_compiler(ws, script):
    script(SCALE, "shipped")
    bare = {"PATH": "/nowhere", "HAWK_CACHE_DIR": str(ws.cache), "HAWK_BUNDLE_PATH": "shipped"}
    assert script(SCALE, **bare).stdout == "[0. 2. 4.]\n"


def test_a_remote_is_a_keyword_whose_password_stays_hidden(redis):
    redis("CONFIG", "SET", "requirepass", "s3cret")
    settings = hawk.Settings(cache_remote=redis.url.replace("//", "//:s3cret@"))
    assert "s3cret" not in repr(settings)
    text = 'extern "C" void k() {}'
    builds = [hawk.build(text, settings=settings, cache_dir=name) for name in "ab"]
    assert [each.artifacts[0].entries["host"].origin for each in builds] == ["compiler", "remote"]
    with pytest.raises(hawk.exc.SettingError, match="in place of the real one"):
        hawk.Settings(cache_remote=settings.cache_remote)
