"""A laptop and an account on a real test cluster, both thrown away after each test."""

import contextlib
import fcntl
import functools
import hashlib
import io
import json
import os
import pty
import pwd
import select
import shutil
import struct
import subprocess
import tarfile
import tempfile
import termios
import textwrap
import time
from pathlib import Path

import pyte

REPOSITORY = Path(__file__).resolve().parents[2]
JSUB = os.environ.get("JSUB", str(REPOSITORY / "build/dev/jsub"))
WRAPPING_PROFILE = "[ ! -e ~/.profile ] || . ~/.profile\nPATH=~/wrappers:$PATH\n"
PATIENCE = int(os.environ.get("JSUB_TEST_PATIENCE", 120))


def until(condition, what="the condition"):
    """Waits until `condition` gives something true, and returns that."""
    deadline, pause = time.monotonic() + PATIENCE, 0.02
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause := min(pause * 1.5, 0.4))
    return result


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        if path.read_bytes().startswith(b"#!"):
            path.chmod(0o755)


def tree(folder):
    """The paths of the files and links under a folder."""
    return {str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_symlink() or path.is_file()}


def tool(version):
    """The files of a conda package whose one program prints its version."""
    return {"bin/tool": f"#!/bin/sh\necho tool {version}\n",
            "etc/conda/activate.d/tool.sh": 'export HOOKED="yes$NEVER_SET"\n'}


class Cluster:
    def __init__(self, folder, accounting):
        self.folder = folder
        self.accounting = accounting

    def __enter__(self):
        self.control("up")
        self.owner = pwd.getpwuid(self.folder.stat().st_uid)
        self.ssh_config = (self.folder / "ssh_config").read_text()
        self.port = self.ssh_config.split("Port ")[1].split()[0]
        return self

    def __exit__(self, *_):
        self.control("down")

    def control(self, verb, *arguments):
        subprocess.run([REPOSITORY / "tests/cluster/cluster", verb, self.folder, *arguments], check=True,
                       stdin=subprocess.DEVNULL, env=os.environ | {"ACCOUNTING": str(int(self.accounting))})

    def run(self, *command, check=True, env=None, **options):
        """Runs a command as the cluster's user, and returns what it printed."""
        account = {"user": self.owner.pw_uid, "group": self.owner.pw_gid} if os.geteuid() == 0 else {}
        variables = {"PATH": "/usr/bin:/bin", "SLURM_CONF": str(self.folder / "slurm.conf")} | (env or {})
        result = subprocess.run(command, env=variables, capture_output=True, errors="replace", timeout=PATIENCE,
                                **({"cwd": "/tmp"} | account | options))
        assert result.returncode == 0 or not check, result.stderr
        return result.stdout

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


