"""Pickles functions by module and name wherever a job can import them, and otherwise by value."""

# mypy: disable-error-code=import
from __future__ import annotations

import functools
import importlib
import io
import pickle
import sys
from pathlib import Path
from types import FunctionType, MethodType, ModuleType
from typing import IO, Any

from . import _changes, _script

# The newest that every Python from 3.9 on reads.
PROTOCOL = 5


class _NeedsValue(Exception):
    pass


def unwrap(function: Any, depth: int) -> Any:
    for _ in range(depth):
        function = function.__wrapped__
    return function


def find_definition(module: ModuleType, name: str) -> Any:
    """The module's function or class of that qualified name, or for no name the module."""
    found: Any = module
    for part in filter(None, name.split(".")):
        found = getattr(found, part, None)
    return found.__func__ if isinstance(found, MethodType) else found


def _find_by_name(thing: Any) -> tuple[Any, int] | None:
    """What its name stands for, and how many decorators lie between the two."""
    try:
        named = functools.reduce(getattr, thing.__qualname__.split("."), sys.modules[thing.__module__])
        return next((named, depth) for depth in range(20) if unwrap(named, depth) is thing)
    except (AttributeError, KeyError, StopIteration):
        return None


class Packer:
    """Pickles the parts of one job, and notes what they need there."""

    def __init__(self) -> None:
        self.script = _script.path()
        # What goes by name from the script; all functions and classes; the folders and modules that those come from.
        self.from_script: dict[int, Any] = {}
        self.definitions: dict[int, Any] = {}
        self.roots: set[str] = set()
        self.modules: dict[ModuleType, None] = {}
        # The name of the first thing that has had to go by value.
        self.by_value = ""

    def dump_by_name(self, value: Any) -> bytes:
        return self._dump_with(pickle.Pickler, value)

    def dump(self, value: Any) -> bytes:
        try:
            return self.dump_by_name(value)
        except _NeedsValue as needed:
            self.by_value = self.by_value or str(needed)
        try:
            import cloudpickle
        except ImportError:
            raise pickle.PicklingError(f"a job cannot import {self.by_value}, so it takes cloudpickle to send it. "
                                       "Install that, or define it at the top level of a file.") from None
        return self._dump_with(cloudpickle.CloudPickler, value)

    def _dump_with(self, base: type, value: Any) -> bytes:
        file = io.BytesIO()
        pickler = _pickler_from(base)(file, PROTOCOL)
        pickler.packer = self
        pickler.dump(value)
        return file.getvalue()

    def reduce_by_name(self, thing: Any) -> Any:
        """For a function or a class: None if it cannot go by name, and otherwise what `reducer_override` returns."""
        if not (found := _find_by_name(thing)):
            return None
        if thing.__module__ != "__main__":
            self._note_root(sys.modules[thing.__module__])
        elif self.script and thing.__qualname__.partition(".")[0] not in _changes.names_set_later(
                sys.modules["__main__"]):
            self.from_script[id(thing)] = thing
        else:
            return None
        return (unwrap, found) if found[1] else NotImplemented

    def _note_root(self, module: ModuleType) -> None:
        """An editable install may have a package that no folder of sys.path holds."""
        self.modules[module] = None
        file = Path(getattr(module, "__file__", None) or "")
        depth = module.__name__.count(".") + (file.stem == "__init__")
        if depth < len(file.parents):
            self.roots.add(str(file.parents[depth]))


@functools.lru_cache(maxsize=None)
def _pickler_from(base: type) -> Any:
    def reducer_override(pickler: Any, thing: Any) -> Any:
        if isinstance(thing, ModuleType) and thing.__name__ in sys.modules:
            pickler.packer.modules[thing] = None
            return importlib.import_module, (thing.__name__,)
        if not isinstance(thing, (FunctionType, type)):
            return NotImplemented
        pickler.packer.definitions[id(thing)] = thing
        if (reduced := pickler.packer.reduce_by_name(thing)) is not None:
            return reduced
        if base is not pickle.Pickler:
            return getattr(base, "reducer_override")(pickler, thing)
        if thing.__module__ == "builtins":
            return NotImplemented
        raise _NeedsValue(thing.__qualname__)

    return type("Pickler", (base,), {"reducer_override": reducer_override})


class _ResultUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class("__main__" if module == _script.NAME_IN_JOB else module, name)


def load_result(file: IO[bytes]) -> Any:
    return _ResultUnpickler(file).load()
