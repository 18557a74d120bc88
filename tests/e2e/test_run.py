import os
import re
import signal
import subprocess
from functools import partial
from pathlib import Path

import pytest
from harness import JSUB, processes_with, until
from quirks import allow_logins
from relay import Relay

PROJECT = """
    entrypoint: echo up; sleep 600
    job:
      env: [GREETING=hello, TOKEN]
      setup: [export MADE=by-setup]
      general: [gres=gpu:1, chdir=src]
    """
SHOW = "echo $GREETING $TOKEN $MADE $CUDA_VISIBLE_DEVICES $SLURM_JOB_ID; cat word"


def only_job(lab):
    (job,) = until(lab.new_jobs)
    return job


def test_a_shell_on_a_terminal(lab):
    lab.write({"jsub.yaml": PROJECT, "src/word": "frozen\n"})
    terminal = lab.terminal("run", env={"TOKEN": "secret", "TERM": "xterm"})
    terminal.expect("[job ")
    terminal.type(SHOW + "\n")
    terminal.expect(f"hello secret by-setup 0 {only_job(lab)}\r\nfrozen")
    terminal.resize(100)
    terminal.type("until stty size | grep ' 10[0]'; do sleep 0.1; done\n")
    terminal.expect("24 100")
    terminal.type("sh -c 'echo $((6 * 7)); exec sleep 600'\n")
    terminal.expect("42\r\n")
    terminal.type("\x03")
    terminal.expect("^C")
    terminal.type("echo status $?\n")
    terminal.expect("status 130")
    terminal.type("exit 255\n")
    assert "lost the connection" not in terminal.finish(255)
    assert "went to your terminal" in lab.json("why")["explanation"]
    lab.jsub("wait", status=255)


@pytest.mark.slow
def test_a_command_in_a_pipe_in_a_folder_with_no_job_file(lab):
    lab.write({"a": "x"})
    data = bytes(range(256)) * 4000
    (lab.folder / "input").write_bytes(data)
    with open(lab.folder / "input") as given, open(lab.folder / "output", "w") as taken:
        result = lab.jsub("run", "--", "sh", "-c", 'cat a - ; echo "$0" >&2; exit 5', "$(x) 'y", status=5,
                          stdin=given, stdout=taken)
    assert (lab.folder / "output").read_bytes() == b"x" + data and "$(x) 'y\n" in result.stderr
    lab.jsub("wait", status=5)
    assert sorted(lab.jsub("run", "-s", "nodes=2", "--", "printenv", "RANK").stdout.split()) == ["0", "1"]
    assert lab.json("wait")[0]["state"] == "COMPLETED"
    with open("/dev/full", "w") as full:
        assert "No space left" in lab.jsub("run", "--", "echo", "lost", status=1, stdout=full).stderr
    assert "jsub run -- python" in lab.jsub("run", "python", status=2).stderr


@pytest.mark.slow
def test_entering_a_job_restores_its_variables_and_folder(lab):
    lab.write({"src/word": "frozen"})
    job = lab.submit(PROJECT, env={"TOKEN": "secret"})
    assert lab.jsub("run", "-j", job["id"], "--", "sh", "-c", SHOW).stdout == (
        f"hello secret by-setup 0 {job['id']}\nfrozen")
    assert lab.ps(job)["state"] == "RUNNING"
    lab.jsub("cancel", job["id"])
    lab.jsub("wait", status=None)
    assert "has ended" in lab.jsub("run", "-j", job["id"], status=1).stderr

    sweep = lab.submit("entrypoint: sleep 600 $lr", "--sweep", "lr=1,2")["id"]
    assert "Name one" in lab.jsub("run", "-j", sweep, status=2).stderr
    assert lab.jsub("run", "-j", f"{sweep}_1", "--", "printenv", "lr").stdout == "2\n"


@pytest.mark.slow
def test_a_command_runs_in_the_container(container_lab, registry):
    uri = registry.push("entered", {"origin": b"image"})
    container_lab.write({"jsub.yaml": f"entrypoint: ls\nenvironment: {{container: '{uri}'}}"})
    assert container_lab.jsub("run", "--", "cat", "/origin").stdout == "image"


