"""The executor."""

from __future__ import annotations

import concurrent.futures
import contextlib
import dataclasses
import functools
import os
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import TracebackType
from typing import Any, TypeVar

from . import _binary, _columns, _script
from ._archive import Calls, write_archive
from ._errors import Error
from ._future import Future, cancel_those_that_wait
from ._job import Job
from ._options import as_flags
from ._runner import call_each, call_initialized
from ._watcher import is_watcher_thread, watch

T = TypeVar("T")


def _calls_of(function: Callable[..., Any], arguments: list[_columns.Call], is_sweep: bool) -> Calls:
    if not callable(function):
        raise TypeError(f"{type(function).__name__!r} object is not callable")
    return Calls(function, arguments, is_sweep, _columns.name_of(function),
                 _columns.named_arguments(function, arguments))


def _results_in_order(futures: deque[Future[Any]], end: float | None, in_chunks: bool) -> Iterator[Any]:
    """It keeps no result that it has given. Like Python's own, it cancels what has not started if it is left early."""
    try:
        while futures:
            futures[0].result(None if end is None else end - time.monotonic())
            if in_chunks:
                yield from futures.popleft().result()
            else:
                yield futures.popleft().result()
    except (Exception, GeneratorExit):
        with contextlib.suppress(Error):
            cancel_those_that_wait(() if sys.is_finalizing() else futures)
        raise


class Executor(concurrent.futures.Executor):
    """Runs each call as a job, with a frozen copy of the project.

    `project` is a folder or a job file. `python` is the job's interpreter, and `listen` prints the jobs' output.
    Of the other options, `cluster`, `name`, `note`, `env`, `pack`, `after` and `after_any` are those of `jsub submit`,
    and all the rest are sbatch's, such as `time="2:00:00"` or `cpus_per_task=4`.
    """

    def __init__(self, max_workers: int | None = None, *, project: str | os.PathLike[str] | None = None,
                 python: str | None = None, listen: bool = False, initializer: Callable[..., object] | None = None,
                 initargs: Iterable[Any] = (), **options: Any) -> None:
        if max_workers is not None and max_workers <= 0:
            raise ValueError("max_workers must be greater than 0")
        self._max_workers, self._python, self._listens, self._options = max_workers, python, listen, options
        self._initializer = functools.partial(initializer, *initargs) if initializer else None
        script, here = _script.path(), Path.cwd()
        # jsub looks for the job file from there upwards.
        self._folder = script.parent if script and here not in script.parents and project is None else here
        self._project = os.fspath(project or ".")
        self._lock = threading.RLock()
        # Those whose callbacks have not yet run.
        self._live: set[Future[Any]] = set()
        self._has_fewer = threading.Condition()
        # With max_workers, single calls form that many chains, in which each waits for those before it.
        self._chains: list[list[Future[Any]]] = []
        self._is_shut_down = False

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        """Queues one job."""
        calls = _calls_of(fn, [(args, kwargs)], False)
        if self._max_workers is None:
            return self._start(calls)[0]
        with self._lock:
            live = ([future for future in chain if not future.done()] for chain in self._chains)
            self._chains = list(filter(None, live))
            if len(self._chains) < self._max_workers:
                self._chains.append([])
            chain = min(self._chains, key=len)
            # The last alone would not do, since it may be cancelled while it waits.
            chain += self._start(calls, *as_flags({"after_any": chain}))
            return chain[-1]

    def sweep(self, fn: Callable[..., T], keywords: Iterable[Mapping[str, Any]]) -> list[Future[T]]:
        """Queues one sweep, with a cell for each set of keyword arguments."""
        return self._start(_calls_of(fn, [((), dict(one)) for one in keywords], True))

    def map(self, fn: Callable[..., T], *iterables: Iterable[Any], timeout: float | None = None,
            chunksize: int = 1, buffersize: int | None = None) -> Iterator[T]:
        """Queues one sweep at once, with a cell for each `chunksize` calls."""
        if chunksize < 1 or buffersize is not None:
            raise ValueError("chunksize must be >= 1, and there is no buffersize")
        end = None if timeout is None else time.monotonic() + timeout
        every = list(zip(*iterables))
        if chunksize == 1:
            calls = _calls_of(fn, [(one, {}) for one in every], True)
        else:
            starts = range(0, len(every), chunksize)
            calls = Calls(functools.partial(call_each, fn), [((every[at:at + chunksize],), {}) for at in starts], True,
                          _columns.name_of(fn), [{"first_call": str(at)} for at in starts])
        return _results_in_order(deque(self._start(calls)), end, chunksize > 1)

    def run(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Job:
        """Queues one job that nothing waits for, so the program may end."""
        return Job(":".join(self._queue(_calls_of(fn, [(args, kwargs)], False))))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        with self._lock:
            self._is_shut_down = True
        if cancel_futures:
            cancel_those_that_wait(list(self._live))
        if wait and not is_watcher_thread():
            with self._has_fewer:
                self._has_fewer.wait_for(lambda: not self._live)

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 frames: TracebackType | None) -> None:
        """After Ctrl-C it does not wait, and the jobs go on."""
        self.shutdown(wait=not isinstance(error, KeyboardInterrupt))
        if jobs := sorted({future.id.rpartition("_")[0] if "_" in future.number else future.id
                           for future in list(self._live) if not future.done()}):
            print(f"The jobs go on. `jsub cancel {' '.join(jobs)}` stops them.", file=sys.stderr)

    def _queue(self, calls: Calls, *flags: str) -> tuple[str, str]:
        """Returns the cluster and the job's number."""
        if self._is_shut_down:
            raise RuntimeError("cannot schedule new futures after shutdown")
        if self._initializer:
            calls = dataclasses.replace(
                calls, function=functools.partial(call_initialized, self._initializer, calls.function))
        options = {**self._options, "max_parallel": self._max_workers} if calls.is_sweep else {
            **self._options, "pack": None}
        with tempfile.TemporaryDirectory() as folder:
            archive = Path(folder, "call.zip")
            write_archive(archive, calls, self._python)
            job = _binary.run_json("submit", self._project, f"--call={archive}", *as_flags(options), *flags,
                                   folder=self._folder, shows_notes=True)
        return job["cluster"], job["id"]

    def _start(self, calls: Calls, *flags: str) -> list[Future[Any]]:
        if not calls.arguments:
            return []
        cluster, number = self._queue(calls, *flags)
        numbers = [f"{number}_{cell}" for cell in range(len(calls.arguments))] if calls.is_sweep else [number]
        futures: list[Future[Any]] = [Future(cluster, one, self._forget) for one in numbers]
        self._live.update(futures)
        watch(futures, self._listens)
        return futures

    def _forget(self, future: Future[Any]) -> None:
        with self._has_fewer:
            self._live.discard(future)
            self._has_fewer.notify_all()


def run(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Job:
    """Queues one call on the default cluster, and returns at once. `Executor(...).run` does the same with options."""
    return Executor().run(fn, *args, **kwargs)
