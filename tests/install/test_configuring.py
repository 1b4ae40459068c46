"""What somebody who builds from source is told."""

import subprocess

from harness import ROOT, need_program


def test_missing_libraries_are_named_with_the_command_that_installs_them(tmp_path):
    (tmp_path / "native.ini").write_text("[binaries]\npkgconfig = 'false'\n")
    options = ["-Dcpp_args=-nostdinc", "--native-file", tmp_path / "native.ini"]
    command = [need_program("meson"), "setup", tmp_path / "build", ROOT, *options]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1
    (apt,) = [line for line in done.stdout.splitlines() if "apt install" in line]
    (conda,) = [line for line in done.stdout.splitlines() if "conda install" in line]
    assert {"liblmdb-dev", "libcli11-dev"} <= set(apt.split())
    assert {"lmdb", "cli11"} <= set(conda.split())
