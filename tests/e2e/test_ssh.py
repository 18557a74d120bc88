"""`jsub ssh`, and the host names by which OpenSSH's own programs reach a job."""

import os
import shlex
from functools import partial
from pathlib import Path

import pytest
from harness import processes_with, slow_after_first, until
from quirks import allow_logins, apply_quirks

JOB = "entrypoint: sleep 600\njob: {env: [A=set], general: gres=gpu:1}"


@pytest.fixture
def lab(lab):
    return allow_logins(lab)


def with_include(lab):
    """Returns the options by which a client reads the user's ssh config, since it looks in the account's real home."""
    config = lab.folder / "laptop/.ssh/config"
    config.parent.mkdir()
    config.write_text("Host *\n  User someone\n  HostName %h.invalid\n  ProxyCommand false\n")
    terminal = lab.terminal("ssh", "--", "true")
    terminal.expect("Add it? [y/N]")
    terminal.type("y\n")
    terminal.finish()
    assert config.read_text().endswith("\n\nHost *\n  User someone\n  HostName %h.invalid\n  ProxyCommand false\n")
    return ["-F", config]


@pytest.mark.parametrize("kind", slow_after_first(["lab", "host_lab", "local_lab"]))
def test_a_command_runs_with_the_jobs_folder_and_variables(request, kind):
    lab = allow_logins(request.getfixturevalue(kind))
    lab.write({"word": "frozen", "jsub.yaml": "entrypoint: date\njob: {env: A=set}"})
    result = lab.jsub("ssh", "--", "sh", "-c", 'echo $A "$0"; cat word; exit 5', "$(x) 'y", status=5)
    assert result.stdout == "set $(x) 'y\nfrozen"


@pytest.mark.slow
def test_a_shell_on_a_terminal_in_a_new_job_and_then_in_the_same(lab):
    lab.write({"jsub.yaml": JOB, "word": "frozen\n"})
    for answer in ["n\n", ""]:
        terminal = lab.terminal("ssh", "-s", "time=9", env={"TERM": "xterm"})
        if answer:
            terminal.expect("Add it?")
            terminal.type(answer)
        terminal.expect("[job ")
        terminal.type("echo $A $CUDA_VISIBLE_DEVICES $SLURM_JOB_ID $HOME; cat word; tty; exit 7\n")
        (job,) = lab.new_jobs()
        assert f"set 0 {job} {lab.home}\r\nfrozen\r\n/dev/pts/" in terminal.finish(7)
    assert lab.cluster.field(job, "State") == "RUNNING" and not (lab.folder / "laptop/.ssh").exists()
    until(lambda: not list(lab.root.glob("runs/*/ssh.*")), "the keys to go")
    assert lab.jsub("ssh", "-s", "gres=gpu:2", "--", "printenv", "CUDA_VISIBLE_DEVICES").stdout.count(",") == 1
    assert "Queued job" in lab.jsub("ssh", "-s", "gres=", "--", "true").stderr


@pytest.mark.slow
def test_a_program_that_handles_ctrl_c_keeps_its_status(lab):
    lab.jsub("ssh", "--", "true")
    program = "import time\ntry: print('up'); time.sleep(600)\nfinally: exit(9)"
    terminal = lab.terminal("ssh", "--", "python3", "-c", program)
    terminal.expect("up\r\n")
    terminal.type("\x03")
    terminal.finish(9)


@pytest.mark.slow
@pytest.mark.parametrize("quirk", ["", "bash"])
def test_ssh_scp_sftp_and_rsync(lab, quirk):
    apply_quirks(lab, quirk)
    lab.write({"jsub.yaml": JOB})
    config = with_include(lab)
    (job,) = lab.new_jobs()
    line = "echo $A | tr a-z A-Z; false | true; cat <<END\nhere\nEND"
    assert lab.jsub(*config, f"jsub-{job}", line, program="ssh").stdout == "SET\nhere\n"
    data = os.urandom(5_000_000)
    lab.write({"data": data})
    lab.jsub(*config, "data", f"jsub-{job}:by-sftp", program="scp")
    lab.jsub(*config, "-O", f"jsub-{job}.lab:by-sftp", "back", program="scp")
    lab.jsub("-e", shlex.join(["ssh", *map(str, config)]), "back", f"jsub-{job}:by-rsync", program="rsync")
    assert [path.read_bytes() == data for path in lab.root.glob("runs/*/work/by-rsync")] == [True]
    assert "hostname jsub-server.invalid" in lab.jsub(*config, "-G", "jsub-server", program="ssh").stdout


@pytest.mark.slow
def test_a_tilde_is_the_home_folder_for_every_client(lab):
    lab.write({"jsub.yaml": JOB, "word": "frozen"})
    config = with_include(lab)
    host = f"jsub-{min(lab.new_jobs())}"
    lab.jsub(*config, "word", f"{host}:~/by-sftp", program="scp")
    lab.jsub(*config, "-O", "word", f"{host}:~/by-scp", program="scp")
    lab.jsub("-e", shlex.join(["ssh", *map(str, config)]), "word", f"{host}:~/by-rsync", program="rsync")
    assert sorted(path.name for path in lab.home.glob("by-*")) == ["by-rsync", "by-scp", "by-sftp"]
    mixed = lab.jsub(*config, f"{host}:~/by-scp", f"{host}:word", ".", program="scp", status=255)
    assert "two commands" in mixed.stderr


