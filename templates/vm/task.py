"""One attempt of one task: fetches what it needs, runs the job's script, and stores what that leaves."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bucket
import inputs
from google_api import ask_metadata
from log import Log
from mirror import Mirror, OpenFiles
from progress import Progress
from records import FINAL, Record

# The status for which Batch starts the task again.
AGAIN = 75
# The job's processes get a KILL this long after their TERM.
SECONDS_AFTER_TERM = 10


class Stopped(BaseException):
    """Ends the preparation of a task that is not to start."""


def _in_background(action: Callable[[], None]) -> None:
    threading.Thread(target=action, daemon=True).start()


class Task:
    def __init__(self, run: Path, settings: Any, job_id: str, secret: str) -> None:
        self._started = time.monotonic()
        self._run, self._settings, self._secret = run, settings, secret
        self._restarts = int(os.environ.get("BATCH_TASK_RETRY_ATTEMPT", 0))
        self._number, self._cells = settings["tasks"][int(os.environ["BATCH_TASK_INDEX"])]
        self._command = ["bash", str(run / "queue/one_attempt.sh"), str(run), job_id, str(self._number),
                         str(self._restarts)]
        opened = os.fsdecode(inputs.run_program(*self._command, "logs")).split("\0")
        self._log_paths = {cell: [self._log_of(cell, path) for path in opened] for cell in self._cells}
        self._folders_of_logs = [Path(path).parent for path in opened]
        self._records = [Record(run / "state" / self._own("task", cell), self._restarts, paths)
                         for cell, paths in self._log_paths.items()]
        self._logs: list[Log] = []
        self._mirrors: list[Mirror] = []
        self._progress: Progress | None = None
        self._usage: dict[Path, bytes] = {}
        self._open_files = OpenFiles()
        # Why it must end early, since when, and the files that were being written when it was stopped.
        self._ending, self._ending_since = "", 0.0
        self._cut_short: dict[tuple[int, int], float] = {}
        self._is_preparing, self._is_preempted = False, False
        self._record_lock = threading.Lock()

    @staticmethod
    def _own(name: str, cell: str) -> str:
        return f"{name}.{cell}" if cell else name

    def _log_of(self, cell: str, opened: str) -> str:
        is_packed = self._settings["is_packed"] and opened != os.devnull
        return opened.replace(".jsub-slash.", "/") + (f".cell{cell}" if is_packed else "")

    def _say(self, line: str) -> None:
        for log in self._logs:
            if any(paths[1] == str(log.path) for paths in self._log_paths.values()):
                log.add(line)

    def _pause(self, part: float, longest: float) -> float:
        """A young task is looked at more often."""
        return min(max(1.0, part * (time.monotonic() - self._started)), longest)

    def _store_records(self, state: str, status: str = "") -> None:
        with self._record_lock:
            for record in self._records:
                record.store(state, status)

    def _is_cancelled(self) -> bool:
        names = {"cancel", self._own("cancel", self._cells[0])}
        return any(bucket.describe(self._run / "state" / name) for name in names)

    def _stop(self, ending: str) -> None:
        if self._ending:
            return
        self._ending, self._ending_since = ending, time.monotonic()
        self._cut_short = dict(self._open_files.look())
        # A full disk still has space for a link.
        (self._run / "queue/ending").symlink_to(ending)
        if self._is_preparing:
            os.kill(os.getpid(), signal.SIGUSR1)

    def _end_preparation(self, *_: object) -> None:
        if self._is_preparing:
            self._is_preparing = False
            raise Stopped

    def _on_preemption(self, *_: object) -> None:
        self._is_preempted = True
        self._stop("REQUEUED" if self._restarts < self._settings["retries"] else "PREEMPTED")

    def _await_preemption(self) -> None:
        while True:
            with contextlib.suppress(Exception):
                if ask_metadata("instance/preempted") == b"TRUE":
                    return self._on_preemption()
            time.sleep(0.5)

    def _watch_open_files(self) -> None:
        while True:
            found = self._open_files.look()
            if self._ending and time.monotonic() - self._ending_since > SECONDS_AFTER_TERM - 2:
                self._cut_short.update(found)
            time.sleep(0.2 if self._ending else 1)

    def _watch_bucket(self) -> None:
        while True:
            time.sleep(self._pause(0.1, 10))
            with contextlib.suppress(Exception):
                if not self._ending and self._is_cancelled():
                    self._stop("CANCELLED")
                    self._store_records("COMPLETING")
                self._sync_logs()

    def _sync_logs(self) -> None:
        for log in self._logs:
            log.sync()

    def _prepare_work(self, datasets: list[Path]) -> None:
        run, user_folder = self._run, Path(self._settings["user_folder"])
        home = run.with_name(self._settings["work_token"])
        logs = {log.path for log in self._logs}
        folders = {cell: inputs.unpack_project(run, home, cell) for cell in self._cells}
        needs_all = inputs.uses_user_folder(run, folders[self._cells[0]], user_folder)
        for cell, folder in folders.items():
            self._mirrors.append(Mirror(folder, home / "notes" / self._own("work", cell), logs.__contains__))
            self._mirrors[-1].start(lambda path: True)

        def is_left_out(path: Path) -> bool:
            """It is the job's home too, where programs keep their caches in hidden folders."""
            is_hidden = path.relative_to(user_folder).parts[0].startswith(".")
            return is_hidden or path in logs or ".jsub-slash." in path.name

        def is_wanted(path: Path) -> bool:
            return needs_all and not {user_folder / "slurm_log", *datasets} & {path, *path.parents}

        self._mirrors.append(Mirror(user_folder, home / "notes" / self._own("user", self._cells[0]), is_left_out))
        self._mirrors[-1].start(is_wanted)

    def _prepare(self) -> None:
        run, user_folder = self._run, Path(self._settings["user_folder"])
        key, *secrets = inputs.read_secrets(self._secret) or [b""]
        (run / "secrets").touch(0o600)
        (run / "secrets").write_bytes(b"".join(secret + b"\0" for secret in secrets))
        (run / "bin/srun").chmod(0o755)
        (run / "bin/scontrol").symlink_to("srun")
        for folder in [user_folder / "slurm_log", *self._folders_of_logs]:
            folder.mkdir(parents=True, exist_ok=True)
        for name in self._settings["other_files"]:
            bucket.fetch(run / name)
        inputs.fetch_archives(run.parents[1], inputs.fields_in(run / "snapshot"))
        if prefix := (run / "env").read_text():
            inputs.fetch_environment(Path(prefix))
        self._prepare_work(inputs.fetch_datasets(run, user_folder, self._say))
        self._progress = Progress(run / self._own("progress", self._cells[0]), key)
        if self._restarts:
            self._progress.restore()
        for record in self._records:
            record.tell_script()
        seconds = min(self._settings["seconds"], self._settings["latest_end"] - (time.monotonic() - self._started))
        with open(run / "queue/plan", "a") as plan:
            print(f"job_seconds={max(1, int(seconds))}", file=plan)

    def _sync_files(self, look_at_open_files: Callable[[], dict[tuple[int, int], float]]) -> None:
        """The progress is read first and stored last, so that it never says more than the files do."""
        assert self._progress
        if self._records[0].is_superseded():
            self._stop("CANCELLED")
            os._exit(1)
        progress = self._progress.read()
        for mirror in self._mirrors:
            mirror.sync(look_at_open_files)
        self._progress.store(progress)
        for path in self._run.glob("usage/*"):
            if (samples := path.read_bytes()) != self._usage.get(path):
                bucket.write(path, samples)
                self._usage[path] = samples

    def _run_script(self) -> None:
        script = subprocess.Popen([*self._command, "run"], stdin=subprocess.DEVNULL, start_new_session=True,
                                  env={**os.environ, "HOME": self._settings["user_folder"]})
        _in_background(self._watch_open_files)
        took, said = 0.0, set()
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                script.wait(self._pause(0.2, 60) + min(took, 60))
                return
            before = time.monotonic()
            try:
                if not self._ending:
                    self._sync_files(self._open_files.look)
            except Exception as error:
                if str(error) not in said:
                    self._say(f"cannot store all of the job's files: {error}")
                said.add(str(error))
            took = time.monotonic() - before

    def _conclude(self) -> list[str]:
        """Stores all that is left, and returns the state of each cell."""
        outcomes = [record.read_from_script() for record in self._records]
        goes_on = any(state == "REQUEUED" for state, _ in outcomes)
        _in_background(self._sync_logs)
        try:
            self._sync_files(lambda: self._cut_short if self._is_preempted else {})
        except Exception as error:
            self._say(f"cannot store all of the job's files, so it counts as failed: {error}")
            outcomes = [("FAILED", "1")] * len(outcomes)
        if goes_on and self._restarts >= self._settings["retries"]:
            self._say("the job cannot go on, since it has used all of the attempts that Google Cloud Batch allows")
            outcomes = [("FAILED", "1") if one[0] == "REQUEUED" else one for one in outcomes]
        outcomes = [one if one[0] in (*FINAL, "REQUEUED") else ("FAILED", "1") for one in outcomes]
        self._sync_logs()
        with self._record_lock:
            for record, (state, status) in zip(self._records, outcomes):
                record.store(state, status if state != "REQUEUED" else "")
        return [state for state, _ in outcomes]

    def _attempt(self) -> list[str]:
        if all(record.is_final for record in self._records):
            return [record.earlier_state for record in self._records]
        if self._is_cancelled():
            return ["CANCELLED"]
        paths = {path for pair in self._log_paths.values() for path in pair} - {os.devnull}
        self._logs = [Log(Path(path), self._run) for path in paths]
        self._store_records("RUNNING")
        signal.signal(signal.SIGUSR1, self._end_preparation)
        signal.signal(signal.SIGTERM, self._on_preemption)
        try:
            self._is_preparing = True
            _in_background(self._await_preemption)
            _in_background(self._watch_bucket)
            self._prepare()
            if self._is_cancelled():
                self._stop("CANCELLED")
            self._is_preparing = False
        except Stopped:
            pass
        except Exception as error:
            self._is_preparing, self._ending = False, "FAILED"
            self._say(f"cannot prepare the job: {error}")
        if not self._ending:
            self._run_script()
            return self._conclude()
        self._sync_logs()
        self._store_records(self._ending, "1" if self._ending == "FAILED" else "")
        return [self._ending]

    def run(self) -> int:
        """Returns the status for Batch."""
        states = self._attempt()
        if "REQUEUED" not in states:
            return int(set(states) != {"COMPLETED"})
        # Batch must not start the next attempt on this VM, which is about to go.
        if self._is_preempted:
            time.sleep(60)
        return AGAIN