@pytest.mark.slow
def test_a_kept_allocation_outlives_its_commands(lab):
    daemon = f"touch made; setsid -f env -i X={lab.home} sleep 600 >&- 2>&-"
    lab.jsub("run", "--keep", "-s", "ntasks=2", "--", "sh", "-c", daemon)
    find_daemon = partial(processes_with, f"X={lab.home}", lambda line: line.startswith("sleep 600"))
    until(lambda: not find_daemon(), "the end of the tasks' daemons")
    lab.jsub("run", "-j", only_job(lab), "--", "sh", "-c", daemon)
    client = lab.start("run", "-j", only_job(lab), "--", "sh", "-c", "ls; sleep 600")
    assert client.stdout.readline() == "made\n"
    client.kill()
    until(lambda: lab.cluster.run("squeue", "-h", "-s", "-o", "%j").split() == ["batch"], "the step's end")
    assert lab.cluster.field(only_job(lab), "State") == "RUNNING"
    assert find_daemon()
    lab.jsub("cancel", only_job(lab))
    until(lambda: not find_daemon(), "the daemon's end")


@pytest.mark.slow
@pytest.mark.parametrize("mode, loss", [("terminal", "cut"), ("terminal", "stall"), ("pipe", "cut"), ("pipe", "kill")])
def test_a_lost_connection_frees_the_allocation(lab, mode, loss):
    with Relay(lab.cluster.port) as relay:
        lab.route_through(relay)
        lab.jsub("config", "set", "timeout", "5")
        command = ["run", "--", "sh", "-c", "echo inside; sleep 600"]
        log = lab.cluster.folder / "log/sshd.log"
        if mode == "terminal":
            terminal = lab.terminal(*command)
            terminal.expect("inside")
            child = terminal.child
        else:
            child = lab.start(*command)
            assert child.stdout.readline() == "inside\n"
        if loss == "stall":
            until(lambda: " on pts" not in log.read_text().split("Starting session:")[-1], "the watchdog's session")
            terminal.type("there and back")
            terminal.expect("there and back")
        {"cut": relay.cut, "stall": relay.stall, "kill": child.kill}[loss]()
        lab.wait_for_state(only_job(lab), "CANCELLED")
        assert child.wait() == (-signal.SIGKILL if loss == "kill" else 3)


@pytest.mark.slow
def test_giving_up_while_it_waits_leaves_nothing_queued(lab):
    waiter = lab.start("run", "-s", "begin=now+1hour", "--", "true")
    until(lambda: "its begin time has not come" in waiter.stderr.readline())
    waiter.send_signal(signal.SIGINT)
    assert waiter.wait() == 130
    lab.wait_for_state(only_job(lab), "CANCELLED")


SAVER = (Path(__file__).parent / "programs/saver.py").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("kind, tasks, group", [("lab", 1, "same"), ("lab", 1, "own"), ("lab", 2, "own"),
                                                ("host_lab", 1, "own"), ("host_lab", 2, "own")])
def test_ctrl_c_in_a_pipe_lets_the_program_save(request, kind, tasks, group):
    lab = request.getfixturevalue(kind)
    lab.write({"main.py": SAVER, "jsub.yaml": f"entrypoint: date\njob: {{general: ntasks={tasks}}}"})
    child = lab.start("run", "--", "python3", "main.py", group)
    assert [child.stdout.readline() for _ in range(tasks)] == ["up\n"] * tasks
    os.killpg(child.pid, signal.SIGINT)
    assert child.stdout.readline() == "saving\n"
    (lab.home / "slow disk").touch()
    assert child.wait(lab.timeout) == (9 if tasks == 1 else 130)
    assert (lab.home / "saved").read_text() == "1"


ENTRIES = [("lab", "run"), ("lab", "ssh"), ("local_lab", "run")]


def without_questions(lab):
    """jsub ssh makes its offer only once."""
    allow_logins(lab).jsub("ssh", "--", "true")
    return lab


