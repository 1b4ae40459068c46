"""Prints docs/settings-reference.md from the settings table: settings_page.py HAWK."""

import json
import subprocess
import sys
from typing import Any

HEAD = """\
# Settings reference

<!-- scripts/settings_page.py writes this page. -->

This page lists every setting. [Settings](settings.md) explains their types, and how to set them.
Changing a setting that is marked under *Binary* can cause a compile.

| Setting | Type | Default | Binary | Meaning |
|---|---|---|---|---|"""


def row(name: str, setting: dict[str, Any]) -> str:
    default = setting["default"]
    if isinstance(default, list):
        default = " ".join(default)
    shown = "" if default in (None, "") else f"`{json.dumps(default).strip(chr(34))}`"
    kind = ", ".join(f"`{choice}`" for choice in setting["choices"]) or setting["type"]
    meaning = setting["help"].replace("<", "\\<")
    cells = [f"`{name}`", kind, shown, "yes" if setting["changes_binary"] else "", meaning]
    return "| " + " | ".join(cells) + " |"


def main() -> None:
    command = [sys.argv[1], "config", "--json", "--set", "cache.mode=off"]
    listing = subprocess.run(command, cwd="/", env={}, stdout=subprocess.PIPE, check=True)
    settings = json.loads(listing.stdout)["settings"]
    print(HEAD)
    for name in sorted(settings, key=lambda name: ("." in name, name)):
        print(row(name, settings[name]))


if __name__ == "__main__":
    main()
