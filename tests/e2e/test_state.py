import re
from pathlib import Path

import pytest
from harness import until

EXITS_ON_TERM = "entrypoint: exec bash -c 'trap \"exit 0\" TERM; echo ready; sleep 600 & wait'"
IGNORES_TERM = "entrypoint: 'true'\njob: {setup: bash -c 'trap \"\" TERM; echo ready; sleep 600'}"


def states(lab, *jobs):
    return [lab.ps(job)["state"] for job in jobs]


@pytest.mark.slow
def test_ends_are_true_before_and_after_slurm_forgets_them(either_lab):
    lab = either_lab
    done, failed = lab.submit("entrypoint: echo fine"), lab.submit("entrypoint: exit 7")
    exiting, by_hand, ignoring = lab.submit(EXITS_ON_TERM), lab.submit(EXITS_ON_TERM), lab.submit(IGNORES_TERM)
    waiting = lab.submit(None, "-s", "hold")
    for job in (exiting, by_hand, ignoring):
        lab.wait_for_log(job, "ready")
    lab.jsub("cancel", exiting["id"], "-j", waiting["id"])
    lab.cluster.run("scancel", by_hand["id"], ignoring["id"])
    cancelled = (exiting, by_hand, ignoring, waiting)

    for forgotten in (False, True):
        if forgotten:
            lab.cluster.control("forget")
        lab.jsub("wait", done["id"])
        lab.jsub("wait", failed["id"], status=7)
        assert all(lab.jsub("wait", job["id"], status=None).returncode != 0 for job in cancelled)
        assert states(lab, done, failed, *cancelled) == ["COMPLETED", "FAILED"] + ["CANCELLED"] * 4
        assert re.search(rf"^{failed['id']} .* FAILED .* exit 7$", lab.jsub("ps").stdout, re.MULTILINE)
        assert lab.jsub("logs", done["id"]).stdout == "fine\n"


@pytest.mark.slow
def test_a_time_out_is_known_without_accounting(bare_lab):
    job = bare_lab.submit(EXITS_ON_TERM)
    bare_lab.wait_for_log(job, "ready")
    bare_lab.cluster.run("scontrol", "update", f"job={job['id']}", "EndTime=now+2")
    assert bare_lab.jsub("wait", status=None).returncode != 0
    assert states(bare_lab, job) == ["TIMEOUT"]
    bare_lab.cluster.control("forget")
    assert states(bare_lab, job) == ["TIMEOUT"]


def test_a_killed_step_fails_the_job_and_reports_the_signal(lab):
    job = lab.submit("entrypoint: echo ready; sleep 600\njob: {launcher: srun}")
    lab.wait_for_log(job, "ready")
    lab.cluster.run("scancel", "--signal=KILL", job["id"] + ".0")
    (row,) = lab.json("wait", status=137)
    assert (row["state"], row["exit_code"], row["signal"]) == ("FAILED", 137, 9)
    assert "exit 137, signal 9" in lab.jsub("ps").stdout


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["sh -c 'kill -KILL $$'", "kill -KILL $BASHPID"])
def test_a_kill_that_first_reaches_the_copier_of_the_log_is_still_a_kill(lab, victim):
    lab.run(f"""
        entrypoint:
          - until copier=$(pgrep -x -g 0 tee); do sleep 0.05; done
          - kill -KILL $copier; while kill -0 $copier 2>/dev/null; do sleep 0.05; done
          - {victim}
        job: {{launcher: srun}}
        """, status=137)


@pytest.mark.slow
def test_a_job_with_no_record_is_left_to_accounting_or_else_unknown(either_lab):
    lab = either_lab
    job = lab.submit("entrypoint: ls", "-s", "hold")
    lab.cluster.run("scancel", job["id"])
    if lab.cluster.accounting:
        until(lambda: re.search("CANCELLED by.*/runs/", lab.cluster.run("sacct", "-Pj", job["id"], "-oState,WorkDir")))
    lab.cluster.control("forget")
    assert states(lab, job) == ["CANCELLED" if lab.cluster.accounting else "UNKNOWN"]
    lab.wrap("sacct", "exit 1")
    assert lab.json("wait", status=1)[0]["state"] == ("CANCELLED" if lab.cluster.accounting else "UNKNOWN")


