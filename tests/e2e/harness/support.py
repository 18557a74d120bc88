"""Paths, waiting and files."""

import contextlib
import os
import shutil
import subprocess
import textwrap
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
JSUB = os.environ.get("JSUB", str(REPOSITORY / "build/dev/jsub"))
TIMEOUT = int(os.environ.get("JSUB_TEST_TIMEOUT", 120))


def until(condition, what="the condition"):
    """Waits until `condition` gives something true, and returns that."""
    deadline, pause = time.monotonic() + TIMEOUT, 0.02
    while True:
        start = time.monotonic()
        if result := condition():
            return result
        assert start < deadline, f"gave up waiting for {what}"
        # A condition that is costly to check is checked less often, so that it does not slow what it waits for.
        pause = min(max(pause * 1.5, time.monotonic() - start), 0.4)
        time.sleep(pause)


def processes_with(variable, fits):
    """The ids of the processes that have this `NAME=VALUE` from a test, and whose command line fits."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            line = (process / "cmdline").read_bytes().decode(errors="replace").replace("\0", " ")
            if fits(line) and variable.encode() in (process / "environ").read_bytes().split(b"\0"):
                found.append(int(process.name))
    return found


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        if path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)


def tree(folder):
    """The paths of the files and links under a folder."""
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_symlink() or path.is_file()}


def copy_example(name, destination, repository=REPOSITORY):
    """Copies an example's own files, and not what someone who tried it has left in its folder."""
    source = repository / "examples" / name
    if (repository / ".git").exists():
        names = subprocess.check_output(["git", "-c", f"safe.directory={repository}", "ls-files", "-z"], cwd=source,
                                        text=True).split("\0")[:-1]
        assert names, f"examples/{name} is not in git; run `git add` on it"
    else:
        names = [path.name for path in source.iterdir() if path.is_file()]
    for name in names:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source / name, destination / name)


def slow_after_first(cases):
    """Keeps the first of a test's cases among the everyday tests, and marks the others as slow."""
    return [pytest.param(*(case if isinstance(case, tuple) else [case]), marks=[pytest.mark.slow] if index else [])
            for index, case in enumerate(cases)]
