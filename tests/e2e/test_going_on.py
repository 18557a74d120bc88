"""A rerun that goes on in a job's work folder, or that varies the job."""

import os
import shlex
import time

import pytest
from harness import tree, until

COUNTS = "entrypoint: echo . >>count; echo round=$(wc -l <count); test $(wc -l <count) -ge ${n:-2}"
PRINTS = "#!/bin/sh\necho $@\n"


@pytest.mark.slow
def test_after_a_time_out_the_proposed_rerun_goes_on_though_slurm_has_forgotten_the_job(bare_lab):
    lab = bare_lab
    lab.write({"data": "sent\n"})
    job = lab.submit("entrypoint: cat data saved || { pwd >saved; echo up; sleep 600; }", "-s", "time=10")
    lab.wait_for_log(job, "up")
    lab.cluster.run("scontrol", "update", f"job={job['id']}", "EndTime=now+2")
    lab.jsub("wait", status=None)
    lab.cluster.control("forget")
    lab.jsub("clean", "--yes")
    command = lab.json("why")["command"]
    assert command == f"jsub rerun {job['id']} --continue -s time=20:00"
    assert lab.jsub(*shlex.split(command)[1:], "-f").stdout == f"sent\n{job['workdir']}\n"


@pytest.mark.slow
def test_failed_cells_go_on_and_count_as_one_sweep(local_lab):
    lab = local_lab
    lab.run(COUNTS, "--sweep", "n=1..3", status=1)
    lab.jsub("rerun", "1", "--failed", "--continue", "-f", status=1)
    lab.jsub("rerun", "1", "--failed", "--continue", "-f")
    rows = lab.json("results", "1", "--plot", "round")
    assert [(row["id"], row["state"], len(row["curve"])) for row in rows] == [
        ("1_0", "COMPLETED", 1), ("2_1", "COMPLETED", 2), ("3_2", "COMPLETED", 3)]
    assert [attempt["state"] for attempt in lab.json("show", "1_2")["attempts"]] == ["FAILED", "FAILED", "COMPLETED"]
    assert lab.run("entrypoint: cat $JSUB_AFTER_WORKDIR/*/count", "--after", "1") == ".\n" * 6
    lab.jsub("download", "-j", "3", "out")
    assert tree(lab.project / "out") == {"0/count", "1/count", "2/count", "jsub-cells.csv"}
    assert (lab.project / "out/jsub-cells.csv").read_text().splitlines()[::3] == ["cell,id,state,n",
                                                                                  "2,3_2,COMPLETED,3"]


@pytest.mark.slow
def test_a_work_folder_has_one_job_at_a_time_and_stays_while_any_needs_it(local_lab):
    lab = local_lab
    lab.run(COUNTS, status=1)
    lab.jsub("rerun", "--continue", "-s", "hold")
    assert "job 2 has not ended" in lab.jsub("rerun", "1", "--continue", status=1).stderr
    assert "a live job uses" in lab.jsub("clean", "1", "--include", "count", "--yes", status=1).stderr
    lab.jsub("release", "2")
    assert lab.run("entrypoint: cat $JSUB_AFTER_WORKDIR/count", "--after", "1") == ".\n.\n"
    assert "jsub clean 1 2" in lab.jsub("clean", "1", "--yes", status=2).stderr
    assert "round=1" in lab.jsub("rerun", "2", "-f", status=1).stdout


@pytest.mark.slow
def test_a_job_of_a_pipeline_goes_on_and_those_after_it_start_anew(local_lab):
    lab = local_lab
    lab.run(f"jobs:\n  fit:\n    {COUNTS}\n  judge: {{entrypoint: cat $JSUB_AFTER_FIT/count, after: fit}}", status=1)
    assert lab.jsub("rerun", "--failed", "--continue", "-f").stdout.count("judge | .") == 2


