"""Stores what a release writes, for test_formats.py: `JSUB=PATH python3 record_format.py formats/N.tar.gz`."""

import json
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

from harness import Cluster, SlurmLab

# Far from the ids that a new test cluster gives.
FIRST_ID = 900001


def make_jobs(lab):
    lab.init()
    lab.jsub("config", "set", "defaults.time", "10")
    lab.jsub("config", "set", "max_files", "5000")
    lab.write({"main.sh": "echo version 1", "notes.txt": "as sent", "data/input.txt": "kept"})
    ended = lab.submit("entrypoint: [sh main.sh, echo made >result.txt, echo changed >notes.txt]\njob: {name: ended}")
    lab.jsub("wait")
    lab.jsub("download", "-j", ended["id"])
    lab.write({"main.sh": "echo version 2"})
    sweep = lab.submit("entrypoint: [echo $n >value.txt, test $n != b || test -e $JSUB_USERDIR/mended]\n"
                       "job: {name: sweep}\nsweep: {n: [a, b, c]}")
    lab.jsub("wait", status=1)
    held = lab.submit("entrypoint: [sh main.sh, echo late >result.txt]\njob: {name: held, general: [hold]}")
    lab.jsub("ps")
    return {"ended": ended["id"], "sweep": sweep["id"], "held": held["id"], "folder": str(lab.folder),
            "account": lab.cluster.owner.pw_name}


def without_owner(member):
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def record(archive, base):
    with Cluster(base / "cluster", accounting=False) as cluster:
        settings = cluster.folder / "slurm.conf"
        settings.write_text(settings.read_text().replace("FirstJobId=1", f"FirstJobId={FIRST_ID}"))
        cluster.control("forget")
        with SlurmLab(base, cluster) as lab, tarfile.open(archive, "w:gz") as tar:
            (lab.folder / "facts.json").write_text(json.dumps(make_jobs(lab)))
            for name in ["facts.json", "laptop", "home/jsub"]:
                tar.add(lab.folder / name, name, filter=without_owner)


if __name__ == "__main__":
    base = Path(tempfile.mkdtemp(prefix="jsub-format-", dir="/tmp"))
    base.chmod(0o755)
    record(sys.argv[1], base)
    shutil.rmtree(base)
