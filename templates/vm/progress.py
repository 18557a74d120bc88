"""Carries what a job with `resume` has noted of its progress from one VM to the next."""

from __future__ import annotations

import base64
import json
import os
import subprocess
from pathlib import Path

import bucket


class Progress:
    """It has the shell's variables, which may be made from secrets. So a job that has any encrypts it."""

    def __init__(self, folder: Path, key: bytes | None) -> None:
        self._folder, self._key = folder, key
        self._stored = self.read()

    def _cipher(self, content: bytes, direction: str) -> bytes:
        if not self._key:
            return content
        return subprocess.run(["openssl", "enc", direction, "-aes-256-cbc", "-pbkdf2", "-pass", "env:KEY"], check=True,
                              input=content, capture_output=True, env={**os.environ, "KEY": self._key.decode()}).stdout

    def read(self) -> dict[str, str]:
        try:
            return {path.name: base64.b64encode(path.read_bytes()).decode() for path in self._folder.iterdir()}
        except FileNotFoundError:
            return {}

    def store(self, files: dict[str, str]) -> None:
        if files and files != self._stored:
            bucket.write(self._folder, self._cipher(json.dumps(files).encode(), "-e"))
            self._stored = files

    def restore(self) -> None:
        if content := bucket.read(self._folder):
            self._stored = json.loads(self._cipher(content, "-d"))
            self._folder.mkdir()
            for name, text in self._stored.items():
                (self._folder / name).write_bytes(base64.b64decode(text))
