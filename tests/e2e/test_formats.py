"""What a release has stored opens whole. `formats/1.tar.gz` was written by 0.1.0, through record_format.py."""

import hashlib
import json
import tarfile
from pathlib import Path

import pytest
from harness import tree


def short_hash(*lines):
    return hashlib.sha256("\n".join(map(str, lines)).encode()).hexdigest()[:16]


def relocate(lab, facts):
    """Puts this test's folder and account in place of the recorded ones, also where a name is made from them."""
    old, account = facts["folder"], lab.cluster.owner.pw_name
    names = {short_hash(f"{old}/laptop/project"): short_hash(lab.project),
             short_hash("lab", facts["account"], f"{old}/home/jsub"): short_hash("lab", account, lab.root)}
    for path in sorted([*(lab.folder / "laptop").rglob("*"), *lab.root.rglob("*")], reverse=True):
        if path.is_file() and not path.is_symlink() and old.encode() in (text := path.read_bytes()):
            text = text.replace(old.encode(), bytes(lab.folder))
            path.write_bytes(text.replace(f"account: {facts['account']}".encode(), f"account: {account}".encode()))
        if path.name in names:
            path.rename(path.with_name(names[path.name]))
    lab.hand_over()


def queue_again(lab, old_id):
    """Gives the held job to this test's Slurm, with the command that the release used."""
    token = (lab.root / "ids" / old_id).read_text().strip()
    run = lab.root / "runs" / token
    id = lab.cluster.run("sbatch", "--parsable", f"--chdir={run}", run / "job.sh", run, "0").strip()
    (run / "state/id").write_text(f"{id}\n")
    (lab.root / "ids" / old_id).rename(lab.root / "ids" / id)
    return id


@pytest.fixture
def stored(fresh):
    with tarfile.open(Path(__file__).parent / "formats/1.tar.gz") as archive:
        archive.extractall(fresh.folder)
    facts = json.loads((fresh.folder / "facts.json").read_text())
    relocate(fresh, facts)
    return facts | {"held": queue_again(fresh, facts["held"])}


def check_profile_and_cache(lab):
    assert lab.json("config", "list") == [{"name": "lab", "default": True, "settings": {
        "host": "lab", "ssh_config": str(lab.ssh_config), "max_files": "5000", "defaults.time": "10"}}]
    assert lab.json("submit", "--dry-run")["send"] == []


@pytest.mark.slow
def test_format_1_opens_whole(fresh, stored):
    lab, ended, sweep = fresh, stored["ended"], stored["sweep"]
    check_profile_and_cache(lab)
    assert {job["name"]: (job["id"], job["state"]) for job in lab.json("ps", "-a") if job["project"]} == {
        "ended": (ended, "COMPLETED"), "sweep": (sweep, "FAILED"), "held": (stored["held"], "PENDING")}
    assert [(cell["id"], cell["values"], cell["state"]) for cell in lab.json("ps", sweep)] == [
        (f"{sweep}_0", {"n": "a"}, "COMPLETED"), (f"{sweep}_1", {"n": "b"}, "FAILED"),
        (f"{sweep}_2", {"n": "c"}, "COMPLETED")]
    assert lab.jsub("logs", ended).stdout == "version 1\n"
    assert "+echo version 2" in lab.jsub("diff", ended, sweep).stdout

    assert lab.json("clean", "--yes")["source"]["count"] == 3 + 3 * 4
    assert lab.json("download", "-j", ended)["destination"] == str(lab.project / "jsub-results" / ended)
    assert tree(lab.project / "jsub-results" / ended) == {"result.txt", "notes.txt"}
    lab.jsub("download", "-j", sweep, lab.folder / "cells")
    assert tree(lab.folder / "cells") == {"0/value.txt", "1/value.txt", "2/value.txt", "jsub-cells.csv"}
    assert [row["values"]["n"] for row in lab.json("results", sweep)] == ["a", "b", "c"]
    assert {file["path"] for file in lab.json("show", ended)["files"]} == {"result.txt", "notes.txt"}

    assert lab.json("why")["id"] == stored["held"]
    lab.jsub("release")
    assert lab.jsub("logs", "-f").stdout == "version 2\n"
    assert lab.jsub("rerun", ended, "-f").stdout == "version 1\n"
    # The recorded job file fails until a file of this name exists.
    lab.remote_write({"jsub/user/mended": ""})
    lab.jsub("rerun", sweep, "--failed", "-f")
    after = "entrypoint: cat $JSUB_AFTER_WORKDIR/main.sh $JSUB_AFTER_WORKDIR/result.txt"
    assert lab.run(after, "--after", ended) == "echo version 1made\n"
