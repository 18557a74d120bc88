"""Watches which files are being written, since one that is half written must not replace a whole one in the bucket."""

from __future__ import annotations

import contextlib
import os
import stat
import time
from pathlib import Path
from typing import NamedTuple

# As in backend/direct/tasks.sh, less a margin.
SECONDS_UNTIL_KILL = 8.5


class Writer(NamedTuple):
    process: Path
    since: float


# By device and inode.
Writers = dict[tuple[int, int], Writer]


def _is_alive(process: Path) -> bool:
    """One that is exiting has lost its program before it closes its files."""
    return os.path.exists(process / "exe")


class OpenFiles:
    def __init__(self) -> None:
        self._latest: Writers = {}
        self._stopped_at: float | None = None
        self._unfinished: Writers = {}

    def look(self) -> Writers:
        found: Writers = {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                for link in list((process / "fd").iterdir()):
                    with contextlib.suppress(OSError):
                        if link.lstat().st_mode & stat.S_IWUSR and os.readlink(link).startswith("/mnt/"):
                            facts = link.stat()
                            known = self._latest.get(key := (facts.st_dev, facts.st_ino))
                            found[key] = Writer(process, known.since if known else time.monotonic())
        self._latest = found
        return found

    def note(self, found: Writers, has_had_term: bool) -> None:
        """A file that is opened after the TERM is the program's answer to that, unless the KILL finds it open."""
        if not has_had_term:
            self._unfinished = found
            return
        self._stopped_at = self._stopped_at or time.monotonic()
        self._unfinished = {key: writer for key, writer in self._unfinished.items()
                            if key in found or not _is_alive(writer.process)}
        if time.monotonic() - self._stopped_at > SECONDS_UNTIL_KILL:
            self._unfinished.update(found)

    def cut_short(self) -> Writers:
        return self._unfinished
