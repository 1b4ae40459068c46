"""hawk-conformance fails a broken plugin, and for the right reason."""

import re
import subprocess

import pytest
from harness import BUILD

pytestmark = pytest.mark.slow


def conform(fault):
    folder = BUILD / "tests/conformance"
    return subprocess.run(
        [folder / "hawk-conformance", folder / f"toy_{fault}.so"],
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize(
    ("fault", "broken"),
    [
        ("lists_bad_arch", "takes the archs it lists"),
        ("takes_any_arch", "refuses other archs"),
        ("lacks_output", "makes every output it declares"),
        ("ignores_level", "heeds -O exactly if it says so"),
        ("hides_level", "heeds -O exactly if it says so"),
        ("hides_headers", "reports the headers it read"),
        ("drops_log", "returns errors with the log"),
        ("shares_state", "is safe from several threads"),
        ("keys_too_little", "stored steps give what new ones do"),
        ("outlasts_limit", "stops at the time limit"),
    ],
)
def test_a_broken_plugin_fails_one_rule(fault, broken):
    result = conform(fault)
    assert result.returncode == 1
    assert set(re.findall(r"TEST CASE: +(.*)", result.stdout)) == {broken}


def test_the_sound_plugin_passes():
    result = conform("none")
    assert result.returncode == 0, result.stdout


def test_another_abi_is_refused():
    result = conform("other_abi")
    assert result.returncode == 2
    assert "ABI 2" in result.stderr
