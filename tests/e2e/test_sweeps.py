import json
from pathlib import Path

import pytest
from harness import copy_example, tree, until


def states(lab, job):
    return [row["state"] for row in lab.json("ps", job["id"])]


@pytest.mark.slow
def test_the_sweep_example(lab):
    copy_example("sweep", lab.project)
    log = lab.run(None, "--download")
    (row,) = [row for row in lab.json("ps") if row["workdir"]]
    assert row["tasks"] == {"COMPLETED": 6} and "6 completed" in lab.jsub("ps").stdout
    assert f"{row['id']}_0 lr=0.1 seed=1 | step=60 slope=" in log
    assert "lr=0.01 seed=1" in lab.jsub("ps", row["id"]).stdout
    results = lab.project / "jsub-results" / row["id"]
    assert tree(results) == {"jsub-cells.csv", *(f"{cell}/loss.json" for cell in range(6))}
    assert json.loads((results / "4/loss.json").read_text())["seed"] == 2
    assert lab.json("submit", "--dry-run")["send"] == []


def test_values_arrive_as_typed_and_run_nothing(lab):
    values = ["1e-3", "a  b", "$(touch ~/ran)", "it's", ""]
    job = lab.submit('entrypoint: echo "[$v] $w"\njob: {env: [v=default, w=$v]}\nsweep: {v: %s}' % json.dumps(values))
    lab.jsub("wait")
    assert [Path(row["log"]).read_text() for row in lab.json("ps", job["id"])] == [
        f"[{value}] {value}\n" for value in values]
    assert not list(lab.folder.rglob("ran")) and "overwrite" in lab.refused(None, "--sweep", "PATH=a", status=2)


@pytest.fixture
def small_arrays(lab):
    settings = lab.cluster.folder / "slurm.conf"
    before = settings.read_text()
    settings.write_text(before + "MaxArraySize=4\n")
    lab.cluster.control("forget")
    yield
    settings.write_text(before)
    lab.cluster.run("scancel", "--user", lab.cluster.owner.pw_name)
    lab.cluster.control("forget")


@pytest.mark.slow
def test_a_sweep_larger_than_the_sites_arrays_is_still_one_thing(lab, small_arrays):
    lab.write({"jsub.yaml": "entrypoint: echo $n | tee -a ~/ran; test $n = $((SLURM_ARRAY_TASK_ID + 1))"})
    result = lab.jsub("submit", "-v", "--sweep", "n=1..10", "--max-parallel", "3")
    job = {"id": result.stdout.strip()}
    assert result.stderr.count("] calling ") == 1 and len(lab.new_jobs()) > 1
    lab.jsub("wait")
    assert sorted(map(int, (lab.home / "ran").read_text().split())) == list(range(1, 11))
    last = lab.json("ps", job["id"])[9]
    assert lab.jsub("logs", f"{job['id']}_9").stdout == lab.jsub("logs", last["slurm_id"]).stdout == "10\n"

    held = lab.submit(None, "--sweep", "n=1..10", "-s", "hold")
    lab.jsub("cancel", f"{held['id']}_5")
    assert states(lab, held) == ["PENDING"] * 5 + ["CANCELLED"] + ["PENDING"] * 4
    lab.jsub("cancel", held["id"])
    assert not lab.cluster.run("squeue", "-h")

    lab.wrap("sbatch", '[[ ${@: -2:1} != 8 ]] || { echo "Not now" >&2; exit 1; }; exec $real "$@"')
    assert "Not now" in lab.jsub("submit", "--sweep", "n=11..20", status=1).stderr
    assert not lab.cluster.run("squeue", "-h") and len((lab.home / "ran").read_text().split()) == 10
    assert [row["id"] for row in lab.own_jobs()] == [job["id"], held["id"]]


@pytest.mark.slow
def test_max_parallel(lab):
    job = lab.submit("entrypoint: echo $n; sleep 600", "--sweep", "n=1..4", "--max-parallel", "2")
    until(lambda: lab.json("ps", job["id"])[3]["reason"] == "JobArrayTaskLimit")
    assert states(lab, job) == ["RUNNING"] * 2 + ["PENDING"] * 2


