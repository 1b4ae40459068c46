"""PyTorch under tensorcore.simulate."""

import contextlib
import os

import pytest
from harness import ROOT
from test_torch_products import find_recipe

from hawk import tensorcore

torch = pytest.importorskip("torch", reason="scripts/setup --all installs PyTorch")


def normal(*shape, dtype=torch.bfloat16):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape))).to(dtype)


@pytest.mark.parametrize("mode", [contextlib.nullcontext, torch.inference_mode])
def test_products_give_the_gpus_bits(mode):
    x, w, bias, recipe = (
        normal(3, 20, 256),
        normal(30, 256),
        normal(30),
        "split-k=2 reduce=in-place",
    )

    def on_gpu(a, b, c=None, **options):
        return tensorcore.matmul(a, b, c, gpu="a100", output=a.dtype, recipe=recipe, **options)

    with mode(), tensorcore.simulate("a100", recipe=recipe) as run:
        found = [
            torch.nn.functional.linear(x[0], w, bias),
            x @ w.T,
            torch.bmm(x, x.transpose(1, 2)),
            torch.addmm(bias, x[1], w.T, alpha=0.5, beta=2),
            torch.softmax(x, -1),
        ]
    expected = [
        on_gpu(x[0], w.T, bias=bias),
        on_gpu(x, w.T),
        on_gpu(x, x.transpose(1, 2)),
        on_gpu(x[1], w.T, bias, alpha=0.5, beta=2),
    ]
    assert all(map(torch.equal, found, expected))
    assert not torch.equal(found[1], x @ w.T)
    assert run.simulated == {"addmm": 2, "mm": 1, "bmm": 1}
    assert "softmax (1)" in str(run).partition("Left to the CPU")[2]


def test_gradients_are_simulated_too():
    x, w = normal(8, 64).requires_grad_(), normal(64, 8)
    with tensorcore.simulate("h100") as run:
        (x @ w).backward(normal(8, 8))
    assert torch.equal(x.grad, tensorcore.matmul(normal(8, 8), w.T, gpu="h100", output="bf16"))
    assert run.simulated == {"mm": 2}


def test_a_product_that_stays_the_cpus_gets_a_warning(monkeypatch):
    x = normal(8, 8, dtype=torch.float32)
    with (
        pytest.warns(RuntimeWarning, match="convolution, mm in float32 without allow_tf32"),
        tensorcore.simulate("h100"),
    ):
        torch.nn.functional.conv1d((x @ x)[None], x[..., None])
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", True)
    with tensorcore.simulate("h100"):
        y = x @ x
    assert torch.equal(y, tensorcore.matmul(x, x, gpu="h100"))


def test_the_first_layer_at_which_two_gpus_part():
    linear = [torch.nn.Linear(256, 256) for _ in range(2)]
    model = torch.nn.Sequential(
        torch.nn.Dropout(0.5), linear[0], torch.nn.Tanh(), linear[1]
    ).bfloat16()
    layers = tensorcore.compare_layers(model, normal(512, 256), gpus=("a100", "mi300x"))
    assert [(each.name, each.different > 0) for each in layers] == [
        ("0", False),
        ("1", True),
        ("2", True),
        ("3", True),
        ("(model)", True),
    ]
    assert 0 < layers[1].relative_error < layers[3].relative_error < 0.01
    same = tensorcore.compare_layers(model, normal(512, 256), gpus=("h100", "b200"))
    assert {each.different for each in same} == {0}


def test_the_example(ws, script):
    if not (ROOT / ".deps/plot").exists():
        pytest.skip("scripts/setup --all installs Matplotlib")
    text = (ROOT / "examples/tensorcore/transformer.py").read_text()
    done = script(text, PYTHONPATH=f"{ROOT}/.deps/plot:{os.environ['PYTHONPATH']}")
    assert "first part at blocks.0." in done.stdout
    assert (ws.dir / "divergence.png").stat().st_size > 10_000


def test_the_kits_search_finds_a_simulated_cards_recipe(monkeypatch):
    monkeypatch.setattr(torch.backends.cuda.matmul, "allow_tf32", False)
    with tensorcore.simulate("a100", recipe="split-k=4 reduce=in-place"), torch.no_grad():
        found = find_recipe("sm_80", "bfloat16", 16, 1024, 64, device="cpu")
    assert (found["recipe"], found["different"]) == ("split-k=4 reduce=in-place", 0)


@pytest.mark.filterwarnings("error")
def test_a_name_that_only_looks_like_a_products_gets_no_warning():
    x = normal(1, 1, 4, 4, dtype=torch.float32)
    with tensorcore.simulate("h100") as run:
        torch.nn.functional.interpolate(x.lgamma().cummax(0)[0], scale_factor=2, mode="bilinear")
    assert {"lgamma", "cummax"} <= set(run.on_cpu)


def test_operands_of_the_wrong_rank_get_pytorchs_error():
    with tensorcore.simulate("h100"), pytest.raises(RuntimeError, match="matrix"):
        torch.mm(normal(2, 4, 4), normal(2, 4, 4))
