"""`jsub run -j ID --sync`, which brings the laptop's edits into a kept allocation."""

import os
import re
import shlex
import shutil
import time

import pytest
from harness import JSUB, tree, until

pytestmark = pytest.mark.slow

LIST = ["find", ".", "-mindepth", "1", "-printf", r"%y %m %p %l\n", "-type", "f", "-exec", "md5sum", "{}", "+"]


class Kept:
    def __init__(self, lab, files):
        self.lab = lab
        lab.write(files)
        self.id = re.search(r"Queued job (\d+)", lab.jsub("run", "--keep", "--", "true").stderr)[1]
        (self.work,) = lab.root.glob("runs/*/work")

    def sync(self, *command, **options):
        return self.lab.jsub("run", "-j", self.id, "--sync", "--", *(command or ["true"]), **options)

    def shell(self, line):
        self.lab.jsub("run", "-j", self.id, "--", "sh", "-c", line)

    def assert_mirrors_the_project(self):
        here = self.lab.jsub(*LIST[1:], program="find").stdout
        assert sorted(self.sync(*LIST).stdout.splitlines()) == sorted(here.splitlines())


def test_every_kind_of_edit_arrives(lab):
    odd = "-a b\n'$(x)\\é"
    job = Kept(lab, {name: name for name in ["edited", "gone/deep/a", "file", "folder/a", "tool", "same", odd]})
    project = lab.project
    shutil.rmtree(project / "gone")
    shutil.rmtree(project / "folder")
    (project / "file").unlink()
    (project / "empty").mkdir()
    (project / "link").symlink_to("edited")
    (project / "tool").chmod(0o700)
    lab.write({"edited": "EDITED", "file/a": "a", "folder": "f", "new/large": os.urandom(400_000), odd: "odd"})
    untouched = (job.work / "same").stat()
    assert re.search(r"Synced 7 files \(.*\), and removed 3\.", job.sync().stderr)
    job.assert_mirrors_the_project()
    assert (job.work / "same").stat().st_ctime_ns == untouched.st_ctime_ns and "Synced" not in job.sync().stderr

    # Synced files are the job's code, and not its results.
    job.shell("echo 1 >made")
    lab.jsub("clean", "--yes")
    lab.jsub("download", "-j", job.id, lab.folder / "fetched")
    assert [path.name for path in (lab.folder / "fetched").rglob("*") if path.is_file()] == ["made"]


def test_a_sync_costs_only_what_has_changed(lab):
    job = Kept(lab, {"weights": os.urandom(2_000_000)} | {f"{i}.py": "" for i in range(12)})
    for i in range(12):
        lab.write({f"{i}.py": "print(1)"})
        if i == 5:
            lab.submit("entrypoint: date")
            (lab.project / "jsub.yaml").unlink()
        steps = job.sync().stderr
        assert "Synced 1 file (8 B)." in steps
    assert sum(path.stat().st_size for path in lab.root.glob("packs/*")) < 2_050_000


def test_python_never_runs_an_old_cache(local_lab):
    job = Kept(local_lab, {"lib/model.py": "rate = 0"})
    for rate in range(1, 4):
        # Both files then have one size and one second, which is all that Python compares.
        local_lab.write({"lib/model.py": f"rate = {rate}"})
        line = "touch -d 2020-01-01 lib/model.py; python3 -c 'import lib.model as m; print(m.rate)'"
        assert job.sync("sh", "-c", line).stdout == f"{rate}\n"
    shutil.rmtree(local_lab.project / "lib")
    job.assert_mirrors_the_project()


@pytest.mark.parametrize("there, here", [
    ("echo theirs >a", "a"), ("echo theirs >new", "new"), ("mkdir new; echo theirs >new/x", "new"),
    ("echo theirs >new", "new/x"), ("mkdir ~/out; echo theirs >~/out/x; ln -s ~/out new", "new/x")])
def test_a_file_that_was_edited_there_is_never_overwritten(local_lab, there, here):
    job = Kept(local_lab, {"a": "old", "b": "old"})
    job.shell(there)
    before = local_lab.jsub(*LIST[1:], program="find", cwd=job.work).stdout
    local_lab.write({here: "mine", "b": "new"})
    result = job.sync("echo", "ran", status=1)
    # Never a path behind a link, which the advice would then remove.
    assert result.stdout == "" and f"because {here.split('/')[0]} changed both here and in job" in result.stderr
    assert local_lab.jsub(*LIST[1:], program="find", cwd=job.work).stdout == before
    job.shell(f"rm -r {here.split('/')[0]}")
    job.assert_mirrors_the_project()


