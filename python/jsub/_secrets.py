"""Finds secrets in a global, which would be stored with the run if it were sent."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from ._columns import SECRET_NAME

# Anything shorter is a setting, such as pad_token="<pad>".
SHORTEST_IN_VARIABLE, SHORTEST_ELSEWHERE = 6, 16


def variables_in(pickled: bytes) -> set[str]:
    """The variables with the name of a secret whose values it has."""
    return {name for name, value in os.environ.items()
            if SECRET_NAME.search(name) and len(value) >= SHORTEST_IN_VARIABLE and os.fsencode(value) in pickled}


def is_named_as_one(name: str, value: Any, depth: int = 0) -> bool:
    if isinstance(value, str):
        is_one_word = len(value.split()) == 1 and not value.startswith(("<", "/"))
        return bool(SECRET_NAME.search(name)) and len(value) >= SHORTEST_ELSEWHERE and is_one_word
    parts = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
    return depth < 3 and len(parts) < 1000 and any(is_named_as_one(str(key), parts[key], depth + 1) for key in parts)
