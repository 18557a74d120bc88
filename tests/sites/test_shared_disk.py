"""One host reads what another has just written. On NFS, a host that looked too early remembers the file as missing."""

BRIEF = "entrypoint: [echo printed, exit 3]\njob: {general: [hold]}"


def test_following_shows_the_log_of_a_job_that_prints_and_exits(alice):
    for number in range(2):
        assert alice.run(f"entrypoint: echo printed {number}") == f"printed {number}\n"


def test_logs_why_and_ps_find_what_they_looked_for_before_the_job_began(alice, site):
    job = alice.submit(BRIEF)
    assert alice.jsub("logs", job["id"]).stdout == ""
    assert alice.json("why", job["id"])["state"] == alice.ps(job)["state"] == "PENDING"
    site.run("scontrol", "release", job["id"])
    site.wait_for_state(job["id"], "FAILED")
    assert "printed" in alice.json("why", job["id"])["lines"]
    assert "printed" in alice.jsub("logs", job["id"]).stdout
    assert alice.ps(job)["exit_code"] == 3


def test_logs_finds_the_cells_of_a_sweep_that_it_looked_for_too_early(alice, site):
    job = alice.submit("{entrypoint: 'echo cell $n | tee made', sweep: {n: 1..2}, job: {general: [hold]}}")
    assert "cell" not in alice.jsub("logs", job["id"]).stdout
    alice.jsub("download", "-j", job["id"], status=None)
    site.run("scontrol", "release", job["id"])
    site.wait_for_empty_queue()
    log = alice.jsub("logs", job["id"]).stdout
    assert "cell 1" in log and "cell 2" in log
    alice.jsub("download", "-j", job["id"], alice.folder / "results")
    assert sorted(path.read_text() for path in alice.folder.glob("results/*/made")) == ["cell 1\n", "cell 2\n"]


def test_a_later_job_reads_what_an_earlier_one_made_on_another_node(alice, site):
    """node2 has run a job before, and so has cached the root's folders."""
    alice.run("{entrypoint: hostname, job: {general: [nodelist=node2]}}")
    first = alice.submit("{entrypoint: echo weights >model, job: {general: [nodelist=node1, hold]}}")
    second = alice.submit("{entrypoint: cat $JSUB_AFTER_WORKDIR/model, job: {general: [nodelist=node2]}}",
                          "--after", first["id"])
    site.run("scontrol", "release", first["id"])
    assert alice.jsub("logs", "-f", second["id"]).stdout == "weights\n"


def test_a_node_runs_synced_files_that_it_has_read_before(alice):
    alice.write({"jsub.yaml": "entrypoint: hostname", "lib/a.py": "rate = 1"})
    show = ["python3", "-c", "import os, lib.a; print(lib.a.rate, os.path.exists('lib/new'))"]
    assert alice.jsub("run", "--keep", "--", *show).stdout == "1 False\n"
    job = alice.json("ps")[-1]["id"]
    alice.write({"lib/a.py": "rate = 2", "lib/new": ""})
    assert alice.jsub("run", "-j", job, "--sync", "--", *show).stdout == "2 True\n"
    alice.jsub("run", "-j", job, "--", "sh", "-c", "echo 'rate = 3' >lib/a.py")
    alice.write({"lib/a.py": "rate = 4"})
    assert "changed both" in alice.jsub("run", "-j", job, "--sync", "--", *show, status=1).stderr
