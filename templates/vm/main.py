"""What Google Cloud Batch runs on a VM. The job's definition gives it the variables that are read here."""

import contextlib
import os
import sys
import traceback
from pathlib import Path

import bucket
import inputs
from build import build
from google_api import Refused
from task import Task

# Without the bucket, only this status can tell the laptop what is wrong.
NO_ACCESS = 77


def _claim(run: Path) -> bool:
    """A submit that has reported no job has written `void` there."""
    if (owner := bucket.read(run / "state/owner")) is None:
        bucket.write(run / "state/owner", b"job", only_if_new=True)
        owner = bucket.read(run / "state/owner")
    return owner == b"job"


def main() -> int:
    run, job_id, secret = (os.environ.pop(f"JSUB_VM_{name}", "") for name in ("RUN", "ID", "SECRET"))
    try:
        settings = inputs.unpack_run(Path(run))
        if not _claim(Path(run)):
            return 1
        return Task(Path(run), settings, job_id, secret).run() if job_id else build(Path(run), settings, secret)
    except Exception as error:
        traceback.print_exc()
        with contextlib.suppress(Exception):
            bucket.write(Path(run, "state/error"), traceback.format_exc()[-2000:].encode(errors="replace"))
        return NO_ACCESS if isinstance(error, Refused) and error.status == 403 else 1


if __name__ == "__main__":
    status = main()
    sys.stderr.flush()
    # Threads may be in the middle of a download.
    os._exit(status)
