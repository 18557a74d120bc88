"""Sets up the folders that a task may write in, and which the bucket keeps."""

from __future__ import annotations

import collections
import shutil
from collections.abc import Callable
from pathlib import Path

import bucket
import inputs
from mirror import Mirror

# The user folder is the job's home too, where programs keep these caches and logins.
_NOT_STORED = {".cache", ".local", ".config", ".conda", ".mamba", ".npm", ".nv", ".triton", ".keras", ".netrc", ".ssh",
               ".aws", ".docker", ".kaggle", ".huggingface", ".gsutil", ".boto", ".git-credentials", ".pypirc"}


def own_name(name: str, cell: str) -> str:
    return f"{name}.{cell}" if cell else name


def make_work_folder(run: Path, home: Path, cell: str, logs: set[Path]) -> Mirror:
    """`home` is the run that has the work folder."""
    work = home / "work" / cell
    work.mkdir(parents=True, exist_ok=True)
    inputs.run_program("bash", "-c", 'source "$JSUB_RUN/helpers.sh" && jsub_unpack_in_order', folder=work,
                       variables={"JSUB_RUN": str(run)})
    (home / "snapshot").touch()
    (home / own_name("unpacked", cell)).touch()
    mirror = Mirror(work, home / "notes" / own_name("work", cell), logs.__contains__)
    mirror.start(lambda stored: set(stored))
    return mirror


def clear(folder: Path, kept: set[Path]) -> None:
    """Removes what an earlier task has left on this VM, which the bucket may not have."""
    for path in set(folder.iterdir()) - kept:
        if path.is_symlink() or not path.is_dir():
            path.unlink()
        elif any(path in one.parents for one in kept):
            clear(path, kept)
        else:
            shutil.rmtree(path)


def _what_fits(stored: dict[Path, bucket.Object], folder: Path, say: Callable[[str], None]) -> set[Path]:
    """It leaves half of the free disk to the job."""
    sizes: collections.Counter[str] = collections.Counter()
    for path, one in stored.items():
        sizes[path.relative_to(folder).parts[0]] += int(one["size"])
    for name, size in sizes.most_common():
        if sum(sizes.values()) > shutil.disk_usage(folder).free / 2:
            say(f"{name} in the user folder has {size >> 30} GiB, and is not copied, since `disk` is too small")
            del sizes[name]
    return {path for path in stored if path.relative_to(folder).parts[0] in sizes}


def _keeping_others(job: str, say: Callable[[str], None]) -> Callable[[Path, bucket.Object], None]:
    def keep(path: Path, other: bucket.Object) -> None:
        author = other.get("metadata", {}).get("jsub-job")
        if author != job:
            copy = path.with_name(f"{path.name}.job-{author}" if author else f"{path.name}.before-{job}")
            bucket.copy(path, other, copy)
            say(f"the bucket had another {path}, which it keeps as {copy.name}")

    return keep


def make_bucket_folder(notes: Path, job: str, left_out: set[Path], datasets: list[Path],
                       say: Callable[[str], None]) -> Mirror:
    """For what a job writes anywhere else under /mnt/BUCKET."""
    mirror = Mirror(Path(*notes.parts[:3]), notes, left_out.__contains__, {"jsub-job": job}, _keeping_others(job, say),
                    [one for one in datasets if not left_out.intersection(one.parents)])
    mirror.start(None)
    return mirror


def make_user_folder(folder: Path, notes: Path, job: str, logs: set[Path], datasets: list[Path],
                     say: Callable[[str], None]) -> Mirror:
    unwanted = {folder / "slurm_log", *datasets}

    def is_left_out(path: Path) -> bool:
        return path.relative_to(folder).parts[0] in _NOT_STORED or path in logs or ".jsub-slash." in path.name

    def choose(stored: dict[Path, bucket.Object]) -> set[Path]:
        wanted = {path: one for path, one in stored.items() if not unwanted & {path, *path.parents}}
        return _what_fits(wanted, folder, say)

    mirror = Mirror(folder, notes, is_left_out, {"jsub-job": job}, _keeping_others(job, say), datasets)
    mirror.start(choose)
    return mirror
