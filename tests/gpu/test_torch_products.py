"""PyTorch's products on the real card, against the simulator. Each test records its recipe."""

import json
import subprocess
import sys

import pytest
from gpu_machine import VARIABLES, visible_archs

CASES = {
    "matmul bf16 256x256x256": ("bfloat16", 256, 256, 256),
    "matmul bf16 16x4096x64": ("bfloat16", 16, 4096, 64),
    "matmul fp16 128x8192x128": ("float16", 128, 8192, 128),
    "matmul tf32 128x512x128": ("float32", 128, 512, 128),
    "scaled_mm": ("fp8", 128, 1024, 128),
    "scaled_mm fast": ("fp8 fast", 128, 1024, 128),
}


def find_recipe(arch, kind, m, k, n, device="cuda"):
    """Returns what `compare` finds, or why the case does not apply."""
    import torch

    from hawk import tensorcore

    generator, options = torch.Generator().manual_seed(0), {}
    a, b = (torch.randn(rows, k, generator=generator).to(device) for rows in (m, n))
    inputs = {mode.input for mode in tensorcore.find_profile(arch).modes}
    if kind.startswith("fp8"):
        if not inputs & {"e4m3", "e4m3fnuz"}:
            return "this GPU has no fp8"
        dtype = torch.float8_e4m3fn if "e4m3" in inputs else torch.float8_e4m3fnuz
        a, b = a.to(dtype), b.to(dtype).T
        options = {
            "scale_a": torch.tensor(0.3, device=device),
            "scale_b": torch.tensor(1.7, device=device),
        }
        d = torch._scaled_mm(
            a, b, **options, out_dtype=torch.float32, use_fast_accum="fast" in kind
        )
    elif {"bfloat16": "bf16", "float16": "fp16", "float32": "tf32"}[kind] not in inputs:
        return f"this GPU's matrix unit has no {kind}"
    else:
        torch.backends.cuda.matmul.allow_tf32 = True
        a, b = a.to(getattr(torch, kind)), b.to(getattr(torch, kind)).T
        d = torch.matmul(a, b)
    found = tensorcore.compare(a, b, result=d, gpus=arch, **options)
    return {
        "different": found.recipes[0].different,
        "recipe": found.recipes[0].recipe,
        "doubt": found.doubt,
    }


@pytest.mark.parametrize("case", CASES)
def test_pytorch_matches_a_recipe(case, record_property):
    archs = visible_archs("cuda") or visible_archs("hip") or pytest.skip("this machine has no GPU")
    torch = pytest.importorskip("torch", reason="PyTorch is not installed")
    if not torch.backends.cuda.is_built():
        pytest.skip("this PyTorch was built without GPUs")
    found = json.loads(
        subprocess.check_output([sys.executable, __file__, archs[0], case], env=VARIABLES)
    )
    if isinstance(found, str):
        pytest.skip(found)
    record_property("recipe", found["recipe"] or "K in order")
    assert found["different"] == 0, found["doubt"]


if __name__ == "__main__":
    print(json.dumps(find_recipe(sys.argv[1], *CASES[sys.argv[2]])))
