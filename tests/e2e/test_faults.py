import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import slow_after_first, until
from relay import Relay

TIMED_OUT = "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1"


def test_a_time_out_after_the_job_was_queued_gives_that_job(lab):
    lab.wrap("sbatch", f'$real "$@" >/dev/null; {TIMED_OUT}')
    assert lab.run("entrypoint: echo ran") == "ran\n" and len(lab.new_jobs()) == 1


@pytest.mark.slow
def test_a_job_that_turns_up_after_its_submit_failed_does_not_run(lab):
    lab.wrap("sbatch", f'printf "%q " $real "$@" >~/later; {TIMED_OUT}')
    assert "No job will run" in lab.refused("entrypoint: touch ~/ran")
    lab.cluster.run("bash", "-c", (lab.home / "later").read_text(), env={"HOME": str(lab.home)})
    until(lambda: not lab.cluster.run("squeue", "-h"))
    assert len(lab.new_jobs()) == 1 and not (lab.home / "ran").exists()


@pytest.mark.parametrize("end, command", slow_after_first([
    ('exec $real "$@"', "wait"), ('exec $real "$@"', "ps"), ("exit 1", "ps")]))
def test_the_next_command_finds_out_what_a_killed_submit_did(lab, end, command):
    lab.wrap("sbatch", f"touch ~/called; until [[ -e ~/go ]]; do sleep 0.05; done; {end}")
    lab.write({"jsub.yaml": "entrypoint: ls"})
    submit = lab.start("submit")
    until((lab.home / "called").exists)
    submit.kill()
    submit.wait()
    lab.remote_write({"go": ""})
    said = lab.jsub(command).stderr
    assert ("it queued no job" if end == "exit 1" else f"it did queue job {''.join(lab.new_jobs())},") in said
    assert "broke off" not in lab.jsub("ps").stderr


@pytest.mark.slow
def test_a_submit_outlasts_lost_replies_while_it_asks_about_a_killed_one(lab):
    lab.wrap("sbatch", 'mkdir ~/called && until [[ -e ~/go ]]; do sleep 0.05; done && exit 1; exec $real "$@"')
    lab.jsub("config", "set", "keep_shell", "0")
    lab.jsub("config", "set", "setup", "if rm ~/one || rm ~/two; then kill -KILL $$; fi 2>/dev/null")
    lab.write({"jsub.yaml": "entrypoint: ls"})
    submit = lab.start("submit")
    until((lab.home / "called").exists)
    submit.kill()
    submit.wait()
    lab.remote_write({"go": "", "one": "", "two": ""})
    assert "it queued no job" in lab.jsub("submit").stderr
    assert len(lab.new_jobs()) == 1 and not (lab.home / "two").exists()


@pytest.mark.slow
def test_following_gives_up_on_a_login_that_is_refused(lab):
    shutil.copy(lab.cluster.folder / "user_key", lab.folder / "key")
    lab.ssh_config.write_text(lab.ssh_config.read_text().replace(f"{lab.cluster.folder}/user_key", f"{lab.folder}/key"))
    lab.submit("entrypoint: ls", "-s", "hold")
    waiter = lab.start("wait")
    assert "PENDING" in waiter.stderr.readline()
    (lab.folder / "key").unlink()
    lab.close_masters()
    assert "cannot log in" in waiter.stderr.read() and waiter.wait() == 3


@pytest.mark.slow
def test_following_survives_a_lost_link_and_a_restarted_controller(lab):
    with Relay(lab.cluster.port) as relay:
        lab.route_through(relay)
        job = lab.submit("entrypoint: for i in 1 2 3; do until [ -e $i ]; do sleep 0.05; done; echo line $i; done")
        follower, waiter = lab.start("logs", "-f"), lab.start("wait")
        until((Path(job["workdir"]) / "jsub.yaml").exists)
        for i, fault in enumerate([lambda: None, relay.cut, lambda: lab.cluster.control("stop", "slurmctld")], 1):
            fault()
            (Path(job["workdir"]) / str(i)).touch()
            assert follower.stdout.readline() == f"line {i}\n"
        lab.cluster.control("start", "slurmctld")
        assert follower.stdout.read() == "" and follower.wait() == waiter.wait() == 0