class Lab:
    def __init__(self, base, cluster):
        self.cluster = cluster
        self.folder = Path(tempfile.mkdtemp(dir=base))
        self.folder.chmod(0o755)
        self.project = self.folder / "laptop/project"
        self.project.mkdir(parents=True)
        self.home = self.folder / "home"
        self.remote_folder("")
        self.root = self.home / "jsub"
        self.userdir = self.root / "user"
        self.ssh_config = self.folder / "ssh_config"
        self.ssh_config.write_text(f"{cluster.ssh_config}\nHost *\n  SetEnv LAB_HOME={self.home}\n")
        self.env = {"PATH": "/usr/bin:/bin", "HOME": str(self.folder / "laptop"), "XDG_RUNTIME_DIR": str(self.folder),
                    "LANG": "C.UTF-8", "ASAN_OPTIONS": "exitcode=99", "UBSAN_OPTIONS": "exitcode=99"}
        self.children = []
        self.patience = PATIENCE

    def __enter__(self):
        self.earlier_jobs = self.cluster.job_ids()
        return self

    def __exit__(self, *_):
        for child in self.children:
            child.kill()
            child.wait()
        self.cluster.run("scancel", "--user", self.cluster.owner.pw_name)
        self.close_masters()
        until(lambda: not self.cluster.run("squeue", "-h", "-a"), "an empty queue")
        subprocess.run(["chmod", "-Rf", "u+w", self.folder])
        shutil.rmtree(self.folder, ignore_errors=True)

    def log_in_cheaply(self):
        """A plain key exchange, and no search for the system's modules, make the tests faster."""
        self.add_ssh_options("KexAlgorithms curve25519-sha256", f"SetEnv LAB_HOME={self.home} MODULEPATH_ROOT=/")

    def route_through(self, relay):
        self.add_ssh_options(f"Port {relay.port}")

    def add_ssh_options(self, *lines):
        self.ssh_config.write_text("\n".join([*lines, self.ssh_config.read_text()]))

    def close_masters(self):
        for socket in self.folder.glob("jsub-*/*"):
            if socket.is_socket():
                subprocess.run(["ssh", "-F", "none", "-S", socket, "-O", "exit", "lab"], capture_output=True)

    def new_jobs(self):
        return self.cluster.job_ids() - self.earlier_jobs

    def accepted_jobs(self):
        return {job for job in self.new_jobs() if self.cluster.field(job, "Reason") != "BadConstraints"}

    # The laptop

    def write(self, files):
        write_files(self.project, files)

    def git(self, *arguments, cwd=""):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org", "-c", "protocol.file.allow=always"]
        subprocess.run(["git", *identity, *arguments], cwd=self.project / cwd, env=self.env, check=True,
                       capture_output=True)

    def start(self, *arguments, env=None, cwd=None, program=JSUB, **options):
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        child = subprocess.Popen([program, *map(str, arguments)], cwd=cwd or self.project,
                                 env=self.env | (env or {}), text=True, errors="surrogateescape",
                                 start_new_session=True, **streams)
        self.children.append(child)
        return child

    def jsub(self, *arguments, status=0, **options):
        child = self.start(*arguments, **options)
        stdout, stderr = child.communicate(timeout=self.patience)
        assert status is None or child.returncode == status, f"{child.returncode}\n{stdout[-2000:]}\n{stderr[-1500:]}"
        return subprocess.CompletedProcess(arguments, child.returncode, stdout, stderr)

    def json(self, *arguments, **options):
        return json.loads(self.jsub(*arguments, "--json", **options).stdout)

    def calls(self, *arguments, **options):
        """How many remote calls a command makes."""
        return self.jsub("-v", *arguments, **options).stderr.count("] calling ")

    def logins(self):
        log = (self.cluster.folder / "log/sshd.log").read_text()
        return log.count("Accepted publickey") + log.count("Accepted password")

    def wait_for_state(self, job, state):
        until(lambda: self.cluster.field(job, "State") == state, f"job {job} to be {state}")

    def terminal(self, *arguments, **options):
        return Terminal(self, arguments, options)

    def init(self, *arguments):
        return self.jsub("init", "lab", "-F", self.ssh_config, *arguments)

    def submit(self, job_file=None, *arguments, **options):
        if job_file:
            self.write({"jsub.yaml": job_file})
        return json.loads(self.jsub("submit", "--json", *arguments, **options).stdout)

    def run(self, job_file=None, *arguments, **options):
        """Runs a job to its end, and returns its log."""
        if job_file:
            self.write({"jsub.yaml": job_file})
        return self.jsub("submit", "-f", *arguments, **options).stdout

    def refused(self, job_file=None, *arguments, status=1, **options):
        """Submits a job that must not be queued, and returns the message."""
        if job_file:
            self.write({"jsub.yaml": job_file})
        before = self.accepted_jobs()
        result = self.jsub("submit", *arguments, status=status, **options)
        assert result.stdout == "" and self.accepted_jobs() <= before
        return result.stderr

    def ps(self, job):
        (row,) = self.json("ps", job["id"])
        return row

    def wait_for_ps(self, job, **fields):
        until(lambda: fields.items() <= self.ps(job).items(), fields)

    def wait_for_state_of(self, job, state):
        """Waits until each task of the job has that state."""
        until(lambda: {task["state"] for task in self.json("ps", job["id"])} == {state}, state)

    def export(self, **variables):
        """Gives jobs these variables, as a user would in their shell's start-up file."""
        lines = "".join(f"export {name}={value}\n" for name, value in variables.items())
        profile = self.home / ".bash_profile"
        self.remote_write({profile.name: (profile.read_text() + "\n" if profile.exists() else "") + lines})
        self.init()

    def wait_for_log(self, job, text):
        until(lambda: Path(job["log"]).exists() and text in Path(job["log"]).read_text(), f"'{text}' in the log")

    # The cluster

    def remote_folder(self, name):
        (self.home / name).mkdir(parents=True, exist_ok=True)
        self.hand_over()
        return self.home / name

    def remote_write(self, files):
        write_files(self.home, files)
        self.hand_over()

    def hand_over(self):
        for path in [self.home, *self.home.rglob("*")]:
            with contextlib.suppress(FileNotFoundError):
                os.lchown(path, self.cluster.owner.pw_uid, self.cluster.owner.pw_gid)

    def plain_sbatch(self, script, *options):
        """Runs a script with no part of jsub in it, and returns its log."""
        self.remote_write({"plain.sh": script})
        job = self.cluster.run("sbatch", "--parsable", "--output=plain.log", *options, "plain.sh", cwd=self.home,
                               env={"HOME": str(self.home)}).strip()
        self.wait_for_state(job, "COMPLETED")
        return (self.home / "plain.log").read_text()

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

    def share_builds_of(self, other):
        """Saves installing a large environment again."""
        (self.remote_folder(self.root) / "envs").symlink_to(other.root / "envs")

    def conda_channel(self, packages, depends=None):
        """Makes a channel of tiny packages from {"NAME=VERSION[=BUILD]": {path: text}}, and returns its URL."""
        index, files = {}, {}
        for spec, contents in packages.items():
            name, version, build = [*spec.split("="), "0"][:3]
            record = {"name": name, "version": version, "build": build, "build_number": int(build[-1]),
                      "depends": (depends or {}).get(spec, []), "noarch": "generic", "subdir": "noarch"}
            members = contents | {"info/index.json": json.dumps(record), "info/files": "\n".join(contents)}
            packed = io.BytesIO()
            with tarfile.open(fileobj=packed, mode="w:bz2") as archive:
                for path, text in members.items():
                    member = tarfile.TarInfo(path)
                    member.size, member.mode = len(text.encode()), 0o755
                    archive.addfile(member, io.BytesIO(text.encode()))
            files[f"channel/noarch/{name}-{version}-{build}.tar.bz2"] = packed.getvalue()
            index[f"{name}-{version}-{build}.tar.bz2"] = record | {
                "size": len(packed.getvalue()), "sha256": hashlib.sha256(packed.getvalue()).hexdigest()}
        self.remote_write(files | {"channel/noarch/repodata.json": json.dumps({"packages": index})})
        return f"file://{self.home}/channel"


