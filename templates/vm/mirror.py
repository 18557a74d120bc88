"""Keeps the bucket's copy of a folder up to date, and restores the folder from it."""

from __future__ import annotations

import base64
import contextlib
import hashlib
import json
import math
import os
import stat
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import bucket
from google_api import Refused
from open_files import Writers

# The files after one of this size wait for it, since they may say that it is there.
LARGE = 8 << 20
# A file that is open for longer than a slow save would take is a database or a stream, and is stored as it is.
SECONDS_TO_SAVE, BYTES_IN_A_SECOND = 30, 20 << 20
# A file may have been opened this long before it was first seen so.
SECONDS_UNSEEN = 0.3
TEXT_SUFFIXES = {".csv", ".tsv", ".jsonl", ".log", ".txt", ".out", ".err"}


class Mirror:
    """The bucket has only the files that differ from those which the folder had at `start`.

    The object `notes` lists what objects cannot say: which of those files are gone, and the empty folders.
    """

    def __init__(self, folder: Path, notes: Path, is_left_out: Callable[[Path], bool],
                 metadata: dict[str, str] | None = None,
                 keep_other: Callable[[Path, bucket.Object], None] | None = None,
                 datasets: Iterable[Path] = ()) -> None:
        """`keep_other` gets an object that someone else has written, before that is replaced.

        `datasets` may have millions of files, so they are searched only when asked, and then for new files alone.
        """
        self._datasets = {one for one in datasets if folder in one.parents and one.is_dir()}
        self._ready_at = math.inf
        self.folder, self._notes_path, self._is_left_out = folder, notes, is_left_out
        self._metadata, self._keep_other = metadata or {}, keep_other
        self._first: set[Path] = set()
        self._known: dict[Path, tuple[int, ...]] = {}
        self._stored: dict[Path, bucket.Object] = {}
        self._notes: dict[str, list[str]] = {"deleted": [], "folders": [], "written": []}

    def _walk(self, folder: Path, empty: list[str]) -> Iterator[tuple[Path, os.stat_result]]:
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            paths = list(folder.iterdir())
            empty += [] if paths or folder == self.folder else [str(folder)]
            for path in paths:
                if path.name == "__pycache__" or self._is_left_out(path) or path in self._datasets:
                    continue
                with contextlib.suppress(FileNotFoundError):
                    facts = path.lstat()
                    if stat.S_ISDIR(facts.st_mode):
                        yield from self._walk(path, empty)
                    elif stat.S_ISREG(facts.st_mode) or stat.S_ISLNK(facts.st_mode):
                        yield path, facts

    def start(self, choose: Callable[[dict[Path, bucket.Object]], set[Path]] | None) -> None:
        """Brings back the chosen objects, and all that an earlier attempt has done here."""
        self._first = {path for path, _ in self._walk(self.folder, [])}
        self._notes = json.loads(bucket.read(self._notes_path) or json.dumps(self._notes))
        written = set(map(Path, self._notes["written"]))
        if written or choose:
            stored = {path: one for path, one in bucket.list_under(self.folder) if not self._is_left_out(path)}
            wanted = written & stored.keys() | (choose(stored) if choose else set())
            self._stored = {path: stored[path] for path in wanted}
        self._drop_conflicts()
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
        self._ready_at = time.time()

    def _drop_conflicts(self) -> None:
        """A file may have become a folder, or the reverse, while its removal waited."""
        for path in list(self._stored):
            for above in self._stored.keys() & path.parents:
                if path in self._stored:
                    older = min(path, above, key=lambda one: int(self._stored[one]["generation"]))
                    bucket.remove(older, self._stored.pop(older)["generation"])

    def _is_being_added_to(self, path: Path) -> bool:
        """Such as a table of metrics, of which any first part is of use."""
        with open(path, "rb") as stream:
            start = stream.read(4096)
        is_text = b"\0" not in start and path.suffix != ".json" if start else path.suffix in TEXT_SUFFIXES
        if not is_text and "tfevents" not in path.name:
            return False
        digest, stored = hashlib.md5(), self._stored.get(path)
        for piece in bucket.pieces_of(path, 0, int(stored["size"]) if stored else 0):
            digest.update(piece)
        return not stored or stored.get("md5Hash") == base64.b64encode(digest.digest()).decode()

    def _upload(self, path: Path, may_grow: bool) -> bucket.Object:
        metadata = {**self._metadata, **({"jsub-sent": "yes"} if path in self._first else {})}
        known = self._stored.get(path)
        while self._keep_other:
            try:
                return bucket.upload(path, path, metadata, may_grow, known["generation"] if known else "0")
            except Refused as error:
                if error.status != 412:
                    raise
            if known := bucket.describe(path):
                self._keep_other(path, known)
        return bucket.upload(path, path, metadata, may_grow)

    def _is_half_written(self, path: Path, facts: os.stat_result, writers: Writers) -> bool:
        writer = writers.get((facts.st_dev, facts.st_ino))
        if not writer or time.time() - writer.since > SECONDS_TO_SAVE + facts.st_size / BYTES_IN_A_SECOND:
            return False
        with contextlib.suppress(bucket.FileChanged, FileNotFoundError):
            return not self._is_being_added_to(path)
        return True

    def _choose(self, changed: dict[Path, os.stat_result], writers: Writers, is_last: bool) -> set[Path]:
        """What was written after a half-written file was opened may count on it, and so waits for it.

        At the very end nothing waits, and half a file is better than none.
        """
        half = {path for path, facts in changed.items() if self._is_half_written(path, facts, writers)}
        if is_last:
            return changed.keys() - (half & self._stored.keys())
        opened = min((writers[changed[path].st_dev, changed[path].st_ino].since for path in half), default=math.inf)
        return {path for path in changed.keys() - half if changed[path].st_ctime < opened - SECONDS_UNSEEN}

    def _store(self, path: Path, seen: os.stat_result, writers: Writers, look: Callable[[], Writers]) -> bool:
        """Returns False if the file is being written anew."""
        try:
            if bucket.stamp_of(facts := path.lstat()) != bucket.stamp_of(seen):
                if self._is_half_written(path, facts, writers := look()):
                    return False
            self._stored[path] = self._upload(path, may_grow=(facts.st_dev, facts.st_ino) in writers)
            self._known[path] = bucket.stamp_of(facts)
            return True
        except (bucket.FileChanged, FileNotFoundError):
            return False

    def _in_order(self, files: dict[Path, os.stat_result]) -> Iterator[list[Path]]:
        group: list[Path] = []
        for path in sorted(files, key=lambda one: files[one].st_ctime_ns):
            if group and files[group[-1]].st_size >= LARGE > files[path].st_size:
                yield group
                group = []
            group.append(path)
        yield group

    def sync(self, look: Callable[[], Writers], is_last: bool, with_datasets: bool) -> set[Path]:
        """Returns the files that are not stored. While there are any it removes none, since they may replace those."""
        empty: list[str] = []
        present = dict(self._walk(self.folder, empty))
        for dataset in self._datasets if with_datasets else ():
            present.update((path, facts) for path, facts in self._walk(dataset, []) if facts.st_ctime > self._ready_at)
        writers = look()
        changed = {path: facts for path, facts in present.items() if self._known.get(path) != bucket.stamp_of(facts)}
        left, failures = set(changed), []

        def store(path: Path) -> None:
            if self._store(path, changed[path], writers, look):
                left.remove(path)

        for group in self._in_order({path: changed[path] for path in self._choose(changed, writers, is_last)}):
            try:
                bucket.in_parallel(store, group)
            except Exception as error:
                failures.append(error)
            if not is_last and any(changed[path].st_size >= LARGE for path in left.intersection(group)):
                break
        for path in () if left else self._known.keys() - present.keys():
            if self._datasets.intersection(path.parents):
                continue
            if path in self._stored:
                bucket.remove(path, self._stored.pop(path)["generation"])
            del self._known[path]
        written = {*self._notes["written"], *map(str, changed)} if self._keep_other else set()
        notes = {"deleted": sorted(map(str, self._first - self._known.keys())), "folders": sorted(empty),
                 "written": sorted(written & set(map(str, self._stored)))}
        if notes != self._notes:
            bucket.write(self._notes_path, json.dumps(notes).encode())
            self._notes = notes
        if failures:
            raise failures[0]
        return left
