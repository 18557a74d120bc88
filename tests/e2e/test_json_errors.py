"""Under --json, a program can tell jsub's own failure from the job's."""

import json
import re
import signal
from pathlib import Path

import pytest
from harness import until


def error_in(text):
    error = json.loads(text)["error"]
    assert set(error) == {"code", "message", "hint"}
    return error


@pytest.mark.parametrize("words, status, code, said", [
    (["ps", "--jsno"], 2, "usage", "has no option --jsno"),
    (["submit"], 2, "usage", "there is no jsub.yaml"),
    (["logs"], 2, "usage", "has no option --json"),
    (["ps", "812"], 1, "not-found", "you have no job 812"),
    (["ls", "absent"], 1, "not-found", "absent")])
def test_a_failure_is_an_object_on_stdout(local_lab, words, status, code, said):
    result = local_lab.jsub(*words, "--json", status=status)
    error = error_in(result.stdout)
    assert error["code"] == code and said in error["message"]
    assert result.stderr == f"jsub: {error['message']}\n{error['hint']}\n"


def test_an_unreachable_host_has_its_own_code(laptop):
    result = laptop.jsub("init", "127.0.0.1", "-p", "1", "-F", "/dev/null", "--json", status=3)
    assert error_in(result.stdout)["code"] == "unreachable"


def test_a_setting_with_no_value_is_not_found(local_lab):
    result = local_lab.jsub("config", "get", "dataset_dir", "--json", status=1)
    assert json.loads(result.stdout) is None and error_in(result.stderr.splitlines()[-1])["code"] == "not-found"


@pytest.mark.slow
def test_a_submit_while_slurm_is_down_is_not_a_rejection(lab):
    conf = (lab.cluster.folder / "slurm.conf").read_text()
    lab.remote_write({"down.conf": re.sub(r"SlurmctldPort=\d+", "SlurmctldPort=1", conf) + "MessageTimeout=1\n"})
    lab.write({"jsub.yaml": "entrypoint: ls"})
    lab.jsub("config", "set", "setup", "export SLURM_CONF=~/down.conf")
    assert error_in(lab.jsub("submit", "--json", status=1).stdout)["code"] == "no-answer"


def test_a_job_that_fails_is_no_error_of_jsubs(local_lab):
    local_lab.write({"jsub.yaml": "entrypoint: exit 2"})
    result = local_lab.jsub("submit", "-f", "--json", status=2)
    assert "error" not in json.loads(result.stdout) and '{"error"' not in result.stderr


def test_a_programs_own_json_flag_is_not_jsubs(laptop):
    assert laptop.jsub("submit", "--", "--json", status=2).stdout == ""


def test_after_a_result_the_error_is_the_last_line_of_stderr(lab):
    lab.write({"jsub.yaml": "entrypoint: ls\njob: {general: [time=30-0]}"})
    result = lab.jsub("check", "--json", status=1)
    assert json.loads(result.stdout)["can_start"] is False
    assert error_in(result.stderr.splitlines()[-1])["code"] == "rejected"
    assert error_in(lab.jsub("submit", "--json", status=1).stdout)["code"] == "rejected"


@pytest.fixture
def stalled(local_lab):
    """A user of `local`, and of a cluster `slow` whose login never ends."""
    lab = local_lab
    lab.remote_write({"bin/ssh": '#!/bin/sh\ncase "$*" in *-G*) exit ;; esac\ntouch ~/logging-in\nexec sleep 600\n'})
    config = lab.home / ".config/jsub/config.yaml"
    config.write_text(config.read_text() + "clusters:\n  slow: {host: slow, found: {home: /home/a, account: a}}\n")
    return lab


def test_a_wrong_id_on_one_cluster_does_not_wait_for_another(stalled):
    assert error_in(stalled.jsub("ps", "local:99", "slow:1", "--json", status=1).stdout)["code"] == "not-found"


@pytest.mark.parametrize("jobs", [["slow:1"], ["slow:1", "local:1"]])
def test_ctrl_c_reaches_a_command_that_waits_for_anothers_login(stalled, jobs):
    first = stalled.start("ps", "slow:1")
    until((stalled.home / "logging-in").exists)
    waiter = stalled.start("wait", *jobs, "--json")
    until(lambda: any(str(path.resolve()).endswith(".lock") for path in Path(f"/proc/{waiter.pid}/fd").iterdir()))
    for child in (waiter, first):
        child.send_signal(signal.SIGINT)
        assert child.wait() == 130
    assert error_in(waiter.stdout.read())["code"] == "interrupted"
