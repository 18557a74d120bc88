"""Calls Google's APIs as the VM's service account."""

from __future__ import annotations

import functools
import http.client
import json
import os
import random
import threading
import time
import urllib.parse
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")
Body = Callable[[], tuple[int, Iterable[bytes]]]

TRIES = 14
_ENDPOINTS = {"storage": "https://storage.googleapis.com/storage/v1/",
              "secretmanager": "https://secretmanager.googleapis.com/"}
_connections = threading.local()


class Refused(Exception):
    def __init__(self, status: int, said: bytes) -> None:
        super().__init__(f"Google answered {status}: {' '.join(said.decode(errors='replace').split())[:400]}")
        self.status = status


def endpoint(service: str) -> str:
    return os.environ.get(f"CLOUDSDK_API_ENDPOINT_OVERRIDES_{service.upper()}") or _ENDPOINTS[service]


def _exchange(method: str, url: str, headers: dict[str, str], body: Body | None,
              read: Callable[[http.client.HTTPResponse], T]) -> T:
    """Each thread keeps its connections, unless a request on one breaks off."""
    parts = urllib.parse.urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    connection = vars(_connections).pop(parts.netloc, None) or kind(parts.netloc, timeout=90, blocksize=1 << 20)
    size, pieces = body() if body else (0, None)
    try:
        connection.request(method, f"{parts.path}?{parts.query}", pieces, {**headers, "Content-Length": str(size)})
        reply = connection.getresponse()
        result = read(reply) if reply.status < 300 else None
        said = reply.read()
    except BaseException:
        connection.close()
        raise
    vars(_connections)[parts.netloc] = connection
    if result is None:
        raise Refused(reply.status, said)
    return result


def _retrying(action: Callable[[], T]) -> T:
    for number in range(TRIES - 1):
        try:
            return action()
        except Refused as error:
            if error.status == 401:
                _token.cache_clear()
            elif error.status not in (408, 429) and error.status < 500:
                raise
        except (OSError, http.client.HTTPException) as error:
            if getattr(error, "filename", None):
                raise
        time.sleep(min(0.1 * 2 ** number, 60) * random.uniform(0.5, 1))
    return action()


def ask_metadata(path: str) -> bytes:
    given = (os.environ.get(f"GCE_METADATA_{name}") for name in ("HOST", "ROOT", "IP"))
    host = next(filter(None, given), "metadata.google.internal")
    return _retrying(lambda: _exchange("GET", f"http://{host}/computeMetadata/v1/{path}", {"Metadata-Flavor": "Google"},
                                       None, lambda reply: reply.read()))


@functools.lru_cache(maxsize=None)
def _token() -> str:
    return str(json.loads(ask_metadata("instance/service-accounts/default/token"))["access_token"])


def _read_json(reply: http.client.HTTPResponse) -> Any:
    return json.loads(reply.read() or "{}")


def call(method: str, url: str, body: Body | None = None, kind: str = "application/json",
         read: Callable[[http.client.HTTPResponse], Any] = _read_json) -> Any:
    """It tries again for some minutes. `body` gives the length and the pieces, anew for each try."""
    def once() -> Any:
        return _exchange(method, url, {"Authorization": f"Bearer {_token()}", "Content-Type": kind}, body, read)

    return _retrying(once)
