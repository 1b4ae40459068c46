"""The hawk command."""

import os
import signal
import sys

from hawk import _native


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited.
    # The command goes by the name that it was started under, such as hawk-nvcc.
    name = "hawk" if __name__ == "__main__" else os.path.basename(sys.argv[0])
    os.execv(os.path.join(_native.home(), "cli", "hawk"), [name, *sys.argv[1:]])


if __name__ == "__main__":
    main()
