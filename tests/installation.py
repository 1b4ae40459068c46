"""Installs the checkout's build, and moves it."""

import subprocess

from harness import BUILD


def install(folder):
    """Returns the prefix."""
    command = ["meson", "install", "--no-rebuild", "--quiet", "-C", BUILD]
    subprocess.run([*command, "--destdir", folder / "first"], check=True)
    (hawk,) = (folder / "first").glob("**/bin/hawk")
    return hawk.parents[1].rename(folder / "moved")


def libdir_of(prefix):
    (library,) = prefix.glob("**/libhawk.so")
    return library.parent
