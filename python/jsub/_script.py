"""What a job needs to know of the launching script, which it imports but does not run as the main program."""

from __future__ import annotations

import functools
import os
import sys
import threading
import time
from pathlib import Path
from types import ModuleType

from ._errors import Error

# The name under which a job imports the script. multiprocessing's children use the same.
NAME_IN_JOB = "__mp_main__"
IN_JOB = "JSUB_IN_CALL"

# A job imports the script only as far as the statement that has this line.
first_launch_line: int | None = None


class LaunchWhileImporting(BaseException):
    """Ends a job's import of the script, which has come to a use of jsub."""


def path() -> Path | None:
    """None for a notebook, for a prompt, and for a program that is installed, such as pytest."""
    file = Path(getattr(sys.modules["__main__"], "__file__", None) or "")
    return file.resolve() if file.is_file() and not is_installed(file) else None


def is_installed(file: Path) -> bool:
    return bool({"site-packages", "dist-packages"} & set(file.parts)) or Path(os.__file__).parent in file.parents


# A program may launch jobs for hours, while its user goes on editing.
RUNNING_SOURCE = script.read_bytes() if (script := path()) and not os.environ.get(IN_JOB) else b""
_STARTED = time.time()
FIRST_VARIABLES = dict(os.environ)


def is_as_imported(module: ModuleType) -> bool:
    """A job gets another module as its file now is, and the script as it was."""
    return module is sys.modules["__main__"] or os.path.getmtime(str(module.__file__)) < _STARTED


@functools.lru_cache(maxsize=None)
def say_once(text: str) -> None:
    print(text, file=sys.stderr)


def begin_launch() -> None:
    """Comes before every use of jsub. It raises in a job, and otherwise notes how far the script has run."""
    global first_launch_line
    if os.environ.get(IN_JOB) == "importing":
        raise LaunchWhileImporting
    if os.environ.get(IN_JOB):
        raise Error("a function that runs as a job cannot use jsub itself", "usage",
                    'If its module launches on import, put that under `if __name__ == "__main__":`.')
    frame = None if first_launch_line else sys._current_frames().get(threading.main_thread().ident or 0)
    while frame:
        if frame.f_globals is vars(sys.modules["__main__"]) and frame.f_code.co_name == "<module>":
            first_launch_line = frame.f_lineno
        frame = frame.f_back
