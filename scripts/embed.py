"""Prints files as the rows of a C++ table of names and texts: embed.py ROOT FILE..."""

import sys
from pathlib import Path

root = Path(sys.argv[1]).resolve()
for file in (Path(name).resolve() for name in sys.argv[2:]):
    print(f'{{"{file.relative_to(root)}", R"embedded({file.read_text()})embedded"}},')
