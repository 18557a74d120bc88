"""Chooses the globals of the launching script, and of the project's other modules, whose present values a job gets."""

from __future__ import annotations

import functools
import logging
import os
import pickle
import sys
from enum import Enum
from numbers import Number
from pathlib import PurePath
from types import FunctionType, ModuleType
from typing import Any

from . import _changes, _origins, _reach, _script, _secrets, _source
from ._changes import Change
from ._origins import Origin
from ._pickling import Packer
from ._reach import Place

# Another module's global of this size is left to the job, unless something speaks against that.
LARGEST_SENT_UNASKED = 1 << 24

BOTH = ("`{0}` is computed from the machine, and also from chance or may have been changed since, so neither value is "
        "sure to be right. Keep the machine's part in a global of its own, or pass the rest as arguments.")
NEITHER = ("The source does not show which is meant. For the script's value, assign `{0}` under "
           '`if __name__ == "__main__":`. For the job\'s, compute it in the function.')


def _pickle(packer: Packer, name: str, value: Any, is_needed: bool, is_changed: bool) -> bytes:
    """Empty for one that cannot be sent and is not needed, such as a lock. It is left as the job's import makes it."""
    try:
        return packer.dump(value) if is_needed or is_changed and not callable(value) else packer.dump_by_name(value)
    except Exception as error:
        if is_needed:
            raise pickle.PicklingError(f"the job needs the global `{name}`, which the script sets as it runs, "
                                       f"and which cannot be sent: {error}") from error
        return b""


def _is_data(value: Any) -> bool:
    """An object with no state is a marker, which means something only by its identity."""
    if isinstance(value, (ModuleType, FunctionType, type, logging.Logger, logging.LoggerAdapter)):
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


def _resolve(module: ModuleType, path: tuple[str, ...]) -> tuple[Place, Any, bool]:
    """Where a path leads, the value there, and whether the path ends there. `*` is all of a module or a class."""
    name, *rest = path
    while rest and isinstance(vars(module).get(name), ModuleType):
        module, name = vars(module)[name], rest.pop(0)
    value = vars(module).get(name)
    if isinstance(value, ModuleType):
        return (value, "*"), None, False
    if isinstance(value, type) and rest and (home := _reach.home_of(value)):
        while rest[1:] and isinstance(vars(value).get(rest[0]), type):
            value = vars(value)[rest.pop(0)]
        attribute = vars(value).get(rest[0])
        is_method = isinstance(attribute, (classmethod, staticmethod))
        return (home, f"{value.__qualname__}.{'*' if is_method else rest[0]}"), attribute, len(rest) == 1
    return (module, name), value, not rest


def _is_alias(name: str, value: Any) -> bool:
    """Such as `activation = relu`, which a program may have pointed elsewhere."""
    return isinstance(value, (FunctionType, type)) and value.__name__ != name.rpartition(".")[2]


