"""`check`, `nodes`, and the jobs that submit refuses because they could never start."""

import re
import shutil

import pytest
from harness import until

NEVER = [
    ("time=3-0", "3 days, and partition cpu allows 2 days", "-s partition=gpu"),
    ("time=8-0", "8 days, and partition cpu allows 2 days", "-s time=2-00:00:00"),
    ("qos=short time=4:00:00", "4 hours, and QoS short allows 3 hours", "-s qos=normal"),
    ("qos=short gpus=2 hold", "2 GPUs, and QoS short allows 1 GPU per user", "-s qos=normal"),
    ("time=0", "unlimited time, and partition cpu allows 2 days", "-s time=2-00:00:00"),
    ("gres=gpu:a10:1", "has none; it has a100, v100", "Ask for less"),
    ("nodes=3", "3 nodes, and partition cpu has 2 nodes", "Ask for less"),
    ("ntasks=100", "100 CPUs, and partition cpu has 64 CPUs", "Ask for less"),
    ("cpus-per-task=40", "40 CPUs on a node", "Ask for less"),
    ("gres=gpu:a100:1 nodes=2", "partition cpu has 1 a100 GPU|partition cpu has 1 node", "Ask for less"),
]


def flags(settings):
    return [word for setting in settings.split() for word in ["-s", setting]]


@pytest.mark.slow
def test_a_job_that_could_never_start_is_refused_in_one_call(lab):
    lab.write({"jsub.yaml": "entrypoint: ls"})
    for settings, limit, advice in NEVER:
        said = lab.refused(None, "-v", *flags(settings))
        assert re.search(limit, said) and advice in said and said.count("] calling ") == 1
    assert lab.new_jobs() == set()


@pytest.mark.slow
def test_a_job_that_only_has_to_wait_is_queued_in_one_call(lab):
    lab.submit("entrypoint: sleep 600", *flags("qos=short gpus=1"))
    with lab.cluster.changed("scontrol update nodename=node2 state=drain reason=fans",
                             "scontrol update nodename=node2 state=resume"):
        for settings in ["qos=short gpus=1 time=3:00:00", "nodes=2", "gres=gpu:a100:4", "time=3-0 partition=cpu,gpu",
                         "time=9-0 time-min=10", "nodes=1-8", "ntasks=64 mem-per-cpu=4G"]:
            assert lab.calls("submit", *flags(settings)) == 1
        assert lab.json("check", "-s", "gres=gpu:a100:1")["can_start"]
    assert len(lab.new_jobs()) == 8


@pytest.mark.slow
def test_limits_that_have_changed_or_were_never_seen_count(lab):
    lab.write({"jsub.yaml": "entrypoint: ls\njob: {general: [hold, time=1-0]}"})
    with lab.cluster.changed("scontrol update partition=cpu maxtime=60", "scontrol update partition=cpu maxtime=2-0"):
        said = lab.refused(None, "-v")
        assert "allows 1 hour" in said and said.count("] calling ") == 1
        shutil.rmtree(lab.folder / "laptop/.cache")
        assert "allows 1 hour" in lab.refused()
    lab.submit()
    assert len(lab.new_jobs()) == 1


@pytest.mark.slow
def test_the_sites_variables_count(bare_lab):
    bare_lab.remote_write({".bash_profile": "export SBATCH_PARTITION=gpu"})
    bare_lab.submit("entrypoint: ls", *flags("hold time=3-0"))
    assert "partition gpu allows 7 days" in bare_lab.refused(None, *flags("time=8-0"))


def test_check_estimates_and_queues_nothing(lab):
    holder = lab.submit("entrypoint: sleep 600", *flags("gres=gpu:a100:4 time=2:00:00"))
    lab.wait_for_state(holder["id"], "RUNNING")
    assert "estimate, which is no promise: now" in lab.jsub("check").stdout and lab.calls("check") == 1
    assert re.search(r"gpu +in (2 hours|1 hour 59)", lab.jsub("check", "-s", "gres=gpu:a100:1").stdout)

    found = lab.json("check", "-s", "time=3-0", status=1)
    assert not found["can_start"] and found["estimated_start"] is None
    assert [(row["name"], row["can_start"], bool(row["estimated_start"])) for row in found["partitions"]] == [
        ("cpu", False, False), ("gpu", True, True)]
    assert "no partition 'gpuu'" in lab.jsub("check", "-s", "partition=gpuu", status=1).stderr
    assert lab.new_jobs() == {holder["id"]}


def test_nodes_agrees_with_slurm(either_lab):
    lab = either_lab
    for gres in ["gpu:v100:1", "gpu:a100:3"]:
        lab.wait_for_state(lab.submit("entrypoint: sleep 600", "-s", f"gres={gres}", "-s", "mem=2G")["id"], "RUNNING")

    def gpus():
        return {row["type"]: (row["free"], row["used"], row["total"]) for row in lab.json("nodes")["gpus"]}

    assert gpus() == {"v100": (3, 1, 4), "a100": (1, 3, 4)} and lab.calls("nodes", "-l") == 1
    found = lab.json("nodes")
    assert [(row["name"], row["time_limit"], row["cpus"]["free"]) for row in found["partitions"]] == [
        ("cpu", 2 * 86400, 62), ("gpu", 7 * 86400, 62)]
    assert found["nodes"][0]["memory_mib"]["used"] == 2048 and found["nodes"][0]["features"] == ["gpu_12gb"]
    assert [(row["name"], row["per_user"]) for row in found["qos"]] == (
        [("normal", {}), ("short", {"gres/gpu": 1})] if lab.cluster.accounting else [])
    assert sorted(row["resources"]["gres/gpu"] for row in lab.json("ps", "--everyone")) == [1, 3]
    with lab.cluster.changed("scontrol update nodename=node1 state=drain reason=fans",
                             "scontrol update nodename=node1 state=resume"):
        assert gpus() == {"v100": (0, 1, 4), "a100": (1, 3, 4)}
        assert re.search(r"node1 +draining .*\(fans\)", lab.jsub("nodes", "-l").stdout)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["nodes -l", "check", "ps --everyone", "why", "stats"])
def test_reports_fit_a_terminal_and_are_plain_in_a_pipe(lab, command):
    job_file = f"entrypoint: sleep 600\njob: {{name: {'训练' * 30}, general: [gres=gpu:4, nodes=2, time=90]}}"
    running = lab.submit(job_file)
    lab.submit()
    arguments = [*command.split(), *([running["id"]] if command == "stats" else [])]
    until(lambda: command != "stats" or lab.json("stats", running["id"])["nodes"])
    shown = lab.terminal(*arguments).finish()
    assert "\x1b[" in shown and "\x1b" not in lab.jsub(*arguments).stdout and lab.calls(*arguments, "--json") == 1
    rows = [row for row in re.sub(r"\x1b\[\d+m", "", shown).splitlines() if "  " in row]
    assert rows and max(len(row) + row.count("训") + row.count("练") for row in rows) <= 80


@pytest.mark.slow
def test_watch_redraws_in_place(lab):
    job = lab.submit("entrypoint: ls", "-s", "hold")
    terminal = lab.terminal("ps", "--watch", job["id"])
    terminal.expect("Ctrl-C ends")
    lab.jsub("cancel", job["id"])
    terminal.expect("CANCELLED")
    screen = "\n".join(terminal.screen())
    assert screen.count("STATE") == 1 and "PENDING" not in screen
    terminal.type("\x03")
    terminal.finish(130)
