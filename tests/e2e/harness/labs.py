"""A laptop together with an account on a cluster, whose files a test can also reach directly."""

import contextlib
import functools
import os
import shutil
import subprocess
import textwrap
from pathlib import Path

from .cluster import server_account
from .conda import channel_files
from .laptop import Laptop
from .support import JSUB, processes_with, until, write_files

WRAPPING_PROFILE = "[ ! -e ~/.profile ] || . ~/.profile\nPATH=~/wrappers:$PATH\n"


def give_to(account, folder):
    for path in [folder, *folder.rglob("*")]:
        with contextlib.suppress(FileNotFoundError):
            os.lchown(path, account.pw_uid, account.pw_gid)


class Lab(Laptop):
    """What every kind of account has: a home folder, with jsub's root in it."""

    def __init__(self, base, home):
        super().__init__(base)
        self.home = self.folder / home
        self.root = self.home / "jsub"
        self.userdir = self.root / "user"

    def end_jobs(self):
        if os.path.exists(self.root):
            self.jsub("cancel", "--all", status=None)

    def accepted_jobs(self):
        return {path.name for path in self.root.glob("ids/*")}

    def export(self, **variables):
        """Gives jobs these variables, as a user would in their shell's start-up file."""
        lines = "".join(f"export {name}={value}\n" for name, value in variables.items())
        profile = self.home / ".bash_profile"
        self.remote_write({profile.name: (profile.read_text() + "\n" if profile.exists() else "") + lines})
        self.init()

    def wait_for_log(self, job, text):
        until(lambda: Path(job["log"]).exists() and text in Path(job["log"]).read_text(), f"'{text}' in the log")

    def remote_folder(self, name):
        (self.home / name).mkdir(parents=True, exist_ok=True)
        self.hand_over()
        return self.home / name

    def remote_write(self, files):
        write_files(self.home, files)
        self.hand_over()

    def hand_over(self):
        """Gives the home folder's files to the account that uses them."""

    def wrap(self, command, body):
        """Puts a script in front of one of the cluster's commands. It finds the real one in $real."""
        script = f"#!/bin/bash\nreal={shutil.which(command, path='/usr/bin:/bin')}\n{textwrap.dedent(body)}\n"
        self.remote_write({f"wrappers/{command}": script, ".bash_profile": WRAPPING_PROFILE})
        self.init()

    def install_apptainer(self, tools):
        """It works here without FUSE and without TLS."""
        (self.remote_folder("bin") / "apptainer").symlink_to(tools / "bin/apptainer")
        self.export(PATH=f"{self.home}/bin:$PATH:{tools}/bin", APPTAINER_UNSQUASH=1, APPTAINER_NO_HTTPS=1,
                    APPTAINER_CONFIGDIR=self.home / ".apptainer")

    def install_python_tools(self, tools, *names):
        """Gives both sides these programs and a Python. They can reach no host but this one."""
        offline = {"UV_PYTHON_DOWNLOADS": "never", "HTTPS_PROXY": "http://127.0.0.1:1", "UV_HTTP_RETRIES": "0"}
        for name in (*names, "python3.12"):
            (self.remote_folder("bin") / name).symlink_to(tools / "bin" / name)
        self.export(PATH=f"{self.home}/bin:$PATH", **offline)
        self.env |= offline

    def share_builds_of(self, other):
        """Saves installing a large environment again."""
        (self.remote_folder(self.root) / "envs").symlink_to(other.root / "envs")

    def conda_channel(self, packages, depends=None):
        """Makes a channel of tiny packages from {"NAME=VERSION[=BUILD]": {path: text}}, and returns its URL."""
        self.remote_write(channel_files(packages, depends))
        return f"file://{self.home}/channel"


