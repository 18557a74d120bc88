"""Builds an environment or an image with the script that a host would run, and stores it."""

from __future__ import annotations

import contextlib
import os
import shlex
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import quote

import bucket
import inputs
from log import Log


def _list_packages(prefix: Path) -> bytes:
    """Each line has `conda` or `pip`, and the stem of the package's own record."""
    top = prefix / "env" if (prefix / "tool").is_dir() else prefix
    lines = [f"conda {path.stem}" for path in top.glob("conda-meta/*.json")]
    lines += [f"pip {path.parent.stem}" for path in top.glob("lib/python*/site-packages/*.dist-info/INSTALLER")
              if path.read_text().strip() != "conda"]
    return "\n".join(lines).encode()


def _store(prefix: Path, root: Path) -> None:
    if (prefix / "engine").exists():
        engine, tag = (prefix / "engine").read_text().splitlines()
        inputs.run_program(engine, "save", "--output", prefix / "image.tar", tag)
    packed = root / "build.tar.gz"
    inputs.run_program("tar", "--create", "--use-compress-program=gzip -1", "--file", packed, ".", folder=prefix)
    bucket.write(root / "packages" / prefix.name, _list_packages(prefix))
    bucket.upload(packed, prefix, {"description": quote((prefix / ".jsub-ready").read_text().strip()[:1000])})


def build(run: Path, settings: Any, secret: str) -> int:
    """`output` gets the script's reply, and `outcome` is written last: empty, or with what else has gone wrong."""
    root, log, failure = run.parents[1], Log(run / "output", run), ""
    try:
        log.sync()
        secrets = " ".join(shlex.quote(os.fsdecode(one)) for one in inputs.read_secrets(secret)[1:])
        (run / "script").chmod(0o600)
        (run / "script").write_bytes(os.fsencode(f"in_secrets=({secrets})\n") + (run / "script").read_bytes())
        bucket.fetch(root / "bin")
        inputs.fetch_archives(root, inputs.fields_in(run / "snapshot"))
        bucket.fetch(run / "payload")
        with open(run / "payload", "ab+") as payload, open(log.path, "ab") as output:
            payload.seek(0)
            script = subprocess.Popen(["bash", run / "script", f"in_marker={settings['marker']}"], stdin=payload,
                                      stdout=output, env={**os.environ, "HOME": str(run)})
        while script.poll() is None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                script.wait(2)
            log.sync()
        log.sync()
        if (link := root / "envs" / settings["key"]).exists():
            _store(link.resolve(), root)
    except Exception as error:
        failure = str(error)
    bucket.write(run / "outcome", failure.encode(errors="replace"))
    return int(bool(failure))
