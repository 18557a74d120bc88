"""Limits hold, and a failure never reads as "nothing there"."""

import os
import re
import resource
import select
import signal
import subprocess
from pathlib import Path

import pytest
from harness import slow_after_first, until
from harness.programs import GRACE
from test_tunnels import start_server


@pytest.mark.slow
def test_resumes_are_counted_when_the_program_requeues_itself(lab):
    lab.write({"work.sh": "trap 'scontrol requeue $SLURM_JOB_ID' USR1; echo started; while :; do sleep 0.1; done"})
    job = lab.submit(f"entrypoint: bash work.sh\njob: {{resume: {{times: 1, grace: {GRACE}}}, general: [time=1]}}")
    lab.wait_for_ps(job, state="FAILED")
    assert Path(job["log"]).read_text().count("started") == 2 and "used all 1" in lab.jsub("logs").stdout


@pytest.mark.slow
def test_the_program_has_all_of_its_grace(local_lab):
    lab = local_lab
    lab.write({"work.sh": "[ -e saved ] && exit; trap 'sleep 18; touch saved; exit' USR1; while :; do sleep 0.1; done"})
    lab.timeout = 200
    lab.run("entrypoint: bash work.sh\njob: {resume: {times: 1, grace: 20}, general: [time=1]}")


def interrupt_submit(lab, sign):
    lab.wrap("sbatch", 'touch ~/called; until [[ -e ~/go ]]; do sleep 0.05; done; exec $real "$@"')
    lab.write({"jsub.yaml": "entrypoint: cat code", "code": "one"})
    submit = lab.start("submit")
    until((lab.home / "called").exists)
    submit.send_signal(sign)
    submit.wait()
    lab.remote_write({"go": ""})


@pytest.mark.parametrize("sign, between", slow_after_first([(signal.SIGINT, "--version"), (signal.SIGKILL, "ps")]))
def test_submitting_again_after_an_interrupt_queues_no_duplicate(lab, sign, between):
    interrupt_submit(lab, sign)
    lab.jsub(between)
    (lab.project / "code").touch()
    result = lab.jsub("submit")
    assert {result.stdout.strip()} == lab.new_jobs() and "no second job" in result.stderr
    assert lab.jsub("submit").stdout != result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("files, options", [({"code": "two"}, []), ({}, ["-s", "time=5"])])
def test_other_bytes_or_options_are_no_duplicate(lab, files, options):
    interrupt_submit(lab, signal.SIGINT)
    lab.write(files)
    lab.submit(None, *options)
    assert len(lab.new_jobs()) == 2


@pytest.fixture
def small_disk(host_lab):
    if os.geteuid() != 0:
        pytest.skip("only root can mount a small disk")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", host_lab.remote_folder("jsub")], check=True)
    host_lab.hand_over()
    yield host_lab
    for path in host_lab.root.glob("runs/*/work/big"):
        path.unlink()
    subprocess.run(["umount", "--lazy", host_lab.root], check=True)


@pytest.mark.slow
@pytest.mark.parametrize("state", ["CANCELLED", "TIMEOUT"])
def test_a_job_that_fills_the_disk_still_ends(small_disk, state):
    lab = small_disk
    job = lab.submit("entrypoint: cat /dev/zero >big; echo $BASHPID >~/pid; "
                     "for i in {1..1000}; do cat /dev/zero >>big; sleep 0.2; done 2>/dev/null", "-s", "time=1")
    pid = until(lambda: (lab.home / "pid").exists() and (lab.home / "pid").read_text().strip())
    if state == "CANCELLED":
        lab.jsub("cancel", job["id"])
    assert lab.json("wait", status=None)[0]["state"] == state
    until(lambda: not Path(f"/proc/{pid}/cwd").exists())


@pytest.mark.slow
@pytest.mark.parametrize("kind, emptied", [("lab", "runs/*/state/record"), ("host_lab", "runs/*/state/record"),
                                           ("host_lab", "format"), ("host_lab", "live/*")])
@pytest.mark.parametrize("arguments", [[], ["--sweep", "n=1,2"]])
def test_an_emptied_file_hides_no_live_job(request, kind, emptied, arguments):
    lab = request.getfixturevalue(kind)
    job = lab.submit("entrypoint: sleep 600 $n", *arguments)
    lab.wait_for_state_of(job, "RUNNING")
    (path,) = lab.root.glob(emptied)
    path.write_text("")
    assert [(row["id"], row["state"]) for row in lab.json("ps") if row["workdir"]] == [(job["id"], "RUNNING")]
    assert [row["id"] for row in lab.json("cancel", "--all")] == [job["id"]]
    lab.wait_for_state_of(job, "CANCELLED")