class SshLab(Lab):
    """An account that is reached through sshd."""

    def __init__(self, base, cluster):
        super().__init__(base, "home")
        self.cluster = cluster
        self.allows_several_sessions = True
        self.remote_folder("")
        self.ssh_config = self.folder / "ssh_config"
        self.ssh_config.write_text(f"{cluster.ssh_config}\nHost *\n  SetEnv LAB_HOME={self.home}\n")

    def init(self, *arguments):
        return self.jsub("init", "lab", "-F", self.ssh_config, *arguments)

    def log_in_cheaply(self):
        """Uses a plain key exchange, and sets up Lmod only if the home folder has `modules` in it."""
        self.add_ssh_options("KexAlgorithms curve25519-sha256", f"SetEnv LAB_HOME={self.home} LAB_QUICK=1")

    def route_through(self, relay):
        self.add_ssh_options(f"Port {relay.port}")

    def add_ssh_options(self, *lines):
        self.ssh_config.write_text("\n".join([*lines, self.ssh_config.read_text()]))

    def close_masters(self):
        for socket in self.folder.glob("jsub-*/*"):
            if socket.is_socket() and socket.suffix != ".shell":
                subprocess.run(["ssh", "-F", "none", "-S", socket, "-O", "exit", "lab"], capture_output=True)

    def waiting_shells(self):
        """The shells that jsub has started for this user on the login node."""
        return processes_with(f"LAB_HOME={self.home}", lambda line: line.startswith("bash -lc set +a"))

    def has_waiting_shell(self):
        return any(path.is_socket() for path in self.folder.glob("jsub-*/*.shell"))

    def await_waiting_shell(self):
        """Runs a command until that finds a shell waiting."""
        until(lambda: self.uses_waiting_shell("ls"), "a waiting shell")

    def uses_waiting_shell(self, *arguments, **options):
        steps = self.jsub("-v", *arguments, **options).stderr
        return "using the waiting shell" in steps and "running ssh" not in steps

    def logins(self):
        log = (self.cluster.folder / "log/sshd.log").read_text()
        return log.count("Accepted publickey") + log.count("Accepted password")

    def hand_over(self):
        give_to(self.cluster.owner, self.home)


class SlurmLab(SshLab):
    """A user of a Slurm cluster."""

    def __enter__(self):
        self.earlier_jobs = self.cluster.job_ids()
        return self

    def end_jobs(self):
        self.close_masters()
        until(self.cancel_the_queue, "an empty queue")

    def cancel_the_queue(self):
        """Returns whether it was empty already."""
        is_empty = not self.cluster.run("squeue", "-h", "-a")
        if not is_empty:
            self.cluster.run("scancel", "--user", self.cluster.owner.pw_name)
        return is_empty

    def new_jobs(self):
        return self.cluster.job_ids() - self.earlier_jobs

    def accepted_jobs(self):
        return {job for job in self.new_jobs() if self.cluster.field(job, "Reason") != "BadConstraints"}

    def wait_for_state(self, job, state):
        until(lambda: self.cluster.field(job, "State") == state, f"job {job} to be {state}")

    def plain_sbatch(self, script, *options):
        """Runs a script with no part of jsub in it, and returns its log."""
        self.remote_write({"plain.sh": script})
        job = self.cluster.run("sbatch", "--parsable", "--output=plain.log", *options, "plain.sh", cwd=self.home,
                               env={"HOME": str(self.home)}).strip()
        self.wait_for_state(job, "COMPLETED")
        return (self.home / "plain.log").read_text()


class HostLab(SshLab):
    """A user of a plain sshd host, with no Slurm on it."""

    def end_jobs(self):
        super().end_jobs()
        self.close_masters()

    def init(self, *arguments):
        return super().init("--scheduler", "none", *arguments)


class LocalLab(Lab):
    """A user of the built-in cluster, whose home is the laptop's."""

    def __init__(self, base):
        super().__init__(base, "laptop")
        self.env["PATH"] = f"{self.home}/wrappers:{self.home}/bin:{self.env['PATH']}"
        # Lmod's start-up file, which is most of a login shell's time, does nothing when this is set.
        self.env["USER_IS_ROOT"] = "1"

    def init(self):
        self.jsub("config", "use", "local")
        self.root = Path(self.jsub("config", "get", "root").stdout.strip())
        self.userdir = self.root / "user"

    def export(self, **variables):
        self.env |= {name: str(value).replace("$PATH", self.env["PATH"]) for name, value in variables.items()}

    def install_apptainer(self, tools):
        """From here on the user is not root, whose Apptainer needs privileges that a sandbox may not have."""
        super().install_apptainer(tools)
        if os.geteuid() == 0:
            account = server_account()
            self.start = functools.partial(self.start, program=shutil.copy(JSUB, self.folder), extra_groups=[],
                                           user=account.pw_uid, group=account.pw_gid)
            self.env["XDG_RUNTIME_DIR"] = str(self.home)
            give_to(account, self.home)
