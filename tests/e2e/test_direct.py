"""What is particular to a host with no scheduler."""

import contextlib
import os
import signal
import subprocess
import uuid
from pathlib import Path

import pytest
from harness import slow_after_first, until
from quirks import without_slurm
from relay import Relay

# Its children leave the session, drop their variables, or ignore TERM.
SCATTERED = """
    entrypoint:
      - (env -i setsid sleep {0} &); (trap '' {1}; sleep {0} &)
      - echo up; sleep {0}
    job: {{general: ntasks=2}}
    """


@pytest.fixture
def seconds():
    """An argument for `sleep` that no other process has."""
    return f"600.{uuid.uuid4().int % 10 ** 9}"


def pids(pattern):
    return [int(pid) for pid in subprocess.run(["pgrep", "-f", pattern], capture_output=True).stdout.split()]


def run_folder(job):
    return Path(job["workdir"]).parent


def kill(processes):
    for pid in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


def tagged_pids(job):
    """Every process of the job, by the tag that the architecture page describes."""
    tag = str(10 ** 11 + int(run_folder(job).name[-9:], 16) + 1)
    found = subprocess.run(f"grep -lsE '^Max file locks +{tag}[0-9]{{7}} ' /proc/[0-9]*/limits",
                           shell=True, capture_output=True)
    living = subprocess.run(["pgrep", "--runstates", "D,R,S,T"], capture_output=True).stdout.split()
    return [int(pid) for path in found.stdout.split() if (pid := path.split(b"/")[2]) in living]


def test_it_is_never_chosen_by_guess(fresh):
    said = fresh.refused("entrypoint: touch ~/ran", status=2)
    assert "jsub init HOST" in said and "-C local" in said
    assert fresh.run("entrypoint: echo here", "-C", "local") == "here\n"
    fresh.jsub("config", "set", "-C", "local", "max_files", "5")
    assert "another name" in fresh.jsub("config", "set", "-C", "local", "scheduler", "slurm", status=2).stderr
    assert "no cluster is set up" in fresh.refused("entrypoint: touch ~/ran", status=2)

    fresh.remote_write({".login_path": f"{without_slurm(fresh.cluster)}\n",
                        ".bash_profile": f"PATH={without_slurm(fresh.cluster)}"})
    assert "--scheduler none" in fresh.jsub("init", "lab", "-F", fresh.ssh_config, status=1).stderr
    assert "sbatch is not on PATH" in fresh.refused() and not list(fresh.folder.rglob("ran"))
    fresh.jsub("init", "--scheduler", "none")
    assert fresh.run("entrypoint: echo $SLURM_JOB_ID") == "1\n" and fresh.new_jobs() == set()


def test_options_that_mean_nothing_are_named_once_and_nodes_are_refused(local_lab):
    local_lab.write({"jsub.yaml": "entrypoint: echo ran\njob: {general: [partition=gpu, mem=9T, nodes=1-2, time=5]}"})
    result = local_lab.jsub("submit", "-f")
    assert result.stdout == "ran\n" and result.stderr.count("no scheduler: partition, mem.") == 1
    assert "-s nodes=1" in local_lab.refused(None, "-s", "nodes=2", status=2)
    assert "`dependency`" in local_lab.refused(None, "-s", "dependency=singleton", status=2)
    assert "you have no job 99" in local_lab.jsub("why", "99", status=1).stderr
    assert "can start now" in local_lab.jsub("check").stdout and len(local_lab.json("ps")) == 1


@pytest.mark.slow
def test_submits_at_once_get_ids_of_their_own(local_lab):
    local_lab.write({"jsub.yaml": "entrypoint: echo $SLURM_JOB_ID"})
    ids = [child.stdout.read() for child in [local_lab.start("submit") for _ in range(8)]]
    assert sorted(ids) == [f"{number}\n" for number in range(1, 9)]
    assert [local_lab.jsub("logs", "-f", id.strip()).stdout for id in ids] == ids


@pytest.mark.slow
def test_time_is_enforced_and_nothing_outlives_a_job(host_lab, seconds):
    host_lab.run(SCATTERED.format(seconds, "USR1"), "-s", "time=0:02", status=None)
    assert host_lab.json("why")["cause"] == "time-limit" and host_lab.json("ps")[-1]["state"] == "TIMEOUT"
    host_lab.run(f"entrypoint: (env -i setsid sleep {seconds} &)")
    assert pids(seconds) == []
    assert "ended: TIMEOUT" in host_lab.jsub("run", "-s", "time=0:10", "--", "sleep", "600", status=143).stderr


