import re
from pathlib import Path

import pytest
from harness import copy_example, until
from harness.programs import GRACE, RESUMABLE, lines_of

pytestmark = pytest.mark.slow

RESUME = f"resume: {{times: %d, grace: {GRACE}}}, general: [time=1%s]"
# Starts two workers and, like torchrun, would die of the signal.
LAUNCHER = """
    import os, subprocess, sys
    workers = [subprocess.Popen([sys.executable, "work.py"], env=os.environ | {"RANK": rank}) for rank in "01"]
    sys.exit(max(worker.wait() for worker in workers))
    """


def test_the_signal_comes_once_under_each_launcher_and_the_job_goes_on_from_that_item(lab):
    lab.write({"sub/work.py": RESUMABLE, "sub/launcher.py": LAUNCHER,
               "sub/wrapper.sh": "trap true EXIT; python3 work.py; true"})
    ways = {("srun", ", ntasks=2", "python3 work.py | cat"): 2, ("node", "", "python3 launcher.py"): 2,
            ("none", "", "bash wrapper.sh"): 1,
            ("none", ", ntasks=2", "srun sh -c 'RANK=$SLURM_PROCID exec python3 work.py'"): 2}
    jobs = {}
    for (launcher, options, command), programs in ways.items():
        job = lab.submit(f"entrypoint:\n- true; cd sub && echo before | tee -a seen\n- A=$(wc -l <seen)\n"
                         f"- echo >>seen; echo >>seen\n- {command}\n- test $A -le 4 && echo after kept\n"
                         f"job: {{launcher: {launcher}, {RESUME % (2, options)}}}")
        jobs[job["id"]] = (2 if launcher == "srun" else 1, programs)
    for id, (tasks, programs) in jobs.items():
        assert sorted(lines_of(lab, {"id": id})) == sorted(
            ["before", "after kept"] * tasks + ["signals 1", "finished"] * programs)


def test_a_script_does_not_go_on_after_a_program_that_saves_and_exits_0(lab):
    lab.write({"work.py": RESUMABLE.replace("exit(3)", "exit(0)"),
               "loud.py": RESUMABLE.replace("time.sleep(1)", "print('x' * 100_000)"),
               "plain.sh": "python3 work.py | tee log; echo evaluated",
               "cleans.sh": "trap 'ls saved' EXIT INT TERM; python3 work.py && echo evaluated",
               "traps.sh": "trap : EXIT; trap 'echo trapped; exit' USR1; python3 work.py & wait; echo evaluated",
               "reads.sh": "output=$(python3 loud.py); sleep 3; echo $output",
               "driver.py": "import subprocess\nsubprocess.run(['python3', 'work.py'])\nprint('evaluated')",
               "Makefile": "all:\n\t@python3 work.py\n\t@echo evaluated".encode(),
               "dies.sh": "[ -e seen ] || { touch seen; sleep 600; }; echo evaluated"})
    once = ["signals 1", "finished", "evaluated"]
    ways = {"python3 work.py && echo evaluated": once, "python3 work.py | grep i; echo evaluated": once,
            "timeout 600 sh plain.sh": once, "python3 driver.py": once, "make -s": once,
            "bash dies.sh": ["evaluated"],
            "\n- python3 work.py &\n- PID=$!\n- true\n- wait $PID\n- echo evaluated": once,
            "bash reads.sh": ["finished"], "echo | xargs python3 work.py; echo evaluated": once,
            "bash cleans.sh": ["signals 1", "saved", "finished", "evaluated", "saved"],
            "bash traps.sh": ["signals 1", "trapped", "finished", "evaluated"]}
    jobs = {way: lab.submit(f"entrypoint: {way}\njob: {{{RESUME % (1, '')}}}") for way in ways}
    for way, job in jobs.items():
        assert lines_of(lab, job) == ways[way], way


def test_the_signal_comes_once_in_a_container(container_lab, registry):
    container_lab.write({"work.sh": "[ -e saved ] && echo finished && exit; trap 'echo signal; touch saved' USR1\n"
                                    "until [ -e saved ]; do sleep 0.1; done; sleep 1"})
    job = container_lab.submit("entrypoint: [true; WORD=after, sh work.sh, echo $WORD]\n"
                               f"job: {{resume: {{grace: {GRACE}}}, general: time=1}}\n"
                               f"environment: {{container: '{registry.push('resume')}'}}")
    assert lines_of(container_lab, job) == ["signal", "finished", "after"]


def test_a_job_that_may_not_requeue_submits_its_successor(lab):
    lab.write({"work.py": RESUMABLE})
    job_file = f"entrypoint: python3 work.py\njob: {{{RESUME % (2, ', no-requeue')}}}"
    plain, sweep = lab.submit(job_file), lab.submit(None, "--sweep", "n=1,2", "--sweep-as", "env")
    dependent = lab.submit("entrypoint: ls $JSUB_AFTER_WORKDIR/saved", "--after", plain["id"], "--after", sweep["id"])
    for job in [plain, {"id": sweep["id"] + "_1"}]:
        assert lines_of(lab, job) == ["signals 1", "finished"]
    lab.jsub("wait", sweep["id"], dependent["id"])
    assert lab.ps(plain)["slurm_id"] != plain["id"]


