"""Cloud Storage. The path /mnt/BUCKET/NAME stands for an object, and is also where the VM keeps its copy."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import http.client
import itertools
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urlencode

from google_api import Refused, call, endpoint

T = TypeVar("T")
Object = dict[str, Any]

BLOCK = 1 << 20
_threads = ThreadPoolExecutor(16)


class FileChanged(Exception):
    """It was written to while it was being uploaded, so the upload was given up."""


def in_parallel(action: Callable[[T], object], items: Iterable[T]) -> None:
    """It does all that it can before it raises."""
    rest = iter(items)
    errors: list[BaseException] = []
    while futures := [_threads.submit(action, item) for item in itertools.islice(rest, 1000)]:
        errors += filter(None, [future.exception() for future in futures])
    if errors:
        raise errors[0]


def _split(path: Path) -> tuple[str, str]:
    """A name must be UTF-8 with no line end. Other bytes become %XX, and a hash keeps it from another file's name."""
    given = "/".join(path.parts[3:])
    name = re.sub("[\r\n\udc80-\udcff]", lambda found: quote(os.fsencode(found[0])), given)
    return path.parts[2], name if name == given else f"{name}~{hashlib.md5(os.fsencode(given)).hexdigest()[:8]}"


def _url(path: Path) -> str:
    bucket, name = _split(path)
    return f"{endpoint('storage')}b/{bucket}/o/{quote(name, safe='')}"


def _unless(statuses: tuple[int, ...], action: Callable[[], Any]) -> Any:
    try:
        return action()
    except Refused as error:
        if error.status in statuses:
            return None
        raise


def describe(path: Path) -> Object | None:
    found: Object | None = _unless((404,), lambda: call("GET", _url(path))) if len(path.parts) > 3 else None
    return found


def read(path: Path) -> bytes | None:
    found: bytes | None = _unless((404,), lambda: call("GET", _url(path) + "?alt=media", read=lambda one: one.read()))
    return found


def list_under(folder: Path) -> Iterator[tuple[Path, Object]]:
    bucket, name = _split(folder)
    query = {"prefix": name and name + "/"}
    while True:
        page = call("GET", f"{endpoint('storage')}b/{bucket}/o?{urlencode(query)}")
        for one in page.get("items", []):
            inside = one["name"][len(query["prefix"]):]
            if "jsub-name" in one.get("metadata", {}):
                path = Path("/mnt", bucket, unquote(one["metadata"]["jsub-name"], errors="surrogateescape"))
            else:
                path = folder / inside.lstrip("/")
            if ".." not in path.parts and folder in path.parents:
                yield path, one
        if "nextPageToken" not in page:
            return
        query["pageToken"] = page["nextPageToken"]


def _insert(path: Path, size: int, pieces: Callable[[], Iterable[bytes]], metadata: dict[str, str],
            query: str = "") -> Object:
    (bucket, name), boundary = _split(path), uuid.uuid4().hex
    if name != (true_name := "/".join(path.parts[3:])):
        metadata = {**metadata, "jsub-name": quote(os.fsencode(true_name))}
    head = (f"--{boundary}\r\nContent-Type: application/json\r\n\r\n{json.dumps({'name': name, 'metadata': metadata})}"
            f"\r\n--{boundary}\r\nContent-Type: application/octet-stream\r\n\r\n").encode()
    tail = f"\r\n--{boundary}--\r\n".encode()
    url = endpoint("storage").replace("/storage/v1/", f"/upload/storage/v1/b/{bucket}/o?uploadType=multipart{query}")
    size += len(head) + len(tail)
    stored: Object = call("POST", url, lambda: (size, itertools.chain([head], pieces(), [tail])),
                          f"multipart/related; boundary={boundary}")
    return stored


def write(path: Path, content: bytes, only_if_new: bool = False) -> None:
    """A short text is in the metadata too, so that a listing brings it along."""
    metadata = {"text": base64.b64encode(content).decode()} if 0 < len(content) <= 4096 else {}
    _unless((412,), lambda: _insert(path, len(content), lambda: [content], metadata,
                                    "&ifGenerationMatch=0" * only_if_new))


def remove(path: Path, generation: str) -> None:
    _unless((404, 412), lambda: call("DELETE", f"{_url(path)}?ifGenerationMatch={generation}"))


def stamp_of(facts: os.stat_result) -> tuple[int, ...]:
    return facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns, facts.st_ino


def _metadata_of(facts: os.stat_result) -> dict[str, str]:
    return {"jsub-modified": str(facts.st_mtime_ns), "goog-reserved-posix-mode": f"{facts.st_mode & 0o777:03o}"}


