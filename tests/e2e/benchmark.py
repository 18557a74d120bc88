"""Runs jsub and its baselines in turn, and prints medians and ratios. Start it with scripts/benchmark."""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import JSUB, Cluster, SlurmLab, tool, until
from relay import Relay

# Every job is held, since one that ran would compete with the timing for this machine's cores.
FLOOR = 'bash -lc "sbatch --hold --wrap true"'


def report(work, seconds, *comparisons):
    ratios = "; ".join(f"{seconds / time:.2f} x {name} ({time * 1000:,.0f} ms)" for name, time in comparisons)
    print(f"{work:<46}{seconds * 1000:>9,.1f} ms  {ratios}", flush=True)


class Bench:
    def __init__(self, lab, relay):
        self.lab = lab
        lab.route_through(relay)
        self.ssh = ["ssh", "-F", str(lab.ssh_config), "-S", "none"]
        self.shared_ssh = ["ssh", "-F", str(lab.ssh_config), "-S", str(lab.folder / "jsub-baseline/master")]
        (lab.folder / "jsub-baseline").mkdir()
        self.time([*self.shared_ssh, "-MNf", "lab"])
        shutil.copy(shutil.which("micromamba"), lab.remote_folder("bin"))
        lab.remote_write({"data/images/a": "pixels"})
        channel = lab.conda_channel({"tool=1": tool(1)})
        self.job_file = (f"entrypoint: date +%s.%N\nenvironment: {{channels: '{channel}', dependencies: tool}}\n"
                         "datasets: images\njob: {general: hold}")
        lab.init()
        lab.jsub("config", "set", "dataset_dir", "~/data")
        lab.submit(self.job_file)
        self.edits = 0

    def time(self, *commands, stdout=subprocess.DEVNULL):
        start = time.perf_counter()
        for command in commands:
            subprocess.run(command, cwd=self.lab.project, env=self.lab.env, check=True, stdin=subprocess.DEVNULL,
                           stdout=stdout, stderr=subprocess.DEVNULL)
        return time.perf_counter() - start

    def in_turn(self, rounds, *runs):
        return [median(times) for times in zip(*([run() for run in runs] for _ in range(rounds)))]

    def peak_memory(self, *arguments, **options):
        """Also counts the largest program that jsub starts."""
        self.time(["/usr/bin/time", "-o", self.lab.folder / "peak", "-f", "%M", JSUB, *arguments], **options)
        return f"{int((self.lab.folder / 'peak').read_text()) / 1024:.0f} MiB"

    def make_project(self, files):
        """A repository of slices of this machine's C++ and Python libraries, 15 kB on average."""
        sources = sorted([*Path("/usr/include/c++").rglob("*.h"), *Path(os.__file__).parent.glob("*.py")])
        text, chance = b"".join(path.read_bytes() for path in sources), random.Random(1)
        self.lab.project = self.lab.project.with_name(f"project{files}")
        if not self.lab.project.exists():
            starts = [chance.randrange(len(text) - 30_000) for _ in range(files)]
            self.lab.write({f"src/{i // 500}/{i // 20}/{i}.py": text[start:start + chance.randrange(30_000)]
                            for i, start in enumerate(starts)} | {"jsub.yaml": self.job_file})
            self.lab.git("init")
            self.lab.git("-c", "core.compression=0", "add", ".")
            self.lab.git("-c", "gc.auto=0", "commit", "-m", "Start")
            os.sync()

    def edit(self):
        self.edits += 1
        with open(self.lab.project / f"src/0/{self.edits % 400 // 20}/{self.edits % 400}.py", "a") as file:
            file.write(f"rate = {self.edits}\n")

    def floor(self):
        return self.time([*self.shared_ssh, "lab", FLOOR])

    def rsync(self, ssh):
        self.edit()
        return self.time(["rsync", "-az", "--exclude=.git", "-e", " ".join(ssh), "./", "lab:copy"],
                         [*ssh, "lab", FLOOR])

    def submit(self):
        self.edit()
        return self.time([JSUB, "submit"])

    def forget(self):
        for folder in [self.lab.home / "copy", self.lab.root / "packs"]:
            shutil.rmtree(folder, ignore_errors=True)
        for index in self.lab.folder.glob("laptop/.cache/jsub/*/snapshots/*"):
            index.unlink()
        return self

    def start_delay(self, job):
        """From the start of a job's script to its program's first line."""
        self.lab.cluster.run("scontrol", "release", job["id"])
        self.lab.jsub("wait", job["id"])
        return float(Path(job["log"]).read_text()) - Path(job["workdir"]).with_name("owner").lstat().st_mtime

    def submits(self, files, rounds):
        self.make_project(files)
        first, rsync, fresh_rsync = self.in_turn(
            3, lambda: self.forget().submit(), lambda: self.forget().rsync(self.shared_ssh),
            lambda: self.forget().rsync(self.ssh))
        report(f"First submit, {files:,} files", first, ("rsync", rsync), ("rsync with no master", fresh_rsync))
        print("  peak memory", self.forget().peak_memory("submit"))
        self.rsync(self.shared_ssh)
        os.sync()
        ours, floor, rsync, fresh_rsync = self.in_turn(
            rounds, self.submit, self.floor, lambda: self.rsync(self.shared_ssh), lambda: self.rsync(self.ssh))
        report(f"Submit after an edit, {files:,} files", ours, ("the floor", floor), ("rsync", rsync),
               ("rsync with no master", fresh_rsync))
        print("  remote calls", self.lab.jsub("submit", "-v").stderr.count("running ssh"))

    def part_submit(self):
        self.submits(2_000, 21)
        self.forget()
        first_jobs = [self.lab.submit() for _ in range(7)]
        slowest = max(self.submit() for _ in range(89))
        ours, floor = self.in_turn(21, self.submit, self.floor)
        report("Submits 90 to 110 in a row", ours, ("the floor", floor))
        report("  the slowest of those before", slowest)
        late, first = self.in_turn(7, lambda: self.start_delay(self.lab.submit()),
                                   lambda: self.start_delay(first_jobs.pop()))
        report("  from the job's start to its program's", late, ("the first", first))

    def part_large(self):
        self.submits(20_000, 11)

    def part_start(self):
        self.make_project(2_000)
        self.submit()
        for arguments in [["--help"], ["submit", "--dry-run"]]:
            report("jsub " + " ".join(arguments), median(self.time([JSUB, *arguments]) for _ in range(31)))

    def part_ps(self):
        lab = self.lab
        lab.cluster.run("scancel", "--user", lab.cluster.owner.pw_name)
        job = lab.submit(self.job_file, "-s", "hold=false")
        lab.jsub("wait")
        lab.cluster.control("forget")
        for i in range(5_000):
            run = lab.root / f"runs/20200101-000000-{i:010}"
            shutil.copytree(Path(job["workdir"]).with_name("state"), run / "state")
            (run / "state/id").write_text(f"{1_000_000 + i}\n")
            (lab.root / "recent" / run.name).touch()
        lab.hand_over()
        for _ in range(3):
            lab.submit()
        os.sync()
        ours, squeue = self.in_turn(21, lambda: self.time([JSUB, "ps"]),
                                    lambda: self.time([*self.shared_ssh, "lab", "bash -lc squeue"]))
        report("ps, with 5,000 past runs", ours, ("squeue", squeue))
        report("ps -a", median(self.time([JSUB, "ps", "-a"]) for _ in range(3)))

    def part_sweep(self):
        self.make_project(2_000)
        sweep_file = self.job_file.replace("hold}", "hold, workdir: shared}\nsweep: {seed: 1..1000}")
        self.lab.write({"sweep.yaml": sweep_file.replace("entrypoint: ", "entrypoint: SEED=$seed ")})
        self.submit()

        def sweep():
            self.lab.cluster.run("scancel", "--user", self.lab.cluster.owner.pw_name)
            self.edit()
            return self.time([JSUB, "submit", "sweep.yaml"])

        self.lab.cluster.run("scancel", "--user", self.lab.cluster.owner.pw_name)
        self.lab.cluster.control("forget")
        floor, ours = self.in_turn(5, self.floor, sweep)
        report("Submit a sweep of 1,000 cells", ours, ("the floor", floor))
        ours, squeue = self.in_turn(21, lambda: self.time([JSUB, "ps"]),
                                    lambda: self.time([*self.shared_ssh, "lab", "bash -lc squeue"]))
        report("ps, with that sweep and four cancelled ones", ours, ("squeue", squeue))
        print("  remote calls", self.lab.jsub("submit", "sweep.yaml", "-v").stderr.count("running ssh"))

    def part_follow(self):
        lab = self.lab
        lab.wrap("squeue", '[[ $SLURM_JOB_ID ]] || date +%s.%N >>~/queries; exec $real "$@"')
        lab.write({"clock/jsub.yaml": "entrypoint: for i in $(seq 200); do date +%s.%N; sleep 0.31; done"})
        job = lab.submit(None, "clock")
        until(lambda: Path(job["log"]).exists())
        follower, since = lab.start("logs", "-f", job["id"]), time.time()
        delays = [time.time() - float(line) for line in follower.stdout if float(line) > since]
        queries = [float(line) for line in (lab.home / "queries").read_text().split()]
        gaps = [later - earlier for earlier, later in zip(queries, queries[1:])]
        report("A new line reaches logs -f", median(delays))
        print(f"  slowest {max(delays) * 1000:.0f} ms; {len(queries)} Slurm queries in {time.time() - since:.0f} s, "
              f"with gaps of {' '.join(f'{gap:.1f}' for gap in gaps)} s")
        (lab.home / ".bash_profile").unlink()
        lab.init()

    def part_bulk(self):
        lab = self.lab
        lab.write({"big/jsub.yaml": "entrypoint: base64 /dev/urandom | head -c 1000000000"})
        job = lab.submit(None, "big")
        lab.jsub("wait", job["id"])
        copy = lab.folder / "copy"
        rsync = self.time(["rsync", "-a", "-e", " ".join(self.shared_ssh), f"lab:{job['log']}", copy])
        for work, arguments in [("download", ["download", job["log"], copy]), ("logs", ["logs", job["id"]])]:
            copy.unlink()
            with open(copy if work == "logs" else os.devnull, "wb") as output:
                start = time.perf_counter()
                memory = self.peak_memory(*arguments, stdout=output)
            report(f"{work} of 1 GB", time.perf_counter() - start, ("rsync", rsync))
            assert copy.stat().st_size == 1_000_000_000
            print("  peak memory", memory)


def main():
    with tempfile.TemporaryDirectory(prefix="jsub-bench-", dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        with Cluster(Path(folder, "cluster"), accounting=True) as cluster, SlurmLab(folder, cluster) as lab:
            with Relay(cluster.port, round_trip=0.040, bits_per_second=100e6) as relay:
                bench = Bench(lab, relay)
                for part in sys.argv[1:] or ["start", "submit", "large", "sweep", "ps", "follow", "bulk"]:
                    getattr(bench, f"part_{part}")()


if __name__ == "__main__":
    main()
