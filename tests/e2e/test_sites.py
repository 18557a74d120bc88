"""Odd shells, start-up files, ssh settings and logins."""

import re
import shutil
import subprocess
import time

import pytest
from harness import JSUB, tree, until
from quirks import apply_quirks, without_slurm
from relay import Relay


def check_the_main_commands(lab):
    lab.write({"data/a": "bytes", "jsub.yaml": "entrypoint: cat $JSUB_USERDIR/data/a; echo; exit\n"})
    lab.jsub("upload", "data")
    assert lab.run(None, "-s", "output=out", "--", "7", status=7).startswith("bytes\n")
    held = lab.submit(None, "-s", "hold")
    lab.jsub("cancel", held["id"])
    for _ in range(2):
        assert [row["state"] for row in lab.json("ps") if row["workdir"]] == ["FAILED", "CANCELLED"]
    assert lab.json("why", held["id"])["cause"] == "cancelled"
    assert lab.jsub("ls").stdout == "data\nslurm_log\n" and lab.jsub("cat", "data/a").stdout == "bytes"
    lab.jsub("download", "slurm_log/out")
    assert (lab.project / "out").read_text().startswith("bytes\n")


@pytest.mark.slow
@pytest.mark.parametrize("quirks", ["bash", "tcsh", "fish", "zsh", "slurm-at-login", "tcsh,slurm-at-login"])
def test_noisy_shells_and_slurm_only_at_login(fresh, quirks):
    apply_quirks(fresh, quirks)
    fresh.init()
    check_the_main_commands(fresh)
    job = fresh.submit("entrypoint: sleep 600")
    assert fresh.jsub("run", "-j", job["id"], "--", "echo", "piped").stdout == "piped\n"
    terminal = fresh.terminal("run", "-j", job["id"], "--", "echo", "typed")
    if "tcsh" in quirks:
        terminal.expect("quota")
        terminal.type("an answer for .tcshrc\n")
    assert terminal.finish().endswith("typed\r\n")


@pytest.mark.slow
def test_accounting_that_is_off(bare_lab):
    check_the_main_commands(bare_lab)


@pytest.mark.slow
def test_accounting_that_is_down(lab):
    lab.cluster.control("stop", "slurmdbd")
    try:
        check_the_main_commands(lab)
        unrecorded = lab.submit(None, "-s", "hold")
        lab.cluster.run("scancel", unrecorded["id"])
        lab.wrap("squeue", "true")
        assert [row["state"] for row in lab.json("ps", "-a")] == ["FAILED", "CANCELLED", "UNKNOWN"]
    finally:
        lab.cluster.control("start", "slurmdbd")


@pytest.mark.slow
def test_slurm_behind_a_module_or_a_setup_line_or_missing(fresh):
    hidden = f"PATH={without_slurm(fresh.cluster)}"
    fresh.remote_write({".bash_profile": hidden})
    assert "lacks sbatch" in fresh.jsub("init", "lab", "-F", fresh.ssh_config, status=1).stderr
    assert "sbatch is not on PATH" in fresh.refused("entrypoint: echo ran")
    fresh.jsub("config", "set", "setup", "PATH=$PATH:/usr/bin")
    assert fresh.run() == "ran\n"

    fresh.jsub("config", "unset", "setup")
    fresh.remote_write({".bash_profile": f"{hidden}; export MODULEPATH=~/modules",
                        "modules/slurm/22.lua": 'append_path("PATH", "/usr/bin")'})
    assert fresh.run() == "ran\n" and fresh.jsub("config", "get", "setup").stdout == "module load slurm\n"


@pytest.mark.slow
def test_a_forced_terminal_a_remote_command_and_a_background_process(fresh):
    fresh.add_ssh_options("RequestTTY force", "RemoteCommand tmux attach")
    # It holds the session's streams open for as long as the test lasts.
    lingering = "(while [ -e ~/.bashrc ]; do sleep 0.2; done &)"
    fresh.remote_write({".bash_profile": lingering, ".bashrc": lingering})
    fresh.init()
    check_the_main_commands(fresh)


@pytest.mark.parametrize("file, text", [(".bash_profile", "exec zsh"), (".bashrc", "exec sh"),
                                        (".bashrc", "cat >/dev/null"), (".bash_profile", "echo Closed; exit 0")])
