import json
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
# It has a second thread, as any program that imports NumPy does.
DRIVER = """
    import subprocess, threading
    threading.Thread(target=threading.Event().wait, daemon=True).start()
    try:
        subprocess.run(["python3", "work.py"])
        print("evaluated")
    finally:
        print("copied")
    """


def check_logs(lab, ways):
    jobs = {way: lab.submit(f"entrypoint: {way}\njob: {{{RESUME % (1, '')}}}") for way in ways}
    assert {way: lines_of(lab, job) for way, job in jobs.items()} == ways


def test_the_signal_comes_once_under_each_launcher_and_the_job_goes_on_from_that_item(lab):
    lab.write({"sub/work.py": RESUMABLE, "sub/launcher.py": LAUNCHER,
               "sub/wrapper.sh": "trap true EXIT; python3 work.py; true"})
    ways = {("srun", ", ntasks=2", "python3 work.py | cat"): 2, ("node", "", "python3 launcher.py 2>/dev/null"): 2,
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
               "reads.sh": "trap 'sh -c \"sleep 0.5; ls saved\"' EXIT; output=$(python3 loud.py); echo $output",
               "loops.sh": "while read -r _; do python3 work.py; echo evaluated; done < <(echo)",
               "driver.py": DRIVER,
               "Makefile": "all:\n\t@python3 work.py\n\t@echo evaluated".encode(),
               "dies.sh": "[ -e seen ] || { touch seen; sleep 600; }; echo evaluated"})
    once = ["signals 1", "finished", "evaluated"]
    ways = {"python3 work.py && echo evaluated": once, "python3 work.py | grep i; echo evaluated": once,
            "timeout 600 sh plain.sh": once, "bash loops.sh": once, "make -s": once,
            "python3 driver.py 2>/dev/null": ["signals 1", "copied", "finished", "evaluated", "copied"],
            "bash dies.sh": ["evaluated"], "output=$(python3 loud.py | tail -1); echo $output": ["finished"],
            "bash reads.sh": ["saved", "finished", "saved"], "echo | xargs python3 work.py; echo evaluated": once,
            "bash cleans.sh": ["signals 1", "saved", "finished", "evaluated", "saved"],
            "bash traps.sh": ["signals 1", "trapped", "finished", "evaluated"]}
    check_logs(lab, ways)


def test_a_scripts_traps_work_as_its_author_expects(lab):
    lab.write({"work.py": RESUMABLE, "poll.py": "import os, time\nwhile not os.path.exists('stop'): time.sleep(0.1)",
               "status.sh": "set -e; trap 'echo status $?' EXIT; python3 work.py", "lib.sh": "trap 'touch stop' USR1",
               "sources.sh": "trap : EXIT; ls stop 2>&- && exit; . ./lib.sh; python3 poll.py & wait; wait; echo waited",
               "lines.sh": "trap : EXIT; trap '\n  echo trapped; exit\n' TERM SIGUSR1\npython3 work.py",
               "comment.sh": "trap : EXIT\n# trap : USR1\n[ $? = 0 ]\npython3 work.py bootstrap a USR1 || echo failed",
               "piped.sh": "set -e; trap 'exit $?' EXIT; python3 work.py | cat; echo evaluated",
               "waits.sh": "set -e; trap 'exit $?' EXIT; python3 work.py & wait; echo evaluated"})
    once = ["signals 1", "finished", "evaluated"]
    check_logs(lab, {"bash status.sh": ["signals 1", "status 3", "finished", "status 0"],
                     "bash sources.sh": ["waited", "stop"], "bash lines.sh": ["signals 1", "trapped", "finished"],
                     "bash comment.sh": once[:2], "bash piped.sh": once, "bash waits.sh": once})


WORK = "if [ -e seen ]; then echo again; else touch seen; echo ready; sleep 600; fi"
LATE_WORK = f"{{ until [ -e late ]; do sleep 0.1; done; {WORK}; }}"
# It is slow to start and to end.
SERVER = "trap 'sleep 1; exit' TERM; sleep 0.5; touch up.$SLURM_RESTART_COUNT; while :; do sleep 0.1; done"
BACKGROUND_WAYS = {
    "monitor": (["sleep 600 &", "echo once", WORK, "kill $!"], ["once", "ready", "again"]),
    "trap": (["set -eu", "sleep 600 & PID=$!", 'trap "true; kill $PID 2>&-" EXIT', "echo once", WORK],
             ["once", "ready", "again"]),
    "work": ([f"{LATE_WORK} &", "PID=$!", "echo once", "touch late; wait $PID"], ["once", "ready", "again"]),
    "function": ([f"start() {{ {LATE_WORK} & pids+=($!); }}", "start", "touch late; wait ${pids[@]}",
                  "echo ${#pids[@]}"], ["ready", "again", "1"]),
    "server": (["sh server.sh &", "until [ -e up.$SLURM_RESTART_COUNT ]; do sleep 0.1; done", "echo once",
                f"[ -e up.$SLURM_RESTART_COUNT ] && {WORK}"], ["once", "ready", "again"]),
    "killed": (["sh server.sh & PID=$!", "until [ -e up.$SLURM_RESTART_COUNT ]; do sleep 0.1; done", "kill $PID",
                f"wait; {WORK}"], ["ready", "again"])}


@pytest.mark.parametrize("way", BACKGROUND_WAYS)
def test_a_program_that_was_in_the_background_is_started_again(local_lab, way):
    items, log = BACKGROUND_WAYS[way]
    local_lab.write({"server.sh": SERVER})
    job = local_lab.submit(f"entrypoint: {json.dumps(items)}\njob: {{resume: true}}")
    local_lab.wait_for_log(job, "ready")
    local_lab.jsub("requeue", job["id"])
    assert [line for line in lines_of(local_lab, job) if line != "Terminated"] == log


def test_the_signal_comes_once_in_a_container(container_lab, registry):
    container_lab.write({"work.sh": "[ -e saved ] && echo finished && exit; trap 'echo signal; touch saved' USR1\n"
                                    "until [ -e saved ]; do sleep 0.1; done; sleep 1"})
    job = container_lab.submit("entrypoint: [sleep 600 & PID=$!, echo before &, wait $!; WORD=after, sh work.sh,\n"
                               "  kill $PID && echo $WORD]\n"
                               f"job: {{resume: {{grace: {GRACE}}}, general: time=1}}\n"
                               f"environment: {{container: '{registry.push('resume')}'}}")
    assert lines_of(container_lab, job) == ["before", "signal", "finished", "after"]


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


@pytest.mark.parametrize("options, tasks", [("", 1), (", no-requeue", 1), (", no-requeue, ntasks=2", 2)])
def test_a_program_that_outlasts_the_grace_gets_a_term_and_its_attempt_waits(lab, options, tasks):
    lab.timeout = 300
    lab.write({"work.py": RESUMABLE.replace("signal.signal(signal.SIGUSR1,",
                                            "signal.signal(signal.SIGUSR1, lambda *_: None)\n"
                                            "    signal.signal(signal.SIGTERM,")})
    job = lab.submit(f"entrypoint: python3 work.py\njob: {{{RESUME % (1, options)}}}")
    assert lines_of(lab, job) == ["signals 1"] * tasks + ["finished"] * tasks
    assert "TIME LIMIT" not in Path(job["log"]).read_text()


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
