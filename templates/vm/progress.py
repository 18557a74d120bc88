"""Carries what a job with `resume` has noted of its progress from one VM to the next."""

from __future__ import annotations

import base64
import contextlib
import json
import os
import subprocess
from pathlib import Path

import bucket


class Progress:
    """It has the shell's variables, which may be made from secrets. So a job that has any encrypts it."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._key = folder, b""
        self._stored: dict[str, str] = {}
        self._latest: dict[str, str] = {}

    def _cipher(self, content: bytes, direction: str) -> bytes:
        if not self._key:
            return content
        return subprocess.run(["openssl", "enc", direction, "-aes-256-cbc", "-pbkdf2", "-pass", "env:KEY"], check=True,
                              input=content, capture_output=True, env={**os.environ, "KEY": self._key.decode()}).stdout

    def read(self) -> dict[str, str]:
        """A script that is killed before it knows of a preemption removes them, and then the latest ones count."""
        with contextlib.suppress(FileNotFoundError):
            files = {path.name: base64.b64encode(path.read_bytes()).decode() for path in self._folder.iterdir()}
            if any(name.startswith("item.") for name in files):
                self._latest = files
        return self._latest

    def is_new(self, files: dict[str, str]) -> bool:
        return bool(files) and files != self._stored

    def store(self, files: dict[str, str]) -> None:
        if self.is_new(files):
            bucket.write(self._folder, self._cipher(json.dumps(files).encode(), "-e"))
            self._stored = files

    def start(self, key: bytes, restores: bool) -> None:
        self._key = key
        if restores and (content := bucket.read(self._folder)):
            self._stored = json.loads(self._cipher(content, "-d"))
            self._folder.mkdir()
            for name, text in self._stored.items():
                (self._folder / name).write_bytes(base64.b64decode(text))