def test_a_start_up_file_that_takes_over_is_named(host_lab, file, text):
    host_lab.remote_write({file: text})
    assert "start-up file" in host_lab.refused("entrypoint: ls")


@pytest.mark.slow
def test_thirty_submits_at_once_share_one_login(lab):
    lab.close_masters()
    lab.write({"jsub.yaml": "entrypoint: ls\njob: {general: hold}"})
    before = lab.logins()
    submits = [lab.start("submit") for _ in range(30)]
    ids = {submit.communicate()[0].strip() for submit in submits}
    assert [submit.returncode for submit in submits] == [0] * 30
    assert len(ids) == 30 and ids == lab.new_jobs() and lab.logins() == before + 1


@pytest.mark.slow
def test_a_question_at_login_is_asked_once_and_only_on_a_terminal(lab):
    lab.jsub("config", "-u", "asked")
    assert "in a terminal" in lab.refused("entrypoint: echo ran", status=3)
    terminal = lab.terminal("-c", f"for i in 1 2 3 4 5; do {JSUB} submit & done; wait", program="/bin/sh")
    terminal.expect("password:")
    terminal.type((lab.cluster.folder / "password").read_text())
    assert terminal.finish().count("password:") == 1 and len(lab.new_jobs()) == 5
    assert lab.run() == "ran\n"


@pytest.mark.slow
def test_a_jump_hosts_question_may_take_longer_than_the_time_limit(host_lab):
    lab = host_lab
    gate = lab.cluster.ssh_config.replace("Host lab", "Host gate\n  User asked")
    lab.ssh_config.write_text(f"{gate}Host *\n{lab.ssh_config.read_text()}")
    lab.jsub("config", "set", "jump", "gate")
    lab.jsub("config", "set", "timeout", "8")
    lab.write({"jsub.yaml": "entrypoint: echo through"})
    terminal = lab.terminal("submit", "-f")
    terminal.expect("password:")
    # The user looks for their phone, for longer than a silent link would be given.
    time.sleep(9)
    terminal.type((lab.cluster.folder / "password").read_text())
    assert "through" in terminal.finish()


@pytest.mark.slow
def test_an_ssh_from_before_remote_command(host_lab):
    lab = host_lab
    old_ssh = shutil.which("ssh1")
    assert old_ssh, "install Debian's openssh-client-ssh1"
    (lab.folder / "old").mkdir()
    (lab.folder / "old/ssh").symlink_to(old_ssh)
    lab.env["PATH"] = f"{lab.folder}/old:{lab.env['PATH']}"
    # The user's own line must go on counting. This client has no SetEnv, so the home folder goes by SendEnv.
    lab.add_ssh_options("IgnoreUnknown SetEnv,UseKeychain", "UseKeychain yes", "SendEnv LAB_HOME LAB_QUICK")
    lab.env |= {"LAB_HOME": str(lab.home), "LAB_QUICK": "1"}
    assert subprocess.run([old_ssh, "-G", "-o", "RemoteCommand=none", "lab"], capture_output=True).returncode != 0
    lab.init()
    check_the_main_commands(lab)
    assert lab.jsub("run", "--", "echo", "entered").stdout == "entered\n"


@pytest.mark.slow
def test_a_server_that_allows_one_session(lab):
    lab.jsub("config", "-u", "one-session")
    check_the_main_commands(lab)
    before = lab.logins()
    commands = [lab.start("ps") for _ in range(6)]
    assert [command.wait() for command in commands] == [0] * 6 and lab.logins() == before


def start_own_master(lab):
    (lab.folder / "jsub-own").mkdir()
    lab.add_ssh_options("ControlMaster auto", f"ControlPath {lab.folder}/jsub-own/%r", "ControlPersist yes")
    subprocess.run(["ssh", "-F", lab.ssh_config, "-fN", "lab"], check=True, stdout=subprocess.DEVNULL,
                   stderr=subprocess.DEVNULL)
    return lambda: subprocess.run(["ssh", "-F", lab.ssh_config, "-O", "check", "lab"]).returncode == 0


