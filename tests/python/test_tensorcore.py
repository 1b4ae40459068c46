"""hawk.tensorcore and gpu_simulator_py."""

import dataclasses
import os
import pickle
import re
import signal
import threading
import time
from pathlib import Path

import gpu_simulator_py
import ml_dtypes
import numpy as np
import pytest

import hawk
from hawk import tensorcore
from hawk.exc import UsageError

VECTORS = os.environ.get("HAWK_TEST_VECTORS")  # Before a test clears the environment.


def normal(*shape, dtype=ml_dtypes.bfloat16):
    return np.random.default_rng(shape).standard_normal(shape).astype(dtype)


def bits(a, b, c=None, gpu="h100", **options):
    return np.asarray(tensorcore.matmul(a, b, c, gpu=gpu, **options)).tobytes()


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="scripts/setup --all installs PyTorch")


@pytest.mark.parametrize(
    ("gpu", "dtype", "output"),
    [
        ("v100", "float16", "float16"),
        ("sm_80", "float32", "float32"),
        ("hopper", "bfloat16", "float32"),
        ("l40s", "float8_e4m3fn", "float16"),
        ("b200", "float8_e5m2", "float32"),
        ("mi300x", "float8_e4m3fnuz", "float32"),
        ("gfx942", "float8_e5m2fnuz", "float32"),
        ("rdna4", "float8_e4m3fn", "float32"),
        ("b200", "float6_e3m2fn", "float32"),
        ("rtx5090", "float4_e2m1fn", "float32"),
        ("a100", "int8", "int32"),
        ("h100", "float64", "float64"),
    ],
)
def test_the_dtype_says_the_format(gpu, dtype, output):
    a, b, c = (normal(*shape, dtype=float).round() for shape in [(2, 5, 37), (37, 4), (5, 1)])
    d = tensorcore.matmul(
        a.astype(dtype), b.astype(dtype), c.astype(output), gpu=gpu, output=output
    )
    assert d.dtype == output
    assert np.array_equal(d, a @ b + c)


def test_views_give_what_their_copies_give():
    a, b = normal(3, 40, 70), normal(70, 40)
    unaligned = np.frombuffer(b"." + b.tobytes(), b.dtype, offset=1).reshape(b.shape)
    for x, y in [
        (np.asfortranarray(a), np.asfortranarray(b)),
        (a[::-1, 1::2, ::-2], b[::2, ::-1]),
        (b.T, a.transpose(0, 2, 1)),
        (np.broadcast_to(a[0, 0], (17, 70)), unaligned),
        (a[:, :, :0], b[:0]),
        (a[:, 3:5], b[None]),
        (a[::-1, :1], b),
    ]:
        assert bits(x, y, threads=2) == bits(x.copy(), y.copy(), reference=True)
    halves = a.astype(np.float16), b.astype(np.float16)
    assert bits(*(each.astype(">f2") for each in halves)) == bits(*halves)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"a": normal(2, 4)}, "A's 4 columns do not match B's 3 rows"),
        ({"a": normal(2, 3, dtype="i2")}, "a has the dtype int16"),
        ({"a": [[1.0]]}, "a is a list"),
        ({"b": normal(3, 2, dtype=np.float16)}, "hopper does not multiply bf16 by fp16"),
        ({"c": normal(2, 2, dtype=float)}, "C is fp64, but the output format is fp32"),
        ({"bias": normal(3)}, "the bias has shape (3,)"),
        ({"bias": normal(2, dtype=float)}, "fp64"),
        ({"beta": 1}, "there is no C"),
        ({"alpha": "1"}, "alpha is a str"),
        ({"recipe": "split-k=0"}, "'split-k=0' needs a whole number"),
        ({"recipe": "reduce=in-place"}, "needs a split-k"),
        ({"recipe": "stream-k"}, "is not one of"),
        ({"scale_a": normal(5, dtype="f4")}, "scale_a has shape (5, 1)"),
        ({"scale_a": normal(2, 7, dtype="f4")}, "there are 7 scales along K"),
        ({"output": "int32"}, "no output format for floats"),
        ({"gpu": "volta"}, "volta does not multiply bf16"),
        ({"gpu": None}, "tensorcore.profile"),
        ({"threads": -1}, "threads is -1"),
    ],
)
def test_a_bad_call_is_explained(change, cause):
    with pytest.raises(UsageError, match=re.escape(cause)):
        tensorcore.matmul(**{"a": normal(2, 3), "b": normal(3, 2), "gpu": "h100", **change})


def test_tensors_give_what_arrays_give(torch):
    a, b = normal(20, 50), normal(30, 50)
    x, y = (torch.tensor(each.astype(np.float32)).bfloat16().requires_grad_() for each in (a, b))
    d = tensorcore.matmul(x[::2], y.T, torch.ones(30), gpu="h100")
    assert d.dtype == torch.float32
    assert d.numpy().tobytes() == bits(a[::2], b.T, np.ones(30, np.float32))
    assert (
        "hopper"
        in tensorcore.compare(
            x, y.T, result=tensorcore.matmul(x, y.T, gpu="h100").bfloat16()
        ).matches
    )