@pytest.mark.slow
def test_a_job_outlives_its_client_and_link_and_cancel_ends_all_of_it_and_nothing_else(host_lab, seconds):
    lab = host_lab
    with Relay(lab.cluster.port) as relay:
        lab.route_through(relay)
        other = lab.submit("entrypoint: sleep 600")
        lab.write({"jsub.yaml": SCATTERED.format(seconds, "TERM")})
        client = lab.start("submit", "-f")
        assert client.stdout.readline() == "up\n"
        client.kill()
        relay.cut()
        until(lambda: len(pids(f"^sleep {seconds}")) == 6)
        job = lab.json("ps")[-1]
        assert job["state"] == "RUNNING"
        # The one pid that the job has recorded now belongs to an unrelated process that has the job's variables too.
        unrelated = lab.start("600", program="sleep", user=lab.cluster.owner.pw_uid if os.geteuid() == 0 else None,
                              env={"JSUB_RUN": str(run_folder(job)), "JSUB_TAG": f"{run_folder(job).name}."})
        (run_folder(job) / "entry").write_text(f"{job['id']} host {unrelated.pid}\n")
        lab.jsub("cancel", job["id"])
        assert pids(seconds) == tagged_pids(job) == [] and unrelated.poll() is None
        assert (lab.ps(job)["state"], lab.ps(other)["state"]) == ("CANCELLED", "RUNNING")
        lab.jsub("cancel", other["id"])


@pytest.mark.parametrize("victims, state", slow_after_first([
    ("manager.sh", "RUNNING"), ("job.sh", "FAILED"), ("(manager|job).sh", "RUNNING")]))
def test_a_killed_wrapper_leaves_a_true_state_and_cancel_still_ends_all(host_lab, seconds, victims, state):
    job = host_lab.submit(SCATTERED.format(seconds, "USR1"))
    until(lambda: len(pids(f"^sleep {seconds}")) == 6)
    kill(pids(f"{victims} {run_folder(job)}"))
    host_lab.wait_for_ps(job, state=state)
    assert bool(pids(seconds)) == (state == "RUNNING")
    host_lab.jsub("cancel", job["id"])
    assert pids(seconds) == tagged_pids(job) == []
    assert host_lab.ps(job)["state"] == state.replace("RUNNING", "CANCELLED")


def test_a_loop_starts_nothing_more_after_a_cancel(local_lab):
    job = local_lab.submit("entrypoint: for seed in 1 2; do sh -c \"echo seed $seed; exec sleep 600\"; done")
    local_lab.wait_for_log(job, "seed 1")
    local_lab.jsub("cancel", job["id"])
    assert "seed 2" not in local_lab.jsub("logs", "-f", status=143).stdout


@pytest.mark.slow
def test_a_job_that_outlives_its_manager_still_completes(host_lab):
    job = host_lab.submit("entrypoint: echo up; until test -e ~/go; do sleep 0.1; done")
    host_lab.wait_for_log(job, "up")
    kill(pids(f"manager.sh {run_folder(job)}"))
    host_lab.remote_write({"go": ""})
    assert host_lab.json("wait")[0]["state"] == "COMPLETED"


@pytest.mark.slow
def test_a_job_that_cannot_be_seen_from_here_is_not_taken_for_lost(local_lab):
    job = local_lab.submit("entrypoint: echo up; sleep 600")
    local_lab.wait_for_log(job, "up")
    # This is all that a command in another container would find.
    local_lab.remote_write({"isolated/grep": '#!/bin/bash\nexec /usr/bin/grep "$1" "$2" /proc/self/limits'})
    isolated = {"PATH": f"{local_lab.home}/isolated:/usr/bin:/bin"}
    assert local_lab.json("ps", env=isolated)[0]["state"] == "RUNNING"
    local_lab.jsub("cancel", job["id"], env=isolated)
    assert tagged_pids(job) == [] and local_lab.ps(job)["state"] == "CANCELLED"


@pytest.mark.slow
def test_dependencies_on_a_range_of_cells_or_on_no_job(local_lab):
    lab = local_lab
    sweep = lab.submit("entrypoint: exit $n", "--sweep", "n=0,3,0", "-s", "hold")["id"]
    jobs = [lab.submit("entrypoint: ls", "-s", f"dependency={condition}") for condition in [
        f"afterok:{sweep}_[0-2]", f"afterok:{sweep}_[0,2]", f"afternotok:{sweep}"]]
    lab.jsub("release", sweep)
    for job, state in zip(jobs, ["CANCELLED", "COMPLETED", "COMPLETED"]):
        lab.wait_for_ps(job, state=state)
    assert "there is no job 999" in lab.refused(None, "-s", "dependency=afterany:999")