@pytest.mark.slow
@pytest.mark.parametrize("caller", ["script", "prompt"])
@pytest.mark.parametrize("kind, command", ENTRIES)
def test_ctrl_c_on_a_terminal_stops_the_callers_loop(request, kind, command, caller):
    lab = without_questions(request.getfixturevalue(kind))
    loop = f"for i in 1 2; do {JSUB} {command} -- sh -c 'echo up $0; exec sleep 600' $i; touch went-on; done"
    terminal = lab.terminal("--norc", *(["-c", loop] if caller == "script" else []), program="bash",
                            env={"PS1": "[status $?]"})
    if caller == "prompt":
        terminal.type(loop + "\n")
    terminal.expect("up 1")
    terminal.type("\x03")
    if caller == "prompt":
        terminal.expect("[status 130]")
        terminal.type("exit\n")
    terminal.finish(130)
    assert not (lab.project / "went-on").exists()


@pytest.mark.slow
@pytest.mark.parametrize("command", ["", "-- /bin/bash --norc"])
def test_a_shell_that_ends_after_ctrl_c_leaves_the_caller_running(local_lab, command):
    terminal = local_lab.terminal("-c", f"{JSUB} run {command}; echo status $?", program="bash")
    terminal.type("exit 130\n")
    assert "status 130" in terminal.finish()


@pytest.mark.slow
@pytest.mark.parametrize("kind, command", ENTRIES)
def test_on_a_terminal_errors_go_where_they_are_redirected(request, kind, command):
    lab = without_questions(request.getfixturevalue(kind))
    line = f"{JSUB} {command} -- sh -c 'read a; echo $a$a; echo wrong >&2' 2>{lab.folder}/err"
    terminal = lab.terminal("-c", line, program="sh")
    terminal.type("ab\n")
    shown = terminal.finish()
    assert "abab" in shown and "wrong" not in shown and (lab.folder / "err").read_text().endswith("wrong\n")


@pytest.mark.slow
@pytest.mark.parametrize("kind, command", ENTRIES + [("local_lab", "ssh")])
@pytest.mark.parametrize("end", ["Ctrl-C", "TERM"])
def test_a_command_with_no_terminal_ends_with_its_client(request, kind, command, end):
    lab = without_questions(request.getfixturevalue(kind))
    job = lab.own_jobs()[0]["id"]
    line = f"{JSUB} {command} -j {job} -- timeout 600 sh -c 'echo up $$.; exec sleep 600' 2>/dev/null"
    terminal = lab.terminal("-c", f"{line}; touch went-on" if end == "Ctrl-C" else f"exec {line}", program="bash")
    terminal.expect(".\r\n")
    program = Path("/proc", re.search(r"up (\d+)", terminal.read())[1])
    terminal.type("\x03") if end == "Ctrl-C" else terminal.child.terminate()
    until(lambda: not program.exists(), "its end")
    if end == "Ctrl-C":
        terminal.finish(130)
        assert not (lab.project / "went-on").exists()


@pytest.mark.slow
@pytest.mark.parametrize("command", ["run", "ssh"])
@pytest.mark.parametrize("line", ["timeout 600 %s; echo status $?", "set -m; %s & wait $!; echo status $?"])
def test_a_command_in_a_terminals_background_is_not_stopped(lab, command, line):
    without_questions(lab)
    terminal = lab.terminal("-c", line % f"{JSUB} {command} -- expr 6 '*' 7", program="bash")
    terminal.type("the next command\n")
    shown = terminal.finish()
    assert "42\r\n" in shown and "status 0" in shown


@pytest.mark.slow
def test_a_command_gets_its_input_once_it_is_in_the_foreground(lab):
    line = f"set -m; {JSUB} run -- sh -c 'echo up; read a; echo $a$a' & read -r; fg >/dev/null"
    terminal = lab.terminal("-c", line, program="bash")
    terminal.expect("up\r\n")
    terminal.type("\nab\n")
    assert "abab" in terminal.finish()


@pytest.mark.slow
def test_a_second_ctrl_c_in_a_pipe_ends_the_job(lab):
    lab.write({"main.py": SAVER})
    child = lab.start("run", "--", "python3", "main.py")
    for line in ["up\n", "saving\n"]:
        assert child.stdout.readline() == line
        os.killpg(child.pid, signal.SIGINT)
    assert child.wait(lab.timeout) == 130
    lab.wait_for_state(only_job(lab), "CANCELLED")


