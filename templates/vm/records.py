"""The records by which the laptop knows the state of a task's cells."""

from __future__ import annotations

import os
import socket
import time
from pathlib import Path

import bucket

FINAL = ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "PREEMPTED")


def _parse(text: bytes | None) -> dict[str, str]:
    return dict(line.split("=", 1) for line in reversed(os.fsdecode(text or b"").splitlines()) if "=" in line)


class Record:
    """The job's script has a file of the same name, which counts only once the job's files have been stored."""

    def __init__(self, path: Path, restarts: int, logs: list[str]) -> None:
        self._path, self._restarts = path, restarts
        self._facts = (f"restarts={restarts}\nnodes={socket.gethostname().partition('.')[0]}\n"
                       f"started={int(time.time())}\n"
                       f"stdout={logs[0]}\nstderr={logs[1] if logs[1] != logs[0] else ''}\n")
        self.earlier_state = _parse(bucket.read(path)).get("state", "")
        self.is_final = self.earlier_state in FINAL

    def tell_script(self) -> None:
        """Of the cells that share a VM, the script skips those that it takes to have completed."""
        if self._restarts:
            self._path.write_text(f"state={'COMPLETED' if self.is_final else 'REQUEUED'}\nattempt={self._restarts}\n")

    def read_from_script(self) -> tuple[str, str]:
        facts = _parse(self._path.read_bytes() if self._path.exists() else None)
        return facts.get("state", ""), facts.get("status", "")

    def is_superseded(self) -> bool:
        """Batch may have given up on this VM, and started the task on another."""
        return int(_parse(bucket.read(self._path)).get("restarts", 0)) > self._restarts

    def store(self, state: str, status: str = "") -> None:
        if not self.is_final:
            text = f"state={state}\nstatus={status}\n{self._facts}time={int(time.time())}\n"
            bucket.write(self._path, os.fsencode(text))
            self.is_final = state in FINAL
