"""Containers under Podman, on a host with no scheduler."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from harness import until
from harness.programs import sampled
from test_containers import call_home_nfs, with_bash
from test_direct import gpus, kill, pids, run_folder, seconds  # noqa: F401
from test_examples import check_container_example
from test_stats import cpu_seconds

pytestmark = pytest.mark.slow


def podman(lab, *arguments):
    line = " ".join(["podman", *arguments])
    return subprocess.run(["ssh", "-F", lab.ssh_config, "lab", f"bash -lc '{line}'"], capture_output=True, text=True,
                          check=True).stdout


@pytest.fixture
def lab(host_lab, registry):
    """A user of rootless Podman."""
    host_lab.remote_write({
        ".config/containers/containers.conf": '[engine]\nruntime = "runc"\nevents_logger = "file"\n',
        ".config/containers/registries.conf": f'[[registry]]\nlocation = "{registry.host}"\ninsecure = true\n'})
    # Podman cannot clean up after a container if this path is long.
    short = Path(host_lab.cluster.run("mktemp", "-d", "/tmp/jsub-XXXXXX").strip())
    host_lab.export(XDG_RUNTIME_DIR=short)
    # Its files belong to users that only it can become.
    host_lab.hand_over = lambda: None
    yield host_lab
    host_lab.jsub("cancel", "--all", status=None)
    podman(host_lab, "rmi", "--all", "--force")
    for path in short.rglob("pause.pid"):
        os.kill(int(path.read_text()), signal.SIGKILL)
    shutil.rmtree(short)


def test_the_examples_recipe_is_built_and_its_image_removed(lab, registry):
    check_container_example(lab, registry)
    (image,) = lab.json("env", "ls")
    assert "localhost/jsub" in podman(lab, "images")
    lab.jsub("env", "rm", image["id"])
    assert "localhost/jsub" not in podman(lab, "images")


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_variables_binds_and_the_owner_of_results(lab, registry, shell):
    uri = registry.push(f"engine-{shell}", with_bash() if shell == "bash" else {}, ["OWN=image", "A=image"])
    lab.jsub("config", "set", "setup", "export SETUP=site OWN=host")
    (lab.folder / "data").mkdir()
    (lab.folder / "data/a").write_text("bound")
    log = lab.run(f"""
        entrypoint:
          - echo "$RANK|$A|$KEY|$OWN|$SETUP|$(cat /mnt/a $JSUB_DATASET_D/a)" | tee made$RANK
          - "! touch $JSUB_DATASET_D/new 2>/dev/null"
        environment: {{container: '{uri}', binds: '{lab.folder}/data:/mnt', flags: [--contain]}}
        job: {{general: ntasks=2, env: ["A=$(x) it's", KEY], setup: export SETUP=outside}}
        datasets: [{{name: d, path: {lab.folder}/data}}]
        """, env={"KEY": "s3cret"})
    assert sorted(log.splitlines()) == [f"{rank}|$(x) it's|s3cret|image|outside|boundbound" for rank in "01"]
    assert (Path(lab.json("wait")[0]["workdir"]) / "made0").stat().st_uid == lab.cluster.owner.pw_uid
    podman(lab, "tag", uri.removeprefix("docker://"), "localhost/mine")
    busy = lab.submit("entrypoint: 'while :; do :; done'\nenvironment: {container: 'docker://localhost/mine'}")
    sampled(lab, busy, 1, lambda node: cpu_seconds(node) > 1)
    lab.jsub("cancel", busy["id"])
    lab.run(f"entrypoint: exit 6\nenvironment: {{container: '{uri}'}}", status=6)
    assert lab.jsub("run", "--", "sh", "-c", "echo $OWN").stdout == "image\n"
    assert podman(lab, "ps", "--all", "--quiet") == ""


@pytest.mark.parametrize("tasks", [1, 2])
def test_ctrl_c_and_a_lost_connection_reach_into_the_container(lab, registry, seconds, tasks):  # noqa: F811
    lab.remote_write({"wrappers/podman": f'#!/bin/bash\n[[ $1 != run || ! -e ~/"slow start" ]] || sleep {seconds}\n'
                                         'exec /usr/bin/podman "$@"'})
    lab.export(PATH=f"{lab.home}/wrappers:$PATH")
    lab.write({"jsub.yaml": f"entrypoint: date\nenvironment: {{container: '{registry.push(f'ctrl-c-{tasks}')}'}}\n"
                            f"job: {{general: ntasks={tasks}}}",
               "work.sh": f"trap 'sleep 0.5 && exit 9' INT; sh -c 'echo up; exec sleep {seconds}'"})

    # A second signal would break off the trap's sleep.
    def start(*words):
        child = lab.start("run", *words, "sh", "work.sh")
        assert [child.stdout.readline() for _ in range(tasks)] == ["up\n"] * tasks
        return child

    for starter in [[], ["setsid"]]:
        child = start("--", *starter)
        os.killpg(child.pid, signal.SIGINT)
        assert child.wait(lab.timeout) == 9 and "error" not in child.stderr.read()
    assert podman(lab, "ps", "--all", "--quiet") == ""

    terminal = lab.terminal("run", "--", "sh", "work.sh")
    until(lambda: len(pids(f"^sleep {seconds}")) == tasks, "each task")
    terminal.type("\x03")
    terminal.finish(9)

    start("--keep", "--").kill()
    until(lambda: not pids(f"sleep {seconds}"), "their end")

    (lab.home / "slow start").touch()
    for how, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        starting = lab.start("run", "--keep", "--", "true")
        until(lambda: len(pids(f"^sleep {seconds}")) == tasks, "each client")
        os.killpg(starting.pid, how)
        assert starting.wait(lab.timeout) == status
        until(lambda: not pids(f"^sleep {seconds}"), "their end")


def test_a_failed_task_ends_the_others_container_in_a_kept_job(lab, registry, seconds):  # noqa: F811
    lab.write({"jsub.yaml": f"entrypoint: date\nenvironment: {{container: '{registry.push('fails')}'}}"})
    line = f"[ $RANK = 1 ] || {{ touch up; exec sleep {seconds}; }}; until [ -e up ]; do sleep 0.1; done; exit 5"
    lab.jsub("run", "--keep", "-s", "ntasks=2", "--", "sh", "-c", line, status=5)
    until(lambda: not pids(f"^sleep {seconds}"), "its end")


@pytest.mark.parametrize("victims", ["nobody", "(manager.sh|job.sh|podman run.*)"])
def test_cancel_leaves_no_container(lab, registry, seconds, victims):  # noqa: F811
    lab.write({"work.sh": f"trap 'echo saved; touch saved; exit' TERM; echo up; sleep {seconds} & wait"})
    job = lab.submit(f"entrypoint: sh work.sh\nenvironment: {{container: '{registry.push('cancelled')}'}}\n"
                     "job: {env: KEY}", env={"KEY": "s3cret"})
    lab.wait_for_log(job, "up")
    assert "s3cret" not in podman(lab, "inspect", "--latest") + lab.cluster.run("ps", "-eo", "args")
    kill(pids(f"{victims} {run_folder(job)}"))
    assert lab.ps(job)["state"] == "RUNNING"
    lab.jsub("cancel", job["id"])
    assert podman(lab, "ps", "--all", "--quiet") == "" and pids(seconds) == []
    assert lab.ps(job)["state"] == "CANCELLED" and (Path(job["workdir"]) / "saved").exists()


def test_what_only_apptainer_can_run_is_refused(lab):
    lab.write({"a.sif": "", "a.def": "Bootstrap: library\nFrom: alpine"})
    for container in ["a.sif", "a.def"]:
        assert "Only Apptainer" in lab.refused(f"entrypoint: ls\nenvironment: {{container: {container}}}")


# Runs Podman in place of Docker, without the options that only Docker or a real GPU would understand.
FAKE_ENGINE = """
    [[ $1 == --version && $0 == *docker ]] && echo 'Docker version 28' && exit
    [[ $1 == info ]] && echo '[name=seccomp]' && exit
    [[ $1 != run ]] || printf '%s\\n' "$@" >~/line
    for word; do
      shift
      [[ $word == --@(gpus|device|user) ]] && skip=2
      ((skip-- > 0)) || [[ $word == --init ]] || set -- "$@" "$word"
    done
    exec /usr/bin/podman "$@"
    """


@pytest.mark.parametrize("engine, words", [("podman", "--device nvidia.com/gpu=1 --device nvidia.com/gpu=2"),
                                           ("docker", '--gpus "device=1,2"')])
def test_each_engine_is_given_the_jobs_gpus(gpus, lab, registry, engine, words):  # noqa: F811
    lab.remote_write({f"wrappers/{name}": f"#!/bin/bash\n{text}"
                      for name, text in [("nvidia-smi", gpus), (engine, FAKE_ENGINE)]})
    lab.export(PATH=f"{lab.home}/wrappers:$PATH")
    lab.jsub("config", "set", "container_runtime", engine)
    assert lab.run(f"entrypoint: echo $CUDA_VISIBLE_DEVICES\nenvironment: {{container: '{registry.push('gpus')}'}}",
                   "-s", "gres=gpu:2") == "0,1\n"
    line = " ".join((lab.home / "line").read_text().splitlines())
    assert words in line and f"--user {lab.cluster.owner.pw_uid if engine == 'docker' else 0}:" in line


# Refuses, as a daemon does that NFS takes for another user, any path below a folder that is closed to others.
SQUASHED_ROOT = """
    before=''
    for word; do
      if [[ $before == --@(volume|workdir) ]]; then
        path=${word%%:*}
        while path=${path%/*} && [[ $path ]]; do
          [[ $(/usr/bin/stat -c %A "$path") == *[xt] ]] || { echo "mkdir $path: permission denied" >&2; exit 125; }
        done
      fi
      before=$word
    done
    """


def test_docker_runs_a_job_under_root_squash_and_no_folder_is_opened(lab, registry):
    lab.remote_write({"wrappers/docker": f"#!/bin/bash\n{SQUASHED_ROOT}{FAKE_ENGINE}"})
    call_home_nfs(lab)
    lab.jsub("config", "set", "container_runtime", "docker")
    lab.write({"code": "frozen"})
    assert lab.run("entrypoint: cat code | tee result $JSUB_USERDIR/shared\n"
                   f"environment: {{container: '{registry.push('squashed', with_bash())}'}}") == "frozen"
    (job,) = lab.json("wait")
    assert (Path(job["workdir"]) / "result").read_text() == (lab.userdir / "shared").read_text() == "frozen"
    assert {folder.stat().st_mode & 0o777 for folder in [lab.root, lab.userdir, Path(job["workdir"]).parent]} == {0o700}