@pytest.mark.slow
def test_after_a_reboot_a_job_has_failed(host_lab):
    lab = host_lab
    job = lab.submit("entrypoint: test $n = 0 || { echo up; sleep 600; }", "--sweep", "n=0..2", "--max-parallel", "1")
    after = lab.submit("entrypoint: ls", "--after", job["id"])
    until(lambda: "up" in lab.jsub("logs", job["id"]).stdout)
    for number in [signal.SIGSTOP, signal.SIGSTOP, signal.SIGKILL]:
        for pid in tagged_pids(job):
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
    lab.wait_for_ps(after, state="CANCELLED")
    assert [row["state"] for row in lab.json("ps", job["id"])] == ["COMPLETED", "FAILED", "FAILED"]
    assert lab.json("why", job["id"])["cause"] == "lost"
    lab.jsub("wait", job["id"], status=1)


@pytest.fixture
def gpus():
    """The text of an nvidia-smi that shows three GPUs, of which the first is in other use."""
    name = uuid.uuid4()
    yield f"""
        [[ $# == 0 ]] && echo 'CUDA Version: 12.4' && exit
        for i in 0 1 2; do
          declare -A gpu=([index]=$i [uuid]=GPU-{name}-$i [name]='NVIDIA RTX A6000' [memory.total]=49140
                          [memory.used]=$((i ? 1 : 9000)) [utilization.gpu]=0)
          row=''
          for field in $(tr , ' ' <<<"${{1#--query-gpu=}}"); do row+=", ${{gpu[$field]}}"; done
          echo "${{row#, }}"
        done
        """
    for folder in Path("/tmp").glob(f"jsub-GPU-{name}-*"):
        folder.rmdir()


@pytest.mark.slow
def test_a_job_gets_gpus_that_no_other_holds_even_of_another_user(gpus, host_lab, local_lab):
    assert "nvidia-smi shows 0" in local_lab.refused("entrypoint: ls", "-s", "gres=gpu:1")
    for lab in [host_lab, local_lab]:
        lab.wrap("nvidia-smi", gpus)
        lab.jsub("config", "set", "setup", "export CUDA_VISIBLE_DEVICES=0,1,2")
        lab.write({"jsub.yaml": "entrypoint: echo has [$CUDA_VISIBLE_DEVICES]; sleep 600"})
    holder = local_lab.submit(None, "-s", "gres=gpu:2")
    local_lab.wait_for_log(holder, "has [1,2]")
    waiter = host_lab.submit(None, "-s", "ntasks=2", "-s", "gpus-per-task=1")
    host_lab.wait_for_ps(waiter, state="PENDING", reason="WaitingForGPUs")
    assert "are using the GPUs" in host_lab.json("why")["explanation"]
    assert "once other jobs" in host_lab.jsub("check", "-s", "gpus=2").stdout
    assert [(row["type"], row["free"], row["total"]) for row in host_lab.json("nodes")["gpus"]] == [("RTX_A6000", 1, 3)]
    host_lab.wait_for_log(host_lab.submit(), "has []")
    local_lab.jsub("cancel", holder["id"])
    for line in ["has [1]", "has [2]"]:
        host_lab.wait_for_log(waiter, line)
    host_lab.jsub("config", "set", "setup", "export CUDA_VISIBLE_DEVICES=0")
    assert "shows 1" in host_lab.refused(None, "-s", "gres=gpu:4")


@pytest.mark.slow
@pytest.mark.parametrize("option, at_once", [
    ("cpus-per-task=1", 8), ("cpus-per-task=3", 2), ("gpus=1", 3), ("mem=9T", 1)])
def test_a_sweep_runs_as_many_cells_as_fit(gpus, local_lab, option, at_once):
    lab = local_lab
    lab.wrap("nvidia-smi", gpus)
    lab.wrap("nproc", "echo 8")
    job = lab.submit("entrypoint: until test -e ~/go; do sleep 0.1$n; done", "--sweep", "n=1..10", "-s", option)
    until(lambda: lab.json("ps")[0]["tasks"].get("RUNNING") == at_once and lab.json("why")["reason"])
    assert lab.json("ps")[0]["tasks"] == {"RUNNING": at_once, "PENDING": 10 - at_once}
    lab.remote_write({"go": ""})
    lab.jsub("wait", job["id"])
