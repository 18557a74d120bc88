"""Results are told from source by their content."""

import os
import shutil
from pathlib import Path

import pytest
from harness import tree


@pytest.fixture
def lab(host_lab):
    return host_lab


def finished(lab, job_file):
    job = lab.submit(job_file)
    lab.jsub("wait")
    return job


def test_a_folder_moved_over_the_source_is_a_result(lab):
    lab.write({"model/weights": "old", "model/same": "same"})
    lab.remote_write({"trained/weights": "new", "trained/same": "same"})
    os.utime(lab.home / "trained/weights", (0, int((lab.project / "model/weights").stat().st_mtime)))
    job = finished(lab, "entrypoint: rm -r model && mv ~/trained model")
    lab.jsub("clean", "--yes")
    lab.jsub("download", "-j", job["id"], lab.folder / "out")
    assert tree(lab.folder / "out") == {"model/weights"} and (lab.folder / "out/model/weights").read_text() == "new"


@pytest.mark.slow
@pytest.mark.parametrize("destination", [[], ["."], ["linked"]], ids=str)
@pytest.mark.parametrize("cell", ["", "1/"])
def test_a_download_after_a_continuation_leaves_no_old_result_in_silence(lab, destination, cell):
    lab.write({"out/metric": "first", "jsub.yaml": "entrypoint: sh train.sh", "train.sh": """
        [ "$SEED" != 0 ] || exec touch done
        [ ! -e out/checkpoint ] || { rm out/checkpoint; printf first >out/metric; exit; }
        printf later | tee out/metric out/checkpoint; exit 1
        """})
    job = lab.submit(None, *(["--sweep", "SEED=0,1"] if cell else []))["id"]
    lab.jsub("wait", status=1)
    if destination == ["linked"]:
        (lab.folder / "disk").mkdir()
        (lab.project / "linked" / cell).mkdir(parents=True)
        (lab.project / "linked" / cell / "out").symlink_to(lab.folder / "disk")
    folder = Path(lab.json("download", "-j", job, *destination)["destination"], cell, "out")
    lab.jsub("rerun", "--continue", "-f", *(["--failed"] if cell else []))
    if cell:
        assert "earlier download" not in lab.jsub("download", "-j", f"{job}_0", *destination).stderr
    assert "earlier download" not in lab.jsub("download", "-j", job, *destination, "--exclude", "out/*").stderr
    assert (folder / "metric").read_text() == "later"
    assert f"from an earlier download: {cell}out/checkpoint." in lab.jsub("download", "-j", job, *destination).stderr
    assert {path.name: path.read_text() for path in folder.iterdir()} == {
        "metric": "first", "metric.local": "later", "checkpoint": "later"}


@pytest.mark.slow
def test_a_former_result_is_not_fetched_through_the_link_that_has_replaced_its_folder(lab):
    lab.remote_write({"other/weights": "other"})
    job = finished(lab, "entrypoint: mkdir best; printf own >best/weights")
    folder = Path(lab.json("download", "-j", job["id"])["destination"])
    shutil.rmtree(Path(job["workdir"], "best"))
    Path(job["workdir"], "best").symlink_to(lab.home / "other")
    lab.jsub("download", "-j", job["id"], status=1)
    assert (folder / "best/weights").read_text() == "own"


def test_a_change_of_mode_or_time_is_no_result(lab):
    lab.write({"run.sh": "echo 1", "notes": "1", 'odd\n"é\\ name': ""})
    job = finished(lab, "entrypoint: chmod +x run.sh && touch notes made")
    lab.write({"run.sh": "echo 2", "notes": "2"})
    assert lab.json("download", "-j", job["id"], ".")["files"] == 1
    assert [(lab.project / name).read_text() for name in ["run.sh", "notes", "made"]] == ["echo 2", "2", ""]