@pytest.mark.parametrize("undo", ["echo 7 >rate", "mv ../kept rate", "echo 7 >rate; rm -r $XDG_CACHE_HOME"])
def test_an_edit_that_undoes_the_jobs_is_an_edit(local_lab, undo):
    lab = local_lab
    job = Kept(lab, {"rate": "7\n", "theirs": "7\n"})
    job.shell("echo 9 | tee rate theirs")
    until(lambda: time.time() > (job.work / "rate").stat().st_mtime + 1, "a later second than the submit's")
    lab.jsub("-c", f"mv rate ../kept; cp {job.work}/rate .; {undo}", program="sh",
             env={"XDG_CACHE_HOME": str(lab.folder / "laptop/.cache")})
    assert "because rate changed both here and in job" in job.sync("cat", "rate", status=1).stderr
    job.shell("rm rate")
    assert job.sync("cat", "rate", "theirs").stdout == "7\n9\n"


def test_the_advice_on_a_file_that_was_saved_again_works(local_lab):
    job = Kept(local_lab, {"rate": "7"})
    job.shell("printf 9 >rate")
    (local_lab.project / "rate").touch()
    advice = re.search(r"fetch it with `jsub (.*?)`", job.sync(status=1).stderr)[1]
    local_lab.jsub(*shlex.split(advice))
    assert job.sync("cat", "rate").stdout == "9"


def test_what_the_job_has_deleted_stays_away_when_files_here_are_touched(local_lab):
    job = Kept(local_lab, {"todo": "1"})
    job.shell("echo 1 >checkpoint")
    local_lab.jsub("download", "-j", job.id, ".")
    job.sync("rm", "todo", "checkpoint")
    for name in ["todo", "checkpoint"]:
        (local_lab.project / name).touch()
    assert job.sync("ls").stdout == ""


@pytest.mark.parametrize("change, left", [("rm cache", ""), ("echo 2 >cache", "2\n")])
def test_a_result_may_change_in_the_job_before_the_next_sync(local_lab, change, left):
    job = Kept(local_lab, {})
    job.shell("echo 1 >cache")
    local_lab.jsub("download", "-j", job.id, ".")
    job.shell(change)
    assert job.sync("find", ".", "-type", "f", "-exec", "cat", "{}", "+").stdout == left


def test_a_result_that_was_copied_by_other_means_stays_the_jobs_own(local_lab):
    job = Kept(local_lab, {})
    job.shell("echo 1 >log")
    shutil.copy(job.work / "log", local_lab.project)
    assert job.sync("sh", "-c", "echo 2 >>log").stderr == "" and job.sync("cat", "log").stdout == "1\n2\n"


def test_a_fetched_file_that_has_become_code_may_go_and_come_back(local_lab):
    lab = local_lab
    job = Kept(lab, {"rate": "7"})
    job.shell("printf 9 >rate")
    lab.jsub("download", "-j", job.id, ".")
    job.sync()
    (lab.project / "rate").rename(lab.folder / "rate")
    assert job.sync("ls").stdout == ""
    (lab.folder / "rate").rename(lab.project / "rate")
    assert job.sync("cat", "rate").stdout == "9"


def test_a_file_that_was_just_moved_into_place_may_be_changed_by_the_job(local_lab):
    job = Kept(local_lab, {"rate": "7"})
    local_lab.jsub("-c", f"echo 8 >new; touch -d 2020-01-01 new; mv new rate; {JSUB} run -j {job.id} --sync -- true",
                   program="sh")
    job.shell("printf 9 >rate")
    assert job.sync("cat", "rate").stdout == "9"


def test_going_back_to_an_earlier_copy_of_a_result_is_an_edit(local_lab):
    job = Kept(local_lab, {})
    job.shell("echo 1 >best")
    local_lab.jsub("download", "-j", job.id, ".")
    job.sync("sh", "-c", "echo 2 >best")
    local_lab.jsub("download", "-j", job.id, ".")
    local_lab.write({"best": "1\n"})
    assert "because best changed both" in job.sync(status=1).stderr


def test_a_file_that_was_only_saved_again_is_not_sent(lab):
    job = Kept(lab, {"a": "same"})
    job.shell("echo 1 >log")
    lab.jsub("download", "-j", job.id, ".")
    job.sync()
    for name in ["a", "log"]:
        (lab.project / name).touch()
    assert job.sync("sh", "-c", "echo 2 | tee a log").stderr == ""
    assert job.sync("cat", "a", "log").stdout == "2\n2\n"


def test_a_link_may_become_a_folder(local_lab):
    local_lab.remote_write({"data/a": "elsewhere"})
    (local_lab.project / "data").symlink_to(local_lab.home / "data")
    job = Kept(local_lab, {})
    (local_lab.project / "data").unlink()
    local_lab.write({"data/a": "mine"})
    job.assert_mirrors_the_project()
    assert (local_lab.home / "data/a").read_text() == "elsewhere"


