"""The hawk command."""

import os
import signal
import sys

from hawk import _native


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and that would be inherited.
    os.execv(os.path.join(_native.home(), "cli", "hawk"), ["hawk", *sys.argv[1:]])


if __name__ == "__main__":
    main()
