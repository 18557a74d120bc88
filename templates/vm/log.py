"""A log, which is uploaded as it grows."""

from __future__ import annotations

import contextlib
import threading
import uuid
from pathlib import Path

import bucket


class Log:
    def __init__(self, path: Path, run: Path) -> None:
        """It goes on from what an earlier attempt has stored."""
        self.path, self._part = path, run / "parts" / uuid.uuid4().hex
        self._lock = threading.Lock()
        self._stored = bucket.describe(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink(missing_ok=True)
        if self._stored:
            bucket.download(path, self._stored)
        path.touch()

    def add(self, line: str) -> None:
        with contextlib.suppress(OSError), open(self.path, "a", errors="backslashreplace") as stream:
            print(f"jsub: {line}", file=stream)

    def sync(self) -> None:
        with self._lock, contextlib.suppress(bucket.FileChanged, FileNotFoundError):
            size, stored_size = self.path.stat().st_size, int(self._stored["size"]) if self._stored else -1
            if self._stored and size > stored_size > bucket.BLOCK:
                self._stored = bucket.append(self.path, self._stored, self._part)
            elif size != stored_size:
                self._stored = bucket.upload(self.path, self.path, {}, may_grow=True)
