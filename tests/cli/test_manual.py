"""Runs the commands and the code of the README and the tutorial, and checks what they print."""

import re
import subprocess
import sys

import pytest
from harness import HAWK, ROOT, need, need_program

FENCE = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
END_OF_COMMAND = "\0"


def matches(expected, printed):
    """A line of `...` stands for any lines, and `...` within a line for any text."""
    lines = (
        r"(?:.*\n)*" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + r"\n"
        for line in expected.splitlines()
    )
    return re.fullmatch("".join(lines), printed) is not None


def run_in_one_shell(ws, commands):
    ws.script("bin/python", f'exec {sys.executable} "$@"')
    env = {**ws.env, "PATH": f"{HAWK.parent}:{ws.root}/bin:{ws.env['PATH']}"}
    script = "".join(f"{command}\nprintf '\\0'\n" for command in commands)
    done = subprocess.run(
        ["bash", "-ec", "exec 2>&1\n" + script], cwd=ws.dir, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    return done.stdout.split(END_OF_COMMAND)[:-1]


def blocks_of(page):
    return FENCE.findall((ROOT / page).read_text())


def test_an_ellipsis_hides_only_what_it_stands_for():
    assert matches("...\na ... c\n", "x\ny\na b c\n")
    assert not matches("...\n2 hits\n", "x\n12 hits\n")
    assert not matches("a ... c\n", "a b\nb c\n")
    assert not matches("", "a warning\n")


@pytest.mark.slow
def test_the_tutorial(ws):
    need_program("cmake")
    need("nvrtc")
    steps = []
    for language, title, text in blocks_of("docs/tutorial.md"):
        if title:
            ws.write(title, text)
        else:
            assert language == "console"
            steps += [step.partition("\n")[::2] for step in re.split(r"(?m)^\$ ", text)[1:]]
    assert len(steps) > 15
    printed = run_in_one_shell(ws, [command for command, _ in steps])
    for (command, expected), actual in zip(steps, printed, strict=True):
        assert matches(expected, actual), f"$ {command}\n{actual}"


def test_the_readme(ws):
    need_program("make")
    first_lines, scripts, program = (text for _, _, text in blocks_of("README.md"))

    ws.write("main.cpp", "int main() {}\n")
    ws.write("Makefile", "main.o:\n\tg++ -c main.cpp\n")
    ws.write("serve.py", "import os\nos.system('g++ -c main.cpp')\n")
    built, served = run_in_one_shell(ws, first_lines.splitlines())
    assert "hawk: 0 hits, 0 partial hits, 1 miss," in built
    assert "hawk: 1 hit, 0 partial hits, 0 misses," in served

    # These build hawk itself, so CI runs them and this test does not.
    for line in scripts.splitlines():
        assert line.split()[0] in (ROOT / ".ci/run").read_text()

    ws.write("program.py", program)
    assert run_in_one_shell(ws, ["python program.py"]) == [program.rpartition("# ")[2]]