@pytest.mark.slow
def test_a_file_that_the_project_once_had_is_a_result(lab):
    lab.write({"out": "1\n", "code": "stays"})
    finished(lab, "entrypoint: ls")
    (lab.project / "out").unlink()
    job = finished(lab, "entrypoint: echo 1 >out")
    lab.jsub("clean", "--yes")
    assert tree(job["workdir"]) == {"out"}


@pytest.mark.slow
def test_environments_and_caches_are_no_results(lab):
    lab.write({"module.py": ""})
    job = finished(lab, """
        entrypoint:
          - python3 -m venv --without-pip .venv && python3 -m venv --without-pip tools && python3 -c 'import module'
          - mkdir -p .pixi/envs conda/conda-meta && touch .pixi/envs/a.json conda/conda-meta/b.json metrics.json
        """)
    assert ".pixi/, .venv/, conda/, tools/" in lab.jsub("download", "-j", job["id"], lab.folder / "all").stderr
    said = lab.jsub("download", "-j", job["id"], "--include", "*.json", lab.folder / "json").stderr
    assert ": .pixi/, conda/." in said
    assert tree(lab.folder / "all") == tree(lab.folder / "json") == {"metrics.json"}
    lab.jsub("download", "-j", job["id"], "--include", ".pixi", lab.folder / "asked")
    assert tree(lab.folder / "asked") == {".pixi/envs/a.json"}


@pytest.mark.slow
def test_what_a_job_deleted_stays_deleted_after_clean(lab):
    lab.write({"kept": "", "lock": ""})
    job = finished(lab, "entrypoint: rm lock")
    lab.jsub("clean", "--yes")
    assert lab.run("entrypoint: ls $JSUB_AFTER_WORKDIR", "--after", job["id"]) == "jsub.yaml\nkept\n"


@pytest.mark.slow
def test_results_that_cannot_be_read_are_an_error(lab):
    job = finished(lab, "entrypoint: mkdir closed && touch closed/a open && chmod 0 closed")
    assert "closed" in lab.jsub("download", "-j", job["id"], lab.folder / "out", status=1).stderr
    assert tree(lab.folder / "out") == {"open"}
    (Path(job["workdir"]) / "closed").chmod(0o700)


@pytest.mark.slow
def test_diff_does_not_take_an_image_for_added(lab):
    lab.wrap("apptainer", "true")
    lab.write({"image.sif": "#!/usr/bin/env run-singularity\n\0SIF_MAGIC one"})
    job = lab.submit("entrypoint: ls\nenvironment: {container: image.sif}", "-s", "hold")
    assert lab.json("diff", job["id"]) == {"before": ["option: hold"], "after": [], "files": [], "patch": ""}
    lab.write({"image.sif": "#!/usr/bin/env run-singularity\n\0SIF_MAGIC another"})
    assert [fact.split(":")[0] for fact in lab.json("diff", job["id"])["after"]] == ["build"]


@pytest.mark.slow
@pytest.mark.parametrize("after", ["entrypoint: [ls, pwd]\njob: {workdir: shared}", "entrypoint: [pwd, ls]"])
def test_diff_of_two_jobs_names_every_change(lab, after):
    lab.write({".jsubignore": "jsub.yaml"})
    jobs = [finished(lab, job_file)["id"] for job_file in ["entrypoint: [ls, pwd]", after]]
    assert len(lab.json("diff", *jobs)["after"]) == 1


@pytest.mark.slow
@pytest.mark.parametrize("ids", [[], ["1"]])
def test_clean_counts_only_what_it_has_freed(lab, ids):
    lab.write({"stuck/big": bytes(1 << 20)})
    job = finished(lab, "entrypoint: touch made")
    lab.wrap("chmod", "exit 1")
    (Path(job["workdir"]) / "stuck").chmod(0o555)
    result = lab.jsub("clean", "--yes", *ids, status=1)
    assert "could not remove" in result.stderr and "MiB" not in result.stdout + result.stderr
    assert [job["id"] for job in lab.json("ps")] == ["1"]


