"""The examples of portable kernels, on the host and on the fake drivers."""

import re

import gpu_cases
import portable_examples
import pytest
from gpu_machine import run_case
from harness import need
from test_gpu import FAKES, fake_driver

import hawk


@pytest.fixture(scope="module")
def called():
    return []


@pytest.fixture
def kernels(called):
    """Running an example also checks its answers on the host."""
    if not called:
        called += [
            each for name in portable_examples.NAMES for each in portable_examples.kernels_of(name)
        ]
        called.append(gpu_cases.survey.for_arguments(*gpu_cases.survey_arguments()))
    return called


def test_they_give_numpys_answers_and_compile_with_nvrtc(kernels):
    need("nvrtc")
    built = hawk.build(kernels, targets="cuda", cuda_plugin="nvrtc", device_arch="sm_80")
    assert set(hawk.load(built)) == {each.__name__ for each in kernels}


@pytest.mark.slow
@pytest.mark.parametrize("target", ["cuda", "hip"])
def test_they_compile_for_a_gpu_and_run_on_its_fake_driver(ws, kernels, target):
    variables = fake_driver(ws, target)
    text = '#include "emulate.hpp"\n'
    for kernel in kernels:
        suffix = "f32" if "(float, f32" in kernel.source else "f64"
        has_barriers = bool(re.search("hawk::(Sum|Min|Max)<(?!hawk::ArrayView)", kernel.source))
        text += f"{kernel.source}EMULATE_KERNEL({kernel.__name__}_{suffix}, {has_barriers:d})\n"
    built = hawk.build(text, targets="host", include_dirs=[FAKES], std="c++20", opt_level=2)
    variables["FAKE_KERNELS"] = str(ws.write("whole.so", built.artifacts[0].entries["host"].binary))
    variables[f"HAWK_{target.upper()}_ARCH"] = {"cuda": "sm_90", "hip": "gfx90a"}[target]
    for case in gpu_cases.WITH_WHOLE_ARRAYS:
        run_case(case.__name__, target, variables)
