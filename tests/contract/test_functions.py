"""Python functions as jobs."""

import pytest

SCRIPT = """
    import jsub

    def train(lr, seed=0):
        print("training with", lr)
        return {"loss": 1 / lr, "model": "large"}

    if __name__ == "__main__":
        with jsub.Executor(listen=True) as pool:
            futures = pool.sweep(train, [{"lr": 4}, {"lr": 0}])
            print(futures[0].result(), type(futures[1].exception()).__name__, futures[1].state)
    """


def test_a_sweep_of_calls_returns_raises_and_has_columns(user):
    lines = user.python(SCRIPT).stdout.splitlines()
    assert lines[-1] == "{'loss': 0.25, 'model': 'large'} ZeroDivisionError FAILED"
    assert any(line.endswith("lr=4 | training with 4") for line in lines)
    assert [(row["values"], row["metrics"].get("loss")) for row in user.json("results")] == [({"lr": "4"}, 0.25),
                                                                                             ({"lr": "0"}, None)]


@pytest.mark.slow
def test_a_call_outlives_its_script_and_can_be_rerun_on_its_frozen_code(user):
    user.write({"model.py": "def train(seed): return {'score': seed + 1}"})
    job = user.python("import jsub, model; print(jsub.run(model.train, seed=100).id)").stdout.strip()
    user.write({"model.py": "raise SystemExit"})
    user.jsub("wait", job)
    again = user.json("rerun", job)["id"]
    for one in [job, again]:
        assert user.python(None, "-c", f"import jsub; print(jsub.Job('{one}').result())").stdout == "{'score': 101}\n"
    (row,) = user.json("results", again)
    assert (row["name"], row["values"], row["metrics"]) == ("train", {"seed": "100"}, {"score": 101})
    assert (user.json("show", job)["command"], user.json("show", job)["variables"]) == ("train(seed=100)", [])
