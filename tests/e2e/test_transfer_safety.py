"""A transfer changes only what it was asked to, and says what will not work on the other side."""

import os
import stat
import time

import pytest
from harness import slow_after_first, tree

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 123456789\n"


@pytest.fixture
def lab(host_lab):
    return host_lab


@pytest.fixture(params=["job", "folder"])
def fetch(lab, request):
    """Gives a function that downloads `out/data/a` and `out/b` into the laptop's folder `out`."""
    job = lab.submit("entrypoint: mkdir data && echo cluster | tee data/a >b && mkdir $JSUB_USERDIR/out && "
                     "cp -r data b $JSUB_USERDIR/out")
    lab.jsub("wait")
    arguments = ["-j", job["id"], "out"] if request.param == "job" else ["-r", "out"]
    (lab.project / "out").mkdir(0o700)
    return lambda: lab.jsub("download", *arguments)


@pytest.mark.slow
def test_a_download_keeps_the_destinations_mode_and_links(lab, fetch):
    (lab.folder / "big_disk").mkdir(0o700)
    (lab.project / "out/data").symlink_to(lab.folder / "big_disk")
    fetch()
    assert (lab.project / "out/data").is_symlink() and tree(lab.folder / "big_disk") == {"a"}
    assert {stat.S_IMODE(path.stat().st_mode) for path in [lab.project / "out", lab.folder / "big_disk"]} == {0o700}


@pytest.mark.slow
def test_a_download_keeps_a_newer_file_and_says_where(request, lab, fetch):
    lab.write({"out/b": "my edit", "out/data/a": "stale", "out/b.local": "an earlier one"})
    os.utime(lab.project / "out/b", (time.time() + 60,) * 2)
    os.utime(lab.project / "out/data/a", (0, 0))
    assert str(lab.project / "out/b.local2") in fetch().stderr
    assert {name: (lab.project / "out" / name).read_text() for name in tree(lab.project / "out")} == {
        "b": "cluster\n", "data/a": "cluster\n", "b.local": "an earlier one", "b.local2": "my edit"} | (
        {"data/a.local": "stale"} if request.node.callspec.id == "job" else {})
    assert fetch().stderr == ""


@pytest.mark.slow
def test_a_download_keeps_a_file_that_stands_in_a_folders_place(lab, fetch):
    lab.write({"out/data": "mine"})
    assert "data.local" in fetch().stderr and (lab.project / "out/data.local").read_text() == "mine"


@pytest.mark.slow
def test_a_download_keeps_an_edit_that_is_older_than_the_jobs(lab):
    lab.write({"config": "sent\n"})
    job = lab.submit("entrypoint: echo job >>config; touch -d '2 minutes' config")
    lab.jsub("wait")
    lab.write({"config": "my edit"})
    os.utime(lab.project / "config", (time.time() + 60,) * 2)
    assert "config.local" in lab.jsub("download", "-j", job["id"], ".").stderr
    lab.remote_write({f"{job['workdir']}/config": "later"})
    os.utime(f"{job['workdir']}/config", (time.time() + 180,) * 2)
    assert lab.jsub("download", "-j", job["id"], ".").stderr == ""
    assert [(lab.project / name).read_text() for name in ["config", "config.local"]] == ["later", "my edit"]


def test_a_download_into_the_project_keeps_what_was_never_sent(lab):
    lab.write({".gitignore": "model", "model": "last week's", "notes": "sent"})
    job = lab.submit("entrypoint: echo job | tee model >notes")
    lab.jsub("wait")
    lab.jsub("download", "-j", job["id"], ".")
    assert (lab.project / "model.local").read_text() == "last week's" and not (lab.project / "notes.local").exists()


@pytest.mark.parametrize("arguments", slow_after_first([["data"], ["-c", "data"], ["data/edited", "data"]]))
def test_an_upload_keeps_a_newer_file_on_the_cluster(lab, arguments):
    lab.write({"data/edited": "mine", "data/old": "mine"})
    lab.remote_write({"jsub/user/data/edited": "edited there", "jsub/user/data/old": "old"})
    os.utime(lab.userdir / "data/edited", (time.time() + 60,) * 2)
    os.utime(lab.userdir / "data/old", (0, 0))
    said = lab.jsub("upload", *arguments).stderr
    (kept,) = tree(lab.userdir / "data") - {"edited", "old"}
    assert kept.removeprefix("edited") in said
    assert [(lab.userdir / "data" / name).read_text() for name in ["edited", kept]] == ["mine", "edited there"]