@pytest.mark.slow
@pytest.mark.parametrize("entrypoint", ["./show", './show "$@"'])
def test_a_variation_has_the_frozen_code_and_the_earlier_arguments(local_lab, entrypoint):
    lab = local_lab
    lab.write({"show": PRINTS})
    lab.run(f"entrypoint: {entrypoint}", "--sweep", "lr=1,2", "--sweep", "seed=0", "--sweep-as", "overrides", "--",
            "a=1")
    lab.write({"show": "edited"})
    log = lab.jsub("rerun", "1_1", "--sweep", "seed=1..2", "-f", "--", "steps=1000").stdout
    assert sorted(line.split(" | ")[1] for line in log.splitlines()) == [f"a=1 steps=1000 lr=2 seed={n}" for n in "12"]
    lab.jsub("rerun", "1_1", "-f", "--", "steps=5")
    assert [row["id"] for row in lab.json("results", "1")] == ["1_0", "1_1"]
    assert "--sweep lr=" in lab.jsub("rerun", "1_1", "--", "lr=3", status=2).stderr


def test_a_variation_that_the_frozen_code_would_ignore_is_refused(local_lab):
    lab = local_lab
    lab.write({"run.sh": "#!/bin/sh\necho ${seed:-none} $A\n"})
    assert lab.run("entrypoint: ./run.sh\njob: {env: [A=file]}", "--env", "A=$HOME 'x'") == "none $HOME 'x'\n"
    assert "reads the variable sead" in lab.jsub("rerun", "--sweep", "sead=1,2", status=2).stderr
    assert "run.sh" in lab.jsub("rerun", "--", "--fast", status=2).stderr
    assert lab.jsub("rerun", "--sweep", "seed=4", "--env", "A=b", "-f").stdout == "4 b\n"
    assert "is swept" in lab.jsub("rerun", "--env", "seed=1", status=2).stderr


@pytest.mark.slow
def test_of_two_continuations_at_once_only_one_is_queued(local_lab):
    lab = local_lab
    lab.run(COUNTS, status=1)
    reruns = [lab.start("rerun", "1", "--continue", "-s", "hold") for _ in range(4)]
    assert sum(rerun.wait() == 0 for rerun in reruns) == len(lab.json("ps")) - 1 <= 1


@pytest.mark.slow
def test_a_continuation_does_not_pass_an_earlier_file_for_its_own(local_lab):
    lab = local_lab
    lab.write({"final": '{"loss": 9, "acc": 1}'})
    job = lab.submit("entrypoint: test -e results.json && echo loss=2 || cp final results.json")
    lab.jsub("wait")
    until(lambda: time.time() > os.stat(job["workdir"] + "/results.json").st_mtime + 1)
    lab.jsub("rerun", "--continue", "-f")
    (row,) = lab.json("results")
    assert (row["metrics"], row["remarks"]) == ({"loss": 2, "acc": 1}, ["only an earlier attempt has written acc"])


@pytest.mark.slow
def test_going_on_leaves_a_newer_rerun_alone_and_a_dropped_folder_is_gone_for_all(local_lab):
    lab = local_lab
    lab.run("entrypoint: test $n = 0 -o -e ~/fixed && echo . >>count", "--sweep", "n=0,1", status=1)
    lab.remote_write({"fixed": ""})
    lab.jsub("rerun", "--failed", "-f")
    assert "The same command with 2" in lab.jsub("rerun", "1", "--continue", "-f").stderr
    assert [row["id"] for row in lab.json("results", "1")] == ["3_0", "2_1"]
    assert [lab.jsub("cat", "-j", "1", f"{cell}/count").stdout for cell in "01"] == [".\n.\n", ".\n"]
    lab.jsub("clean", "1_0", "--yes")
    assert "has been removed" in lab.jsub("rerun", "3_0", "--continue", status=1).stderr
    assert "removed the files of 3_0" in lab.jsub("download", "-j", "1").stderr


@pytest.mark.slow
def test_cells_go_on_in_the_folder_that_they_share(local_lab):
    lab = local_lab
    lab.run("entrypoint: echo $n >>all; test $(wc -l <all) -gt 2\njob: {workdir: shared}", "--sweep", "n=a,b", status=1)
    lab.jsub("rerun", "--failed", "--continue", "-f")
    assert sorted(lab.run("entrypoint: cat $JSUB_AFTER_WORKDIR/all", "--after", "1").split()) == ["a", "a", "b", "b"]