def test_edits_there_stay_beside_edits_here(local_lab):
    job = Kept(local_lab, {"theirs": "old", "mine": "old", "removed": "old", "agreed": "old"})
    job.shell("printf new | tee theirs removed agreed")
    local_lab.write({"mine": "new", "agreed": "new"})
    (local_lab.project / "removed").unlink()
    result = job.sync("cat", "theirs", "mine", "removed", "agreed")
    assert result.stdout == "new" * 4 and "not removed there: removed." in result.stderr


def test_a_result_that_was_fetched_into_the_project_stays_the_jobs_own(lab):
    job = Kept(lab, {"notes": "old"})
    job.shell("head -c 300000 /dev/urandom >model; echo 1 | tee log notes plot")
    lab.jsub("download", "-j", job.id, ".")
    files = {name: (job.work / name).stat().st_ino for name in ["model", "log", "notes"]}
    job.sync()
    job.shell("echo 2 >>log")
    (lab.project / "model").unlink()
    lab.write({"plot": "mine"})
    assert job.sync("cat", "log", "plot").stdout == "1\n2\nmine"
    assert {name: (job.work / name).stat().st_ino for name in files} == files
    assert sum(path.stat().st_size for path in lab.root.glob("packs/*")) < 100_000
    lab.jsub("download", "-j", job.id, lab.folder / "fetched")
    assert tree(lab.folder / "fetched") == {"model", "log"}


def test_the_job_names_the_commit_that_it_has_been_synced_to(local_lab):
    lab = local_lab
    lab.git("init")
    lab.git("commit", "--allow-empty", "-m", "First")
    job = Kept(lab, {})
    lab.write({"a": "1"})
    assert job.sync("printenv", "JSUB_DIRTY").stdout == "1\n" and lab.json("show", job.id)["dirty"]
    lab.git("add", ".")
    lab.git("commit", "-m", "Second")
    commit = lab.jsub("rev-parse", "HEAD", program="git").stdout
    assert job.sync("printenv", "JSUB_DIRTY", "JSUB_COMMIT").stdout == "0\n" + commit
    shown = lab.json("show", job.id)
    assert (shown["commit"], shown["dirty"]) == (commit.strip(), False)


def test_the_advice_on_a_conflict_works(local_lab):
    job = Kept(local_lab, {"src/my file": "old", "jsub.yaml": "entrypoint: date\njob: {general: chdir=src}"})
    job.shell("echo theirs >'my file'")
    local_lab.write({"src/my file": "mine"})
    advice = re.search(r"as in `jsub (.*?)`", job.sync(status=1).stderr)[1]
    local_lab.jsub(*shlex.split(advice))
    assert job.sync("cat", "my file").stdout == "mine"


def test_a_laptop_that_has_forgotten_the_job_can_sync(lab):
    job = Kept(lab, {"a": "1", "b": "1", "c": "1"})
    (index,) = lab.folder.glob("laptop/.cache/jsub/*/synced/*-??????????")
    stale = index.read_bytes()
    lab.write({"a": "2"})
    job.sync()
    for forget in [lambda: index.write_bytes(stale), index.unlink]:
        forget()
        lab.write({"a": os.urandom(3).hex()})
        assert "Synced 1 file (6 B)." in job.sync().stderr
    job.assert_mirrors_the_project()


def test_other_code_is_not_touched(lab):
    job = Kept(lab, {"a": "old"})
    batch = lab.submit("entrypoint: sleep 600")
    lab.write({"a": "new"})
    assert "is a batch job" in lab.jsub("run", "-j", batch["id"], "--sync", "--", "true", status=2).stderr
    assert lab.jsub("run", "-j", batch["id"], "--", "cat", "a").stdout == "old"
    other = lab.project.with_name("other")
    other.mkdir()
    assert "was sent from" in job.sync(cwd=other, status=2).stderr
    assert (job.work / "a").read_text() == "old"
    assert lab.jsub("run", "-j", job.id, "--sync", lab.project, "--", "cat", "a", cwd=other).stdout == "new"


def test_private_and_ignored_files_stay_here(local_lab):
    job = Kept(local_lab, {".gitignore": "*.log"})
    local_lab.write({"a.log": "x", ".netrc": "machine x password y", "a": "x"})
    assert job.sync("ls", "-A").stdout.split() == [".gitignore", "a"]
    local_lab.write({".gitignore": "a\n*.log"})
    assert job.sync("cat", "a").stdout == "x"


