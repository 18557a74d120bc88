"""One attempt of one task: fetches what it needs, runs the job's script, and stores what that leaves."""

from __future__ import annotations

import contextlib
import math
import os
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bucket
import folders
import inputs
from ending import Ending
from folders import own_name
from log import Log
from mirror import Mirror
from open_files import OpenFiles, Writers
from progress import Progress
from records import FINAL, Record

# The status for which Batch starts the task again, as src/backend/google/order.cpp tells it to.
AGAIN = 75


def _repeat(action: Callable[[], object], pause: Callable[[], float]) -> None:
    """In the background, whatever fails."""
    def loop() -> None:
        while True:
            time.sleep(pause())
            with contextlib.suppress(Exception):
                action()

    threading.Thread(target=loop, daemon=True).start()


class Task:
    def __init__(self, run: Path, settings: Any, job_id: str, secret: str) -> None:
        self._started, self._time_up = time.monotonic(), math.inf
        self._run, self._settings, self._secret = run, settings, secret
        self._restarts = int(os.environ.get("BATCH_TASK_RETRY_ATTEMPT", 0))
        number, self._cells = settings["tasks"][int(os.environ["BATCH_TASK_INDEX"])]
        self._name = "_".join(filter(None, [job_id, self._cells[0]]))
        self._command = ["bash", str(run / "queue/one_attempt.sh"), str(run), job_id, str(number), str(self._restarts)]
        self._opened_logs = os.fsdecode(inputs.run_program(*self._command, "logs")).split("\0")
        self._log_paths = {cell: [self._log_of(cell, path) for path in self._opened_logs] for cell in self._cells}
        self._records = [Record(run / "state" / own_name("task", cell), self._restarts, paths)
                         for cell, paths in self._log_paths.items()]
        self._record_lock = threading.Lock()
        self._logs: list[Log] = []
        self._mirrors: list[Mirror] = []
        self._progress = Progress(run / own_name("progress", self._cells[0]))
        self._usage: dict[Path, bytes] = {}
        self._open_files = OpenFiles()
        self._ending = Ending(run / "queue", number, self._restarts < settings["retries"])
        self._said: set[str] = set()

    def _log_of(self, cell: str, opened: str) -> str:
        is_packed = self._settings["is_packed"] and opened != os.devnull
        return opened.replace(".jsub-slash.", "/") + (f".cell{cell}" if is_packed else "")

    def _say(self, line: str) -> None:
        for log in self._logs if line not in self._said else []:
            if any(paths[1] == str(log.path) for paths in self._log_paths.values()):
                log.add(line)
        self._said.add(line)

    def _pause(self, part: float, longest: float) -> float:
        """A young task is looked at more often."""
        return min(max(1.0, part * (time.monotonic() - self._started)), longest)

    def _store_records(self, state: str, status: str = "") -> None:
        with self._record_lock:
            for record in self._records:
                record.store(state, status)

    def _is_cancelled(self) -> bool:
        names = {"cancel", own_name("cancel", self._cells[0])}
        return any(bucket.describe(self._run / "state" / name) for name in names)

    def _check_for_cancel(self) -> None:
        if not self._ending.state and self._is_cancelled():
            self._ending.request("CANCELLED")
            self._store_records("COMPLETING")

    def _look_at_job(self) -> None:
        self._open_files.note(self._open_files.look(), self._ending.has_sent_term())
        self._progress.read()

    def _sync_logs(self) -> None:
        for log in self._logs:
            log.sync()

    def _prepare_folders(self) -> None:
        run, user_folder = self._run, Path(self._settings["user_folder"])
        home, logs = run.with_name(self._settings["work_token"]), {log.path for log in self._logs}
        own = {path for path in run.parents[1].iterdir() if path != user_folder} | {user_folder / ".cache"}
        folders.clear(Path(*run.parts[:3]), own | logs | set(map(Path, inputs.fields_in(run / "datasets")[1::2])))
        for folder in [user_folder / "slurm_log", *(Path(path).parent for path in self._opened_logs)]:
            folder.mkdir(parents=True, exist_ok=True)
        datasets = inputs.fetch_datasets(run, user_folder, self._say)
        self._mirrors = [folders.make_work_folder(run, home, cell, logs) for cell in self._cells]
        self._mirrors.append(folders.make_user_folder(user_folder, home / "notes" / own_name("user", self._cells[0]),
                                                      self._name, logs, datasets, self._say))
        self._mirrors.append(folders.make_bucket_folder(home / "notes" / own_name("bucket", self._cells[0]), self._name,
                                                        {run.parents[1], user_folder, *logs}, datasets, self._say))

    def _prepare(self) -> None:
        key, *secrets = inputs.read_secrets(self._secret) or [b""]
        inputs.complete_run(self._run, self._settings["other_files"], secrets)
        self._prepare_folders()
        self._progress.start(key, restores=self._restarts > 0)
        for record in self._records:
            record.tell_script()
        left = max(1, int(self._settings["latest_end"] - (time.monotonic() - self._started)))
        if left < self._settings["seconds"]:
            self._say(f"fetching the job's inputs took so long that {left // 60} minutes of its time are left")
        seconds = min(left, self._settings["seconds"])
        self._time_up = time.monotonic() + seconds
        with open(self._run / "queue/plan", "a") as plan:
            print(f"job_seconds={seconds}", file=plan)

    def _sync_files(self, look: Callable[[], Writers], is_last: bool = False, with_datasets: bool = False) -> set[Path]:
        """The progress is read first and stored last, so that it never says more than the files do."""
        if any(record.is_superseded() for record in [one for one in self._records if not one.is_final][:1]):
            self._ending.request("CANCELLED")
            os._exit(1)
        progress, left, failures = self._progress.read(), set(), []
        for mirror in self._mirrors:
            try:
                left |= mirror.sync(look, is_last, with_datasets or self._progress.is_new(progress))
            except Exception as error:
                failures.append(error)
        if failures:
            raise failures[0]
        if not left:
            self._progress.store(progress)
        for path in self._run.glob("usage/*"):
            if (samples := path.read_bytes()) != self._usage.get(path):
                bucket.write(path, samples)
                self._usage[path] = samples
        return left

    def _is_stored(self, cell: int, left: set[Path]) -> bool:
        """Any file outside the other cells' folders may be this one's."""
        others = {mirror.folder for mirror in self._mirrors[:len(self._cells)]} - {self._mirrors[cell].folder}
        return all(others.intersection(path.parents) for path in left)

    def _sync_while_running(self) -> None:
        """A cell that shares its VM ends by itself, once its files are stored."""
        outcomes = {cell: record.read_from_script() for cell, record in enumerate(self._records) if not record.is_final}
        ended = [cell for cell, (state, _) in outcomes.items() if state in ("COMPLETED", "FAILED") and self._cells[1:]]
        left = self._sync_files(self._open_files.look, with_datasets=bool(ended))
        for cell in ended:
            if not self._ending.state and self._is_stored(cell, left):
                self._sync_logs()
                with self._record_lock:
                    self._records[cell].store(*outcomes[cell])

    def _run_script(self) -> None:
        script = subprocess.Popen([*self._command, "run"], stdin=subprocess.DEVNULL, start_new_session=True,
                                  env={**os.environ, "HOME": self._settings["user_folder"]})
        _repeat(self._look_at_job,
                lambda: 0.01 if self._ending.is_near() or time.monotonic() > self._time_up - 1 else 0.25)
        took = 0.0
        while True:
            with contextlib.suppress(subprocess.TimeoutExpired):
                script.wait(self._pause(0.2, 60) + min(took, 60))
                return
            before = time.monotonic()
            try:
                if not self._ending.state:
                    self._sync_while_running()
            except Exception as error:
                self._say(f"cannot store all of the job's files: {error}")
            took = time.monotonic() - before

    def _judge(self, state: str, status: str) -> tuple[str, str]:
        """The shutdown after a preemption may reach the script before it has been told why."""
        if state != "COMPLETED" and self._ending.is_preempted:
            state = self._ending.state
        if state == "REQUEUED" and self._restarts >= self._settings["retries"]:
            self._say("the job cannot go on, since it has used all of the attempts that Google Cloud Batch allows")
        elif state in (*FINAL, "REQUEUED"):
            return state, "" if state == "REQUEUED" else status
        return "FAILED", "1"

    def _conclude(self) -> list[str]:
        """Stores all that is left, and returns the state of each cell."""
        self._ending.check_for_preemption()
        outcomes = [self._judge(*record.read_from_script()) for record in self._records]
        states = {state for state, _ in outcomes}
        cut_short = {} if states <= {"COMPLETED", "FAILED"} else self._open_files.cut_short()
        with_datasets = not self._ending.is_preempted or "COMPLETED" in states
        threading.Thread(target=self._sync_logs, daemon=True).start()
        try:
            if left := self._sync_files(lambda: cut_short, "REQUEUED" not in states, with_datasets):
                names = ", ".join(sorted(path.name for path in left)[:10])
                self._say(f"the job was stopped as it wrote a file, so the bucket keeps what it had of {names}")
                outcomes = [one if "REQUEUED" not in states or self._is_stored(cell, left) else ("REQUEUED", "")
                            for cell, one in enumerate(outcomes)]
        except Exception as error:
            self._say(f"cannot store all of the job's files: {error}")
            outcomes = [("FAILED", "1") if state == "COMPLETED" else (state, status) for state, status in outcomes]
        self._sync_logs()
        with self._record_lock:
            for record, outcome in zip(self._records, outcomes):
                record.store(*outcome)
        return [state for state, _ in outcomes]

    def _attempt(self) -> list[str]:
        if all(record.is_final for record in self._records):
            return [record.earlier_state for record in self._records]
        if self._is_cancelled():
            return ["CANCELLED"]
        paths = {path for pair in self._log_paths.values() for path in pair} - {os.devnull}
        self._logs = [Log(Path(path), self._run) for path in paths]
        self._store_records("RUNNING")
        try:
            with self._ending.interrupting():
                _repeat(self._ending.check_for_preemption, lambda: 0.5)
                _repeat(self._check_for_cancel, lambda: self._pause(0.1, 10))
                _repeat(self._sync_logs, lambda: self._pause(0.1, 10))
                self._prepare()
                self._check_for_cancel()
        except Exception as error:
            self._ending.request("FAILED")
            self._say(f"cannot prepare the job: {error}")
        if not self._ending.state:
            self._run_script()
            return self._conclude()
        self._sync_logs()
        self._store_records(self._ending.state, "1" if self._ending.state == "FAILED" else "")
        return [self._ending.state]

    def run(self) -> int:
        """Returns the status for Batch, which must not hear that a cell has failed, or it may start no others."""
        states = self._attempt()
        if "REQUEUED" not in states:
            return int(set(states) != {"COMPLETED"} and len(self._settings["tasks"]) == 1)
        # Batch must not start the next attempt on this VM, which is about to go.
        if self._ending.is_preempted:
            time.sleep(60)
        return AGAIN