class Globals:
    """They share one pickle, so that an optimizer keeps its model."""

    def __init__(self, packer: Packer) -> None:
        self._packer = packer
        self._main = sys.modules["__main__"]
        self._judged: set[Place] = set()
        # By module and name.
        self.values: dict[tuple[str, str], Any] = {}
        # Those that must equal what the job's import makes, each with the advice for when it does not.
        self.doubts: dict[tuple[str, str], str] = {}
        # Those that are set here, and without which the job would compute other values for what is not sent.
        self.variables: set[str] = set()
        self._changed_by_script: set[Place] = set()
        self._changes = self._find_changes()
        self._note_changed_constants()
        self._add_what_is_read()
        self._add_changes_to_modules()
        self._add_what_is_read()
        self._add_other_names()
        for module in [*self._used_modules, *[self._main] * bool(packer.from_script)]:
            self.variables.update(name for name in _origins.variables_read_by(module) & os.environ.keys()
                                  if os.environ[name] != _script.FIRST_VARIABLES.get(name))

    def _find_changes(self) -> dict[Place, Change]:
        sent = frozenset(one.__name__ for one in self._packer.from_script.values() if isinstance(one, FunctionType))
        found: dict[Place, Change] = {}
        for author in [self._main, *self._used_modules]:
            for path, change in _changes.changes_by(author, sent if author is self._main else frozenset()).items():
                (module, name), value, is_whole = _resolve(author, path)
                if not _source.source_of(module):
                    continue
                if change is Change.SURE and is_whole and not _can_change(value):
                    change = Change.REPLACED
                # What a helper sets may well be only a cache of what it has found out about the machine.
                if author is not self._main and name in _origins.names_from(Origin.MACHINE, module):
                    change = min(change, Change.LIKELY if _can_change(value) else Change.POSSIBLE)
                if author is self._main or change >= Change.SURE or name == "*":
                    places = [(module, name), *([] if change is Change.REPLACED else self._holders_of(value))]
                    found.update({place: max(change, found.get(place, change)) for place in places})
                    self._changed_by_script.update(places if author is self._main and change >= Change.SURE else [])
        return found

    @functools.cached_property
    def _used_modules(self) -> list[ModuleType]:
        """The project's modules that the job may import."""
        used = [one for one in self._packer.modules if _source.source_of(one)]
        used += [self._main] if self._packer.from_script else []
        for module in used:
            used += dict.fromkeys(one for one in _source.modules_imported_by(module) if one not in used)
        return [one for one in used if one is not self._main]

    def _note_changed_constants(self) -> None:
        for module in filter(_script.is_as_imported, self._used_modules):
            for name, constant in _changes.constants_of(module).items():
                if not _is_still(vars(module).get(name, constant), constant):
                    self._changes.setdefault((module, name), Change.SURE)

    def _add_changes_to_modules(self) -> None:
        """Also those that no code is seen to read, such as a `config.LR = 0.1` that is read through `vars(config)`."""
        for (module, name), change in list(self._changes.items()):
            if module is not self._main and name in vars(module):
                if change >= Change.SURE or _can_change(vars(module)[name]):
                    self._add(module, name, vars(module)[name], change, is_read=False)

    def _add_what_is_read(self) -> None:
        """What is sent may in turn be of a class that reads more."""
        known, later = -1, _changes.names_set_later(self._main)
        while known < len(self._packer.definitions):
            known = len(self._packer.definitions)
            read = _reach.read_by(list(self._packer.definitions.values()), self._used_modules)
            for (module, name), value in sorted(read.items(), key=lambda one: (one[0][0].__name__, one[0][1])):
                change, owner = self._changes.get((module, name)), name.rpartition(".")[0]
                # What goes by value brings its globals and its attributes along.
                if module is self._main and (owner.partition(".")[0] in later or not self._packer.from_script):
                    continue
                if module is self._main and name in later or change is Change.REPLACED:
                    self._add(module, name, value, Change.REPLACED)
                elif _is_data(value) or _is_alias(name, value):
                    self._add(module, name, value, change)

    def _add_other_names(self) -> None:
        for value in list(self.values.values()):
            self.values.update({(module.__name__, name): value for module, name in self._holders_of(value)
                                if module is not self._main})

    def _holders_of(self, value: Any) -> list[Place]:
        """The project's modules that have this very object, if it can change."""
        return self._names_by_object.get(id(value), []) if _can_change(value) else []

    @functools.cached_property
    def _names_by_object(self) -> dict[int, list[Place]]:
        names: dict[int, list[Place]] = {}
        for module in dict.fromkeys(filter(_source.source_of, list(sys.modules.values()))):
            for name, value in vars(module).items():
                names.setdefault(id(value), []).append((module, name))
        return names

    def _is_changed(self, module: ModuleType, name: str, value: Any, change: Change | None) -> bool:
        places = [(module, name.rpartition(".")[0] + ".*" if "." in name else "*")]
        places += [holder for part in _reach.parts_of(value) for holder in self._holders_of(part)]
        own = change if change is Change.REPLACED or _can_change(value) else None
        return max([own or 0, *(self._changes.get(place, 0) for place in places)]) >= Change.LIKELY

    def _leave_to_job(self, module: ModuleType, name: str, cause: str) -> None:
        _script.say_once(f"The job computes `{name}` anew, since it {cause}.")
        self.variables |= _origins.variables_behind(module, name) & os.environ.keys()

    def _keeps_secret(self, module: ModuleType, name: str, value: Any, pickled: bytes, is_needed: bool,
                      is_read: bool) -> bool:
        variables = _secrets.variables_in(pickled)
        if not variables and not _secrets.is_named_as_one(name, value):
            return False
        if is_needed and is_read:
            raise pickle.PicklingError(
                f"the global `{name}` seems to hold a secret, and would be stored with the run. Let the function read "
                f"that from a variable, which `env={{{min(variables, default='NAME')!r}: None}}` passes on.")
        self._leave_to_job(module, name, "seems to hold a secret")
        self.variables |= variables if is_read else set()
        return True

    def _add(self, module: ModuleType, name: str, value: Any, change: Change | None, is_read: bool = True) -> None:
        is_replaced = change is Change.REPLACED
        if (module, name) in self._judged or not is_replaced and name in _source.names_of_libraries(module):
            return
        self._judged.add((module, name))
        origins = set() if is_replaced else {one for one in Origin if name in _origins.names_from(one, module)}
        is_changed = self._is_changed(module, name, value, change)
        # Leaving it to the job would drop whatever a library has done to it.
        is_in_doubt = Origin.MACHINE in origins and bool(change) and _can_change(value) and not callable(value)
        is_explained = is_changed or is_in_doubt or Origin.CHANCE in origins
        is_of_method = name.count(".") > 1 and name.endswith("defaults__")
        if not is_explained and (is_of_method or not _script.is_as_imported(module)):
            return
        if Origin.MACHINE in origins and not is_explained:
            return self._leave_to_job(module, name, "depends on the machine")
        is_needed = (module, name) in self._changed_by_script or is_replaced and module is self._main
        pickled = _pickle(self._packer, name, value, is_needed, is_changed)
        if not pickled and not callable(value):
            self._leave_to_job(module, name, "cannot be pickled")
        is_too_large = len(pickled) > LARGEST_SENT_UNASKED and module is not self._main and not is_explained
        if not pickled or is_too_large or self._keeps_secret(module, name, value, pickled, is_needed, is_read):
            return
        self.values[key := ("__main__" if module is self._main else module.__name__, name)] = value
        if Origin.MACHINE in origins and Origin.FILE not in origins:
            self.doubts[key] = BOTH.format(name)
        elif Origin.COMPUTATION in origins and not is_explained and not _is_alias(name, value):
            self.doubts[key] = NEITHER.format(name)
