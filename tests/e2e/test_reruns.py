"""A cell keeps its index for life, and a sweep with its reruns is one whole."""

import shutil

import pytest
from harness import tree

FAILS_ONCE = "entrypoint: echo $n $JSUB_CELL >>out-$JSUB_CELL && test $n != c -o -e ~/fixed && touch done-$n\n"
LIST = "entrypoint: cd $JSUB_AFTER_WORKDIR && find . -name 'done-*' | sort"


def sweep_and_rerun(lab, job_file, *arguments):
    sweep = lab.submit(job_file, "--sweep", "n=a,b,c", *arguments)["id"]
    lab.jsub("wait", status=1)
    lab.remote_write({"fixed": ""})
    return sweep, lab.json("rerun", "--failed")["id"]


@pytest.mark.slow
@pytest.mark.parametrize("arguments", [[], ["--pack", "3"]])
def test_a_rerun_cell_keeps_its_index(any_lab, arguments):
    lab = any_lab
    sweep, rerun = sweep_and_rerun(lab, FAILS_ONCE, *arguments)
    lab.jsub("wait")
    assert [(cell["id"], cell["values"]) for cell in lab.json("ps", rerun)] == [(f"{rerun}_2", {"n": "c"})]
    for job in [sweep, rerun]:
        lab.jsub("download", "-j", job, lab.folder / job)
        assert tree(lab.folder / job) == {"0/out-0", "0/done-a", "1/out-1", "1/done-b", "2/out-2", "2/done-c",
                                          "jsub-cells.csv"}
        assert "nothing in job" in lab.jsub("rerun", "--failed", job, status=1).stderr


@pytest.mark.slow
def test_a_job_after_a_sweep_or_its_rerun_sees_every_cell(any_lab):
    lab = any_lab
    sweep, rerun = sweep_and_rerun(lab, FAILS_ONCE)
    for job in [rerun, sweep]:
        assert lab.run(LIST, "--after", job).split() == ["./0/done-a", "./1/done-b", "./2/done-c"]
    lab.jsub("clean", "--yes", sweep)
    assert not list(lab.root.glob("runs/*/predecessor"))
    assert "0-1 have been removed" in lab.refused(None, "--after", rerun)
    assert "0-1 of this sweep have been removed" in lab.jsub("download", "-j", rerun).stderr


@pytest.mark.slow
def test_a_second_download_drops_what_the_failed_attempt_left(local_lab):
    lab = local_lab
    lab.run("entrypoint: test $n = a -o -e ~/fixed && touch model || { touch crash notes; false; }",
            "--sweep", "n=a,b", "--download", status=1)
    lab.write({"jsub-results/1/1/notes": "mine", "../fixed": ""})
    lab.jsub("rerun", "--failed", "-f")
    lab.jsub("download", "-j", "1")
    assert tree(lab.project / "jsub-results/1") == {"0/model", "1/model", "1/notes", "jsub-cells.csv"}


@pytest.mark.slow
def test_a_rerun_task_sees_the_size_of_the_whole_array(local_lab):
    local_lab.run("entrypoint: echo $SLURM_ARRAY_TASK_ID of $SLURM_ARRAY_TASK_COUNT", "-s", "array=0-2")
    assert local_lab.jsub("rerun", "1_1", "-f").stdout == "1 of 3\n"


@pytest.mark.slow
def test_a_rerun_goes_on_in_what_its_shared_folder_held(local_lab):
    lab = local_lab
    _, rerun = sweep_and_rerun(lab, "entrypoint: test $n != c -o -e ~/fixed && echo $n >>all && touch done-$n\n"
                                    "job: {workdir: shared}")
    assert lab.run(LIST, "--after", rerun).split() == ["./done-a", "./done-b", "./done-c"]
    lab.jsub("download", "-j", rerun, "out")
    assert sorted((lab.project / "out/all").read_text().split()) == ["a", "b", "c"]
    lab.jsub("rerun", "1_0", "-s", "hold")
    assert "still uses" in lab.jsub("rerun", "1_1", status=1).stderr
    lab.jsub("release")
    assert lab.run("entrypoint: sort $JSUB_AFTER_WORKDIR/all", "--after", "1").split() == ["a", "a", "b", "c"]


@pytest.mark.slow
def test_a_rerun_of_a_sweep_in_parts_keeps_its_indexes(lab):
    lab.wrap("scontrol", '$real "$@" | sed "s/^MaxArraySize.*/MaxArraySize = 2/"')
    lab.run("entrypoint: test $n != 3 -a $n != 6 -o -e ~/fixed", "--sweep", "n=0..6", status=1)
    lab.remote_write({"fixed": ""})
    rerun = lab.json("rerun", "--failed")["id"]
    lab.jsub("wait")
    assert [(cell["id"], cell["values"]["n"], cell["state"]) for cell in lab.json("ps", rerun)] == [
        (f"{rerun}_{n}", n, "COMPLETED") for n in "36"]


@pytest.mark.slow
def test_a_rerun_does_not_come_after_another_job_with_the_same_number(local_lab):
    lab = local_lab
    lab.run("entrypoint: echo first >out")
    lab.run("entrypoint: cat $JSUB_AFTER_WORKDIR/out", "--after", "1")
    lab.run("entrypoint: echo other >out")
    shutil.move(lab.root / "ids/3", lab.root / "ids/1")
    (lab.root / "runs" / (lab.root / "ids/1").read_text().strip() / "state/id").write_text("1\n")
    assert "no longer on the cluster" in lab.jsub("rerun", "2", status=1).stderr
