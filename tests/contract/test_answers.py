"""From a sweep to its answer."""

import pytest

SWEEP = "entrypoint: 'echo step=1 loss=9; echo step=2 loss=$x$seed; echo {\\\"f1\\\": $x} >metrics.json'"


def test_results_has_each_cells_values_and_metrics(user):
    user.run(SWEEP, "--sweep", "x=3,1", "--sweep", "seed=0", "--note", "first try")
    assert [(row["values"]["x"], row["state"], row["metrics"]) for row in user.json("results", "--sort", "loss")] == [
        ("1", "COMPLETED", {"loss": 10, "f1": 1}), ("3", "COMPLETED", {"loss": 30, "f1": 3})]
    shown = user.json("show", user.json("results")[1]["id"])
    assert (shown["note"], shown["values"]) == ("first try", {"x": "1", "seed": "0"})
    assert shown["files"] == [{"path": "metrics.json", "size": 10}]


@pytest.mark.slow
def test_a_continuation_has_the_files_of_the_job_before_it(user):
    user.run("entrypoint: echo . >>count; pwd; test $(wc -l <count) = 2", status=1)
    first = user.json("ps")[-1]
    assert user.jsub("rerun", "--continue", "-f").stdout == first["workdir"] + "\n"
    assert user.jsub("cat", "-j", first["id"], "count").stdout == ".\n.\n"
