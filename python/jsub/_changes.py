"""Which globals a program may have changed after their module was imported, as far as its source shows."""

from __future__ import annotations

import ast
import contextlib
import functools
import re
import sys
from collections.abc import Iterable, Iterator
from enum import IntEnum
from types import ModuleType
from typing import Any

from . import _source

_READING_METHODS = {"get", "items", "keys", "values", "copy", "index", "count"}
_CHANGERS = re.compile(r"\b(setattr|delattr|shuffle|heap[a-z]+|insort\w*|update|copyto|\w+_)$")
_LAUNCHERS = {"submit", "map", "sweep", "run"}
_READERS = {"print", "len", "str", "repr", "sorted", "int", "float", "json.dumps", "logging.info", "pprint"}


class Change(IntEnum):
    # It is passed to a library.
    POSSIBLE = 1
    # It is passed to code of the project's that changes things, or gets another name, or a method of it is called.
    LIKELY = 2
    SURE = 3
    # Its name is bound anew.
    REPLACED = 4


def _change_to_arguments(module: ModuleType, callee: ast.expr) -> Change | None:
    """None if the function only reads them."""
    first, *rest = ast.unparse(callee).split(".")
    thing = vars(module).get(first)
    while rest and isinstance(thing, ModuleType):
        thing = vars(thing).get(rest.pop(0))
    home = sys.modules.get(getattr(thing, "__module__", None) or "")
    if not home or not _source.source_of(home):
        if ast.unparse(callee) in _READERS or getattr(callee, "attr", "") in _LAUNCHERS:
            return None
        return Change.LIKELY if _CHANGERS.search(ast.unparse(callee)) else Change.POSSIBLE
    name = getattr(thing, "__name__", "")
    definition = next((one for one in _source.statements_of(home) if getattr(one, "name", None) == name), None)
    if not isinstance(definition, _source.FUNCTIONS):
        return Change.LIKELY
    calls = (node.func for node in ast.walk(definition) if isinstance(node, ast.Call))
    stores = (node for node in ast.walk(definition) if isinstance(node, (ast.Attribute, ast.Subscript)))
    only_reads = not any(map(_source.names_set_by, stores)) and all(ast.unparse(one) in _READERS for one in calls)
    return None if only_reads else Change.LIKELY


def _changes_by(module: ModuleType, node: ast.AST) -> Iterator[tuple[ast.AST, Change]]:
    if isinstance(node, (ast.Attribute, ast.Subscript, ast.Name)) and _source.names_set_by(node):
        yield node, Change.REPLACED if isinstance(node, ast.Name) else Change.SURE
    elif isinstance(node, ast.Assign) and isinstance(node.value, ast.Name):
        yield node.value, Change.LIKELY
    elif isinstance(node, ast.Call):
        if found := re.fullmatch(r"vars\(([\w.]+)\)\.update", ast.unparse(node.func)):
            yield ast.parse(found[1], mode="eval").body, Change.LIKELY
        if getattr(node.func, "attr", "") not in _READING_METHODS:
            yield node.func, Change.LIKELY if isinstance(node.func, ast.Attribute) else Change.POSSIBLE
        if not (change := _change_to_arguments(module, node.func)):
            return
        for argument in [*node.args, *(one.value for one in node.keywords)]:
            is_view = isinstance(argument, ast.Call) and ast.unparse(argument.func) == "vars" and argument.args
            yield argument.args[0] if is_view and isinstance(argument, ast.Call) else argument, change


def _locals_of(statement: ast.stmt) -> set[str]:
    if not isinstance(statement, _source.DEFINITIONS):
        return set()
    names = {node.id for node in ast.walk(statement) if isinstance(node, ast.Name) and _source.names_set_by(node)}
    names.update(node.arg for node in ast.walk(statement) if isinstance(node, ast.arg))
    return names - _source.declared_global_in(statement)


def _reached_from(names: Iterable[str], definitions: dict[str, ast.stmt], barrier: frozenset[str]) -> set[str]:
    waiting, reached = list(names), set()
    while waiting:
        if (name := waiting.pop()) in definitions and name not in reached:
            reached.add(name)
            waiting += _names_used_by(definitions[name], barrier)
    return reached


def _names_used_by(statement: ast.stmt, only_if_called: frozenset[str]) -> set[str]:
    nodes = list(ast.walk(statement))
    called = {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    return called | {node.id for node in nodes if isinstance(node, ast.Name)} - only_if_called


def _run_after_import(module: ModuleType, sent: frozenset[str]) -> list[ast.stmt]:
    """All but the functions that are sent and never called here, and what only they use."""
    imported = _source.imported_statements(module)
    definitions: dict[str, ast.stmt] = {one.name: one for one in imported if isinstance(one, _source.DEFINITIONS)}
    later = [one for one in _source.statements_of(module) if one not in imported]
    unsent = definitions.keys() - _reached_from(sent, definitions, frozenset())
    used = unsent.union(*(_names_used_by(one, sent) for one in later))
    return later + [definitions[name] for name in sorted(_reached_from(used, definitions, sent))]


@functools.lru_cache(maxsize=None)
def changes_by(module: ModuleType, sent: frozenset[str] = frozenset()) -> dict[tuple[str, ...], Change]:
    """By paths such as ("config", "LR"). `sent` names the functions that go to the job."""
    changes: dict[tuple[str, ...], Change] = {}
    for statement in _run_after_import(module, sent):
        own = _locals_of(statement)
        for target, change in (one for node in ast.walk(statement) for one in _changes_by(module, node)):
            found = isinstance(target, (ast.Name, ast.Attribute, ast.Subscript)) and re.match(
                r"\w+(\.\w+)*", ast.unparse(target))
            if found and (path := tuple(found[0].split(".")))[0] not in own:
                changes[path] = max(change, changes.get(path, change))
    return changes


@functools.lru_cache(maxsize=None)
def names_set_later(script: ModuleType) -> frozenset[str]:
    """The names that the script may bind after the part that a job imports."""
    imported = _source.imported_statements(script)
    return frozenset(name for one in _source.statements_of(script)
                     for name in _source.declared_global_in(one) | (set() if one in imported else _bound_in(one)))


def _bound_in(statement: ast.stmt) -> set[str]:
    nodes = (node for node in _source.nodes_in_scope(statement) if not isinstance(node, (ast.Attribute, ast.Subscript)))
    return {name for node in nodes for name in _source.names_set_by(node)}


@functools.lru_cache(maxsize=None)
def constants_of(module: ModuleType) -> dict[str, Any]:
    """The globals that an import leaves as they are written."""
    constants: dict[str, Any] = {}
    for statement in _source.imported_statements(module):
        for name in _source.names_set_in(statement):
            constants.pop(name, None)
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            with contextlib.suppress(ValueError, TypeError):
                constants[ast.unparse(target)] = ast.literal_eval(statement.value)
    return constants
