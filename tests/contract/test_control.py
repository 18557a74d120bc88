"""cancel, hold, release, requeue, resume, and jobs that wait for others."""

import pytest
from harness.programs import GRACE, RESUMABLE, lines_of


def test_a_cancelled_program_that_exits_0_is_cancelled(user):
    # The signal may reach sleep first.
    job = user.submit("entrypoint: trap 'echo saved; exit 0' TERM; echo up; while true; do sleep 600 & wait; done")
    user.wait_for_output(job, "up")
    assert user.ps(job)["state"] == "RUNNING"
    user.jsub("cancel", job["id"])
    result = user.jsub("logs", "-f", job["id"], status=None)
    assert "saved" in result.stdout and result.returncode != 0 and user.ps(job)["state"] == "CANCELLED"


@pytest.mark.needs("holds")
def test_a_held_job_waits_for_its_release_and_runs_the_code_as_submitted(user):
    user.write({"word": "old\n"})
    job = user.submit("entrypoint: cat word", "-s", "hold")
    user.write({"word": "new\n"})
    user.wait_for_ps(job, state="PENDING", reason="JobHeldUser")
    assert user.json("why")["command"] == f"jsub release {job['id']}"
    user.jsub("release")
    assert user.jsub("logs", "-f").stdout == "old\n"


@pytest.mark.needs("holds", "dependencies")
def test_a_waiting_job_can_be_held(user):
    job = user.submit("entrypoint: ls", "--after", user.submit("entrypoint: ls", "-s", "hold")["id"])
    user.jsub("hold", job["id"])
    user.wait_for_ps(job, state="PENDING", reason="JobHeldUser")


@pytest.mark.needs("dependencies")
def test_after_a_cancelled_job_only_after_any_runs(user):
    job = user.submit("entrypoint: trap 'exit 0' TERM; echo up; sleep 600 & wait")
    after, after_any = [user.submit("entrypoint: echo next", flag, job["id"]) for flag in ["--after", "--after-any"]]
    user.wait_for_output(job, "up")
    user.wait_for_ps(after, state="PENDING", reason="Dependency")
    user.jsub("cancel", job["id"])
    assert user.jsub("logs", "-f", after_any["id"]).stdout == "next\n"
    user.wait_for_ps(after, state="CANCELLED", started=None)


@pytest.mark.slow
@pytest.mark.needs("requeue")
def test_a_requeued_job_starts_again_in_its_folder(user):
    job = user.submit("entrypoint: test -e seen && echo again || { touch seen; echo ready; sleep 600; }")
    user.wait_for_output(job, "ready")
    user.jsub("requeue")
    assert lines_of(user, job)[-1] == "again" and user.ps(job)["restarts"] == 1


@pytest.mark.slow
@pytest.mark.needs("requeue")
def test_a_job_that_is_cancelled_while_a_requeue_stops_it_is_cancelled(user):
    job = user.submit("entrypoint: trap '' TERM; echo ready; sleep 600")
    user.wait_for_output(job, "ready")
    user.jsub("requeue")
    user.jsub("cancel", job["id"])
    user.wait_for_ps(job, state="CANCELLED")


@pytest.mark.slow
@pytest.mark.needs("requeue after the end")
def test_a_job_that_has_ended_can_be_requeued(user):
    user.run("entrypoint: echo ran")
    user.jsub("requeue")
    assert user.jsub("logs", "-f").stdout.count("ran\n") == 2


@pytest.mark.slow
def test_a_job_resumes_at_its_time_limit(user):
    user.write({"work.py": RESUMABLE})
    job = user.submit("entrypoint: [echo before, python3 work.py]\n"
                      f"job: {{resume: {{grace: {GRACE}}}, general: time=1}}")
    assert lines_of(user, job) == ["before", "signals 1", "finished"]
