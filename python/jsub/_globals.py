"""Chooses the globals of the launching script, and of the project's other modules, whose present values a job gets."""

from __future__ import annotations

import dis
import functools
import inspect
import os
import pickle
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from numbers import Number
from pathlib import PurePath
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from . import _changes, _origins, _script, _source
from ._changes import Change
from ._origins import Origin
from ._pickling import Packer

# A longer list is data, and no table of functions.
LONGEST_SEARCHED = 10_000

BOTH = ("`{0}` is computed from the machine and may also have been changed since, so neither value is sure to be "
        "right. Keep the machine's part in a global of its own, or pass the changes to the function as arguments.")
NEITHER = ("The source does not show which is meant. For the script's value, assign `{0}` under "
           '`if __name__ == "__main__":`. For the job\'s, compute it in the function.')


@functools.lru_cache(maxsize=None)
def _globals_read_by(code: CodeType) -> frozenset[str]:
    own = {step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return frozenset(own.union(*(_globals_read_by(inner) for inner in code.co_consts if isinstance(inner, CodeType))))


def _parts_of(thing: Any) -> Iterator[Any]:
    """What a call of it, or of a part of it, may run."""
    if isinstance(thing, (dict, list, tuple, set, frozenset)) and len(thing) <= LONGEST_SEARCHED:
        yield from thing.values() if isinstance(thing, dict) else thing
    elif isinstance(thing, FunctionType):
        yield from [thing.__defaults__, thing.__kwdefaults__, dict(getattr(thing, "registry", {}))]
        yield from (cell.cell_contents for cell in thing.__closure__ or () if "empty" not in repr(cell))
    elif isinstance(thing, (MethodType, staticmethod, classmethod)):
        yield from [thing.__func__, getattr(thing, "__self__", None)]
    elif isinstance(thing, (functools.partial, functools.partialmethod, functools.cached_property, property)):
        yield from (getattr(thing, name, None) for name in ("func", "args", "keywords", "fget", "fset"))
    elif isinstance(thing, type) and thing.__module__ == "__main__":
        yield from [*vars(thing).values(), *thing.__bases__]
    if type(thing).__module__ == "__main__":
        yield from [type(thing), getattr(thing, "__dict__", None)]
    if callable(thing):
        yield inspect.getattr_static(thing, "__wrapped__", None)


def _attributes_of(name: str, thing: Any) -> dict[str, Any]:
    """The data of one of the script's own functions or classes."""
    if getattr(thing, "__module__", "") != "__main__" or isinstance(thing, type) and issubclass(thing, Enum):
        return {}
    if isinstance(thing, FunctionType):
        defaults = {f"{name}.__defaults__": thing.__defaults__, f"{name}.__kwdefaults__": thing.__kwdefaults__}
        return {key: value for key, value in defaults.items() if value}
    return {f"{name}.{key}": value for key, value in vars(thing).items()
            if not key.startswith("_") and not hasattr(value, "__get__") and not callable(value)}


def _read_by(definitions: Iterable[Any]) -> dict[str, Any]:
    """The globals that these functions and classes use, also by way of others."""
    namespace, found = vars(sys.modules["__main__"]), {}
    waiting, seen = list(definitions), {}
    while waiting:
        if id(thing := waiting.pop()) in seen:
            continue
        seen[id(thing)] = thing
        if isinstance(thing, (FunctionType, type)) and namespace.get(thing.__name__) is thing:
            found.update(_attributes_of(thing.__name__, thing))
        if isinstance(thing, FunctionType) and thing.__globals__ is namespace:
            read = {name: namespace[name] for name in _globals_read_by(thing.__code__) if name in namespace}
            found.update({name: value for name, value in read.items() if not name.startswith("__")})
            waiting += read.values()
        waiting += _parts_of(thing)
    return found


def _can_be_sent(packer: Packer, name: str, value: Any, is_needed: bool) -> bool:
    """One that is not needed, such as a lock, is left as the job's import makes it."""
    try:
        (packer.dump if is_needed else packer.dump_by_name)(value)
    except Exception as error:
        if is_needed:
            raise pickle.PicklingError(f"the job needs the global `{name}`, which the script sets as it runs, "
                                       f"and which cannot be sent: {error}") from error
        return False
    return True


def _is_data(value: Any) -> bool:
    """An object with no state is a marker, which means something only by its identity."""
    if isinstance(value, (ModuleType, FunctionType, type)):
        return False
    is_empty = type(value).__bases__ == (object,) and getattr(value, "__dict__", None) == {}
    return type(value) is not object and not is_empty


def _can_change(value: Any) -> bool:
    return _is_data(value) and not isinstance(value, (str, bytes, Number, tuple, frozenset, Enum, PurePath, type(None)))


def _is_still(value: Any, constant: Any) -> bool:
    try:
        return type(value) is type(constant) and bool(value == constant)
    except Exception:
        return False


def _resolve(module: ModuleType, path: tuple[str, ...]) -> tuple[ModuleType, str, bool]:
    """The module and the name of the global that a path leads through, and whether it ends there."""
    name, *rest = path
    while rest and isinstance(vars(module).get(name), ModuleType):
        module, name = vars(module)[name], rest.pop(0)
    return module, name, not rest


def _announce(name: str, cause: str) -> None:
    _script.say_once(f"The job computes `{name}` anew, since it {cause}.")


class Globals:
    """They share one pickle, so that an optimizer keeps its model."""

    def __init__(self, packer: Packer) -> None:
        self._packer = packer
        self._main = sys.modules["__main__"]
        self._judged: set[tuple[ModuleType, str]] = set()
        # By module and name.
        self.values: dict[tuple[str, str], Any] = {}
        # Those that must equal what the job's import makes, each with the advice for when it does not.
        self.doubts: dict[tuple[str, str], str] = {}
        # Those that are set here, and without which the job would compute other values for what is not sent.
        self.variables: set[str] = set()
        self._changes = self._find_changes()
        self._add_changes_to_modules()
        self._add_what_is_read()
        self._add_other_names()

    def _find_changes(self) -> dict[tuple[ModuleType, str], Change]:
        sent = frozenset(one.__name__ for one in self._packer.from_script.values() if isinstance(one, FunctionType))
        found: dict[tuple[ModuleType, str], Change] = {}
        for author in [self._main, *self._used_modules]:
            for path, change in _changes.changes_by(author, sent if author is self._main else frozenset()).items():
                module, name, is_whole = _resolve(author, path)
                if not _source.source_of(module) or not _is_data(value := vars(module).get(name, sys)):
                    continue
                if change is Change.SURE and is_whole and not _can_change(value):
                    change = Change.REPLACED
                # What a helper sets may well be only a cache of what it has found out about the machine.
                if author is not self._main and name in _origins.names_from(Origin.MACHINE, module):
                    change = min(change, Change.LIKELY if _can_change(value) else Change.POSSIBLE)
                holders = [] if change is Change.REPLACED else self._holders_of(value)
                if author is self._main or change >= Change.SURE:
                    found.update({key: max(change, found.get(key, change)) for key in [(module, name), *holders]})
        return found

    @functools.cached_property
    def _used_modules(self) -> list[ModuleType]:
        """The project's modules that the job may import."""
        used = [one for one in self._packer.modules if _source.source_of(one)]
        used += [self._main] if self._packer.from_script else []
        for module in used:
            used += dict.fromkeys(one for one in _source.modules_imported_by(module) if one not in used)
        return [one for one in used if one is not self._main]

    def _add_changes_to_modules(self) -> None:
        """Such as `config.LR = 0.1`, or `cfg.merge(file)` after `from config import cfg`."""
        for module in filter(_script.is_as_imported, self._used_modules):
            for name, constant in _changes.constants_of(module).items():
                if not _is_still(vars(module).get(name, constant), constant):
                    self._changes.setdefault((module, name), Change.SURE)
        for (module, name), change in self._changes.items():
            if module is not self._main and (change >= Change.SURE or _can_change(vars(module)[name])):
                self._add(module, name, vars(module)[name], change)

    def _add_what_is_read(self) -> None:
        """What is sent may in turn be of a class that reads more."""
        known = 0
        while known < len(self._packer.from_script):
            known, later = len(self._packer.from_script), _changes.names_set_later(self._main)
            for name, value in sorted(_read_by(list(self._packer.from_script.values())).items()):
                # What goes by value brings its attributes along.
                if name in later or _is_data(value) and name.rpartition(".")[0] not in later:
                    self._add(self._main, name, value, Change.REPLACED if name in later else self._change_of(name))

    def _change_of(self, name: str) -> Change | None:
        """Of a global of the script, or of an attribute of one of its classes."""
        if "." not in name:
            return self._changes.get((self._main, name))
        changes, path = _changes.changes_by(self._main), tuple(name.split("."))
        return Change.REPLACED if changes.get(path) == Change.SURE else changes.get(path) or changes.get(path[:1])

    def _add_other_names(self) -> None:
        for value in list(self.values.values()):
            self.values.update({(module.__name__, name): value for module, name in self._holders_of(value)
                                if module is not self._main})

    def _holders_of(self, value: Any) -> list[tuple[ModuleType, str]]:
        """The project's modules that have this very object, if it can change."""
        return self._names_by_object.get(id(value), []) if _can_change(value) else []

    @functools.cached_property
    def _names_by_object(self) -> dict[int, list[tuple[ModuleType, str]]]:
        names: dict[int, list[tuple[ModuleType, str]]] = {}
        for module in filter(_source.source_of, dict.fromkeys(list(sys.modules.values()))):
            for name, value in vars(module).items():
                names.setdefault(id(value), []).append((module, name))
        return names

    def _add(self, module: ModuleType, name: str, value: Any, change: Change | None) -> None:
        is_replaced = change is Change.REPLACED
        if (module, name) in self._judged or not is_replaced and name in _source.names_of_libraries(module):
            return
        self._judged.add((module, name))
        key = "__main__" if module is self._main else module.__name__, name
        origins = set() if is_replaced else {one for one in Origin if name in _origins.names_from(one, module)}
        of_parts = [self._changes.get(holder, 0) for part in _parts_of(value) for holder in self._holders_of(part)]
        is_changed = is_replaced or max([_can_change(value) and change or 0, *of_parts]) >= Change.LIKELY
        if Origin.MACHINE in origins and not is_changed:
            _announce(name, "depends on the machine")
            self.variables |= _origins.variables_behind(module, name) & os.environ.keys()
        elif _can_be_sent(self._packer, name, value, module is self._main and (change or 0) >= Change.SURE):
            self.values[key] = value
            if Origin.MACHINE in origins and Origin.FILE not in origins:
                self.doubts[key] = BOTH.format(name)
            elif Origin.COMPUTATION in origins and Origin.CHANCE not in origins and not is_changed:
                self.doubts[key] = NEITHER.format(name)
        elif not callable(value):
            _announce(name, "cannot be pickled")
