import shlex
from pathlib import Path

import pytest
from harness import until

# With too little memory, it waits until Slurm notices. With more, it ends.
OUT_OF_MEMORY = """
    entrypoint: python3 -c 'import time; a = b"x" * (300 << 20); time.sleep(600 * ('$SLURM_MEM_PER_NODE' == 100))'
    job: {general: mem=100M}
    """


def waits(lab, reason, *settings):
    job = lab.submit(None, *settings)
    until(lambda: lab.cluster.field(job["id"], "Reason") == reason, reason)
    return lab.json("why", job["id"])


@pytest.mark.slow
def test_jobs_that_wait(lab):
    running = lab.submit("entrypoint: sleep 600", "-s", "qos=short", "-s", "gres=gpu:v100:1", "-s", "time=60")
    lab.wait_for_state(running["id"], "RUNNING")
    assert "neither waits nor has failed" in lab.jsub("why").stdout

    capped = waits(lab, "QOSMaxGRESPerUser", "-s", "qos=short", "-s", "gres=gpu:1")
    assert capped["outlook"] == "later" and "your running jobs" in capped["explanation"]
    first = waits(lab, "Resources", "-s", "gres=gpu:v100:4")
    assert (first["outlook"], first["place"]) == ("later", 1) and first["factors"]["size"] > 0
    assert 0 <= first["fair_share"] <= 1 and first["priority"] == int(lab.cluster.field(first["id"], "PriorityLong"))
    assert waits(lab, "Priority", "-s", "gres=gpu:v100:4", "-s", "nice=100")["place"] == 2
    assert f"afterok:{running['id']}" in waits(lab, "Dependency", "--after", running["id"])["explanation"]
    timed = waits(lab, "BeginTime", "-s", "begin=2037-01-02T12:00")
    assert timed["estimated_start"].startswith("2037-01-0") and timed["place"] is None

    held = waits(lab, "JobHeldUser", "-s", "hold")
    assert (held["outlook"], held["command"]) == ("blocked", f"jsub release {held['id']}")
    assert "jsub -C lab release" in lab.jsub("why", "-C", "lab").stdout and lab.calls("why") == 1
    follower = lab.start("logs", "-f")
    assert "you have held it" in follower.stderr.readline()


@pytest.mark.slow
def test_never_is_told_from_later_also_for_a_job_of_another_tool(lab):
    def sbatch(*options):
        return lab.cluster.run("sbatch", "--parsable", "-o", "/dev/null", "--wrap", "true", *options).strip()

    for options, limit in [(["-q", "short", "--gres=gpu:2"], "allows 1 GPU per user"), (["-t", "3-0"], "2 days")]:
        found = lab.json("why", sbatch(*options))
        assert found["outlook"] == "never" and limit in found["explanation"]

    job = lab.submit("entrypoint: echo ran", "-s", "time=1-0", "-s", "hold")
    with lab.cluster.changed("scontrol update partition=cpu maxtime=60", "scontrol update partition=cpu maxtime=2-0"):
        cancel, rerun = lab.json("why")["command"].split(" && ")
        assert cancel == f"jsub cancel {job['id']}" and lab.jsub(*rerun.split()[1:], "-f").stdout == "ran\n"


@pytest.mark.slow
def test_out_of_memory_is_read_from_the_log_and_the_command_fixes_it(bare_lab):
    bare_lab.write({"jsub.yaml": OUT_OF_MEMORY})
    said = bare_lab.jsub("submit", "-f", status=137).stderr
    found = bare_lab.json("why")
    assert (found["state"], found["cause"]) == ("FAILED", "host-memory")
    assert any("exceeded memory limit" in line for line in found["lines"]) and found["command"] in said
    bare_lab.jsub(*shlex.split(found["command"])[1:], "-f")


@pytest.mark.slow
def test_a_lost_node(lab):
    job = lab.submit("entrypoint: echo up; sleep 600", "-s", "nodelist=node2", "-s", "no-requeue")
    lab.wait_for_log(job, "up")
    with lab.cluster.changed("scontrol update nodename=node2 state=down reason=fans",
                             "scontrol update nodename=node2 state=resume"):
        lab.jsub("wait", status=None)
        found = lab.json("why")
    assert (found["state"], found["cause"]) == ("NODE_FAIL", "node-failure")
    assert found["command"] == f"jsub rerun {job['id']} -s exclude=node2 -s nodelist="
    until(lambda: lab.cluster.run("sinfo", "-h", "-n", "node2", "-p", "cpu", "-o", "%T") == "idle\n")
    again = lab.json(*shlex.split(found["command"])[1:])
    lab.wait_for_ps(again, state="RUNNING")
    assert lab.cluster.field(again["id"], "NodeList") == "node1"


@pytest.mark.slow
def test_failures_that_the_log_shows(lab):
    lab.remote_folder("modules")
    for job_file, cause, line, command in [
            ("entrypoint: python3 -c 'import sklearn.svm'", "missing-import", "No module named", "add scikit-learn"),
            ("entrypoint: pyhton a.py\njob: {general: error=err}", "missing-command", "pyhton: command not", "run"),
            ("entrypoint: ls\njob: {module: cuda/99}", "missing-module", "cuda/99", "module avail"),
            ("entrypoint: cp /etc/passwd /dev/full", "quota", "No space left", "clean"),
            ("entrypoint: printf 'odd\\033[2J'; exit 3", "unknown", "odd\\x1b[2J", "logs")]:
        lab.run(job_file, status=None)
        found = lab.json("why")
        assert found["cause"] == cause and line in "\n".join(found["lines"]) and command in found["command"]


