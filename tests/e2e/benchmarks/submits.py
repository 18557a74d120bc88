"""How long a submit takes."""

import os
import random
import shutil
from pathlib import Path
from statistics import median

from harness import tool

from .bench import in_turn, report

# Every job is held, since one that ran would compete with the timing for this machine's cores.
FLOOR = 'bash -lc "sbatch --hold --wrap true"'


class Submits:
    """A user whose jobs have a built environment and a dataset."""

    def __init__(self, bench):
        self.bench, self.lab = bench, bench.lab
        lab = bench.lab
        shutil.copy(shutil.which("micromamba"), lab.remote_folder("bin"))
        lab.remote_write({"data/images/a": "pixels"})
        channel = lab.conda_channel({"tool=1": tool(1)})
        self.job_file = (f"entrypoint: date +%s.%N\nenvironment: {{channels: '{channel}', dependencies: tool}}\n"
                         "datasets: images\njob: {general: hold}")
        lab.init()
        lab.jsub("config", "set", "dataset_dir", "~/data")
        lab.submit(self.job_file)
        self.edits = 0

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
        return self.bench.remote(FLOOR)

    def rsync(self, ssh):
        self.edit()
        return self.bench.time(["rsync", "-az", "--exclude=.git", "-e", " ".join(ssh), "./", "lab:copy"],
                               [*ssh, "lab", FLOOR])

    def submit(self):
        self.edit()
        return self.bench.jsub("submit")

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
        first, rsync, fresh_rsync = in_turn(
            3, lambda: self.forget().submit(), lambda: self.forget().rsync(self.bench.shared_ssh),
            lambda: self.forget().rsync(self.bench.ssh))
        report(f"First submit, {files:,} files", first, ("rsync", rsync), ("rsync with no master", fresh_rsync))
        print("  peak memory", self.forget().bench.with_peak_memory("submit")[1])
        self.rsync(self.bench.shared_ssh)
        os.sync()
        ours, floor, rsync, fresh_rsync = in_turn(
            rounds, self.submit, self.floor, lambda: self.rsync(self.bench.shared_ssh),
            lambda: self.rsync(self.bench.ssh))
        report(f"Submit after an edit, {files:,} files", ours, ("the floor", floor), ("rsync", rsync),
               ("rsync with no master", fresh_rsync))
        print("  remote calls", self.lab.jsub("submit", "-v").stderr.count("] calling "))

    def small_project(self):
        self.submits(2_000, 21)
        self.forget()
        first_jobs = [self.lab.submit() for _ in range(7)]
        slowest = max(self.submit() for _ in range(89))
        ours, floor = in_turn(21, self.submit, self.floor)
        report("Submits 90 to 110 in a row", ours, ("the floor", floor))
        report("  the slowest of those before", slowest)
        late, first = in_turn(7, lambda: self.start_delay(self.lab.submit()),
                              lambda: self.start_delay(first_jobs.pop()))
        report("  from the job's start to its program's", late, ("the first", first))

    def large_project(self):
        self.submits(20_000, 11)

    def start_up(self):
        self.make_project(2_000)
        self.submit()
        for arguments in [["--help"], ["submit", "--dry-run"]]:
            report("jsub " + " ".join(arguments), median(self.bench.jsub(*arguments) for _ in range(31)))

    def sweep(self):
        self.make_project(2_000)
        sweep_file = self.job_file.replace("hold}", "hold, workdir: shared}\nsweep: {seed: 1..1000}")
        self.lab.write({"sweep.yaml": sweep_file.replace("entrypoint: ", "entrypoint: SEED=$seed ")})
        self.submit()

        def sweep():
            self.lab.cluster.run("scancel", "--user", self.lab.cluster.owner.pw_name)
            self.edit()
            return self.bench.jsub("submit", "sweep.yaml")

        self.lab.cluster.run("scancel", "--user", self.lab.cluster.owner.pw_name)
        self.lab.cluster.control("forget")
        floor, ours = in_turn(5, self.floor, sweep)
        report("Submit a sweep of 1,000 cells", ours, ("the floor", floor))
        ours, squeue = in_turn(21, lambda: self.bench.jsub("ps"), lambda: self.bench.remote("bash -lc squeue"))
        report("ps, with that sweep and four cancelled ones", ours, ("squeue", squeue))
        print("  remote calls", self.lab.jsub("submit", "sweep.yaml", "-v").stderr.count("] calling "))
