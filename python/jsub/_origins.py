"""What the globals of a module are computed from, as far as the names in its source show."""

from __future__ import annotations

import ast
import functools
import re
from enum import Enum
from types import ModuleType

from . import _source


class Origin(Enum):
    """Each is a pattern for the names that show it. A job finds what these miss, by comparing values."""

    MACHINE = (r"(^|_)(devices?|cuda|gpus?|mps|cpu_count|(get|local)_rank|cwd|home|hostname)($|_)|^(__file__|environ|"
               r"getenv|getcwd|expanduser|expandvars|resolve|abspath|realpath|absolute|gethostname|sched_getaffinity|"
               r"platform|tempfile|exists|is_dir|isdir|executable)$")
    CHANCE = r"^(rand.*|shuffle|uuid.*|secrets|urandom|time|now|utcnow|today|getpid|input|set|hash)$"
    FILE = r"^(open|read_.*|.*load|load_.*)$"
    # Anything but constants, and operators on them.
    COMPUTATION = r"."


# A module is entered before it is read, since imports may form a circle.
_known: dict[tuple[ModuleType, Origin], set[str]] = {}


def _reads(node: ast.AST, origin: Origin, known: set[str]) -> bool:
    """A setting that is merely called `device` is no sign of the machine, so only what is read counts."""
    if origin is Origin.CHANCE and any(isinstance(one, (ast.Set, ast.SetComp)) for one in ast.walk(node)):
        return True
    kinds = (ast.Name, ast.Attribute)
    read = (one for one in ast.walk(node) if isinstance(one, kinds) and isinstance(one.ctx, ast.Load))
    words = (one.id if isinstance(one, ast.Name) else one.attr for one in read)
    return any(word in known or re.search(origin.value, word, re.IGNORECASE) for word in words)


def _receivers_in(statement: ast.stmt) -> set[str]:
    """Such as the model in `model.to(device)`."""
    methods = (node.func for node in _source.nodes_in_scope(statement) if isinstance(node, ast.Call))
    return {method.value.id for method in methods if isinstance(method, ast.Attribute)
            and isinstance(method.value, ast.Name) and method.attr not in ("get", "items", "keys", "values")}


def _parts_of_definition(statement: ast.stmt, origin: Origin, known: set[str]) -> set[str]:
    """The attributes of a class, or the defaults of a function and the globals that it assigns."""
    if isinstance(statement, ast.ClassDef):
        inner = {name for line in statement.body for name in _parts_of_definition(line, origin, known)}
        fields = [line for line in statement.body if _reads(line, origin, known)]
        inner.update(name for line in fields for name in _source.names_set_in(line))
        # Those of a dataclass are the defaults of its constructor too.
        inner.update("__init__.__defaults__" for line in fields if isinstance(line, ast.AnnAssign))
        return {f"{statement.name}.{name}" for name in inner}
    if not isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return set()
    lines = (line for line in ast.walk(statement) if isinstance(line, ast.Assign) and _reads(line, origin, known))
    assigned = {name for line in lines for name in _source.names_set_in(line)} & _source.declared_global_in(statement)
    defaults = {f"{statement.name}.__defaults__", f"{statement.name}.__kwdefaults__"}
    return assigned | (defaults if _reads(statement.args, origin, known) else set())


def names_from(origin: Origin, module: ModuleType) -> set[str]:
    """`f.x` is an attribute of a global."""
    if (module, origin) in _known:
        return _known[module, origin]
    names = _known[module, origin] = set()
    assigned: set[str] = set()
    for statement in _source.imported_statements(module):
        own = _source.names_set_in(statement)
        for other, alias in _source.imports_in(module, statement):
            # All of them, since they may be reached as `config.ROOT`.
            theirs = names_from(origin, other) if _source.source_of(other) else set()
            names |= theirs | ({alias.asname} if alias.asname and alias.name in theirs else set())
        names |= _parts_of_definition(statement, origin, names)
        if not isinstance(statement, (*_source.DEFINITIONS, ast.Import, ast.ImportFrom)):
            assigned |= own
        if _reads(statement, origin, names):
            names |= own | _receivers_in(statement) & assigned
        if origin is Origin.CHANCE and isinstance(statement, ast.Expr) and "shuffle(" in ast.unparse(statement):
            names |= {node.id for node in ast.walk(statement) if isinstance(node, ast.Name)} & assigned
    return names


def _variable_read_by(node: ast.AST) -> str | None:
    """The name in `os.environ.get("LR")` or `os.getenv("LR")`. A missing `os.environ["LR"]` raises by itself."""
    if isinstance(node, ast.Call) and ast.unparse(node.func).endswith(("environ.get", "getenv")) and node.args:
        return str(node.args[0].value) if isinstance(node.args[0], ast.Constant) else None
    return None


@functools.lru_cache(maxsize=None)
def variables_read_by(module: ModuleType) -> frozenset[str]:
    nodes = (node for statement in _source.imported_statements(module) for node in ast.walk(statement))
    return frozenset(filter(None, map(_variable_read_by, nodes)))


def variables_behind(module: ModuleType, name: str) -> set[str]:
    """The environment variables that the module's top level computes this global from."""
    wanted = {name.partition(".")[0]}
    variables: set[str] = set()
    for statement in reversed(_source.imported_statements(module)):
        assigned = _source.names_set_in(statement) | _source.declared_global_in(statement)
        if wanted & (assigned | _receivers_in(statement) & names_from(Origin.MACHINE, module)):
            wanted.update(node.id for node in ast.walk(statement) if isinstance(node, ast.Name))
            variables.update(filter(None, map(_variable_read_by, ast.walk(statement))))
    return variables