def test_a_copy_that_pip_has_installed_is_not_run_in_silence(conda_forge_lab):
    lab = conda_forge_lab
    job = Kept(lab, {"jsub.yaml": "entrypoint: date\nenvironment: {dependencies: [python=3.11, {pip: [.]}]}",
                     "pyproject.toml": "[project]\nname = 'model'\nversion = '1'", "src/model/__init__.py": "rate = 1"})
    lab.write({"src/model/__init__.py": "rate = 2"})
    result = job.sync("python", "-c", "import model; print(model.rate)", status=1)
    assert result.stdout == "" and "runs an installed copy of src/model/__init__.py" in result.stderr


def texts_in(folder):
    return {name: (folder / name).read_text() for name in tree(folder)}


def test_two_laptops_at_once_do_not_mix_their_files(lab):
    job = Kept(lab, {"a": "old", "b": "old"})
    lab.wrap("tar", """
        [[ $* != *incoming* ]] || ! mkdir ~/first 2>/dev/null || until [[ -e ~/go ]]; do sleep 0.05; done
        exec $real "$@"
        """)
    lab.wrap("readlink", '[[ $* != *syncing ]] || touch ~/go; exec $real "$@"')
    lab.jsub("config", "set", "setup", "PATH=~/wrappers:$PATH")
    other = lab.folder / "other"
    shutil.copytree(lab.project, other)
    lab.write({"a": "first"})
    (other / "b").write_text("second")
    first = lab.start("run", "-j", job.id, "--sync", "--", "true")
    until((lab.home / "first").exists, "the first sync")
    lab.jsub("run", "-j", job.id, "--sync", other, "--", "true", env={"XDG_CACHE_HOME": str(lab.folder / "cache")})
    assert first.wait(lab.timeout) == 0 and texts_in(job.work) == texts_in(other)


@pytest.mark.parametrize("fault", ["$real $*; exit 2", "$real $*; kill -KILL $PPID"], ids=["full disk", "killed"])
def test_a_sync_that_fails_changes_nothing(lab, fault):
    job = Kept(lab, {"a": "old", "gone": "old"})
    before = texts_in(job.work)
    lab.wrap("tar", f'[[ -e ~/mended ]] || {{ {fault}; }}; exec $real "$@"')
    lab.jsub("config", "set", "setup", "PATH=~/wrappers:$PATH")
    lab.write({"a": "new", "deep/b": "new"})
    (lab.project / "gone").unlink()
    assert job.sync("echo", "ran", status=None).stdout == "" and texts_in(job.work) == before
    (lab.home / "mended").touch()
    job.assert_mirrors_the_project()


def test_a_new_link_that_leads_out_is_named_once(lab):
    job = Kept(lab, {"a": ""})
    (lab.project / "data").symlink_to("/mnt/data")
    assert "lead out of the project: data" in job.sync().stderr and job.sync().stderr == ""


def test_a_sync_that_breaks_off_is_not_taken_for_the_jobs_edit(lab):
    job = Kept(lab, {"a": "old", "lib/b": "old"})
    lab.wrap("mv", '$real "$@" && [[ -e ~/mended || $* != *--target-directory* ]]')
    lab.jsub("config", "set", "setup", "PATH=~/wrappers:$PATH")
    edits = {"a": "new", "lib/b": "new", "c": "new", "lib/d": "new"}
    lab.write(edits)
    job.sync(status=1)
    (lab.home / "mended").touch()
    lab.write({"a": "old", "lib/b": "old"})
    assert "an earlier sync broke off" in job.sync("cat", "a", status=1).stderr
    lab.write(edits)
    job.assert_mirrors_the_project()


def test_a_read_only_folder_stops_the_whole_sync(lab):
    job = Kept(lab, {"a": "old", "lib/b": "old"})
    job.shell("chmod a-w lib")
    lab.write({"a": "new", "lib/new/c": "new"})
    assert "./lib is read-only" in job.sync(status=1).stderr and (job.work / "a").read_text() == "old"


def test_a_session_is_prepared_during_the_sync(lab):
    lab.write({"word": "old"})
    lab.jsub("run", "--keep", "--", "true")
    command = ["-v", "run", "-j", min(lab.new_jobs()), "--sync", "--", "cat", "word"]
    lab.await_waiting_shell()
    steps = lab.jsub(*command).stderr
    assert steps.count("running ssh") == 1 and steps.index("running ssh") < steps.index("calling ")
    lab.write({"word": "new"})
    shown = lab.terminal(*command).finish()
    assert "new" in shown and re.findall(r"calling (\w+)", shown) == ["status", "sync"]
    assert not list(lab.root.glob("runs/*/session.*"))