@pytest.mark.slow
def test_packed_cells_share_a_gpu_and_keep_their_own_status(lab):
    job = lab.submit("""
        entrypoint:
          - touch ~/$SLURM_JOB_ID.$n
          - until [ $n = 5 -o $(ls ~/$SLURM_JOB_ID.* | wc -l) = 2 ]; do sleep 0.05; done
          - echo $n $CUDA_VISIBLE_DEVICES $SLURM_JOB_ID > mine; cat mine; test $n != 2
        """, "--sweep", "n=1..5", "--pack", "2", "-s", "gres=gpu:1")
    lab.jsub("wait", status=1)
    assert states(lab, job) == ["COMPLETED", "FAILED"] + ["COMPLETED"] * 3
    rows = [lab.jsub("logs", f"{job['id']}_{cell}").stdout.split() for cell in range(5)]
    assert [row[0] for row in rows] == list("12345") and rows[2][1:] == rows[3][1:] != rows[4][1:]
    assert "one task" in lab.refused(None, "--sweep", "n=1,2", "--pack", "2", "-s", "nodes=2", status=2)


@pytest.mark.slow
def test_too_many_copies_are_refused_and_a_shared_folder_is_a_way_out(lab):
    lab.write({f"src/{i}": "" for i in range(300)})
    message = lab.refused("entrypoint: ls", "--sweep", "n=1..1000")
    assert ".jsubignore" in message and "workdir: shared" in message
    job = lab.submit("entrypoint: ls src | wc -l > out$n\njob: {workdir: shared}", "--sweep", "n=1..6")
    lab.jsub("wait")
    lab.jsub("download", "-j", job["id"], "../out")
    assert {path.name: path.read_text() for path in (lab.project / "../out").glob("out*")} == {
        f"out{n}": "300\n" for n in range(1, 7)}


@pytest.mark.slow
def test_several_jobs_are_followed_as_one_stream(lab):
    first, second = lab.submit("entrypoint: printf 'a\\nb'"), lab.submit("entrypoint: echo c")
    assert sorted(lab.jsub("logs", "-f", first["id"], second["id"]).stdout.splitlines()) == sorted([
        f"{first['id']} | a", f"{first['id']} | b", f"{second['id']} | c"])


@pytest.mark.slow
def test_after_finds_its_predecessors_folder(lab):
    first = lab.submit("entrypoint: echo model > out", "-s", "hold")
    second = lab.submit("entrypoint: cat $JSUB_AFTER_WORKDIR/out", "--after", first["id"])
    lab.jsub("release", first["id"])
    assert lab.jsub("logs", "-f", second["id"]).stdout == "model\n"
    lab.cluster.control("forget")
    lab.jsub("clean", "--yes")
    assert lab.run("entrypoint: cd $JSUB_AFTER_WORKDIR; cat out jsub.yaml", "--after", first["id"]) == (
        "model\nentrypoint: echo model > out")
    lab.jsub("clean", "--yes")
    assert lab.jsub("rerun", "-f").stdout.startswith("model\nentrypoint")


@pytest.mark.slow
def test_after_a_failed_or_unknown_job_is_refused(lab):
    failed = lab.submit("entrypoint: exit 1")
    lab.jsub("wait", status=1)
    lab.cluster.control("forget")
    for way in [["--after", "%s"], ["-s", "dependency=afterok:%s"]]:
        assert "would never run" in lab.refused("entrypoint: echo ran", way[0], way[1] % failed["id"])
        assert "no job 999999" in lab.refused(None, way[0], way[1] % 999999)
    assert lab.run(None, "--after-any", failed["id"]) == lab.run(None, "-s", "dependency=singleton") == "ran\n"


@pytest.mark.slow
def test_a_dependent_of_a_job_that_fails_later_is_cancelled_and_says_why(lab):
    first = lab.submit("entrypoint: test $n = 1", "-s", "hold", "--sweep", "n=1,2")
    second = lab.submit("entrypoint: ls", "--after", first["id"])
    lab.jsub("release", first["id"])
    assert f"CANCELLED (its dependency was not met: afterok:{first['id']})" in lab.jsub(
        "wait", second["id"], status=1).stderr
    assert "would never run" in lab.jsub("rerun", second["id"], status=1).stderr