@pytest.mark.slow
@pytest.mark.parametrize("end", ["by itself", "cancel"])
def test_a_daemon_lasts_as_long_as_a_batch_job(lab, end):
    job = lab.submit("entrypoint: until [ -e stop ]; do sleep 0.1; done")
    lab.jsub("ssh", job["id"], "--", "setsid", "-f", "sh", "-c", f"exec env -i X={lab.home} sleep 600 >&- 2>&-")
    find_daemon = partial(processes_with, f"X={lab.home}", lambda line: line.startswith("sleep 600"))
    until(lambda: not list(lab.root.glob("runs/*/ssh.*")), "the connection's end")
    until(find_daemon, "the daemon")
    lab.jsub("cancel", job["id"]) if end == "cancel" else Path(job["workdir"], "stop").touch()
    until(lambda: not find_daemon(), "its end")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lab", "host_lab"])
@pytest.mark.parametrize("way", ["pipe", "terminal"])
def test_at_a_cancel_a_program_keeps_its_connection_until_it_has_saved(request, kind, way):
    lab = allow_logins(request.getfixturevalue(kind))
    lab.write({"main.py": (Path(__file__).parent / "programs/saver.py").read_text()})
    lab.remote_write({"slow disk": ""})
    job = lab.submit("entrypoint: sleep 600")
    lab.jsub("ssh", job["id"], "--", "true")
    command = ["ssh", job["id"], "--", "python3", "main.py", "TERM"]
    if way == "pipe":
        child = lab.start(*command)
        assert child.stdout.readline() == "up\n"
        lab.jsub("cancel", job["id"])
        assert child.communicate(timeout=lab.timeout)[0] == "saving\n" and child.returncode == 9
    else:
        terminal = lab.terminal(*command)
        terminal.expect("up\r\n")
        lab.jsub("cancel", job["id"])
        assert "saving" in terminal.finish(9)
    assert (lab.home / "saved").read_text() == "1"


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["lab", "host_lab"])
def test_a_prompt_and_its_sshd_end_with_the_job(request, kind):
    lab = allow_logins(request.getfixturevalue(kind))
    job = lab.submit("entrypoint: sleep 600")
    lab.jsub("ssh", job["id"], "--", "true")
    terminal = lab.terminal("ssh", job["id"])
    terminal.expect("[job ")
    lab.jsub("cancel", job["id"])
    terminal.finish(255)
    until(lambda: not list(lab.root.glob("runs/*/ssh.*")), "sshd's end, after which its keys go")


@pytest.mark.slow
def test_a_program_is_suspended_with_its_job(lab):
    job = lab.submit("entrypoint: sleep 600")
    pid = int(lab.start("ssh", job["id"], "--", "sh", "-c", "echo $$; exec sleep 600").stdout.readline())
    for action, state in [("suspend", "T"), ("resume", "S")]:
        lab.cluster.run("scontrol", action, job["id"])
        until(lambda: f"State:\t{state}" in Path(f"/proc/{pid}/status").read_text(), f"the state {state}")


@pytest.mark.slow
def test_both_keys_are_checked_and_no_port_opens(lab):
    lab.write({"jsub.yaml": JOB})
    config = with_include(lab)
    (job,) = lab.new_jobs()
    host, folder = f"jsub-{job}", lab.folder / "laptop/.config/jsub/ssh"
    forward = ["-o", "ExitOnForwardFailure=yes", "-R", "0:127.0.0.1:1"]
    assert "forwarding failed" in lab.jsub(*config, *forward, host, "true", program="ssh", status=255).stderr

    lab.jsub("-q", "-t", "ed25519", "-N", "", "-f", "other", program="ssh-keygen")
    (lab.project / "config").write_text((folder / "config").read_text().replace(f"{folder}/user_key", "other"))
    assert "Permission denied" in lab.jsub("-F", "config", host, "true", program="ssh", status=255).stderr
    (folder / "known_hosts").write_text("jsub-job " + (lab.project / "other.pub").read_text())
    assert "verification failed" in lab.jsub(*config, host, "true", program="ssh", status=255).stderr


@pytest.mark.slow
def test_code_opens_the_jobs_folder(lab):
    lab.write({"jsub.yaml": JOB, "word": "frozen"})
    assert "Include " in lab.jsub("ssh", "--code", status=2).stderr and not lab.new_jobs()
    config = with_include(lab)
    # As Remote-SSH does, it gives a script to a shell with no terminal.
    editor = lab.folder / "code"
    editor.write_text(f'#!/bin/sh\necho "cat $3/word" | ssh -F {config[1]} -T "${{2#ssh-remote+}}"')
    editor.chmod(0o755)
    assert lab.jsub("ssh", "--code", env={"PATH": f"{lab.folder}:/usr/bin"}).stdout == "frozen"


@pytest.mark.slow
def test_a_name_follows_the_default_cluster_and_a_cell(lab):
    lab.write({"jsub.yaml": JOB})
    config = with_include(lab)
    sweep = lab.submit("entrypoint: sleep 600 $n\nsweep: {n: [3, 4]}", "-C", "local")
    lab.jsub("config", "use", "local")
    try:
        assert lab.jsub(*config, f"jsub-{sweep['id']}_1", "echo $n", program="ssh").stdout == "4\n"
        assert "has several tasks" in lab.jsub(*config, f"jsub-{sweep['id']}", program="ssh", status=255).stderr
    finally:
        lab.jsub("cancel", "--all")


@pytest.mark.slow
def test_a_session_is_in_the_jobs_container(container_lab, registry):
    lab, image = container_lab, registry.push("entered", {"origin": b"inside"})
    job = lab.submit(f"entrypoint: sleep 600\nenvironment: {{container: '{image}'}}")
    assert lab.jsub("ssh", job["id"], "--", "cat", "/origin").stdout == "inside"