@pytest.mark.slow
def test_a_program_in_a_group_of_its_own_ends_with_the_connection(host_lab):
    job = host_lab.submit("entrypoint: sleep 600")
    child = host_lab.start("run", "-j", job["id"], "--", "timeout", "600", "sh", "-c", "echo $$; exec sleep 600")
    program = Path("/proc", child.stdout.readline().strip())
    child.kill()
    until(lambda: not program.exists(), "its end")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lab", "host_lab"])
def test_on_a_terminal_a_program_outlasts_a_stop_and_saves_at_a_cancel(request, kind):
    lab = request.getfixturevalue(kind)
    job = lab.submit("entrypoint: sleep 600")
    # Slurm may signal a `sleep` before its shell, which must therefore not end with it.
    line = ("trap 'sleep 0.5; touch ~/saved; exit 0' TERM; echo $$ >~/pid; kill -STOP $$; echo $((6 * 7)); "
            "while :; do sleep 1; done")
    terminal = lab.terminal("run", "-j", job["id"], "--", "sh", "-c", line)
    terminal.expect("Stopped")
    os.kill(int((lab.home / "pid").read_text()), signal.SIGCONT)
    terminal.expect("42\r\n")
    lab.jsub("cancel", job["id"])
    terminal.finish(143)
    assert (lab.home / "saved").exists()


@pytest.mark.slow
def test_a_job_that_fails_first_says_why(lab):
    lab.write({"jsub.yaml": "entrypoint: ls\njob: {setup: [echo preparing, pyhton prepare.py]}"})
    result = lab.jsub("run", "--", "true", status=127)
    assert result.stdout == "" and "preparing" in result.stderr and "A command was not found" in result.stderr


@pytest.mark.slow
def test_x11_reaches_srun_from_a_session_with_a_display(lab):
    # Slurm's own forwarding needs a root slurmd.
    lab.wrap("srun", """
        for word; do shift; [[ $word == --x11 ]] && echo "$DISPLAY" >>~/displays || set -- "$@" "$word"; done
        exec $real "$@"
        """)
    assert "DISPLAY is not set" in lab.jsub("run", "--x11", status=2).stderr
    display = {"DISPLAY": ":77", "XAUTHORITY": str(lab.folder / "xauthority"), "TERM": "xterm"}
    subprocess.run(["xauth", "add", ":77", ".", "00" * 16], env=lab.env | display, check=True, capture_output=True)
    shown = lab.terminal("run", "--x11", "--", "sh", "-c", "echo at $DISPLAY; exit 4", env=display).finish(4)
    allocation, step = (lab.home / "displays").read_text().split()
    assert allocation == step and f"at {step}" in shown and step.startswith("localhost:")
    lab.jsub("wait", status=4)


@pytest.mark.slow
@pytest.mark.parametrize("loss", ["killed", "closed"])
def test_run_frees_its_job_when_its_client_or_terminal_goes(any_lab, loss):
    terminal = any_lab.terminal("run", "--", "sh", "-c", "echo inside; sleep 600")
    terminal.expect("inside")
    if loss == "killed":
        children = Path(f"/proc/{terminal.child.pid}/task")
        until(lambda: sum(len(path.read_text().split()) for path in children.glob("*/children")) > 1, "the watchdog")
        terminal.child.kill()
    else:
        os.close(terminal.fd)
    until(lambda: any_lab.json("ps")[-1]["state"] == "CANCELLED")


@pytest.mark.slow
def test_a_job_whose_helpers_cannot_forward_signals_can_be_entered(lab):
    job = lab.submit("entrypoint: echo up; sleep 600")
    lab.wait_for_log(job, "up")
    with open(Path(job["workdir"]).parent / "helpers.sh", "a") as helpers:
        helpers.write("unset -f jsub_forward_to\n")
    assert lab.jsub("run", "-j", job["id"], "--", "sh", "-c", "echo in; exit 3", status=3).stdout == "in\n"