def test_a_cache_without_its_empty_folders_still_serves(local_lab):
    local_lab.run("entrypoint: echo ran")
    subprocess.run(["find", local_lab.folder / "laptop/.cache", "-type", "d", "-empty", "-delete"], check=True)
    assert local_lab.run() == "ran\n"


@pytest.mark.slow
def test_a_submit_that_queued_no_job_leaves_nothing_for_good(lab):
    lab.wrap("sbatch", "cat ~/answer >&2; exit 1")
    lab.remote_write({"answer": "sbatch: error: Batch job submission failed: Invalid account"})
    lab.refused("entrypoint: ls")
    assert list((lab.root / "runs").iterdir()) == []
    lab.remote_write({"answer": "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation"})
    lab.refused()
    lab.jsub("clean", "--yes")
    assert list((lab.root / "runs").iterdir()) == []


def first_line(child):
    until(lambda: select.select([child.stdout], [], [], 0)[0], "the command's output")
    return child.stdout.readline()


@pytest.mark.slow
def test_commands_work_beside_many_runs(host_lab):
    lab = host_lab
    runs = [lab.start("run", "--", "sh", "-c", "sleep 2; echo in; sleep 600", stdin=subprocess.PIPE) for _ in range(6)]
    assert [first_line(run) for run in runs] == ["in\n"] * 6
    assert len(lab.json("ps")) == len(lab.json("cancel", "--all")) == 6


@pytest.mark.slow
@pytest.mark.parametrize("count, logins", [(6, 0), (10, 1)])
def test_commands_work_beside_many_tunnels(host_lab, count, logins):
    lab = host_lab
    job, port = start_server(lab)
    before = lab.logins()
    for _ in range(count):
        assert first_line(lab.start("forward", job, port)).startswith("http://")
    assert "up" in lab.jsub("logs").stdout and "up" in first_line(lab.start("logs", "-f"))
    assert lab.logins() == before + logins


@pytest.mark.slow
def test_a_sweep_with_too_many_values_is_refused_in_little_memory(laptop):
    keys = "".join(f"  k{i}: 1\n" for i in range(1000))
    laptop.write({"jsub.yaml": f"entrypoint: echo $i\nsweep:\n  i: 1..100000\n{keys}"})
    said = laptop.jsub("submit", "--dry-run", status=2,
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CPU, (20, 20))).stderr
    assert re.search(r"jsub.yaml:\d+:.* more than 100 keys", said)


@pytest.mark.slow
def test_term_ends_work_that_never_waits(laptop):
    laptop.write({"jsub.yaml": "entrypoint: ls\nenvironment: {container: image.sif}", "image.sif": ""})
    os.truncate(laptop.project / "image.sif", 1 << 40)
    child = laptop.start("submit", "--dry-run")
    until(lambda: "image.sif" in subprocess.getoutput(f"ls -l /proc/{child.pid}/fd"))
    child.terminate()
    assert child.wait(laptop.timeout) == 130


@pytest.mark.slow
def test_logs_beyond_one_command_lines_length_are_all_shown(local_lab):
    lab = local_lab
    lab.wrap("stat", '(($(echo "$*" | wc -c) < 40000)) || { echo "Argument list too long" >&2; exit 126; }; $real "$@"')
    folder = "/".join(["d" * 200] * 15)
    log = lab.run(f"entrypoint: echo $n\njob: {{general: [output={folder}/%j]}}", "--sweep", "n=1..20")
    assert len(log.splitlines()) == 20


def test_a_failed_command_is_an_error_and_not_an_empty_answer(host_lab):
    lab = host_lab
    job = lab.submit("entrypoint: echo ran | tee made")
    lab.jsub("wait")
    Path(job["log"]).chmod(0)
    assert "Permission denied" in lab.jsub("logs", "-f", status=1).stderr
    Path(job["log"]).chmod(0o600)
    lab.root.chmod(0)
    for command in [["ps"], ["cat", "slurm_log/a"]]:
        assert "Permission denied" in lab.jsub(*command, status=1).stderr
    lab.root.chmod(0o700)
    lab.wrap("stat", "echo 'Input/output error' >&2; exit 1")
    for command in [["logs", "-f"], ["ls"], ["download", "-j", job["id"]]]:
        assert lab.jsub(*command, status=1).stdout == ""
