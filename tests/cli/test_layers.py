"""The rules of docs/architecture.md are enforced, and not only written down."""

import json
import shlex
import shutil
import subprocess
import sys

import pytest
from harness import BUILD, ROOT


def check(root):
    command = [sys.executable, ROOT / "scripts/check_layers.py", root]
    return subprocess.run(command, capture_output=True, text=True, check=False).stderr


@pytest.mark.parametrize(
    "look",
    [
        'std::getenv("X")',
        '::stat("x", &s)',
        'status_of("x")',
        'std::filesystem::exists("x")',
        'system.unrecorded().status("x")',
    ],
)
def test_a_look_that_planning_does_not_record_is_found(tmp_path, look):
    shutil.copytree(ROOT / "core", tmp_path / "core")
    assert check(tmp_path) == ""
    plan = tmp_path / "core/pipeline/plan.cpp"
    plan.write_text(
        plan.read_text().replace("  sort_sources(plan);", f"  if ({look}) sort_sources(plan);")
    )
    assert "plan.cpp" in check(tmp_path)


@pytest.mark.parametrize(
    ("library", "allowed", "refused"),
    [
        ("libhawk-settings.a", "util/text.hpp", "core/plugin/plugin.hpp"),
        ("libhawk-action.a", "core/store/local_cache.hpp", "core/pipeline/session.hpp"),
        ("libhawk-pipeline.a", "core/plugin/call.hpp", "modules/fastpath/recent.hpp"),
        ("libhawk-explain.a", "core/pipeline/step.hpp", "core/pipeline/scheduler.hpp"),
        ("libhawk-kernel.a", "hawk/ext.hpp", "modules/tune/space.hpp"),
        ("libhawk-plugin-common.a", "gpu/elf.hpp", "hawk/ext.hpp"),
        ("cli/hawk.p", "hawk/context.hpp", "hawk/ext.hpp"),
    ],
)
def test_a_wrong_include_does_not_compile(library, allowed, refused):
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    words = shlex.split(next(each["command"] for each in commands if library in each["output"]))
    text = "".join(f'#if __has_include("{each}")\n{each}\n#endif\n' for each in (allowed, refused))
    command = [*words[: words.index("-MD")], "-E", "-P", "-x", "c++", "-"]
    found = subprocess.run(
        command, input=text, cwd=BUILD, capture_output=True, text=True, check=True
    )
    assert found.stdout.split() == [allowed]
