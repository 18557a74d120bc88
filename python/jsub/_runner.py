"""Runs in the job: makes one call of an archive, and leaves its outcome in the work folder. `_outcome` reads that."""

# mypy: disable-error-code=import
from __future__ import annotations

import ast
import base64
import bisect
import contextlib
import dataclasses
import importlib.util
import json
import linecache
import numbers
import os
import pickle
import sys
import traceback
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _script
from ._comparing import difference, ids_within, pickle_alike
from ._pickling import PROTOCOL, find_definition

# A larger result stays in a file of its own, until it is asked for.
LARGEST_SENT_UNASKED = 1 << 15


@dataclasses.dataclass
class ResultWithMetrics:
    """A result, of which only a part is for `jsub results`."""

    value: Any
    metrics: Any


def call_each(function: Callable[..., Any], chunk: Iterable[tuple[Any, ...]]) -> ResultWithMetrics:
    return ResultWithMetrics([function(*arguments) for arguments in chunk], None)


def call_initialized(initializer: Callable[[], Any], function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    initializer()
    return function(*args, **kwargs)


class _Launcher:
    """Sets this process up as the one that launched the job was, in the frozen copy of its project."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.facts = json.loads(archive.read("launcher.json"))

    def enter_project(self) -> None:
        sys.path[1:1] = dict.fromkeys(filter(None, map(self._in_work_folder, self.facts["path"])))
        folder = self._in_work_folder(self.facts["folder"])
        if folder and os.path.samefile(".", os.environ["JSUB_WORKDIR"]):
            os.makedirs(folder, exist_ok=True)
            os.chdir(folder)

    @staticmethod
    def _in_work_folder(path: str) -> str:
        inside = Path(os.path.relpath(path, os.environ["JSUB_PROJECT"]))
        is_foreign = ".." in inside.parts or _script.is_installed(inside)
        return "" if is_foreign else str(os.environ["JSUB_WORKDIR"] / inside)

    def check_version(self) -> None:
        theirs, ours = ("{}.{}".format(*version) for version in (self.facts["version"], sys.version_info))
        if self.facts["by_value"] and theirs != ours:
            raise RuntimeError(
                f"{self.facts['by_value']} cannot be imported, so it was sent as the bytecode of Python {theirs}, "
                f"which would crash the job's Python {ours}. Define it at the top level of a file, or give the job "
                f"Python {theirs}.")

    def check_variables(self) -> None:
        for name in set(self.facts["variables"]) - os.environ.keys():
            raise RuntimeError(
                f"the code reads the variable {name}, which was set where it was launched, and is "
                f"not in the job. Give the executor `env={{{name!r}: None}}` to pass it on, or another value for it.")

    def import_script(self) -> None:
        script = ModuleType(_script.NAME_IN_JOB)
        script.__file__ = path = self._in_work_folder(self.facts["script"])
        script.__package__ = self.facts["package"]
        sys.modules["__main__"] = sys.modules[_script.NAME_IN_JOB] = script
        source = importlib.util.decode_source(self.archive.read("script.py"))
        # Tracebacks read from here. An entry with no time is never compared with its file.
        linecache.cache[path] = len(source), None, source.splitlines(True), path
        tree = ast.parse(source, path)
        tree.body = [one for one in tree.body if (one.end_lineno or 0) < (self.facts["last_line"] or sys.maxsize)]
        os.environ[_script.IN_JOB] = "importing"
        try:
            with contextlib.suppress(_script.LaunchWhileImporting):
                exec(compile(tree, path, "exec", dont_inherit=True), vars(script))
        finally:
            os.environ[_script.IN_JOB] = "yes"

    def set_globals(self) -> None:
        doubts = {tuple(key): advice for key, advice in self.facts["doubts"]}
        values = pickle.loads(self.archive.read("globals"))
        doubted = {id(values[key]) for key in doubts}
        settled = [value for value in values.values() if id(value) not in doubted]
        places = {(module, name): (find_definition(importlib.import_module(module), name.rpartition(".")[0]),
                                   name.rpartition(".")[2]) for module, name in values}
        own = {key: getattr(*place, None) for key, place in places.items()}
        different = {key for key in values if not hasattr(*places[key]) or not pickle_alike(values[key], own[key])}
        # Other objects may refer to the job's own, so an equal one stays, unless something that was sent refers to it.
        in_use = ids_within([values[key] for key in different])
        for key, value in values.items():
            if key in doubts and key in different and (found := difference(key[1], value, own[key], settled)):
                raise RuntimeError(f"{found}. {doubts[key]}")
            if places[key][1] == "__defaults__" and len(value) == len(own[key] or ()):
                value = tuple(mine if pickle_alike(sent, mine) and id(sent) not in map(id, values.values()) else sent
                              for sent, mine in zip(value, own[key] or ()))
            if key in different or id(value) in in_use:
                setattr(*places[key], value)

    def call(self, number: int) -> Any:
        self.check_version()
        self.enter_project()
        sys.argv[:] = self.facts["argv"] or sys.argv
        if self.facts["script"]:
            self.import_script()
        self.set_globals()
        self.check_variables()
        first = self.facts["parts"][bisect.bisect(self.facts["parts"], number) - 1]
        function = pickle.loads(self.archive.read("function"))
        positional, keywords = pickle.loads(pickle.loads(self.archive.read(f"calls/{first}"))[number - first])
        return function(*positional, **keywords)

    def dump(self, value: Any) -> dict[str, Any]:
        """The classes that came by value can only go back that way."""
        try:
            return {"pickle": pickle.dumps(value, PROTOCOL)}
        except Exception:
            if not self.facts["by_value"]:
                raise
        import cloudpickle

        return {"pickle": cloudpickle.dumps(value, PROTOCOL), "version": sys.version_info[:2]}


def _numbers_in(value: Any, depth: int = 0) -> Any:
    """None if there are none. NumPy and PyTorch have `item` for a single number."""
    with contextlib.suppress(Exception):
        if dataclasses.is_dataclass(value):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        if hasattr(value, "items"):
            items = value.items() if depth < 3 and len(value) < 2000 else []
            found = ((str(key), _numbers_in(item, depth + 1)) for key, item in items)
            return {key: item for key, item in found if item is not None} or None
        number = value.item() if hasattr(value, "item") else value
        if isinstance(number, numbers.Real) and not isinstance(number, bool):
            return float(number)
    return None


class _Outcome:
    """What came of a call. Of several tasks, the first returns, and the first that raises counts.

    A continued run has the same folder, so the files have the run's name. A requeued one is told by `restarts`.
    """

    def __init__(self, cell: str) -> None:
        work, run = Path(os.environ["JSUB_WORKDIR"]), Path(os.environ["JSUB_RUN"]).name
        self.folder = work / "jsub-call" / ("" if work.name == cell else cell)
        self.path, self.value_path = self.folder / f"outcome-{run}", self.folder / f"value-{run}"
        self.task = os.environ.get("SLURM_PROCID", "0")
        self.restarts = int(os.environ.get("SLURM_RESTART_COUNT", 0))

    def has_error(self) -> bool:
        facts = json.loads(self.path.read_bytes()) if self.path.exists() else {}
        return bool(facts.get("kind") == "error" and facts["restarts"] == self.restarts)

    def clear(self) -> None:
        """Removes what an earlier attempt has left, and not an error that another task writes meanwhile."""
        if self.path.exists() and not self.has_error():
            self.path.unlink()
        for path in [self.value_path, self.folder / "results.json"]:
            path.unlink(missing_ok=True)

    def _write(self, path: Path, content: bytes, may_replace: bool = True) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = self.folder / f".{path.name}.{self.task}"
        draft.write_bytes(content)
        if may_replace:
            draft.replace(path)
            return
        with contextlib.suppress(FileExistsError):
            os.link(draft, path)
        draft.unlink()

    def write(self, facts: dict[str, Any]) -> None:
        if self.has_error():
            return
        pickled = facts.pop("pickle", b"")
        if len(pickled) <= LARGEST_SENT_UNASKED:
            facts["pickle"] = base64.b64encode(pickled).decode()
        elif facts["kind"] == "value":
            self._write(self.value_path, pickled)
            facts["path"] = str(self.value_path)
        # Another task may have raised since that look.
        is_alone = int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) == 1
        self._write(self.path, json.dumps({**facts, "restarts": self.restarts}).encode(),
                    may_replace=is_alone or facts["kind"] == "error")

    def write_metrics(self, value: Any) -> None:
        if (found := _numbers_in(value)) is not None:
            metrics = found if isinstance(found, dict) else {"result": found}
            self._write(self.folder / "results.json", json.dumps(metrics).encode())


def _report_error(launcher: _Launcher, outcome: _Outcome, error: BaseException) -> None:
    frames = error.__traceback__
    while frames and frames.tb_next and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    sys.stderr.write(text)
    facts = {"kind": "error", "traceback": text[-LARGEST_SENT_UNASKED:],
             "text": "".join(traceback.format_exception_only(type(error), error)).strip()[:LARGEST_SENT_UNASKED]}
    with contextlib.suppress(Exception):
        facts.update(launcher.dump(error))
    outcome.write(facts)


def main(path: str) -> None:
    os.environ[_script.IN_JOB] = "yes"
    cell = os.environ.get("JSUB_CELL", "")
    launcher, outcome = _Launcher(zipfile.ZipFile(path)), _Outcome(cell)
    if outcome.task == "0":
        outcome.clear()
    process = os.getpid()
    try:
        result = launcher.call(int(cell or 0))
    except BaseException as error:
        # A child that the function has forked ends here too.
        if os.getpid() != process:
            raise
        _report_error(launcher, outcome, error)
        sys.exit(1)
    if outcome.task != "0" or os.getpid() != process:
        return

    result = result if isinstance(result, ResultWithMetrics) else ResultWithMetrics(result, result)
    outcome.write_metrics(result.metrics)
    try:
        facts = launcher.dump(result.value)
    except Exception as error:
        raise pickle.PicklingError(f"the function has returned what cannot be pickled: {error}") from None
    outcome.write({"kind": "value", **facts})
