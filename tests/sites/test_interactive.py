"""Reaching a job on a node that the laptop has no route to. Each command starts before the job, and so must wait."""

import re
import signal
from pathlib import Path

import pytest
from harness import until

SERVER = """
    import socket
    server = socket.create_server(("127.0.0.1", 8000))
    print("started", flush=True)
    while True:
        with server.accept()[0] as client:
            client.sendall(f"{socket.gethostname()}\\n".encode())
    """


def first_line_from(user, url):
    port = re.search(r"127\.0\.0\.1:(\d+)/", url)[1]
    return user.jsub("-c", f"head -n 1 </dev/tcp/127.0.0.1/{port}", program="bash").stdout


def start_before_its_job(user, *arguments, **options):
    """Keeps a job for node2 waiting, until the command has looked for it in vain."""
    command = user.start(*arguments, **options)
    user.line_with(command.stderr, "PENDING")
    user.site.run("scancel", "--user", "root")
    return command


@pytest.fixture
def busy_node2(site):
    job = site.run("sbatch", "--parsable", "--exclusive", "-w", "node2", "-o", "/dev/null", "--wrap", "sleep 600")
    site.wait_for_state(job.strip(), "RUNNING")


def test_run_gives_the_commands_output_and_status(alice):
    alice.write({"jsub.yaml": "{entrypoint: hostname, job: {general: [nodelist=node2]}}"})
    assert alice.jsub("run", "--", "sh", "-c", "hostname; exit 5", status=5).stdout == "node2\n"
    terminal = alice.terminal("run")
    terminal.expect("$ ")
    terminal.type("echo on $(hostname); exit 4\n")
    assert "on node2" in terminal.finish(status=4)


def test_ctrl_c_reaches_the_tasks_on_each_node_once(alice):
    alice.write({"main.py": (Path(__file__).parents[1] / "e2e/programs/saver.py").read_text()})
    alice.shell("touch slow\\ disk; rm -f saved")
    child = alice.start("run", "-s", "nodes=2", "--", "python3", "main.py")
    assert [child.stdout.readline() for _ in range(2)] == ["up\n"] * 2
    child.send_signal(signal.SIGINT)
    assert child.wait(alice.timeout) == 130 and alice.shell("cat saved") == "1"


def test_run_waits_for_its_own_job(alice, busy_node2):
    alice.write({"jsub.yaml": "{entrypoint: hostname, job: {general: [nodelist=node2]}}"})
    running = start_before_its_job(alice, "run", "--", "hostname")
    assert running.communicate(timeout=alice.timeout)[0] == "node2\n" and running.returncode == 0


def test_run_waits_for_a_job_and_enters_it(alice, busy_node2):
    job = alice.submit("{entrypoint: sleep 600, job: {general: [nodelist=node2]}}")
    entering = start_before_its_job(alice, "run", "-j", job["id"], "--", "sh", "-c", "hostname; ls")
    assert entering.communicate(timeout=alice.timeout)[0] == "node2\njsub.yaml\n" and entering.returncode == 0


def test_forward_reaches_the_nodes_loopback_and_ends_with_the_job(alice, busy_node2):
    alice.write({"serve.py": SERVER})
    job = alice.submit("{entrypoint: python3 serve.py, job: {general: [nodelist=node2, gres=gpu:1]}}")
    tunnel = start_before_its_job(alice, "forward", job["id"], 8000)
    url = alice.line_with(tunnel.stdout, "http")
    alice.wait_for_output(job, "started")
    assert [first_line_from(alice, url) for _ in range(3)] == ["node2\n"] * 3
    alice.jsub("cancel", job["id"])
    assert "CANCELLED" in tunnel.communicate(timeout=alice.timeout)[1]


def test_jupyter_finds_the_server_that_its_job_starts(alice, site, busy_node2):
    alice.write({"jsub.yaml": "{entrypoint: hostname, job: {general: [nodelist=node2]}}"})
    alice.remote_write("bin/jupyter-lab", (Path(__file__).parent / "programs/jupyter-lab").read_text())
    alice.jsub("config", "set", "setup", f"PATH={alice.home}/bin:$PATH")
    tunnel = start_before_its_job(alice, "jupyter", env={"BROWSER": "true"})
    url = alice.line_with(tunnel.stdout, "http")
    assert first_line_from(alice, url) == "node2\n"
    variables = site.run("sh", "-c", "cat /proc/$(pgrep jupyter-lab)/environ", host="node2").split("\0")
    assert f"JUPYTER_TOKEN={url.split('token=')[1]}" in variables


def test_ssh_rsync_and_a_forwarded_port_reach_a_kept_job_and_end_with_it(alice, bob, site):
    alice.write({"jsub.yaml": "{entrypoint: hostname, job: {general: [nodelist=node2, gres=gpu:1]}}",
                 "server.py": SERVER})
    assert alice.jsub("ssh", "--", "sh", "-c", "echo $(hostname) $CUDA_VISIBLE_DEVICES").stdout == "node2 0\n"
    job = alice.json("ps")[-1]["id"]
    (alice.folder / "config").write_text(f"Include {alice.folder}/laptop/.config/jsub/ssh/config\n")
    ssh = ["-F", alice.folder / "config", f"jsub-{job}"]
    alice.write({"sent": "by rsync"})
    alice.jsub("-e", f"ssh -F {ssh[1]}", "sent", f"jsub-{job}:", program="rsync")
    assert alice.jsub(*ssh, "setsid -f sleep 778 >/dev/null 2>&1; cat sent", program="ssh").stdout == "by rsync"

    server = alice.start("-L", "8111:127.0.0.1:8000", *ssh, "setsid -f sleep 777; python3 server.py", program="ssh")
    alice.line_with(server.stdout, "started")
    assert first_line_from(alice, "127.0.0.1:8111/") == "node2\n"

    bob.write({"jsub.yaml": "entrypoint: hostname"})
    assert bob.jsub("ssh", job, "--", "id", status=1).stdout == ""
    bob.jsub("-q", "-t", "ed25519", "-N", "", "-f", "key", program="ssh-keygen")
    own_key = (alice.folder / "laptop/.config/jsub/ssh/config").read_text().replace("IdentityFile", "#")
    (bob.project / "config").write_text(own_key)
    through_alices_tunnel = alice.jsub("-F", bob.project / "config", "-i", bob.project / "key", f"jsub-{job}", "id",
                                       program="ssh", status=255)
    assert "Permission denied" in through_alices_tunnel.stderr
    assert bob.shell(f"srun --quiet -w node2 find {alice.home} /tmp -name host_key -readable 2>/dev/null; true") == ""

    alice.jsub("cancel", job)
    assert server.wait(alice.timeout) != 0
    until(lambda: site.run("sh", "-c", "pgrep -lu alice || true", host="node2") == "", "the end of her processes")
