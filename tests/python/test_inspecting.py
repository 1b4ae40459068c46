"""hawk.inspect and hawk.inspect_diff give what the command does."""

import dataclasses
import pickle

import pytest
from binaries import HUNGRY, ptx_of, write_wheel
from harness import need

import hawk


@pytest.fixture
def entry(ws):
    need("nvrtc")
    built = hawk.build(HUNGRY, device_arch="sm_80", cuda_plugin="nvrtc", cuda_compress="size")
    return built.artifacts[0].entries["cuda"]


def test_a_wheel(ws, entry):
    wheel = write_wheel(
        ws.dir / "pkg.whl", {"k.fatbin": entry.binary, "new.ptx": ptx_of(["k"], "sm_90")}
    )
    found = hawk.inspect(wheel, on="A100", sort="registers", top=1, html=ws.dir / "page.html")
    printed = ws.run("inspect", wheel, "--on=A100", "--sort=registers", "--top=1", "--json").json
    (kernel,) = found.kernels
    assert kernel.registers == entry.kernels[0].registers
    assert dataclasses.asdict(kernel) == printed["kernels"][0] | {"spill_bytes": None}
    assert [dataclasses.asdict(each) for each in found.sizes] == printed["sizes"]
    assert found.size.wheel_bytes == wheel.stat().st_size
    assert [each.devices["A100"].verdict for each in found.files] == ["native", "none"]
    assert [each.fatbin for each in found.devices["A100"].missing] == ["new.ptx#1"]
    assert found.problems == printed["problems"] != []
    assert "hungry" in (ws.dir / "page.html").read_text()
    assert pickle.loads(pickle.dumps(found)) == found


def test_settings_are_keywords(ws, entry):
    both = [entry, ptx_of(["k"], "sm_90").encode()]
    assert hawk.inspect(both, must_run_on=["A100"], must_run_on_except=["k"]).problems == []
    assert (
        len(hawk.inspect(both, must_run_on=["A100"], max_registers=8, max_size=999).problems) == 3
    )
    with pytest.raises(hawk.exc.SettingError, match="max_registers"):
        hawk.inspect(entry, max_register=8)
    for bad in {"top": -1}, {"sort": "speed"}:
        with pytest.raises(hawk.exc.UsageError):
            hawk.inspect(entry, **bad)


def test_a_difference(ws, entry):
    flags = {"cuda_plugin": "nvrtc", "nvrtc_flags": "--maxrregcount=24", "cuda_ptx_fallback": False}
    (artifact,) = hawk.build(HUNGRY, device_arch="sm_80", **flags).artifacts
    found = hawk.inspect_diff(entry, artifact.entries["cuda"], on="H100")
    assert (found.archs_lost, found.devices["H100"].new) == (["compute_80"], "none")
    assert [each.new.registers for each in found.kernels_changed] == [24]
    assert (found.size.old.stored_bytes, found.sizes[0].new.arch) == (len(entry.binary), "sm_80")
