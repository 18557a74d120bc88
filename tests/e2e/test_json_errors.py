"""Under --json, a program can tell jsub's own failure from the job's."""

import json

import pytest


def error_in(text):
    error = json.loads(text)["error"]
    assert set(error) == {"code", "message", "hint"}
    return error


@pytest.mark.parametrize("words, status, code, said", [
    (["ps", "--jsno"], 2, "usage", "has no option --jsno"),
    (["submit"], 2, "usage", "there is no jsub.yaml"),
    (["logs"], 2, "usage", "has no option --json"),
    (["ps", "812"], 1, "not-found", "you have no job 812"),
    (["ls", "absent"], 1, "not-found", "absent")])
def test_a_failure_is_an_object_on_stdout(local_lab, words, status, code, said):
    result = local_lab.jsub(*words, "--json", status=status)
    error = error_in(result.stdout)
    assert error["code"] == code and said in error["message"]
    assert result.stderr == f"jsub: {error['message']}\n{error['hint']}\n"


def test_an_unreachable_host_has_its_own_code(laptop):
    result = laptop.jsub("init", "127.0.0.1", "-p", "1", "-F", "/dev/null", "--json", status=3)
    assert error_in(result.stdout)["code"] == "unreachable"


def test_a_job_that_fails_is_no_error_of_jsubs(local_lab):
    local_lab.write({"jsub.yaml": "entrypoint: exit 2"})
    result = local_lab.jsub("submit", "-f", "--json", status=2)
    assert "error" not in json.loads(result.stdout) and '{"error"' not in result.stderr


def test_a_programs_own_json_flag_is_not_jsubs(laptop):
    assert laptop.jsub("submit", "--", "--json", status=2).stdout == ""


def test_after_a_result_the_error_is_the_last_line_of_stderr(lab):
    lab.write({"jsub.yaml": "entrypoint: ls\njob: {general: [time=30-0]}"})
    result = lab.jsub("check", "--json", status=1)
    assert json.loads(result.stdout)["can_start"] is False
    assert error_in(result.stderr.splitlines()[-1])["code"] == "rejected"
    assert error_in(lab.jsub("submit", "--json", status=1).stdout)["code"] == "rejected"