@pytest.fixture(params=["quota", "disk"])
def fill_disk(lab, request):
    """Gives a function that fills the cluster's disk, or frees it again."""
    if request.param == "quota":
        yield lambda full: lab.jsub("config", "set", "setup", "ulimit -f 2; trap '' XFSZ" if full else "true")
        return
    if os.geteuid() != 0:
        pytest.skip("only root can mount a small disk")
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", lab.remote_folder("jsub")], check=True)
    lab.hand_over()
    filler = lab.root / "filler"
    yield lambda full: subprocess.run(["cp", "/dev/zero", filler], capture_output=True) if full else filler.unlink()
    subprocess.run(["umount", "--lazy", lab.root], check=True)


@pytest.mark.slow
def test_a_full_disk_gives_a_clear_error_and_loses_nothing(lab, fill_disk):
    lab.write({"kept": "the earlier version"})
    lab.jsub("upload", "kept")
    earlier = lab.submit("entrypoint: wc -c <kept")
    lab.jsub("wait")
    fill_disk(True)
    for size in [0, 50_000, 1_000_000]:
        lab.write({"kept": os.urandom(size)})
        assert f"cannot write to {lab.root}" in lab.refused()
    assert "kept" in lab.jsub("upload", "kept", status=1).stderr
    assert (lab.userdir / "kept").read_text() == "the earlier version"
    assert [row["id"] for row in lab.own_jobs()] == [earlier["id"]]
    fill_disk(False)
    assert lab.run() == "1000000\n" and lab.jsub("logs", earlier["id"]).stdout == "19\n"


@pytest.mark.slow
def test_a_second_laptop_sees_and_does_the_same(lab):
    lab.write({"code": "first\n"})
    job = lab.submit("entrypoint: cat code", "-s", "hold")
    shutil.copytree(lab.project, lab.folder / "second/project")
    second = {"env": {"HOME": str(lab.folder / "second")}, "cwd": lab.folder / "second/project"}
    (second["cwd"] / "code").write_text("second\n")
    lab.jsub("init", "lab", "-F", lab.ssh_config, **second)
    lab.jsub("release", job["id"], **second)
    assert lab.jsub("logs", "-f", job["id"], **second).stdout == "first\n"
    assert [lab.run(**second), lab.run()] == ["second\n", "first\n"]
    assert lab.json("ps", "-a") == lab.json("ps", "-a", **second)


@pytest.mark.slow
def test_a_root_that_was_wiped_starts_afresh(lab):
    lab.run("entrypoint: echo ran")
    lab.jsub("ps")
    shutil.rmtree(lab.root)
    assert lab.own_jobs() == [] and lab.run() == "ran\n"


@pytest.mark.slow
def test_a_queued_job_whose_packs_were_deleted_fails_and_says_so(lab):
    lab.timeout = 300
    lab.submit("entrypoint: touch ~/ran", "-s", "hold")
    shutil.rmtree(lab.root / "packs")
    lab.jsub("release")
    assert "cannot unpack" in lab.jsub("logs", "-f", status=1).stdout and not (lab.home / "ran").exists()


def test_text_from_the_cluster_cannot_drive_the_terminal(lab):
    evil = "\x1b]0;title\x07\x9b2J"
    lab.wrap("sbatch", f"echo '{evil}' >&2; exec $real \"$@\"")
    lab.remote_write({f"jsub/user/{evil}": "", f".conda/envs/{evil}/conda-meta/a": ""})
    lab.write({"jsub.yaml": "entrypoint: ls"})
    for words in [["submit", "-s", "hold", "-s", f"job-name={evil}"], ["ps"], ["ps", "--json"], ["ls", "-l"],
                  ["env", "ls"], ["cancel", "--all"]]:
        screen = lab.terminal(*words, env={"NO_COLOR": "1"}).finish()
        assert "title" in screen and not set(screen) & set("\x1b\x07\x9b")
