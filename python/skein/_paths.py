"""Where the compiled parts of Skein are: in the package, or for a checkout in its build."""

from __future__ import annotations

import os
import sys
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

if (_PACKAGE / "lib").is_dir():
    LIBRARIES = _PACKAGE / "lib"
    COMMAND = LIBRARIES / "skein"
else:
    _BUILD = Path(os.environ.get("SKEIN_BUILD", _PACKAGE.parent.parent / "build")).resolve()
    LIBRARIES = _BUILD / "src"
    COMMAND = _BUILD / "tools" / "skein"

HEADERS = LIBRARIES / "include" / "skein"


def use_this_python() -> None:
    """Has the engine translate a model's .py file with this interpreter."""
    os.environ.setdefault("SKEIN_PYTHON", sys.executable)