@pytest.mark.slow
def test_a_sweep_is_explained_by_a_cell_that_failed(lab):
    job = lab.submit("entrypoint: python3 -c \"import $name\"", "--sweep", "name=os,absent,sys")
    lab.jsub("wait", status=1)
    assert [lab.json("why")[key] for key in ["id", "cause"]] == [f"{job['id']}_1", "missing-import"]
    assert lab.json("why", f"{job['id']}_2")["cause"] is None


@pytest.mark.slow
@pytest.mark.first
def test_out_of_time_is_judged_by_state(lab):
    job = lab.submit("entrypoint: trap 'exit 0' TERM; sleep 600 & wait", "-s", "time=1")
    lab.timeout = 300
    lab.jsub("wait", status=None)
    lab.cluster.control("forget")
    found = lab.json("why")
    assert (found["state"], found["cause"]) == ("TIMEOUT", "time-limit")
    assert found["command"] == f"jsub rerun {job['id']} --continue -s time=5:00"


@pytest.mark.slow
def test_a_traceback_names_its_error_and_not_one_that_was_survived(lab):
    lab.write({"train.py": """
        import json
        try:
            import apex
        except ImportError as error:
            print(error, flush=True)
        json.loads("not a MemoryError")
        """})
    said = lab.run("entrypoint: python3 train.py", status=1)
    found = lab.json("why")
    assert "No module named 'apex'" in said and found["cause"] == "exception"
    assert found["explanation"] == "The program raised json.decoder.JSONDecodeError in train.py, line 6."
    assert found["lines"][-1] in said and "json.loads" in found["lines"][-2]


@pytest.mark.slow
@pytest.mark.parametrize("limit, program", [("-v 900000", "bytearray(10**9)"),
                                            ("-n 200", "[open('/dev/null') for _ in range(300)]"),
                                            ("-t 2", "while time.process_time() < 3: pass")],
                         ids=["memory", "files", "time"])
def test_a_limit_of_the_login_shell_is_named_and_the_command_lifts_it(bare_lab, limit, program):
    lab = bare_lab
    lab.remote_write({".bash_profile": f"ulimit -c 0 {limit}"})
    lab.write({"main.py": f"import time\n{program}"})
    lab.run("entrypoint: python3 main.py\njob: {general: mem=4G}", status=None)
    found = lab.json("why")
    assert found["cause"] == "ulimit" and f"`ulimit {limit}`" in found["explanation"]
    lab.jsub(*shlex.split(found["command"])[1:], "-f")


@pytest.mark.slow
@pytest.mark.parametrize("mode", [0o000, 0o500], ids=["unseen", "read-only"])
def test_a_root_that_the_node_cannot_use(lab, mode):
    job = lab.submit("entrypoint: echo ran", "-s", "hold")
    folders = [lab.userdir / "slurm_log", Path(job["workdir"]).parent]
    for folder in folders:
        folder.chmod(mode)
    lab.cluster.run("scontrol", "release", job["id"])
    lab.wait_for_state(job["id"], "FAILED")
    for folder in folders:
        folder.chmod(0o700)
    found = lab.json("why")
    assert (found["cause"], found["command"]) == ("unreachable-root", "jsub config set root DIR")
    node = lab.cluster.field(job["id"], "NodeList")
    assert f"{node} probably cannot see or write {lab.root}." in found["explanation"]


@pytest.mark.slow
def test_a_full_disk_that_the_log_is_on(lab):
    lab.run("entrypoint: echo epoch 1; echo epoch 2 >/dev/full 2>&1", status=1)
    assert lab.json("why")["cause"] == "unknown"
    lab.wrap("dd", '$real "$@" of=/dev/full')
    lab.jsub("config", "set", "setup", "PATH=~/wrappers:$PATH")
    found = lab.json("why")
    assert (found["cause"], found["command"]) == ("quota", "jsub clean") and str(lab.userdir) in found["explanation"]
    assert not list(lab.root.rglob(".jsub-*"))


@pytest.mark.slow
def test_no_rerun_is_proposed_that_would_be_refused(lab):
    def check_refused(job, words, *flags):
        found = lab.json("why", job["id"])
        assert not (found["command"] or "").startswith("jsub rerun") and words in found["explanation"]
        lab.jsub("rerun", job["id"], *flags, status=1)

    first = lab.submit("entrypoint: 'true'", "-s", "hold")
    second = lab.submit(None, "--after", first["id"])
    lab.jsub("cancel", second["id"], first["id"])
    check_refused(second, f"job {first['id']} ended as CANCELLED")

    sweep = lab.submit("entrypoint: echo $n", "--sweep", "n=1,2", "-s", "hold")
    lab.jsub("cancel", sweep["id"])
    lab.jsub(*lab.json("why", sweep["id"])["command"].split()[1:], "-f")
    check_refused(sweep, "have been run again", "--failed")

    assert lab.json("why", first["id"])["command"] == f"jsub rerun {first['id']}"
    for archive in (lab.root / "packs").glob("*.tar.gz"):
        archive.unlink()
    check_refused(first, "Its code is no longer whole")