ODD_NAMES = ["a b ", " lead", "new\nline", "back\\slash\\n", "\x011", "é%s", "-x", "[*]", "x: Uid differs", "block 1"]


def contents(folder):
    return {name: os.readlink(path) if (path := Path(folder, name)).is_symlink() else path.read_text()
            for name in tree(folder)}


@pytest.mark.slow
@pytest.mark.parametrize("cells, has_temporary_folder", [(2, True), (11, True), (11, False)])
def test_each_cell_has_its_own_results_whatever_their_names(lab, cells, has_temporary_folder):
    if not has_temporary_folder:
        lab.wrap("mktemp", "exit 1")
    lab.remote_write({"outside/code": "code"})
    lab.write({".jsubignore": "jsub.yaml", "large": os.urandom(50_000).hex(), "lib/code": "code", "deep/er/file": "",
               "linked": "code", **{f"{folder}/{name}": "old" for name in ODD_NAMES for folder in ["odd", "once"]}})
    (lab.project / "link").symlink_to("large")
    finished(lab, "entrypoint: ls")
    # The large file keeps the first archive in use, with these files in it.
    shutil.rmtree(lab.project / "once")
    sent = contents(lab.project)
    job = finished(lab, f"entrypoint: echo $n\nsweep: {{n: 1..{cells}}}")
    work = Path(job["workdir"])
    assert contents(work / "0").items() <= sent.items() and b"./once/" in work.with_name("snapshot").read_bytes()

    made = {f"1/{folder}/{name}": text for name in ODD_NAMES for folder, text in [("odd", "new"), ("once", "old")]}
    lab.remote_write({f"{work}/{name}": text for name, text in made.items()})
    shutil.rmtree(work / "1/lib")
    for name in ["link", "linked", "deep/er/file"]:
        (work / "1" / name).unlink()
    for name, target in {"lib": f"{lab.home}/outside", "link": "other", "linked": f"{lab.home}/outside/code"}.items():
        (work / "1" / name).symlink_to(target)
        made[f"1/{name}"] = target
    (work / "1/large").chmod(0o700)
    lab.hand_over()
    before = contents(work)

    lab.jsub("download", "-j", job["id"], lab.folder / "out")
    (lab.folder / "out/jsub-cells.csv").unlink()
    assert contents(lab.folder / "out") == made
    assert lab.json("clean", "--yes")["source"]["count"] > len(before) - len(made) - 1
    assert tree(work) == {*made, "1/large"} and list((work / "0").iterdir()) == []
    lab.run("entrypoint: ls", "--after", job["id"])
    assert contents(work) == before and (lab.home / "outside/code").exists()


@pytest.mark.slow
def test_clean_leaves_only_the_cell_that_it_cannot_read(lab):
    lab.write({"src/code": ""})
    work = Path(finished(lab, "entrypoint: echo $n\nsweep: {n: 1..9}")["workdir"])
    (work / "4/src").chmod(0)
    lab.jsub("clean", "--yes")
    (work / "4/src").chmod(0o700)
    assert tree(work) == {"4/jsub.yaml", "4/src/code"}


@pytest.mark.slow
def test_a_file_is_a_result_if_tar_dies_while_it_compares_it(lab):
    work = Path(finished(lab, "entrypoint: echo $n >>jsub.yaml\nsweep: {n: 1..2}")["workdir"])
    lab.wrap("tar", '[[ $* == *--compare* ]] || exec $real "$@"\n$real "$@" | head -n 1; kill -KILL $$')
    lab.jsub("clean", "--yes")
    assert tree(work) == {"0/jsub.yaml", "1/jsub.yaml"}


@pytest.mark.slow
def test_one_unreadable_result_keeps_back_none_of_thousands(lab):
    job = finished(lab, "entrypoint: seq 4100 | xargs touch && echo secret >1 && chmod 0 1")
    assert "Permission denied" in lab.jsub("download", "-j", job["id"], lab.folder / "out", status=1).stderr
    assert tree(lab.folder / "out") == {str(name) for name in range(2, 4101)}