def pieces_of(file: Path, start: int, end: int, expected: os.stat_result | None = None) -> Iterator[bytes]:
    """It raises if the file is shorter, or has been written to since it was as expected."""
    with open(file, "rb") as stream:
        stream.seek(start)
        while start < end and (piece := stream.read(min(BLOCK, end - start))):
            start += len(piece)
            yield piece
        # A rename over it changes only its ctime, and leaves this copy whole.
        if start < end or expected and stamp_of(os.fstat(stream.fileno()))[:2] != stamp_of(expected)[:2]:
            raise FileChanged


def upload(file: Path, path: Path, metadata: dict[str, str], may_grow: bool = False, generation: str = "") -> Object:
    """With a `generation`, Google refuses unless the object still has that."""
    facts, query = file.lstat(), generation and f"&ifGenerationMatch={generation}"
    metadata = {**metadata, **_metadata_of(facts)}
    if stat.S_ISLNK(facts.st_mode):
        return _insert(path, 0, list, {**metadata, "jsub-link": quote(os.readlink(os.fsencode(file)))}, query)
    expected = None if may_grow else facts
    return _insert(path, facts.st_size, lambda: pieces_of(file, 0, facts.st_size, expected), metadata, query)


def copy(path: Path, stored: Object, to: Path) -> None:
    target = _url(to).removeprefix(endpoint("storage"))
    _unless((404,), lambda: call("POST", f"{_url(path)}/copyTo/{target}?sourceGeneration={stored['generation']}"))


def append(path: Path, stored: Object, part: Path) -> Object:
    """Adds what the file has gained to its object, by way of the object `part`."""
    facts, start = path.stat(), int(stored["size"])
    added = _insert(part, facts.st_size - start, lambda: pieces_of(path, start, facts.st_size), {})
    body = json.dumps({"destination": {"contentType": "application/octet-stream", "metadata": _metadata_of(facts)},
                       "sourceObjects": [{"name": stored["name"]}, {"name": added["name"]}]}).encode()
    url = f"{_url(path)}/compose?ifGenerationMatch={stored['generation']}"
    # A reply may have been lost.
    joined: Object | None = _unless((404, 412), lambda: call("POST", url, lambda: (len(body), [body])))
    remove(part, added["generation"])
    return joined or upload(path, path, {}, may_grow=True)


def _save(reply: http.client.HTTPResponse, draft: Path) -> bool:
    digest = hashlib.md5()
    with open(draft, "wb") as stream:
        while piece := reply.read(BLOCK):
            digest.update(piece)
            try:
                stream.write(piece)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(draft)) from None
    # Google unpacks what is stored with a Content-Encoding, and its sum is of the packed bytes.
    sums = "" if reply.getheader("X-Goog-Stored-Content-Encoding") == "gzip" else reply.getheader("X-Goog-Hash", "")
    if reply.length or "md5=" in sums and f"md5={base64.b64encode(digest.digest()).decode()}" not in sums:
        raise http.client.IncompleteRead(b"")
    return True


def download(path: Path, stored: Object, file: Path | None = None) -> None:
    """It replaces whatever is there, unless that is the same."""
    file, metadata = file or path, stored.get("metadata", {})
    if stored["name"].endswith("/"):
        return file.mkdir(parents=True, exist_ok=True)
    modified = int(metadata.get("jsub-modified") or int(stored["generation"]) * 1000)
    with contextlib.suppress(OSError):
        if stamp_of(file.lstat())[:2] == (int(stored["size"]), modified):
            return None
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".jsub-{uuid.uuid4().hex}")
    if "jsub-link" in metadata:
        draft.symlink_to(unquote(metadata["jsub-link"], errors="surrogateescape"))
    else:
        call("GET", _url(path) + "?alt=media", read=lambda reply: _save(reply, draft))
        draft.chmod(int(metadata.get("goog-reserved-posix-mode", "644"), 8))
    os.utime(draft, ns=(modified, modified), follow_symlinks=False)
    if file.is_dir() and not file.is_symlink():
        shutil.rmtree(file)
    draft.replace(file)
    return None


def fetch(path: Path) -> bool:
    """Downloads an object, or all those of a folder. Returns whether there were any."""
    found = [(path, stored)] if (stored := describe(path)) else list(list_under(path))
    # The VM may have run an earlier task, when the folder had more.
    for file in set(path.rglob("*")) - {one for one, _ in found} if path.is_dir() else ():
        if file.is_symlink() or not file.is_dir():
            file.unlink()
    in_parallel(lambda one: download(*one), found)
    return bool(found)
