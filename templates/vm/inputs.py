"""Puts on the VM's disk what a run needs, in the layout of a host's."""

from __future__ import annotations

import base64
import gzip
import json
import os
import shutil
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bucket
from google_api import Refused, call, endpoint


class Unprepared(Exception):
    """The job cannot start."""


def run_program(*words: str | Path, folder: Path | None = None, variables: dict[str, str] | None = None) -> bytes:
    done = subprocess.run(words, cwd=folder, env={**os.environ, **(variables or {})}, capture_output=True)
    if done.returncode != 0:
        raise Unprepared(f"{words[0]} failed: {done.stderr.decode(errors='replace').strip()[-1000:]}")
    return done.stdout


def fields_in(file: Path) -> list[str]:
    return os.fsdecode(file.read_bytes()).split("\0")[:-1]


def unpack_run(run: Path) -> Any:
    """Returns the run's settings. In the object `files`, each file comes after a line with its name and length."""
    content, at = gzip.decompress(bucket.read(run / "files") or b""), 0
    if not content:
        raise Unprepared("the job has been removed")
    if os.path.ismount(top := Path(*run.parts[:3])):
        raise Unprepared(f"the VM's image mounts something at {top}, where jsub keeps and removes its own copies")
    # The VM may have run another task before.
    shutil.rmtree(run.parent, ignore_errors=True)
    while at < len(content):
        start = content.index(b"\n", at) + 1
        name, size = content[at:start].decode().split()
        at = start + int(size)
        (run / name).parent.mkdir(parents=True, exist_ok=True)
        (run / name).write_bytes(content[start:at])
        # A log that is older than job.sh would be taken for another job's.
        os.utime(run / name, (0, 0))
    return json.loads((run / "settings").read_bytes())


def read_secrets(name: str) -> list[bytes]:
    """Each is NAME=VALUE, but for the first, which is a random key."""
    deadline = time.monotonic() + 180
    while name:
        try:
            reply = call("GET", f"{endpoint('secretmanager')}v1/{name}/versions/latest:access")
            return base64.b64decode(reply["payload"]["data"]).split(b"\0")[:-1]
        except Refused as error:
            # A new permission may take minutes to count.
            if error.status != 403 or time.monotonic() > deadline:
                raise Unprepared(f"cannot read the job's secrets. {error}") from None
        time.sleep(5)
    return []


def fetch_archives(root: Path, snapshot: list[str]) -> None:
    for name in snapshot:
        if not name.startswith("./") and not bucket.fetch(root / "packs" / f"{name}.tar.gz"):
            raise Unprepared("the job's code is no longer in the bucket")


def _unpack_object(path: Path) -> bool:
    """Makes a folder of the archive that has this path in the bucket. Returns False if there is none."""
    if not (stored := bucket.describe(path)):
        return False
    packed, draft = path.with_name(".packed"), path.with_name(".unpacked")
    bucket.download(path, stored, packed)
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    run_program("tar", "--extract", "--no-same-owner", "--file", packed, "--directory", draft)
    packed.unlink()
    draft.rename(path)
    return True


def _mark_as_whole(folder: Path) -> None:
    """Nothing purges a VM's disk. See lib/purge_check.sh."""
    (folder.parent / ".samples").mkdir(exist_ok=True)
    for name in [folder.name, folder.name + ".unread"]:
        (folder.parent / ".samples" / name).touch()


def fetch_environment(prefix: Path) -> None:
    if not prefix.is_dir() and not _unpack_object(prefix):
        raise Unprepared("the job's environment is no longer in the bucket; submit it again")
    _mark_as_whole(prefix)
    if (prefix / "image.tar").exists():
        run_program((prefix / "engine").read_text().split("\n")[0], "load", "--input", prefix / "image.tar")
        (prefix / "image.tar").unlink()


def complete_run(run: Path, other_files: list[str], secrets: list[bytes]) -> None:
    """Fetches all that a task's script needs but its folders and datasets."""
    (run / "secrets").touch(0o600)
    (run / "secrets").write_bytes(b"".join(secret + b"\0" for secret in secrets))
    (run / "bin/srun").chmod(0o755)
    (run / "bin/scontrol").symlink_to("srun")
    for name in other_files:
        bucket.fetch(run / name)
    fetch_archives(run.parents[1], fields_in(run / "snapshot"))
    if prefix := (run / "env").read_text():
        fetch_environment(Path(prefix))


def fetch_datasets(run: Path, user_folder: Path, say: Callable[[str], None]) -> list[Path]:
    """Gives each its link in the user folder, and returns where they lie."""
    fields, found = fields_in(run / "datasets"), []
    for name, path in zip(fields[::2], map(Path, fields[1::2])):
        is_fetched = path.parent == run.parents[1] / "datasets"
        if not (is_fetched and (path.is_dir() or _unpack_object(path)) or bucket.fetch(path)):
            raise Unprepared(f"the dataset {name} is no longer in the bucket")
        if is_fetched:
            _mark_as_whole(path)
        # An archive often wraps its files in one folder of the dataset's name.
        if is_fetched and list(path.iterdir()) == [path / name] and (path / name).is_dir():
            path /= name
        if not os.path.lexists(user_folder / name):
            (user_folder / name).symlink_to(path)
        elif (user_folder / name).resolve() != path:
            say(f"the dataset {name} is not linked in the user folder, which has something else by that name")
        found.append((name, path))
    (run / "datasets").write_bytes(os.fsencode("".join(f"{name}\0{path}\0" for name, path in found)))
    return [path for _, path in found]
