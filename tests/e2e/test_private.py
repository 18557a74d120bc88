"""Nothing private leaves the laptop unasked, or shows to other users."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from harness import slow_after_first, tree, until
from test_tunnels import connect, echo, start_server

SECRET = "s3cr3t-w0rd"


def files_with_secret(folder):
    return [path for path in folder.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()]


@pytest.mark.parametrize("above", slow_after_first([".", ".."]))
def test_a_home_folder_is_never_a_project(host_lab, above):
    lab = host_lab
    lab.write({"../.ssh/id_rsa": "key", "../.aws/credentials": "key", "../diary": ""})
    folder = lab.folder / "laptop" / above
    result = lab.jsub("run", "--", "ls", "-A", cwd=folder)
    assert result.stdout == "" and "Sending no files" in result.stderr
    (folder / "jsub.yaml").write_text("entrypoint: ls")
    for command in ["submit", "run"]:
        assert "home folder" in lab.jsub(command, cwd=folder, status=2).stderr
    assert tree(lab.root / "packs") == set()


def test_run_says_what_it_sends(host_lab):
    host_lab.write({"a": "1", "b": "2"})
    assert f"Sending 2 files (2 B) from {host_lab.project}." in host_lab.jsub("run", "--", "true").stderr


def test_a_private_key_stays_behind_unless_it_is_asked_for(local_lab):
    lab = local_lab
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", lab.project / "deploy"], check=True)
    for name in ["tracked", "asked"]:
        shutil.copy(lab.project / "deploy", lab.project / name)
    key = (lab.project / "deploy").read_text()
    lab.write({".jsubignore": "!asked\n!conf/", ".aws/credentials": "key", "conf/key": key,
               "jsub.yaml": "entrypoint: find * .aws -type f | sort; true",
               "parse.py": f'START = """\n{key.splitlines()[0]}\n"""\n# {"-" * 60}'})
    lab.git("init")
    lab.git("add", "tracked")
    for _ in range(2):
        result = lab.jsub("submit", "-f")
        assert "stay behind: .aws/credentials, conf/key, deploy." in result.stderr
        assert [name for name in result.stdout.splitlines() if not name.startswith("find:")] == [
            "asked", "deploy.pub", "jsub.yaml", "parse.py", "tracked"]
    assert lab.json("diff")["files"] == []


@pytest.mark.parametrize("job", slow_after_first(["{}", "{general: [ntasks=2]}"]))
def test_the_entrypoint_is_on_no_command_line(lab, job):
    job = lab.submit(f"entrypoint: test {SECRET} && echo ready && sleep 600\njob: {job}")
    lab.wait_for_log(job, "ready")
    assert SECRET not in lab.cluster.run("ps", "-ww", "-u", lab.cluster.owner.pw_name, "-o", "args")
    lab.jsub("cancel", job["id"])
    lines = until(lambda: lab.cluster.run("sacct", "-nP", "-j", job["id"], "-s", "CA", "-S", "now-1hour", "-E", "now",
                                          "-o", "SubmitLine"))
    assert SECRET not in lines


@pytest.mark.slow
def test_a_build_on_a_node_writes_no_token_down(conda_lab):
    lab = conda_lab
    lab.jsub("config", "set", "build_on", "compute")
    lab.wrap("srun", f'grep -rl {SECRET} ~/jsub/envs >>~/found; exec $real "$@"')
    channel = lab.conda_channel({"pip=1": {}, "python=3": {"bin/python": "#!/bin/sh"}})
    lab.run(f"entrypoint: 'true'\njob: {{env: [TOKEN]}}\nenvironment: {{channels: '{channel}', dependencies: "
            "[{pip: ['--index-url file:///${TOKEN}/simple', thing]}]}", env={"TOKEN": SECRET})
    assert (lab.home / "found").read_text() == ""


@pytest.mark.parametrize("end", slow_after_first(["true", "sleep 600"]))
def test_an_export_made_from_a_secret_goes_with_the_job(local_lab, end):
    lab = local_lab
    job = lab.submit(f"entrypoint: ['export HEADER=Bearer-$TOKEN', echo ready, '{end}']\n"
                     "job: {env: [TOKEN], resume: true, general: [time=10]}", env={"TOKEN": SECRET})
    lab.wait_for_log(job, "ready")
    lab.jsub("cancel", job["id"])
    until(lambda: lab.jsub("ps") and not (Path(job["workdir"]).parent / "secrets").exists())
    assert files_with_secret(lab.root) == []


@pytest.mark.slow
def test_forward_serves_only_its_own_user(host_lab):
    if os.geteuid() != 0:
        pytest.skip("only root can connect as another user")
    url = host_lab.start("forward", *start_server(host_lab)).stdout.readline()
    client = ("import socket, sys; s = socket.create_connection(('127.0.0.1', int(sys.argv[1])))\n"
              "try: s.sendall(b'hello'); print(s.recv(5))\nexcept ConnectionError: print(b'')")
    assert host_lab.cluster.run(sys.executable, "-c", client, url.split(":")[2].strip("/\n")) == "b''\n"
    assert echo(connect(url), b"mine") == b"mine"