class HostLab(Lab):
    """A user of a plain sshd host, with no Slurm on it."""

    def __exit__(self, *_):
        self.jsub("cancel", "--all", status=None)
        super().__exit__()

    def init(self, *arguments):
        return super().init("--scheduler", "none", *arguments)


class LocalLab(HostLab):
    """A user of the built-in cluster, whose home is the laptop's."""

    def __init__(self, base, cluster):
        super().__init__(base, cluster)
        self.home = self.folder / "laptop"
        self.env["PATH"] = f"{self.home}/wrappers:{self.home}/bin:{self.env['PATH']}"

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
            self.start = functools.partial(self.start, program=shutil.copy(JSUB, self.folder), extra_groups=[],
                                           user=self.cluster.owner.pw_uid, group=self.cluster.owner.pw_gid)
            self.env["XDG_RUNTIME_DIR"] = str(self.home)
            super().hand_over()

    def hand_over(self):
        pass


class Terminal:
    """jsub on a terminal of 80 columns."""

    def __init__(self, lab, arguments, options):
        self.fd, far = pty.openpty()
        self.resize(80)
        self.child = lab.start(*arguments, stdin=far, stdout=far, stderr=far, **options,
                               preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(far)
        self.seen = b""

    def resize(self, columns):
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))

    def read(self):
        try:
            while select.select([self.fd], [], [], 0)[0] and (piece := os.read(self.fd, 65536)):
                self.seen += piece
        except OSError:
            pass
        return self.seen.decode(errors="replace")

    def screen(self):
        """The rows as a terminal would show them now."""
        screen = pyte.Screen(80, 24)
        pyte.Stream(screen).feed(self.read())
        return [row.rstrip() for row in screen.display]

    def expect(self, text):
        until(lambda: self.child.poll() is not None or text in self.read(), f"'{text}' on the terminal")
        assert text in self.read()

    def type(self, text):
        os.write(self.fd, text.encode())

    def finish(self, status=0):
        until(lambda: (self.read(), self.child.poll())[1] is not None, "the command's end")
        screen = self.read()
        os.close(self.fd)
        assert self.child.returncode == status, screen
        return screen
