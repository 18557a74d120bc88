"""Why a task must end early: a cancel, or a preemption."""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from pathlib import Path

from google_api import ask_metadata


class Stopped(BaseException):
    """Ends the preparation of a task that is not to start."""


class Ending:
    def __init__(self, queue: Path, task: int, has_retries: bool) -> None:
        self._queue, self._task, self._has_retries = queue, task, has_retries
        self._first = threading.Lock()
        self._interrupts, self._is_shutting_down = False, False
        # The state that the task is to get, if any.
        self.state, self.is_preempted = "", False
        signal.signal(signal.SIGUSR1, self._interrupt)
        signal.signal(signal.SIGTERM, self._on_shutdown)

    def request(self, state: str) -> None:
        if self._first.acquire(blocking=False):
            self.state = state
            # A full disk still has space for a link.
            (self._queue / "ending").symlink_to(state)
            os.kill(os.getpid(), signal.SIGUSR1)

    def is_near(self) -> bool:
        return bool(self.state) or (self._queue / f"requeue.{self._task}").exists()

    def has_sent_term(self) -> bool:
        return self._is_shutting_down or (self._queue / f"told.{self._task}").exists()

    @contextlib.contextmanager
    def interrupting(self) -> Iterator[None]:
        """A request ends what runs within."""
        with contextlib.suppress(Stopped):
            try:
                self._interrupts = True
                yield
            finally:
                self._interrupts = False

    def _interrupt(self, *_: object) -> None:
        if self._interrupts:
            self._interrupts = False
            raise Stopped

    def _on_shutdown(self, *_: object) -> None:
        self._is_shutting_down = True
        self._preempt()

    def _preempt(self) -> None:
        self.is_preempted = True
        self.request("REQUEUED" if self._has_retries else "PREEMPTED")

    def check_for_preemption(self) -> None:
        with contextlib.suppress(Exception):
            if ask_metadata("instance/preempted") == b"TRUE":
                self._preempt()
