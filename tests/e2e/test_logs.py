from pathlib import Path

import pytest
from harness import JSUB, processes_with, until

GATED = "entrypoint: echo first; until [ -e go ]; do sleep 0.05; done; printf last; exit 3"


@pytest.mark.slow
def test_following_shows_lines_as_they_come_and_ends_with_the_status(lab):
    job = lab.submit(GATED)
    follower = lab.start("logs", "-f")
    assert follower.stdout.readline() == "first\n"
    assert lab.jsub("logs").stdout == "first\n"
    (Path(job["workdir"]) / "go").touch()
    assert follower.stdout.read().startswith("last") and follower.wait() == 3


@pytest.mark.slow
def test_ctrl_c_stops_a_loop_of_submits(local_lab):
    local_lab.write({"jsub.yaml": GATED})
    terminal = local_lab.terminal("-c", f"for _ in 1 2; do {JSUB} submit -f; done", program="bash")
    terminal.expect("first")
    terminal.type("\x03")
    terminal.finish(status=130)
    assert len(local_lab.json("ps")) == 1


def test_ctrl_c_only_detaches(lab):
    lab.write({"jsub.yaml": GATED})
    terminal = lab.terminal("submit", "-f")
    terminal.expect("first")
    terminal.type("\x03")
    assert "jsub logs -f" in terminal.finish(status=130)
    assert [row["state"] for row in lab.json("ps") if row["workdir"]] == ["RUNNING"]
    # Nothing stays behind on the login node.
    until(lambda: len(processes_with(f"LAB_HOME={lab.home}", lambda line: "read -u9" in line))
          == lab.has_waiting_shell(), "the end of all but the waiting shell")


def test_a_job_that_has_not_started(lab):
    job = lab.submit("entrypoint: ls", "-s", "hold")
    result = lab.jsub("logs")
    assert result.stdout == "" and "JobHeldUser" in result.stderr
    lab.jsub("cancel", job["id"])
    assert "before it started" in lab.jsub("logs").stderr


def test_the_logs_folders_are_made_first(lab):
    lab.write({"jsub.yaml": "entrypoint: echo out; echo err >&2\n"
                            "job: {general: ['output=${TACC_USERDIR}/a/b/%N-%j', error=c/d/%x.err]}"})
    result = lab.jsub("submit", "-f")
    assert result.stdout == "out\n" and "err\n" in result.stderr
    assert lab.jsub("cat", "slurm_log/c/d/project.err").stdout == "err\n"
    assert "/proc/none" in lab.refused(None, "-s", "output=/proc/none/log")


@pytest.mark.slow
def test_two_jobs_with_one_fixed_log_name_are_not_confused(lab):
    lab.remote_write({"jsub/user/slurm_log/fixed.out": "from before jsub"})
    first = lab.submit(GATED, "-s", "output=fixed.out")
    lab.wait_for_log(first, "first")
    assert lab.run("entrypoint: echo second", "-s", "output=fixed.out") == "second\n"
    (Path(first["workdir"]) / "go").touch()
    assert lab.jsub("logs", "-f", first["id"], status=3).stdout.startswith("first\nlast")
    assert lab.jsub("cat", "slurm_log/fixed.out").stdout == "second\n"
    assert lab.jsub("cat", "slurm_log/fixed.out.~1~").stdout == "from before jsub"


@pytest.mark.slow
def test_colour_only_on_a_terminal_and_not_with_no_color(lab):
    lab.run("entrypoint: ls\njob: {name: %s}" % ("训练" * 40))
    assert "\x1b[32mCOMPLETED" in lab.terminal("ps").finish()
    plain = lab.terminal("ps", env={"NO_COLOR": "1"}).finish()
    assert "\x1b" not in plain + lab.jsub("ps").stdout
    assert max(len(line) + line.count("训") + line.count("练") for line in plain.splitlines()) <= 80


@pytest.mark.slow
@pytest.mark.parametrize("has_temporary_folder", [True, False])
def test_the_logs_of_many_cells_come_whole_and_in_order(host_lab, has_temporary_folder):
    lab = host_lab
    if not has_temporary_folder:
        lab.wrap("mktemp", "exit 1")
    job = lab.submit("entrypoint: echo $n", "--sweep", "n=0..11")
    lab.jsub("wait")
    logs = [Path(cell["log"]) for cell in lab.json("ps", job["id"])]
    texts = [f"cell {cell}\0\x1e\n==> x <==\n" for cell in range(12)]
    texts[2] = ""

    def check():
        for log, text in zip(logs, texts):
            log.write_text(text) if text is not None else log.unlink()
        assert lab.jsub("logs").stdout == "".join(f"{job['id']}_{cell} n={cell} | {line}\n" for cell in range(12)
                                                  for line in (texts[cell] or "").split("\n")[:-1])

    check()
    logs[5].chmod(0)
    assert f"{logs[5]}: Permission denied" in lab.jsub("logs", status=1).stderr
    logs[5].chmod(0o600)
    texts[6], texts[9] = "a long line of a large log\n" * 50_000, None
    check()


@pytest.mark.slow
def test_a_log_that_is_cut_is_followed_from_its_new_start(host_lab):
    job = host_lab.submit(GATED)
    follower = host_lab.start("logs", "-f")
    assert follower.stdout.readline() == "first\n"
    Path(job["log"]).write_text("new\n")
    assert follower.stdout.readline() == "new\n"


@pytest.mark.slow
def test_a_quiet_follower_asks_only_the_queue_and_still_sees_a_change_there(lab):
    job = lab.submit("entrypoint: ls", "-s", "hold")
    lab.wrap("squeue", '$real "$@"; echo >>~/queries')
    queries = lab.home / "queries"
    queries.unlink(missing_ok=True)
    follower = lab.start("wait", "-v", job["id"])
    until(lambda: queries.exists() and len(queries.read_text()) >= 3)
    # No record is written for a job that never starts.
    lab.cluster.run("scancel", job["id"])
    said = follower.communicate(timeout=lab.timeout)[1]
    assert "CANCELLED" in said and said.count("calling status") == 2
