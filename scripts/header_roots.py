"""Makes include folders that each show one part of the project: header_roots.py ROOT OUT PART...

Meson gives each library the include folders of what it may use, so that any other include does not
compile. The part `ext` is the headers that hawk/ext.hpp lists.
"""

import re
import sys
from pathlib import Path

root, out = map(Path, sys.argv[1:3])
extension_headers = re.findall(r'#include "(.*)"', (root / "core/ext/hawk/ext.hpp").read_text())
for part in sys.argv[3:]:
    folder = out / part.replace("/", "-")
    wanted = {
        folder / name: root / name for name in (extension_headers if part == "ext" else [part])
    }
    for link in folder.glob("core/*/*") if part == "ext" else []:
        link.unlink()
    for link, target in wanted.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(target)
