"""The logged-in shell that waits behind the ssh master, so that a command costs one round trip."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from harness import slow_after_first, until
from quirks import apply_quirks
from relay import Relay

SHOW = "entrypoint: echo ${RATE:-none}"


def logins_so_far(lab):
    return len((lab.home / "logins").read_text().split())


def test_one_login_shell_serves_many_commands(lab):
    lab.remote_write({".bash_profile": "echo $$ >>~/logins"})
    lab.await_waiting_shell()
    before = logins_so_far(lab)
    lab.write({"jsub.yaml": "entrypoint: date\njob: {general: hold}"})
    for command in [["submit"], ["ps"], ["submit"], ["why"], ["cancel", "--all"]]:
        assert lab.uses_waiting_shell(*command), command
    assert len(lab.new_jobs()) == 2 and logins_so_far(lab) == before
    until(lambda: len(lab.waiting_shells()) == 1, "one idle process")


@pytest.mark.slow
def test_a_request_leaves_nothing_for_the_next(lab):
    lab.await_waiting_shell()
    secret = os.urandom(12).hex()
    lab.write({"jsub.yaml": "entrypoint: date\njob: {env: [TOKEN, RATE=5], general: hold}"})
    assert lab.uses_waiting_shell("submit", env={"TOKEN": secret})
    (shell,) = until(lambda: len(found := lab.waiting_shells()) == 1 and found, "one idle process")
    # Only root may read the memory of a process that is not its child.
    if os.geteuid() == 0:
        with open(f"/proc/{shell}/mem", "rb") as memory:
            heap = next(line for line in Path(f"/proc/{shell}/maps").read_text().splitlines() if "[heap]" in line)
            start, end = (int(address, 16) for address in heap.split()[0].split("-"))
            text = os.pread(memory.fileno(), end - start, start)
        assert b"are_start_up_files_unchanged" in text and secret.encode() not in text
    seen = lab.run("entrypoint: env")
    assert secret not in seen and "RATE=" not in seen and "\njsub_" not in seen and "\nin_" not in seen


@pytest.mark.slow
def test_the_lock_that_clean_takes_leaves_no_process_to_end_the_next_request(lab):
    lab.remote_write({"jsub/envs/unused.build-1/.jsub-ready": ""})
    lab.await_waiting_shell()
    shell = until(lambda: len(found := lab.waiting_shells()) == 1 and found, "one idle process")
    assert lab.uses_waiting_shell("clean", "--yes") and not list(lab.root.glob("envs/*.build-*"))
    until(lambda: len(lab.waiting_shells()) <= 1, "the request's processes to end")
    assert lab.uses_waiting_shell("ls") and set(shell) <= set(lab.waiting_shells())


MODULE = {".profile": "module use ~/modules; module load tool", "modules/tool/1.lua": 'setenv("RATE", "old")'}
CHANGES = {
    "profile": ({".bash_profile": "export RATE=old"}, {".bash_profile": "export RATE=new"}),
    "new file": ({}, {".bash_profile": "export RATE=new"}),
    "bashrc": ({".bashrc": "export RATE=old"}, {".bashrc": "export RATE=new"}),
    "sourced twice over": ({".profile": 'LAB="$HOME/my lab"\n. "$LAB/a.sh"', "my lab/a.sh": "source ~/b", "b": ""},
                           {"b": "export RATE=new"}),
    "read": ({".profile": "export RATE=$(cat ~/.rate)", ".rate": "old"}, {".rate": "new"}),
    "loop": ({".profile": 'for f in ~/rc.d/*.sh; do . "$f"; done', "rc.d/a.sh": ""}, {"rc.d/b.sh": "export RATE=new"}),
    "default": ({".profile": '. "${XDG_CONFIG_HOME:-$HOME/.config}/env"', ".config/env": ""},
                {".config/env": "export RATE=new"}),
    "after a cd": ({".profile": "cd lab; . ./env.sh; cd", "lab/env.sh": ""}, {"lab/env.sh": "export RATE=new"}),
    "beside a background job": ({".profile": "while [ -d ~ ]; do sleep 1; done &"},
                                {".bash_profile": "export RATE=new"}),
    "dotenv": ({".profile": 'export $(grep -v "^#" ~/.env | xargs)', ".env": "RATE=old"}, {".env": "RATE=new"}),
    "beside the file": ({".profile": ". ~/rc/a", "rc/a": '. "$(dirname "${BASH_SOURCE[0]}")/b"', "rc/b": ""},
                        {"rc/b": "export RATE=new"}),
    "module": (MODULE, {"modules/tool/1.lua": 'setenv("RATE", "new")'}),
    "newer module": (MODULE, {"modules/tool/2.lua": 'setenv("RATE", "new")'}),
    "new folder": ({".profile": 'if [ -d "$HOME/bin" ] ; then export RATE=new; fi'}, {"bin/tool": ""}),
    "computed path": ({".profile": 'f=$HOME/$(echo lab | tr a-z A-Z); . "$f"; unset f', "LAB": ""},
                      {"LAB": "export RATE=new"}),
    "new program": ({".profile": "PATH=~/bin:$PATH; if command -v tool; then export RATE=new; fi"}, {"bin/tool": ""}),
    "redirection": ({".profile": "export RATE=$(<~/rate)", "rate": "old"}, {"rate": "new"}),
    "pattern": ({".profile": "export RATE=$(basename ~/rates/*)", "rates/.keep": ""}, {"rates/new": ""}),
    "redirection in a path": ({".profile": ". ~/envs/$(<~/active)/rc", "active": "a", "envs/a/rc": "",
                               "envs/b/rc": "export RATE=new"}, {"active": "b"}),
    "pattern in a variable": ({".profile": 'all="$HOME/d/*.sh"; for f in $all; do . "$f"; done', "d/a.sh": ""},
                              {"d/b.sh": "export RATE=new"}),
    "listing": ({".profile": "export RATE=$(cd ~/d && ls | head -1)", "d/old": ""}, {"d/new": ""}),
    "missing module": ({".profile": "module use ~/modules; module load tool/2", "modules/tool/1.lua": ""},
                       {"modules/tool/2.lua": 'setenv("RATE", "new")'}),
    "module elsewhere": (MODULE | {".profile": "module use ~/modules ~/more; module load tool", "more/tool/0.lua": ""},
                         {"more/tool/2.lua": 'setenv("RATE", "new")'}),
    "look-alikes": ({".profile": 'export NUM_EPOCHS=9 X_SECONDS=5; alias l="ls $SCRATCH/*"; PS1="<$USER> "\n'
                     "alias lg='git log --pretty=%C(blue)<%an>'; ((${BASH_VERSINFO[0]} < 4))\n"
                     'each() {\n  while read -r r; do :; done <"$1"\n}\n'
                     '[ -z "$PS1" ] && return\nwhile read -r r; do :; done <"$HOSTS"'},
                    {".bash_profile": "export RATE=new"}),
}

TOOL = {"bin/tool": '#!/bin/sh\necho "export RATE=$(cat ~/state)"', "state": "old"}
UNWATCHABLE = {
    "program's output": {".profile": 'eval "$(~/bin/tool)"'},
    "behind a guard": {".bashrc": '[ -n "$RATE" ] || eval `~/bin/tool`'},
    "program's status": {".profile": 'if ~/bin/tool | awk "/new/ { exit 1 }"; then :; else export RATE=new; fi'},
    "program named as a function": {".profile": 'PATH=~/bin:$PATH; eval "$(tool)"; tool() { :; }; tool'},
    "computed redirection": {".profile": 'f=~/state; export RATE=$(<"$f"); unset f'},
    "loop's input": {".profile": 'while read -r r || [ "$r" ]; do export RATE=$r; done \\\n <<<"$(<~/state)"'},
    "loop's missing input": {".profile": 'load() {\n  : "$1"\n  while read -u3 r; do export RATE=$r; done 3<"$1"\n}\n'
                                         "load ~/later 2>/dev/null"},
    "recursive search": {".profile": "export RATE=$(grep -rhx --include=state -e old -e new ~)"},
    "rewritten file": {".profile": "cat ~/state >~/copy; export RATE=$(cat ~/copy)"},
    "no trace": {".profile": 'set +x; eval "$(~/bin/tool)"; set -x'},
    "module": {".profile": "module use ~/modules; module load tool",
               "modules/tool/1.lua": 'setenv("RATE", (capture("cat ~/state"):gsub("\\n", "")))'},
    "zsh": {".login_shell": "/usr/bin/zsh\n", ".zshenv": "RATE=$(cat ~/state); export RATE"},
    "tcsh": {".login_shell": "/usr/bin/tcsh\n", ".tcshrc": "setenv RATE `cat ~/state`\n"},
    "fish": {".login_shell": "/usr/bin/fish\n", ".config/fish/config.fish": "~/bin/tool | source"},
}


def change_files(lab, files):
    for name, text in files.items():
        lab.cluster.run("sh", "-c", 'mkdir -p "${0%/*}" && echo "$1" >"$0" && chmod +x "$0"', lab.home / name, text)


@pytest.mark.parametrize("change", slow_after_first(list(CHANGES)))
def test_a_job_sees_what_a_new_login_would(lab, change):
    before, after = CHANGES[change]
    lab.write({"jsub.yaml": SHOW})
    lab.remote_write(before)
    lab.await_waiting_shell()
    change_files(lab, after)
    result = lab.jsub("-v", "submit", "-f")
    assert result.stdout == "new\n" and "broke" not in result.stderr and "needs a new login" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("login", UNWATCHABLE)
def test_a_login_that_cannot_be_watched_serves_no_job(lab, login):
    lab.write({"jsub.yaml": SHOW})
    lab.remote_write(TOOL | UNWATCHABLE[login])
    # As after chsh, another login shell needs a new connection.
    lab.close_masters()
    lab.init()
    lab.await_waiting_shell()
    change_files(lab, {"state": "new", "later": "new"})
    result = lab.jsub("-v", "submit", "-f")
    assert result.stdout == "new\n" and "needs a new login, since " in result.stderr
    assert lab.uses_waiting_shell("ps")


@pytest.mark.slow
@pytest.mark.parametrize("value", ["$(date +%N)", "$RANDOM$RANDOM", "$$"])
def test_each_job_gets_its_own_value_of_the_clock_or_of_chance(lab, value):
    lab.jsub("config", "set", "setup", f"export RATE={value}")
    lab.await_waiting_shell()
    assert lab.run(SHOW) != lab.run(SHOW)


@pytest.mark.slow
def test_the_setup_is_on_no_command_line(lab):
    secret = os.urandom(12).hex()
    lab.remote_write({".profile": "ps -eww -o args >>~/seen"})
    lab.jsub("config", "set", "setup", f"export TOKEN={secret}")
    (lab.home / "seen").unlink(missing_ok=True)
    lab.await_waiting_shell()
    assert "bash -xlc" in (seen := (lab.home / "seen").read_text()) and secret not in seen


@pytest.mark.slow
def test_a_link_that_is_turned_elsewhere_is_noticed(lab):
    lab.remote_write({".profile": "export RATE=$(basename $(readlink ~/current))", "old/a": "", "new/a": ""})
    (lab.home / "current").symlink_to("old")
    lab.await_waiting_shell()
    lab.cluster.run("ln", "-sfn", "new", lab.home / "current")
    lab.write({"jsub.yaml": SHOW})
    result = lab.jsub("-v", "submit", "-f")
    assert result.stdout == "new\n" and "needs a new login" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("manager", [pytest.param("conda", marks=pytest.mark.long), "micromamba"])
def test_a_usual_login_serves_jobs(lab, manager, tools, micromamba):
    """Debian's own files, a venv, and the hook that the manager's `init` adds."""
    lab.remote_write({name: Path("/etc/skel", name).read_text() for name in [".bashrc", ".profile"]})
    lab.remote_write({"first/conda-meta/history": "", "second/conda-meta/state": '{"env_vars": {"RATE": "other"}}'})
    (lab.home / "env").symlink_to("first")
    lab.cluster.run("python3", "-m", "venv", "--without-pip", lab.home / "venv")
    hook = f"{tools}/bin/conda shell.bash hook" if manager == "conda" else f"{micromamba} shell hook -s bash -r ~/mamba"
    lab.jsub("config", "set", "setup", f'eval "$({hook})"', f"{manager} activate ~/env", ". ~/venv/bin/activate")
    lab.write({"jsub.yaml": SHOW})
    lab.await_waiting_shell()
    assert "needs a new login" not in lab.jsub("-v", "submit").stderr
    change_files(lab, {"env/conda-meta/state": '{"env_vars": {"RATE": "new"}}'})
    assert lab.run(SHOW) == "new\n"
    lab.await_waiting_shell()
    lab.cluster.run("ln", "-sfn", "second", lab.home / "env")
    assert lab.run(SHOW) == "other\n"


@pytest.mark.slow
def test_files_that_a_login_does_not_read_are_not_watched(lab):
    lab.remote_write({".bashrc": "logs() { for f in * ~/*.log; do tail -f ~/train.log; done; }", "train.log": ""})
    lab.await_waiting_shell()
    (lab.home / "train.log").write_text("step 1")
    assert lab.uses_waiting_shell("ps")


@pytest.mark.slow
def test_a_file_that_changes_during_the_login_is_noticed(lab):
    lab.remote_write({".bash_profile": "export RATE=old; mkfifo ~/gate.$$; read -t 30 <>~/gate.$$"})
    lab.jsub("config", "set", "keep_shell", "200")
    until(lambda: lab.jsub("ls") and list(lab.home.glob("gate.*")), "a login")
    (lab.home / "new").write_text("export RATE=new")
    (lab.home / "new").replace(lab.home / ".bash_profile")
    for gate in lab.home.glob("gate.*"):
        gate.write_text("\n")
    lab.await_waiting_shell()
    assert lab.run(SHOW) == "new\n"


@pytest.mark.slow
def test_setup_is_not_run_again_until_it_changes(lab):
    lab.remote_write({"site.sh": "export SBATCH_COMMENT=x SBATCH_REQUEUE=1"})
    lab.jsub("config", "set", "setup", "echo $$ >>~/logins", ". ~/site.sh")
    lab.await_waiting_shell()
    before = logins_so_far(lab)
    assert lab.uses_waiting_shell("ps") and logins_so_far(lab) == before
    (lab.home / "site.sh").write_text("false")
    assert "the profile's setup line failed: . ~/site.sh" in lab.jsub("ps", status=1).stderr
    (lab.home / "site.sh").write_text("true")
    lab.await_waiting_shell()
    lab.jsub("config", "set", "setup", "false")
    assert "the profile's setup line failed: false" in lab.jsub("ps", status=1).stderr


@pytest.mark.slow
def test_variables_that_ssh_sends_are_each_commands_own(lab):
    lab.add_ssh_options("SendEnv RAT?")
    lab.env["RATE"] = "old"
    lab.await_waiting_shell()
    assert lab.run(SHOW, env={"RATE": "new"}) == "new\n"


@pytest.mark.slow
def test_a_large_upload_uses_the_shell_too(lab):
    lab.await_waiting_shell()
    content = os.urandom(3_000_000)
    lab.write({"jsub.yaml": "entrypoint: cp weights ~/copy", "weights": content})
    assert lab.uses_waiting_shell("submit")
    lab.jsub("wait")
    assert (lab.home / "copy").read_bytes() == content
    lab.await_waiting_shell()


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM, signal.SIGHUP])
def test_a_shell_that_has_died_costs_only_time(lab, how):
    lab.await_waiting_shell()
    for shell in lab.waiting_shells():
        os.kill(shell, how)
    assert lab.run(SHOW) == "none\n" and len(lab.new_jobs()) == 1
    lab.await_waiting_shell()


@pytest.mark.slow
@pytest.mark.parametrize("reason", ["idle", "connection", "setting", "silent link"])
def test_the_shell_ends(lab, reason):
    with Relay(lab.cluster.port) as relay:
        # The shell that `init` left is on another connection.
        lab.close_masters()
        lab.route_through(relay)
        lab.jsub("config", "set", "keep_shell", 2 if reason in ("idle", "silent link") else 300)
        lab.await_waiting_shell()
        if reason == "connection":
            lab.close_masters()
        elif reason == "silent link":
            relay.stall()
        elif reason == "setting":
            lab.jsub("config", "set", "keep_shell", "0")
            assert "waiting shell\n" not in lab.jsub("-v", "ps").stderr
        until(lambda: not lab.waiting_shells() and not lab.has_waiting_shell(), "its end")


@pytest.mark.slow
def test_a_servers_only_session_stays_free(lab):
    lab.close_masters()
    lab.jsub("config", "-u", "one-session")
    for _ in range(3):
        assert "waiting shell\n" not in lab.jsub("-v", "ps").stderr
    (master,) = [path for path in lab.folder.glob("jsub-*/*") if path.is_socket()]
    by_hand = ["ssh", "-F", lab.ssh_config, "-S", master, "-o", "ProxyCommand=false", "lab", "true"]
    until(lambda: subprocess.run(by_hand, capture_output=True).returncode == 0, "the session")
    assert lab.waiting_shells() == []


@pytest.mark.slow
def test_the_shell_gives_way_when_sessions_run_out(lab):
    lab.await_waiting_shell()
    job = lab.submit("entrypoint: echo up; sleep 600")
    followers = [lab.start("logs", "-f", job["id"]) for _ in range(8)]
    assert [follower.stdout.readline() for follower in followers] == ["up\n"] * 8
    lab.jsub("cancel", job["id"])
    assert all(follower.wait(lab.timeout) is not None for follower in followers)


@pytest.mark.slow
def test_a_terminal_gets_the_shells_session_if_that_is_the_last(lab):
    lab.close_masters()
    lab.jsub("config", "-u", "two-sessions")
    job = lab.submit("entrypoint: echo up; sleep 600")
    # As if its limit had been learned at a quiet moment.
    for refusal in lab.folder.glob("jsub-*/*.few"):
        refusal.rename(refusal.with_suffix(".many"))
    lab.await_waiting_shell()
    terminals = [lab.terminal("run", "-j", job["id"])]
    terminals[0].expect("[job ")
    assert lab.has_waiting_shell()
    terminals.append(lab.terminal("run", "-j", job["id"]))
    for terminal in terminals:
        terminal.expect("[job ")
    for terminal in terminals:
        terminal.type("exit 3\n")
        terminal.finish(3)


@pytest.mark.slow
@pytest.mark.parametrize("quirk", ["bash", "tcsh", "fish", "zsh", "slurm-at-login"])
def test_any_login_shell_can_wait(lab, quirk):
    apply_quirks(lab, quirk)
    lab.close_masters()
    lab.init()
    lab.await_waiting_shell()
    lab.write({"jsub.yaml": SHOW})
    assert lab.uses_waiting_shell("submit")
    assert lab.jsub("logs", "-f").stdout == "none\n"