@pytest.mark.slow
def test_an_old_job_with_the_same_id_does_not_count(lab):
    job = lab.submit("entrypoint: ls", "-s", "hold")
    lab.wrap("squeue", "true")
    lab.wrap("sacct", "$real \"$@\" | sed 's/PENDING/COMPLETED/; s,/runs/,/runs/older-,' | tee -a ~/answered")
    until(lambda: states(lab, job) == ["UNKNOWN"] and "COMPLETED" in (lab.home / "answered").read_text())


def test_a_failed_query_never_means_gone(lab):
    job = lab.submit("entrypoint: echo ran", "-s", "hold")
    lab.wrap("squeue", '[[ ! -e ~/down ]] || { echo "Socket timed out" >&2; exit 1; }; exec $real "$@"')
    lab.remote_write({"down": ""})
    result = lab.jsub("ps", status=1)
    assert "UNKNOWN" in result.stdout and "Socket timed out" in result.stderr
    follower = lab.start("logs", "-f", "-v")
    until(lambda: "calling logs" in follower.stderr.readline())
    (lab.home / "down").unlink()
    lab.jsub("release", job["id"])
    assert follower.communicate()[0] == "ran\n" and follower.returncode == 0


@pytest.mark.slow
def test_a_requeued_job_is_not_judged_by_its_last_attempt(lab):
    lab.run("entrypoint: ls")
    lab.jsub("requeue")
    lab.wrap("squeue", "exit 1")
    assert [row["state"] for row in lab.json("ps", status=1)] == ["UNKNOWN"]


@pytest.mark.slow
@pytest.mark.parametrize("state, ended", [("OUT_OF_MEMORY", True), ("BRAND_NEW", False), ("PREEMPTED", True)])
def test_rare_states_are_shown_as_they_are(lab, state, ended):
    job = lab.submit("entrypoint: ls", "-s", "hold")
    lab.wrap("squeue", f'$real "$@" | sed s/PENDING/{state}/')
    assert states(lab, job) == [state]
    assert ("already ended" in lab.jsub("cancel", job["id"]).stderr) == ended


def test_the_users_own_formats_and_odd_names_change_nothing(lab):
    lab.remote_write({".bash_profile": "export SQUEUE_FORMAT=%j SQUEUE_FORMAT2=Name SQUEUE_PARTITION=gpu "
                                       "SQUEUE_STATES=R SQUEUE_NAMES=x SACCT_FORMAT=User SLURM_TIME_FORMAT=relative"})
    lab.jsub("config", "set", "setup", "true")
    mine = lab.submit("entrypoint: ls\njob: {name: a|b c}", "-s", "hold")
    other = lab.cluster.run("sbatch", "--parsable", "-H", "-J", "x|y \x1b[2J", "--wrap", "true").strip()
    rows = {row["id"]: row for row in lab.json("ps")}
    assert [(rows[id]["name"], rows[id]["state"], rows[id]["reason"]) for id in (mine["id"], other)] == [
        ("a|b c", "PENDING", "JobHeldUser"), ("x|y \x1b[2J", "PENDING", "JobHeldUser")]
    assert rows[other]["submitted"].startswith("20") and "\x1b" not in lab.jsub("ps").stdout


