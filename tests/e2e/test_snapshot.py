import os
import shutil
import threading
from pathlib import Path

import pytest
from harness import tree


def sent(lab, **options):
    """Runs a job that does nothing, and returns its work folder's files and what submit said."""
    lab.write({"jsub.yaml": "entrypoint: 'true'"})
    said = lab.jsub("submit", "-f", **options).stderr
    lab.workdir = Path(lab.json("wait")[0]["workdir"])
    return tree(lab.workdir) - {"jsub.yaml"}, said


@pytest.mark.slow
def test_an_edit_does_not_reach_a_queued_job(lab):
    lab.write({"code": "first\n", "gone": "here\n"})
    queued = lab.submit("entrypoint: cat code gone", "-s", "hold")
    lab.write({"code": "second\n"})
    (lab.project / "gone").unlink()
    assert lab.run("entrypoint: cat code; ls") == "second\ncode\njsub.yaml\n"
    lab.jsub("release", queued["id"])
    assert lab.jsub("logs", "-f", queued["id"]).stdout == "first\nhere\n"


@pytest.mark.slow
def test_a_job_that_edits_its_files_reaches_no_other(lab):
    lab.write({"code": "clean\n"})
    queued = lab.submit("entrypoint: cat code; echo dirty >> code", "-s", "hold")
    assert lab.run() == lab.run() == "clean\n"
    lab.jsub("release", queued["id"])
    assert lab.jsub("logs", "-f", queued["id"]).stdout == "clean\n"


def test_only_changes_are_sent_in_one_call(lab):
    lab.write({f"data/{i}": os.urandom(10_000) for i in range(100)})
    assert lab.submit("entrypoint: ls")["sent_files"] == 101
    assert lab.submit()["sent_files"] == 0
    lab.write({"data/7": "edited"})
    result = lab.jsub("submit", "-v")
    assert "Sent 1 file (6 B) of 101" in result.stderr and result.stderr.count("] calling ") == 1
    assert sorted(archive.stat().st_size < 1000 for archive in (lab.root / "packs").iterdir()) == [False, True]


@pytest.mark.slow
@pytest.mark.parametrize("zstd", ["true", "false", "broken"])
def test_a_large_project_arrives_whole_or_not_at_all(host_lab, zstd):
    lab = host_lab
    lab.write({"large": os.urandom(5_000_000)})
    lab.wrap("head", '$real "$@" | if [[ -e ~/flip ]]; then tr a b; else cat; fi')
    if zstd == "broken":
        lab.wrap("zstd", "exit 127")
    lab.jsub("config", "set", "found.zstd", zstd != "false")
    lab.remote_write({"flip": ""})
    assert "arrived damaged" in lab.refused("entrypoint: ls") and tree(lab.root / "packs") == set()
    (lab.home / "flip").unlink()
    sent(lab)
    assert (lab.workdir / "large").read_bytes() == (lab.project / "large").read_bytes()


def test_exactly_what_git_would_track_or_add(local_lab):
    lab = local_lab
    lab.write({".gitignore": "/data\n*.log\n", "data/big": "", "src/pkg/data/small": "x", "empty": "", "a.log": "",
               "kept.log": "", "tool": "#!/bin/sh\n", "deleted": "", "run.sh": "mine", "configurations/a": "mine"})
    (lab.project / "link").symlink_to("src/pkg")
    lab.git("init")
    lab.git("add", "-f", "kept.log", "deleted", "tool")
    (lab.project / "deleted").unlink()
    before = tree(lab.project) | {"jsub.yaml"}

    files, said = sent(lab)
    assert files == {".gitignore", "src/pkg/data/small", "empty", "kept.log", "tool", "link", "run.sh",
                     "configurations/a"}
    assert "Left out: a.log, data/." in said
    assert os.readlink(lab.workdir / "link") == "src/pkg"
    assert os.access(lab.workdir / "tool", os.X_OK) and not os.access(lab.workdir / "empty", os.X_OK)
    assert (lab.workdir / "run.sh").read_text() == (lab.project / "run.sh").read_text() == "mine"
    assert tree(lab.project) == before


@pytest.mark.slow
def test_submodules_and_nested_clones(local_lab):
    lab = local_lab
    lab.write({"../library/code": "", "../library/.gitignore": "*.o", "clone/code": "", "clone/.gitignore": "junk"})
    for folder in ["../library", "clone", ""]:
        lab.git("init", cwd=folder)
    lab.git("add", ".", cwd="../library")
    lab.git("commit", "-m", "Add code", cwd="../library")
    lab.git("submodule", "add", str(lab.project.parent / "library"), "vendor/sub")
    lab.write({"vendor/sub/new": "", "vendor/sub/a.o": "", "clone/junk": ""})
    assert sent(lab)[0] == {".gitmodules", "clone/.gitignore", "clone/code", "vendor/sub/.gitignore",
                            "vendor/sub/code", "vendor/sub/new"}