@pytest.mark.slow
def test_a_download_restores_the_backups_of_a_killed_one(lab, fetch):
    lab.write({"out/.jsub-replaced-0123/b": "my edit", "out/b": "cluster\n"})
    assert "b.local" in fetch().stderr and tree(lab.project / "out") == {"b", "b.local", "data/a"}


def test_the_download_of_one_file_keeps_a_newer_one(lab):
    lab.remote_write({"jsub/user/notes": "cluster"})
    os.utime(lab.userdir / "notes", (0, 0))
    lab.write({"notes": "my edit"})
    assert "notes.local" in lab.jsub("download", "notes").stderr
    assert [(lab.project / name).read_text() for name in ["notes", "notes.local"]] == ["cluster", "my edit"]


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["-c"]])
def test_an_upload_goes_through_links_on_the_cluster(lab, flags):
    lab.remote_write({"scratch/old": "", "jsub/user/data/b": ""})
    (lab.userdir / "data/ra[w]").symlink_to(lab.home / "scratch")
    lab.hand_over()
    lab.write({"data/ra[w]/deep/a": "", "data/raw/c": ""})
    assert lab.json("upload", *flags, "data")["files"] == 2
    assert (lab.userdir / "data/ra[w]").is_symlink() and tree(lab.home / "scratch") == {"old", "deep/a"}


@pytest.mark.slow
def test_an_upload_keeps_setgid(lab):
    shared = lab.remote_folder("shared/data")
    shared.chmod(0o2770)
    lab.write({"data/new/a": "", "data/run.sh": "#!/bin/sh"})
    lab.jsub("upload", "data", shared.parent)
    assert stat.S_IMODE(shared.stat().st_mode) == 0o2770 and (shared / "new").stat().st_mode & stat.S_ISGID
    assert (shared / "run.sh").stat().st_mode & stat.S_IXUSR


@pytest.mark.slow
@pytest.mark.parametrize("answer, status, left", [("n", 1, {"only there"}), ("y", 0, {"a"})])
def test_a_mirror_asks_on_a_terminal(lab, answer, status, left):
    lab.remote_write({"jsub/user/data/only there": ""})
    lab.write({"data/a": ""})
    terminal = lab.terminal("upload", "-c", "data")
    terminal.expect("[y/N]")
    terminal.type(answer + "\n")
    assert "  only there" in terminal.finish(status) and tree(lab.userdir / "data") == left


@pytest.mark.slow
def test_links_that_will_dangle_are_named(lab):
    lab.write({".gitignore": "data/", "data/train": "", "src/a": "", "jsub.yaml": "entrypoint: ln -s /nowhere last"})
    for name, target in {"src/fine": "a", "src/train": "../data/train", "src/gone": "nothing"}.items():
        (lab.project / name).symlink_to(target)
    said = lab.jsub("submit", "--download").stderr
    assert "is not sent: src/gone, src/train." in said and "lead nowhere on this machine: last." in said
    assert {"gone", "train"} == set(lab.jsub("upload", "src").stderr.strip(".\n").split(": ")[1].split(", "))
    assert "lead nowhere" in lab.jsub("download", "-r", "src", lab.folder).stderr


@pytest.mark.slow
def test_lfs_pointers_and_unfetched_submodules_are_named(lab):
    lab.write({"model.bin": LFS_POINTER, ".gitattributes": "*.bin filter=lfs", "jsub.yaml": "entrypoint: ls"})
    (lab.project / "vendor").mkdir()
    lab.git("init")
    lab.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    for _ in range(2):
        said = lab.jsub("submit").stderr
        assert "git-lfs pointers, not the files themselves: model.bin" in said and "are empty: vendor" in said
    assert "git-lfs" in lab.jsub("upload", "model.bin").stderr


def test_config_set_keeps_comments(lab):
    path = lab.folder / "laptop/.config/jsub/config.yaml"
    path.write_text("# My clusters\n" + path.read_text().replace("host: lab\n", "host: lab  # needs the VPN\n"))
    lab.jsub("config", "set", "defaults.time", "10")
    lab.init()
    assert path.read_text().startswith("# My clusters\n") and "host: lab  # needs the VPN\n" in path.read_text()
