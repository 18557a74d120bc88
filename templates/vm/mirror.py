"""Keeps the bucket's copy of a folder up to date, and restores the folder from it."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import os
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import bucket

# The files after one of this size wait for it, since they may say that it is there.
LARGE = 8 << 20
# A file that is open for longer is a database or a stream, and no checkpoint in the middle of being saved.
LONGEST_SAVE = 300


class OpenFiles:
    """Notes the files that are open for writing, by device and inode, and since when they have been."""

    def __init__(self) -> None:
        self._since: dict[tuple[int, int], float] = {}

    def look(self) -> dict[tuple[int, int], float]:
        found = {}
        for process in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError):
                for link in list(Path("/proc", process, "fd").iterdir()):
                    with contextlib.suppress(OSError):
                        if link.lstat().st_mode & stat.S_IWUSR and os.readlink(link).startswith("/mnt/"):
                            facts = link.stat()
                            key = facts.st_dev, facts.st_ino
                            found[key] = self._since.get(key, time.monotonic())
        self._since = found
        return found


class Mirror:
    """The bucket has only the files that differ from those which the folder had at `start`.

    The object `notes` lists what objects cannot say: which of those files are gone, and the empty folders.
    """

    def __init__(self, folder: Path, notes: Path, is_left_out: Callable[[Path], bool]) -> None:
        self.folder, self._notes_path, self._is_left_out = folder, notes, is_left_out
        self._first: set[Path] = set()
        self._known: dict[Path, tuple[int, ...]] = {}
        self._stored: dict[Path, bucket.Object] = {}
        self._notes: dict[str, list[str]] = {"deleted": [], "folders": [], "written": []}

    def _walk(self, folder: Path, empty: list[str]) -> Iterator[tuple[Path, os.stat_result]]:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            paths = list(folder.iterdir())
            empty += [] if paths or folder == self.folder else [str(folder)]
            for path in paths:
                if path.name == "__pycache__" or self._is_left_out(path):
                    continue
                with contextlib.suppress(FileNotFoundError):
                    facts = path.lstat()
                    if stat.S_ISDIR(facts.st_mode):
                        yield from self._walk(path, empty)
                    elif stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode):
                        yield path, facts

    def start(self, is_wanted: Callable[[Path], bool]) -> None:
        """Brings back the wanted objects, and all that an earlier attempt has done here."""
        self._first = {path for path, _ in self._walk(self.folder, [])}
        self._notes = json.loads(bucket.read(self._notes_path) or json.dumps(self._notes))
        written = set(map(Path, self._notes["written"]))
        if written or is_wanted(self.folder):
            self._stored = {path: one for path, one in bucket.list_under(self.folder)
                            if (path in written or is_wanted(path)) and not self._is_left_out(path)}
        above_stored = {folder for path in self._stored for folder in path.parents}
        for path in self._first & (set(map(Path, self._notes["deleted"])) | above_stored):
            path.unlink()
            with contextlib.suppress(OSError):
                os.removedirs(path.parent)
        bucket.in_parallel(lambda one: bucket.download(*one), self._stored.items())
        for folder in [self.folder, *map(Path, self._notes["folders"])]:
            with contextlib.suppress(FileExistsError, NotADirectoryError):
                folder.mkdir(parents=True, exist_ok=True)
        self._known = {path: bucket.stamp_of(facts) for path, facts in self._walk(self.folder, [])}

    def _is_being_added_to(self, path: Path) -> bool:
        """Such as a table of metrics, of which any first part is of use."""
        with open(path, "rb") as stream:
            if b"\0" in stream.read(4096) and "tfevents" not in path.name or path.suffix == ".json":
                return False
        digest, stored = hashlib.md5(), self._stored.get(path)
        for piece in bucket.pieces_of(path, 0, int(stored["size"]) if stored else 0):
            digest.update(piece)
        return not stored or stored.get("md5Hash") == base64.b64encode(digest.digest()).decode()

    def _store(self, path: Path, facts: os.stat_result, open_files: dict[tuple[int, int], float]) -> None:
        """A file that is half written must not replace a whole one."""
        since = open_files.get((facts.st_dev, facts.st_ino))
        with contextlib.suppress(bucket.FileChanged, FileNotFoundError):
            grows = since is not None and self._is_being_added_to(path)
            if not grows and (bucket.stamp_of(path.lstat()) != bucket.stamp_of(facts)
                              or since is not None and time.monotonic() - since < LONGEST_SAVE):
                return
            self._stored[path] = bucket.upload(path, path, {"jsub-sent": "yes"} if path in self._first else {}, grows)
            self._known[path] = bucket.stamp_of(facts)

    def _in_order(self, files: dict[Path, os.stat_result]) -> Iterator[list[Path]]:
        group: list[Path] = []
        for path in sorted(files, key=lambda one: files[one].st_ctime_ns):
            if group and files[group[-1]].st_size >= LARGE > files[path].st_size:
                yield group
                group = []
            group.append(path)
        yield group

    def sync(self, look_at_open_files: Callable[[], dict[tuple[int, int], float]]) -> bool:
        """Returns whether all is stored. Until then it removes nothing, since a new checkpoint may replace an old."""
        empty: list[str] = []
        present = dict(self._walk(self.folder, empty))
        open_files = look_at_open_files()
        changed = {path: facts for path, facts in present.items() if self._known.get(path) != bucket.stamp_of(facts)}
        failures = []
        for group in self._in_order(changed):
            try:
                bucket.in_parallel(lambda path: self._store(path, changed[path], open_files), group)
            except Exception as error:
                failures.append(error)
        is_whole = all(self._known.get(path) == bucket.stamp_of(facts) for path, facts in changed.items())
        for path in self._known.keys() - present.keys() if is_whole else ():
            if path in self._stored:
                bucket.remove(path, self._stored.pop(path)["generation"])
            del self._known[path]
        notes = {"deleted": sorted(map(str, self._first - self._known.keys())), "folders": sorted(empty),
                 "written": sorted({*self._notes["written"], *map(str, changed)} & set(map(str, self._stored)))}
        if notes != self._notes:
            bucket.write(self._notes_path, json.dumps(notes).encode())
            self._notes = notes
        if failures:
            raise failures[0]
        return is_whole