def test_jsubignore_is_anchored_at_the_project_and_has_the_last_word(local_lab):
    lab = local_lab
    lab.write({"../.gitignore": "*.csv\ndata/\nweights/\n", ".jsubignore": "/notes\n!data/\n!weights/small\n",
               "notes": "", "src/notes": "", "data/a.csv": "", "data/deep/b": "", "other.csv": "",
               "weights/small": "", "weights/large": "", "env/pyvenv.cfg": "", "env/lib/a": "",
               "conda/conda-meta/a": "", ".jsub-partial/half": ""})
    lab.git("init", cwd="..")
    lab.git("add", "notes")
    assert sent(lab)[0] == {".jsubignore", "src/notes", "data/a.csv", "data/deep/b", "weights/small"}


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["project/", "*", "project/*"])
def test_a_project_that_a_parent_repository_ignores(local_lab, rule):
    local_lab.write({"../.gitignore": rule, "code": "", ".gitignore": "junk", "junk": ""})
    local_lab.git("init", cwd="..")
    assert sent(local_lab)[0] == {"code", ".gitignore"}


@pytest.mark.slow
def test_a_repository_of_another_owner(local_lab):
    lab = local_lab
    lab.write({"code": "", "tracked.log": "", ".gitignore": "*.log"})
    lab.git("init")
    lab.git("add", "-f", "tracked.log")
    lab.git("config", "core.fsmonitor", f"touch {lab.folder}/ran")
    assert sent(lab, env={"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1"})[0] == {"code", "tracked.log", ".gitignore"}
    assert not (lab.folder / "ran").exists()


def test_a_rewrite_with_the_same_size_and_time(local_lab):
    for text in ["one", "two"]:
        local_lab.write({"code": text})
        os.utime(local_lab.project / "code", (1e9, 1e9))
        assert local_lab.run("entrypoint: cat code") == text


@pytest.mark.slow
def test_a_file_that_changes_while_it_is_read_arrives_whole(local_lab):
    lab = local_lab
    lab.write({"busy": b"a" * 3_000_000})
    done = threading.Event()

    def keep_replacing():
        while not done.is_set():
            for letter in [b"b", b"a"]:
                with open(lab.project / "busy", "r+b", buffering=0) as file:
                    file.write(letter * 3_000_000)
                done.wait(0.02)

    writer = threading.Thread(target=keep_replacing)
    writer.start()
    try:
        sent(lab)
    finally:
        done.set()
        writer.join()
    assert (lab.workdir / "busy").read_bytes() in (b"a" * 3_000_000, b"b" * 3_000_000)


def test_a_link_that_leads_out_is_kept_and_pointed_out(local_lab):
    lab = local_lab
    lab.write({"../private": "not for sending"})
    (lab.project / "out").symlink_to("../private")
    files, said = sent(lab)
    assert files == {"out"} and os.readlink(lab.workdir / "out") == "../private"
    assert "lead out of the project: out" in said


def test_what_the_entrypoint_names_is_checked(local_lab):
    lab = local_lab
    lab.write({".gitignore": "data/", "data/x.csv": "", "job.sh": b"echo hi\r\n",
               "jsub.yaml": "entrypoint: bash job.sh --input=${TACC_WORKDIR}/data/x.csv"})
    said = lab.jsub("submit", "--dry-run").stderr
    assert "add `!/data/x.csv` to .jsubignore" in said and "job.sh has Windows line ends" in said


def test_a_snapshot_is_never_empty(local_lab):
    local_lab.write({".gitignore": "*"})
    assert "nothing to send" in local_lab.refused("entrypoint: ls")


def test_limits(local_lab):
    lab = local_lab
    lab.write({"small": ""} | {f"many/{i}": "" for i in range(30)})
    with open(lab.project / "huge", "wb") as file:
        file.truncate(2 << 30)
    message = lab.refused("entrypoint: ls")
    assert "huge (2.0 GiB)" in message and "jsub upload" in message and "datasets" in message
    (lab.project / "huge").unlink()
    lab.jsub("config", "set", "max_files", "20")
    assert "many/" in lab.refused()


@pytest.mark.slow
def test_a_wrong_or_missing_cache_is_repaired(host_lab):
    lab = host_lab
    lab.write({"code": "x\n"})
    lab.run("entrypoint: cat code")
    shutil.rmtree(lab.root / "packs")
    lab.write({"other": ""})
    assert lab.run() == "x\n"
    shutil.rmtree(lab.folder / "laptop/.cache")
    assert lab.jsub("logs").stdout == lab.run() == "x\n"


@pytest.mark.slow
def test_a_log_in_the_work_folder_is_not_replaced_by_an_old_copy(lab):
    lab.write({"out.txt": "downloaded earlier"})
    lab.run("entrypoint: ls")
    assert lab.run("entrypoint: echo new\njob: {general: 'output=${TACC_WORKDIR}/out.txt'}") == "new\n"