@pytest.mark.slow
def test_an_array_has_ended_when_every_task_has(lab):
    job = lab.submit("entrypoint: echo $SLURM_ARRAY_TASK_ID >> mine; cat mine; exit $((SLURM_ARRAY_TASK_ID % 8))",
                     "-s", "array=0-8:4,16%2", "-s", "hold")
    id = job["id"]
    assert [row["id"] for row in lab.json("ps", id)] == [f"{id}_{n}" for n in (0, 4, 8, 16)]
    lab.jsub("cancel", f"{id}_16")
    lab.jsub("release", f"{id}_0")
    lab.jsub("wait", f"{id}_0")
    assert [row["state"] for row in lab.json("ps") if row["id"] == id] == ["PENDING"]
    lab.jsub("release", id)
    lab.jsub("wait", id, status=4)
    for forgotten in (False, True):
        if forgotten:
            lab.cluster.control("forget")
        assert [row["state"] for row in lab.json("ps", id)] == ["COMPLETED", "FAILED", "COMPLETED", "CANCELLED"]
        assert lab.jsub("logs", f"{id}_8").stdout == "8\n"
    assert f"{id}_0 | 0\n{id}_4 | 4\n" in lab.jsub("logs", id).stdout


@pytest.mark.slow
def test_a_heterogeneous_job_is_listed_by_its_parts(lab):
    id = lab.cluster.run("sbatch", "--parsable", "-H", "-n1", ":", "-n1", "--wrap", "true").strip()
    assert [row["id"] for row in lab.json("ps", id)] == [f"{id}+0", f"{id}+1"]
    lab.jsub("cancel", id)
    assert {row["state"] for row in lab.json("ps", id)} == {"CANCELLED"}


@pytest.mark.slow
def test_no_id_means_the_latest_from_this_folder_else_from_any(lab):
    assert "jsub submit" in lab.jsub("logs", status=1).stderr
    lab.write({"../other/jsub.yaml": "entrypoint: echo other"})
    lab.run("entrypoint: echo mine")
    lab.run(None, "../other")
    assert lab.jsub("logs").stdout == "mine\n"
    assert lab.jsub("logs", cwd=lab.folder).stdout == "other\n"
    assert "jsub ps -a" in lab.jsub("logs", "999999", status=1).stderr


def test_hold_release_and_cancel_by_name_or_all(lab):
    first = lab.submit("entrypoint: ls\njob: {name: one, general: [begin=now+1hour]}")
    second = lab.submit(None, "-s", "job-name=two")
    lab.jsub("hold")
    assert [lab.ps(job)["reason"] == "JobHeldUser" for job in (first, second)] == [False, True]
    lab.jsub("release", "--job", second["id"])
    assert lab.ps(second)["reason"] != "JobHeldUser"

    lab.jsub("cancel", "--name", "three", status=1)
    lab.jsub("cancel", first["id"], "999999", status=1)
    assert states(lab, first, second) == ["PENDING", "PENDING"]
    assert lab.json("cancel", "--name", "one") == [{"id": first["id"], "name": "one"}]
    assert states(lab, first, second) == ["CANCELLED", "PENDING"]
    lab.jsub("cancel", "--all")
    assert states(lab, second) == ["CANCELLED"]
    assert "only a waiting job" in lab.jsub("hold", status=1).stderr


@pytest.mark.slow
def test_a_requeued_job_keeps_its_folder_and_every_attempts_output(lab):
    job = lab.submit("entrypoint: test -e seen && echo second && exit; touch seen; echo first; sleep 600")
    lab.wait_for_log(job, "first")
    follower = lab.start("logs", "-f")
    lab.jsub("requeue")
    log = follower.communicate()[0]
    assert follower.returncode == 0 and log == Path(job["log"]).read_text()
    assert re.search(r"first\n.*attempt 2.*\nsecond\n", log, re.DOTALL)


@pytest.mark.slow
def test_history_is_kept_beyond_the_recent_jobs(lab):
    jobs = [lab.submit("entrypoint: ls", "-s", "hold")["id"] for _ in range(53)]
    lab.jsub("cancel", "--all")
    lab.cluster.control("forget")
    lab.jsub("ps")
    assert len(lab.json("ps")) == 50
    assert [row["id"] for row in lab.json("ps", "-a")] == jobs
