"""Writes the archive that a job runs: this package, the function and its calls. `_runner` reads it."""

from __future__ import annotations

import json
import os
import pickle
import sys
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import _columns, _script
from ._globals import Globals
from ._pickling import PROTOCOL, Packer

# A cell reads only the part that has its own call.
PART_SIZE = 1 << 18

# An older Python could not even parse the package, and would blame that.
MAIN = """import sys
if sys.version_info < (3, 9):
    sys.exit("jsub: a function needs Python 3.9, and %s is older. Give the job an environment." % sys.executable)
from jsub._runner import main
main(sys.path[0])
"""


@dataclass
class Calls:
    function: Callable[..., Any]
    arguments: Sequence[_columns.Call]
    is_sweep: bool
    # What `ps` and `results` show: the function's module and name, and the values of each call.
    name: str
    values: Sequence[Mapping[str, str]]


def _sources_of(package: str) -> dict[str, bytes]:
    folder = Path(str(sys.modules[package].__file__)).parent
    return {f"{package}/{path.name}": path.read_bytes() for path in sorted(folder.glob("*.py"))}


def _in_parts(pickles: Iterable[bytes]) -> dict[int, list[bytes]]:
    """By the number of each part's first call."""
    parts: dict[int, list[bytes]] = {}
    first, size = 0, 0
    for number, pickled in enumerate(pickles):
        if size + len(pickled) > PART_SIZE:
            first, size = number, 0
        parts.setdefault(first, []).append(pickled)
        size += len(pickled)
    return parts


def _describe(calls: Calls) -> dict[str, Any]:
    keys, cells = _columns.as_table(calls.values)
    if calls.is_sweep and not keys:
        keys, cells = ["call"], [[str(number)] for number in range(len(cells))]
    listed = keys if calls.is_sweep else map("=".join, zip(keys, cells[0]))
    return {"function": calls.name, "text": f"{calls.name.rpartition('.')[2]}({', '.join(listed)})",
            "is_sweep": calls.is_sweep, "keys": keys, "cells": cells}


def write_archive(path: Path, calls: Calls, python: str | None) -> None:
    """Equal calls give equal bytes, by which jsub knows a submit that broke off."""
    _script.begin_launch()
    packer = Packer()
    files = {"__main__.py": MAIN.encode(), "function": packer.dump(calls.function)}
    parts = _in_parts(map(packer.dump, calls.arguments))
    files.update({f"calls/{first}": pickle.dumps(part, PROTOCOL) for first, part in parts.items()})
    found = Globals(packer)
    files["globals"] = packer.dump(dict(sorted(found.values.items())))
    files.update(_sources_of("jsub"))
    if packer.by_value:
        files.update(_sources_of("cloudpickle"))

    script = str(packer.script) if packer.from_script else ""
    if script and Path(script).read_bytes() != _script.RUNNING_SOURCE:
        _script.say_once(f"{Path(script).name} has been edited since it started. Its jobs get it as it was then.")
    files["script.py"] = _script.RUNNING_SOURCE if script else b""
    main_package = getattr(sys.modules["__main__"], "__package__", None)
    files["launcher.json"] = json.dumps({
        "parts": list(parts), "script": script, "package": main_package, "last_line": _script.first_launch_line,
        "argv": sys.argv if packer.script else [], "variables": sorted(found.variables),
        "doubts": sorted(found.doubts.items()),
        "folder": os.getcwd(), "path": [os.path.realpath(one) for one in [*sys.path, *sorted(packer.roots)]],
        "by_value": packer.by_value, "version": sys.version_info[:2]}).encode()
    described = json.dumps({**_describe(calls), "script": script, "python": python or ""}).encode()
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in {"call.json": described, **files}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)
