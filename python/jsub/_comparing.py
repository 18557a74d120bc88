"""Runs in the job: compares a global that was sent with the one that the job's import has made."""

from __future__ import annotations

import contextlib
import io
import math
import os
import pickle
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any


def _describe(path: str, sent: Any, own: Any) -> str:
    brief = reprlib.Repr()
    brief.maxstring = brief.maxother = 80
    return f"`{path}` is {brief.repr(sent)} in the script, and {brief.repr(own)} in the job"


def _parts_of(value: Any, is_inside_object: bool) -> Mapping[str, Any] | None:
    """The numbers of an array in an object do not count, since a model's weights start at random."""
    if isinstance(value, Mapping):
        return {f"[{key!r}]": item for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return {f"[{index}]": item for index, item in enumerate(value)}
    if getattr(value, "shape", None) is not None:
        numbers: Any = None if is_inside_object else getattr(value, "tolist", getattr(value, "to_dict", list))()
        return {".shape": tuple(value.shape), ".device": str(getattr(value, "device", "")), "": numbers}
    if hasattr(value, "__dict__") and not isinstance(value, (type, str, int, float)):
        return {f".{key}": item for key, item in vars(value).items()}
    return None


def _first_difference(path: str, sent: Any, own: Any, seen: dict[int, Any], is_inside_object: bool) -> str:
    if sent is own or id(sent) in seen:
        return ""
    if isinstance(sent, float) and isinstance(own, float):
        is_same = math.isclose(sent, own, rel_tol=1e-5, abs_tol=1e-9) or math.isnan(sent) and math.isnan(own)
        return "" if is_same else _describe(path, sent, own)
    theirs, ours = _parts_of(sent, is_inside_object), _parts_of(own, is_inside_object)
    if theirs is None or ours is None:
        is_opaque = getattr(type(sent), "__eq__") is object.__eq__ and not isinstance(sent, type)
        return "" if type(sent) is type(own) and (is_opaque or sent == own) else _describe(path, sent, own)
    if theirs.keys() != ours.keys():
        return _describe(path, sent, own)
    seen[id(sent)] = sent
    is_inside_object = is_inside_object or hasattr(sent, "__dict__") and not hasattr(sent, "shape")
    found = (_first_difference(path + key, theirs[key], ours[key], seen, is_inside_object) for key in theirs)
    return next(filter(None, found), "")


def _pickle_without_sharing(value: Any) -> bytes:
    pickler = pickle.Pickler(file := io.BytesIO())
    pickler.fast = True
    pickler.dump(value)
    return file.getvalue()


def pickle_alike(sent: Any, own: Any) -> bool:
    """Equal values may differ in which of their strings are one object."""
    with contextlib.suppress(Exception):
        if (pickled := pickle.dumps(sent)) == pickle.dumps(own):
            return True
        return len(pickled) < 1 << 16 and _pickle_without_sharing(sent) == _pickle_without_sharing(own)
    return False


def ids_within(values: list[Any]) -> set[int]:
    found: set[int] = set()
    with contextlib.suppress(Exception), open(os.devnull, "wb") as nowhere:
        type("Walker", (pickle.Pickler,), {"persistent_id": lambda _, one: found.add(id(one))})(nowhere).dump(values)
    return found


def difference(name: str, sent: Any, own: Any, settled: Iterable[Any]) -> str:
    """Empty if there is none, apart from that in the objects of `settled`."""
    if pickle_alike(sent, own):
        return ""
    seen = {id(one): one for one in settled if _parts_of(one, True) is not None}
    return _first_difference(name, sent, own, seen, False)