def test_what_is_not_resumed(lab):
    job_file = f"entrypoint: %s\njob: {{{RESUME % (1, '')}}}"
    crashed, endless = lab.submit(job_file % "exit 7"), lab.submit(job_file % "echo working; sleep 600")
    cancelled = lab.submit(job_file % "trap 'echo signal' USR1; while true; do sleep 0.1; done")
    lab.wait_for_log(cancelled, "signal")
    lab.jsub("cancel", cancelled["id"])
    lab.jsub("wait", crashed["id"], status=7)
    assert lines_of(lab, endless, status=1).count("working") == 2
    assert "used all 1" in Path(endless["log"]).read_text()
    assert [(lab.ps(job)["state"], lab.ps(job)["restarts"]) for job in (crashed, endless, cancelled)] == [
        ("FAILED", 0), ("FAILED", 1), ("CANCELLED", 0)]
    assert "grace" in lab.refused("entrypoint: ls\njob: {resume: true, general: time=2}", status=2)


def test_a_preempted_job_goes_on_from_the_interrupted_item(lab):
    job = lab.submit("entrypoint:\n- echo before\n- test -e seen || { touch seen; echo ready; sleep 600; }\n"
                     "- echo after\njob: {resume: true}")
    lab.wait_for_log(job, "ready")
    lab.cluster.run("scontrol", "requeue", job["id"])
    assert [line for line in lines_of(lab, job) if line != "Terminated"] == ["before", "ready", "after"]


def test_a_later_attempt_has_the_shells_whole_state(local_lab):
    local_lab.write({"jsub.yaml": """
        entrypoint: |
          { LR=0.4; FLAGS=(--amp 'a b'); shift; unset LANG; show() { printf '[%s]' "$@"; }; set -eu; true; }
          test -e seen || { touch seen; echo ready; sleep 600; }
          show $LR "${FLAGS[@]}" "$@" ${LANG-none} $SLURM_RESTART_COUNT; echo; false; echo never
        job: {resume: true}
        """})
    job = {"id": local_lab.jsub("submit", "--", "one", "two").stdout.strip()}
    until(lambda: "ready" in local_lab.jsub("logs").stdout)
    local_lab.jsub("requeue")
    assert lines_of(local_lab, job, status=1)[-1] == "[0.4][--amp][a b][two][none][1]"


def test_a_program_that_ignores_the_signal_is_resumed_before_the_limit(lab):
    lab.timeout = 300
    job = lab.submit("entrypoint: test -e seen && echo again && exit; touch seen; trap '' USR1; sleep 600\n"
                     f"job: {{{RESUME % (1, '')}}}")
    assert "again" in lines_of(lab, job)


@pytest.mark.parametrize("options", ["", ", no-requeue"])
def test_a_program_that_outlasts_the_grace_gets_a_term_and_its_attempt_waits(lab, options):
    lab.timeout = 300
    lab.write({"work.py": RESUMABLE.replace("signal.signal(signal.SIGUSR1,",
                                            "signal.signal(signal.SIGUSR1, lambda *_: None)\n"
                                            "    signal.signal(signal.SIGTERM,")})
    job = lab.submit(f"entrypoint: python3 work.py\njob: {{{RESUME % (1, options)}}}")
    assert lines_of(lab, job) == ["signals 1", "finished"]


def test_no_program_of_an_attempt_lives_into_the_next(lab):
    lab.write({"wrapper.sh": "trap 'echo cleanup' EXIT\npython3 work.py\n", "work.py": """
        import fcntl, os, time
        lock = open("lock" + os.environ.get("RANK", ""), "w")
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if "SLURM_RESTART_COUNT" not in os.environ:
            time.sleep(300)
        """})
    jobs = [lab.submit(f"entrypoint: {command}\njob: {{{RESUME % (1, options)}}}")
            for command in ("python3 work.py", "bash wrapper.sh") for options in ("", ", ntasks=2")]
    for job in jobs:
        log = lab.jsub("logs", "-f", job["id"]).stdout
        assert "attempt 2" in log and "Timed out waiting" not in log


def test_the_example_takes_three_slices_with_no_jsub_alive(lab):
    copy_example("resume", lab.project)
    job = lab.submit()
    lab.close_masters()
    assert all(child.poll() is not None for child in lab.children)
    until(lambda: lab.cluster.field(job["id"], "State") == "COMPLETED")
    log = lab.jsub("logs").stdout
    assert re.search(r"step 0\n.*saved.*attempt 2.*saved.*attempt 3.*finished\n", log, re.DOTALL)