@pytest.mark.slow
def test_the_users_own_master_is_used_and_left_open(lab):
    is_running = start_own_master(lab)
    before = lab.logins()
    check_the_main_commands(lab)
    assert lab.logins() == before and is_running()


@pytest.mark.slow
@pytest.mark.parametrize("owner", ["jsub", "user"])
def test_a_link_that_stalls_is_replaced(host_lab, owner):
    lab = host_lab
    with Relay(lab.cluster.port) as relay:
        lab.route_through(relay)
        lab.jsub("config", "set", "timeout", "5")
        is_running = start_own_master(lab) if owner == "user" else lambda: True
        job = lab.submit("entrypoint: ls", "-s", "hold")
        relay.stall()
        assert lab.ps(job)["state"] == "PENDING" and relay.connections == 2 and is_running()


def test_long_folders_on_the_laptop(host_lab):
    lab = host_lab
    deep = lab.folder / ("long" * 30)
    shutil.copytree(lab.folder / "laptop", deep)
    said = lab.jsub("ps", "-v", env={"HOME": str(deep), "XDG_RUNTIME_DIR": str(deep), "TMPDIR": str(deep)}).stderr
    (socket,) = set(re.findall(r" -S (\S+)", said))
    subprocess.run(["ssh", "-F", "none", "-S", socket, "-O", "exit", "lab"], check=True)
    assert len(socket) <= 103 - 17 and (lab.folder / socket).parent.stat().st_mode & 0o777 == 0o700


@pytest.mark.slow
def test_another_login_node_has_another_tmp_and_other_processes(conda_lab):
    lab = conda_lab
    lab.remote_write({".bash_profile": "export TMPDIR=$(mktemp -d -p ~/nodes)", "nodes/.keep": ""})
    check_the_main_commands(lab)
    assert tree(lab.home / "nodes") == {".keep"}

    # A builder elsewhere shows only by its heartbeat.
    lab.remote_write({"jsub/envs/.lock/beat": "elsewhere 1"})
    lab.write({"jsub.yaml": f"entrypoint: ls\nenvironment: {{channels: '{lab.conda_channel({'a=1': {}})}', "
                            "dependencies: a}"})
    submit = lab.start("submit")
    until(lambda: "Waiting for another build" in submit.stderr.readline())
    assert (lab.root / "envs/.lock/beat").read_text() == "elsewhere 1"
    shutil.rmtree(lab.root / "envs/.lock")
    submit.communicate()
    assert submit.returncode == 0


# The long options that each command has in Slurm 20.02.
IN_OLD_SLURM = {
    "sbatch": "parsable chdir hold array dependency test-only partition",
    "squeue": "array local sibling steps noheader all states user Format format jobs clusters partition",
    "sacctmgr": "noheader parsable2",
    "sprio": "noheader jobs format",
    "sshare": "noheader parsable2 Users format",
    "sacct": "noheader allocations duplicates parsable2 delimiter user format jobs clusters",
    "sinfo": "states noheader summarize format version all exact sort Node Format",
    "scancel": "clusters",
    "scontrol": "clusters all oneliner",
    "srun": "export kill-on-bad-exit cpus-per-task nodes ntasks ntasks-per-node jobid nodelist mem mpi chdir quiet "
            "gpus version unbuffered",
}


@pytest.mark.slow
def test_only_options_that_old_slurm_has_are_used(lab):
    for command in IN_OLD_SLURM:
        lab.wrap(command, 'printf "%s\\n" "${@/#/${0##*/} }" >>~/used; exec $real "$@"')
    check_the_main_commands(lab)
    lab.run("entrypoint: ls\njob: {launcher: node, general: [nodes=2, cpus-per-task=2]}")
    lab.jsub("ps", "999999", status=1)
    lab.submit(None, "-s", "begin=now+1hour")
    for command in ["why", "nodes", "check", "ps --everyone", "run -s nodes=1 -- true"]:
        lab.jsub(*command.split())
    used = set(re.findall(r"^(s\w+) --(\w[\w-]*)", (lab.home / "used").read_text(), re.MULTILINE))
    assert {"sbatch", "squeue", "sacct", "sinfo", "srun"} <= {command for command, _ in used}
    assert {(command, option) for command, option in used if option not in IN_OLD_SLURM[command].split()} == set()
