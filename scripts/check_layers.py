"""Checks the rules of docs/architecture.md that no compiler does: check_layers.py ROOT."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

MOST_CORE_LINES = 6000
# Code that runs on hits, and whose looks at the system a fast hit must therefore know.
PLANNING = [
    "core/settings/*",
    "core/plugin/*",
    "core/action/*",
    "core/pipeline/*",
    "modules/bundle/prebuilt.*",
    "modules/bundle/provenance.*",
    "modules/checks/*",
    "modules/flags/*",
    "modules/frontend/*",
    "modules/kernel/*",
    "modules/queries/*",
    "modules/*/module.cpp",
    "modules/tune/space.*",
]
UNRECORDED = re.compile(
    r"(?<![\w.>])(secure_getenv|getenv|status_of|read_file|read_start|list_folder|real_path|boot_identity"
    r"|l?stat|fstatat|statx|f?access(at)?|open(at|dir)?|fopen|readlink|realpath)\("
    r"|\bunrecorded(_files)?\("
    r"|\benviron\b|\bifstream\b|\bMappedFile\b|Environment::current|FileSystem::real"
    r"|filesystem::(exists|is_\w+|status|canonical|file_size|read_symlink|\w*directory_iterator)"
)
# A line that must break the rule says why, in a comment that starts with this.
EXCUSE = "// Unrecorded"


def sources(root: Path, pattern: str) -> list[Path]:
    return sorted(each for each in root.glob(pattern) if each.suffix in (".cpp", ".hpp", ".h"))


def numbered(file: Path) -> Iterator[tuple[int, str, str]]:
    """Each line's number, its text, and the text of the line before it."""
    lines = file.read_text().splitlines()
    return zip(range(1, len(lines) + 1), lines, ["", *lines], strict=False)


def complaints(root: Path) -> Iterator[str]:
    for file in (each for pattern in PLANNING for each in sources(root, pattern)):
        for number, line, before in numbered(file):
            code = re.sub(r'"[^"]*"|//.*', "", line)
            if (found := UNRECORDED.search(code)) and EXCUSE not in before:
                yield f"{file}:{number}: planning must use its SystemView, and not {found[0]}"
    for folder in (
        "cli",
        "config",
        "core",
        "database",
        "exec",
        "gpu",
        "modules",
        "plugins",
        "python",
        "util",
    ):
        for file in sources(root, f"{folder}/**/*"):
            for number, line, _ in numbered(file):
                if re.match(r'#include ".*\.\./', line):
                    yield f"{file}:{number}: an include starts from the project's root"
                if folder != "core" and line.startswith('#include "core/'):
                    yield f"{file}:{number}: include hawk/ext.hpp, and no header of the core itself"
    lines = sum(len(each.read_text().splitlines()) for each in sources(root, "core/**/*"))
    if lines > MOST_CORE_LINES:
        yield f"The core has {lines} lines, and may have {MOST_CORE_LINES}. Can a module do this?"


if __name__ == "__main__":
    sys.exit("\n".join(complaints(Path(sys.argv[1]))) or None)