def test_flushing_subnormals_in_the_program_changes_nothing(torch):
    a, b = (normal(8, 16, dtype=float) * 1e-6).astype(np.float16), normal(16, 8, dtype=np.float16)
    expected = bits(a, b, reference=True)
    torch.set_flush_denormal(True)
    try:
        assert bits(a, b) == expected
    finally:
        torch.set_flush_denormal(False)


def test_a_profile_can_be_changed_saved_and_named(tmp_path):
    ampere, hopper = tensorcore.find_profile("a100"), tensorcore.find_profile("hopper")
    assert hopper in tensorcore.profiles()
    assert pickle.loads(pickle.dumps(hopper)) == hopper
    chains = (each for each in ampere.modes if each.scheme == "chain")
    modes = [dataclasses.replace(each, group=16, fraction_bits=25) for each in chains]
    custom = tensorcore.Profile("widened", tuple(modes))
    (tmp_path / "card.toml").write_text(custom.to_toml())
    assert tensorcore.find_profile(tmp_path / "card.toml") == custom
    a, b = normal(9, 99), normal(99, 9)
    assert bits(a, b, gpu=custom) == bits(a, b, gpu=hopper) != bits(a, b, gpu=ampere)
    found = tensorcore.compare(a, b, gpus=[custom, "a100", "h100"])
    assert [group.gpus for group in found.groups] == [["widened", "hopper"], ["ampere"]]
    worst = found.groups[1].worst[0]
    assert tensorcore.matmul(a, b, gpu=ampere).view(np.uint32)[worst.index] == worst.word


def test_a_function_is_a_black_box():
    def box(a, b, c):
        c[...] = tensorcore.matmul(a, b, c, gpu="h100")
        return c

    found = tensorcore.characterize(box, input=["bf16", "e4m3"])
    assert [(each.group, each.fraction_bits) for each in found.modes] == [(16, 25), (32, 13)]
    assert tensorcore.verify(box, gpu=found, input="bf16", tiles=50).different == 0
    first = tensorcore.verify(box, gpu="a100", input="bf16", tiles=5).first
    assert first.got != first.expected
    with pytest.raises(hawk.Error, match="no model fits"), np.errstate(all="ignore"):
        tensorcore.characterize(lambda a, b, c: (a @ b + c).astype(np.float32), input="tf32")
    with pytest.raises(UsageError, match="the black box returned"):
        tensorcore.characterize(lambda a, b, c: a, input="tf32")
    with pytest.raises(ZeroDivisionError):
        tensorcore.characterize(lambda a, b, c: 1 / 0, input="tf32")


def test_a_long_product_lets_threads_run_and_obeys_ctrl_c():
    a = np.broadcast_to(np.float16(1), (64, 10**12))

    def interrupt():
        time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        tensorcore.matmul(a, a.T, gpu="h100")


def test_the_simulators_of_hawkeye(tmp_path, monkeypatch):
    a, b = normal(9, 99), normal(99, 9)
    assert gpu_simulator_py.Hopper_simulator().matmul(a, b).tobytes() == bits(a, b)
    assert gpu_simulator_py.Custom_simulator().matmul_bfloat16(a, b).tobytes() == bits(a, b)
    x, y = (each.astype(ml_dtypes.float8_e4m3fn) for each in (a, b))
    assert gpu_simulator_py.Hopper_fp8_simulator().matmul(x, y).tobytes() == bits(x, y)
    ampere = gpu_simulator_py.Ampere_simulator().matmul(a, b).tobytes()
    assert ampere == bits(a, b, gpu="a100")
    (tmp_path / "mine.toml").write_text(
        "CUSTOM_ZERO_EXPONENT = -132\n"
        "CUSTOM_SIGNIFICAND_WIDTH = 25\n"
        "CUSTOM_ACCUMULATOR_GROUP_SIZE = 9\n"
    )
    monkeypatch.setenv("HAWK_TENSORCORE_PROFILE", str(tmp_path / "mine.toml"))
    assert gpu_simulator_py.Custom_simulator().matmul(a, b).tobytes() == ampere
    with hawk.set_default_settings(**{"tensorcore.profile": "h100"}):
        assert gpu_simulator_py.Custom_simulator().matmul(a, b).tobytes() == bits(a, b)


def test_hawkeyes_quick_start_runs_unchanged(torch):
    if not VECTORS:
        pytest.skip("HAWK_TEST_VECTORS is not set, and the page lies beside that folder")
    page = (Path(VECTORS).parent / "background/hawkeye-simulator.txt").read_text()
    names = {}
    exec(page.partition("Quick Start")[2].partition("Pre-configured Architectures")[0], names)
    hopper, ampere = names["hopper_result"], names["ampere_result"]
    assert torch.allclose(hopper, names["A"].float() @ names["B"].float(), atol=1e-3)
    assert not torch.equal(hopper, ampere)
