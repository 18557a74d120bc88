"""The backends that the contract is checked against, and the features that one may lack.

To add a backend, write a fixture that gives a `harness.Laptop` whose default cluster is of that kind, and list it here.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Backend:
    name: str
    fixture: str
    # For each feature that it lacks, some words of the reason that jsub must give.
    lacks: dict = field(default_factory=dict)
    # Its cases then run in CI, but not among the everyday tests.
    is_slow: bool = False


WITHOUT_SCHEDULER = {
    "several nodes": "is one machine",
    "requeue after the end": "only a running job",
    "everyone's jobs": "only your own jobs are known",
}

ON_RENTED_VMS = dict.fromkeys(["holds", "dependencies", "interactive commands", "several nodes", "requeue",
                               "requeue after the end", "everyone's jobs"], "rents a VM for each job")

BACKENDS = [
    Backend("slurm", "lab"),
    Backend("host", "host_lab", lacks=WITHOUT_SCHEDULER),
    Backend("local", "local_lab", lacks=WITHOUT_SCHEDULER),
    Backend("google", "cloud_lab", lacks=ON_RENTED_VMS, is_slow=True),
]


@dataclass(frozen=True)
class Feature:
    # The commands that use it. ID stands for a job that runs, or with `job_has_ended` for one that has completed.
    commands: list
    job_has_ended: bool = False


FEATURES = {
    "holds": Feature(["submit -s hold", "hold ID", "release ID"]),
    "dependencies": Feature(["submit --after ID", "submit --after-any ID"]),
    "interactive commands": Feature(["run -- true", "run -j ID -- true", "forward ID 8888", "jupyter --no-browser",
                                     "ssh ID -- true", "ssh"]),
    "several nodes": Feature(["submit -s nodes=2"]),
    "requeue": Feature(["requeue ID"]),
    "requeue after the end": Feature(["requeue ID"], job_has_ended=True),
    "everyone's jobs": Feature(["ps --everyone"]),
}
