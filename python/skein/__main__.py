"""Starts the `skein` command that the package carries."""

import os
import signal
import sys

from . import _paths


def main() -> None:
    """Replaces this process with the command."""
    _paths.use_this_python()
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(_paths.COMMAND, ["skein", *sys.argv[1:]])


if __name__ == "__main__":
    main()
