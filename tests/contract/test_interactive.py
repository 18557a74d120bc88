"""run and forward."""

import os
import re
import select
import signal
import subprocess
import urllib.request

import pytest
from harness import TIMEOUT, until

pytestmark = pytest.mark.needs("interactive commands")


def test_run_and_forward_reach_a_live_job(user):
    user.write({"page": "served"})
    job = user.submit("entrypoint: python3 -m http.server --bind 127.0.0.1 0\njob: {env: A=set}")
    port = re.search(r"port (\d+)", user.wait_for_output(job, "port "))[1]
    result = user.jsub("run", "-j", job["id"], "--", "sh", "-c", "echo $A; cat page; exit 5", status=5)
    assert result.stdout == "set\nserved"
    tunnel = user.start("forward", port)
    assert urllib.request.urlopen(tunnel.stdout.readline().strip() + "page").read() == b"served"
    user.jsub("cancel", job["id"])
    assert tunnel.wait() != 0 and "CANCELLED" in tunnel.stderr.read()


@pytest.mark.slow
def test_run_on_a_terminal_and_in_a_pipe(user):
    terminal = user.terminal("run", env={"TERM": "xterm"})
    terminal.expect("[job ")
    terminal.type("sh -c 'echo $((6 * 7)); exec sleep 600'\n")
    terminal.expect("42\r\n")
    terminal.type("\x03")
    terminal.expect("^C")
    terminal.type("echo status $?; exit 7\n")
    assert "status 130" in terminal.finish(7)

    program = "import os, signal; signal.signal(2, lambda *_: os._exit(9))\nwhile 1: print(input('> ').upper())"
    terminal = user.terminal("run", "--", "timeout", "600", "python3", "-c", program)
    for word in ["one", "two"]:
        terminal.expect("> ")
        terminal.type("\x1a")
        terminal.expect("Stopped")
        terminal.type(f"{word}\n")
        terminal.expect(word.upper())
    terminal.type("\x03")
    terminal.finish(9)
    ranks = user.jsub("run", "-s", "ntasks=2", "-s", "nodes=1", "--", "printenv", "RANK").stdout
    assert sorted(ranks.split()) == ["0", "1"]

    client = user.start("run", "--", "sh", "-c", "echo inside; sleep 600", stdin=subprocess.PIPE)
    assert client.stdout.readline() == "inside\n"
    client.send_signal(signal.SIGKILL)
    until(lambda: user.json("ps")[-1]["state"] == "CANCELLED")


def test_a_kept_job_gets_edits(user):
    user.write({"word": "old"})
    assert user.jsub("run", "--keep", "--", "cat", "word").stdout == "old"
    (job,) = [row["id"] for row in user.json("ps") if row["state"] == "RUNNING"]
    user.write({"word": "new"})
    assert user.jsub("run", "-j", job, "--sync", "--", "cat", "word").stdout == "new"


@pytest.mark.slow
def test_pipes_carry_any_bytes_at_once(user):
    job = user.submit("entrypoint: sleep 600")
    # It leaves a process behind that has its output open.
    line = '[ ! -t 1 ] && cat; while [ -d "$JSUB_RUN" ]; do sleep 1; done 2>&- &'
    cat = user.start("run", "-j", job["id"], "--", "sh", "-c", line, stdin=subprocess.PIPE)
    for piece in [b"no newline", b"\x1e", b"\r\n\0\x03\x04\xff\x1e"]:
        os.write(cat.stdin.fileno(), piece)
        answer = b""
        while len(answer) < len(piece) and select.select([cat.stdout], [], [], TIMEOUT)[0]:
            answer += os.read(cat.stdout.fileno(), 100) or b"ended"
        assert answer == piece
    assert cat.communicate(timeout=TIMEOUT)[0] == "" and cat.returncode == 0
