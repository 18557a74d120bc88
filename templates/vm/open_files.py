"""Watches which files are being written, since one that is half written must not replace a whole one in the bucket."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import stat
import time
from pathlib import Path
from typing import NamedTuple

# As in backend/direct/stopping.sh, less a margin.
SECONDS_UNTIL_KILL = 8.5


class Writer(NamedTuple):
    since: float
    handles_term: bool


# By device and inode.
Writers = dict[tuple[int, int], Writer]


def _handles_term(process: Path) -> bool:
    # A pipe's reader that ignores it ends with its writer, which may not have finished.
    kinds = "Cgt" if (process / "fd/0").is_fifo() else "Cgt|Ign"
    masks = re.findall(rf"Sig(?:{kinds}):\s*(\w+)", (process / "status").read_text(errors="replace"))
    return any(int(mask, 16) >> (signal.SIGTERM - 1) & 1 for mask in masks)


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
                            found[key] = Writer(known.since if known else time.time(), _handles_term(process))
        self._latest = found
        return found

    def note(self, found: Writers, has_had_term: bool) -> None:
        """A program that handles the TERM answers for its own files, unless the KILL finds them open."""
        if not has_had_term:
            self._unfinished = {key: writer for key, writer in found.items() if not writer.handles_term}
            return
        self._stopped_at = self._stopped_at or time.monotonic()
        if time.monotonic() - self._stopped_at > SECONDS_UNTIL_KILL:
            self._unfinished.update(found)

    def cut_short(self) -> Writers:
        return self._unfinished
