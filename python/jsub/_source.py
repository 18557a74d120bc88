"""Reads the source of the launching script, and of the project's other modules."""

from __future__ import annotations

import ast
import functools
import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from . import _script

_CHANGING_METHODS = {"update", "append", "extend", "insert", "add", "setdefault", "pop", "remove", "clear", "sort"}
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, ast.ClassDef)


def source_of(module: Any) -> Path | None:
    """None for what is installed, and so not the project's own."""
    name = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    if not name or not name.endswith(".py") or module.__package__ == __package__ or _script.is_installed(Path(name)):
        return None
    return Path(name).resolve()


@functools.lru_cache(maxsize=None)
def statements_of(module: ModuleType) -> list[ast.stmt]:
    if module is sys.modules["__main__"]:
        return ast.parse(_script.RUNNING_SOURCE).body
    file = source_of(module)
    return ast.parse(file.read_bytes(), str(file)).body if file else []


@functools.lru_cache(maxsize=None)
def imported_statements(module: ModuleType) -> list[ast.stmt]:
    """Those that a job's import runs."""
    end = module is sys.modules["__main__"] and _script.first_launch_line or sys.maxsize
    return [one for one in statements_of(module) if (one.end_lineno or 0) < end
            and not (isinstance(one, ast.If) and "'__main__'" in ast.dump(one.test))]


def nodes_in_scope(node: ast.AST) -> Iterator[ast.AST]:
    yield node
    if not isinstance(node, (*DEFINITIONS, ast.Lambda)):
        for child in ast.iter_child_nodes(node):
            yield from nodes_in_scope(child)


def names_set_by(node: ast.AST) -> list[str]:
    """The name that it binds, or whose object it changes."""
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return [node.name]
    if isinstance(node, ast.alias):
        return [node.asname or node.name.partition(".")[0]]
    is_store = isinstance(getattr(node, "ctx", None), (ast.Store, ast.Del))
    if is_store or isinstance(node, ast.Attribute) and node.attr in _CHANGING_METHODS:
        while isinstance(node, (ast.Attribute, ast.Subscript)):
            node = node.value
        return [node.id] if isinstance(node, ast.Name) else []
    return []


def names_set_in(statement: ast.stmt) -> set[str]:
    return {name for node in nodes_in_scope(statement) for name in names_set_by(node)}


def declared_global_in(statement: ast.stmt) -> set[str]:
    return {name for node in ast.walk(statement) if isinstance(node, ast.Global) for name in node.names}


def imports_in(module: ModuleType, statement: ast.stmt) -> Iterator[tuple[Any, ast.alias]]:
    """For each name that it imports, the module that this is, or else comes from."""
    package = module.__package__ or ""
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            yield from ((sys.modules.get(alias.name), alias) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level <= len(list(filter(None, package.split(".")))):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from ((sys.modules.get(f"{origin}.{alias.name}", sys.modules.get(origin)), alias)
                        for alias in node.names)


@functools.lru_cache(maxsize=None)
def names_of_libraries(module: ModuleType) -> frozenset[str]:
    """The globals that it imports from what is installed, which a job has its own of."""
    lines = (line for line in imported_statements(module) if not isinstance(line, DEFINITIONS))
    return frozenset(name for line in lines for origin, alias in imports_in(module, line) if not source_of(origin)
                     for name in (dir(origin) if alias.name == "*" else [alias.asname or alias.name]))


@functools.lru_cache(maxsize=None)
def modules_imported_by(module: ModuleType) -> list[ModuleType]:
    return [origin for line in imported_statements(module) for origin, _ in imports_in(module, line)
            if source_of(origin)]
