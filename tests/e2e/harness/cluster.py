"""The servers that tests/cluster/cluster starts."""

import contextlib
import functools
import os
import pwd
import subprocess

from .support import REPOSITORY, TIMEOUT

SCRIPT = REPOSITORY / "tests/cluster/cluster"


@functools.cache
def server_account():
    """The account that servers and their jobs run as. It is never root."""
    return pwd.getpwnam(subprocess.check_output([SCRIPT, "account"], text=True).strip())


class Host:
    """An sshd with no Slurm behind it."""

    def __init__(self, folder):
        self.folder = folder
        self.settings = {"SLURM": "0"}

    def __enter__(self):
        self.control("up")
        self.owner = pwd.getpwuid(self.folder.stat().st_uid)
        self.ssh_config = (self.folder / "ssh_config").read_text()
        self.port = self.ssh_config.split("Port ")[1].split()[0]
        return self

    def __exit__(self, *_):
        self.control("down")

    def control(self, verb, *arguments):
        subprocess.run([SCRIPT, verb, self.folder, *arguments], check=True, stdin=subprocess.DEVNULL,
                       env=os.environ | self.settings)

    def run(self, *command, check=True, env=None, **options):
        """Runs a command as the cluster's user, and returns what it printed."""
        account = {"user": self.owner.pw_uid, "group": self.owner.pw_gid} if os.geteuid() == 0 else {}
        variables = {"PATH": "/usr/bin:/bin", "SLURM_CONF": str(self.folder / "slurm.conf")} | (env or {})
        result = subprocess.run(command, env=variables, capture_output=True, errors="replace", timeout=TIMEOUT,
                                **({"cwd": "/tmp"} | account | options))
        assert result.returncode == 0 or not check, result.stderr
        return result.stdout


class Cluster(Host):
    """An sshd and a Slurm of two nodes."""

    def __init__(self, folder, accounting):
        super().__init__(folder)
        self.accounting = accounting
        self.settings = {"SLURM": "1", "ACCOUNTING": str(int(accounting))}

    def field(self, job, name):
        """What Slurm itself says of a job."""
        return self.run("squeue", "-h", "-t", "all", "-j", job, "-O", f"{name}:0").rstrip("\n")

    @contextlib.contextmanager
    def changed(self, change, undo):
        """Holds a change to the cluster's set-up for a while."""
        self.run(*change.split())
        try:
            yield
        finally:
            # A node may have come back by itself.
            self.run(*undo.split(), check="nodename" not in undo)

    def job_ids(self):
        return set(self.run("squeue", "-h", "-t", "all", "-o", "%F").split())
