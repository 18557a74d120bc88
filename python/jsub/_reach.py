"""Finds the globals, of the script and of the project's other modules, that a function may read."""

from __future__ import annotations

import dis
import functools
import inspect
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from . import _source
from ._pickling import find_definition

# A longer list is data, and no table of functions.
LONGEST_SEARCHED = 10_000

# A module, and a name in it. `f.x` is an attribute of one of its functions or classes.
Place = tuple[ModuleType, str]


def home_of(definition: Any) -> ModuleType | None:
    """The module of a function or a class, if that is the project's."""
    module = sys.modules.get(getattr(definition, "__module__", None) or "")
    return module if _source.source_of(module) else None


@functools.lru_cache(maxsize=None)
def _names_in(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The globals that it loads, and all that may be the name of an attribute."""
    inner = [_names_in(one) for one in code.co_consts if isinstance(one, CodeType)]
    loaded = {step.argval for step in dis.get_instructions(code) if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    words = {*code.co_names, *(one for one in code.co_consts if isinstance(one, str))}
    loaded |= words if "globals" in loaded else set()
    return frozenset(loaded.union(*(one[0] for one in inner))), frozenset(words.union(*(one[1] for one in inner)))


def parts_of(thing: Any) -> Iterator[Any]:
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
    elif isinstance(thing, type) and home_of(thing):
        yield from [*vars(thing).values(), *thing.__bases__]
    if home_of(type(thing)):
        yield from [type(thing), getattr(thing, "__dict__", None)]
    if callable(thing):
        yield inspect.getattr_static(thing, "__wrapped__", None)


def _attributes_of(thing: Any) -> dict[str, Any]:
    """The data of a function or a class, without the methods that it has defined itself."""
    if isinstance(thing, FunctionType):
        defaults = {"__defaults__": thing.__defaults__, "__kwdefaults__": thing.__kwdefaults__}
        own = {key: value for key, value in vars(thing).items() if not key.startswith("__")}
        return {**own, **{key: value for key, value in defaults.items() if value}}
    return {key: value for key, value in vars(thing).items()
            if not issubclass(thing, Enum) and not key.startswith(("__", "_abc_"))
            and (not hasattr(type(value), "__get__") or isinstance(value, FunctionType) and value.__name__ != key)}


def read_by(definitions: Iterable[Any], modules: list[ModuleType]) -> dict[Place, Any]:
    """Also by way of other functions. Of `modules`, any global counts whose name one of them has in its code."""
    found: dict[Place, Any] = {}
    waiting, seen = list(definitions), {}
    while waiting:
        if id(thing := waiting.pop()) in seen:
            continue
        seen[id(thing)], read = thing, {}
        home = home_of(thing) if isinstance(thing, (FunctionType, type)) else None
        if home and find_definition(home, thing.__qualname__) is thing:
            read.update({(home, f"{thing.__qualname__}.{key}"): value for key, value in _attributes_of(thing).items()})
        if isinstance(thing, FunctionType):
            own = sys.modules.get(thing.__globals__.get("__name__", ""))
            if own is sys.modules["__main__"] or _source.source_of(own):
                loaded, words = _names_in(thing.__code__)
                places = [(module, name) for module in modules if module is not own for name in words]
                places += [(own, name) for name in loaded if own and _source.source_of(own)]
                read.update({(module, name): vars(module)[name] for module, name in places
                             if name in vars(module) and not name.startswith("__")})
        found.update(read)
        waiting += [*read.values(), *parts_of(thing)]
    return found
