"""A VM: a fresh disk, and namespaces in which none of the laptop's files or processes can be seen."""

import contextlib
import shutil
import subprocess
import tempfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[3]

# Podman takes the place of Docker, which Batch sets up only for a job that has a container. It changes no cgroup.
BOOT = """
    set -e
    mount --bind "$1" /mnt
    for folder in "$4" /tmp /var/tmp /home /root /run; do [ ! -d "$folder" ] || mount -t tmpfs none "$folder"; done
    hostname "$2"
    [ -n "$3" ] || [ ! -e /usr/bin/podman ] || mount --bind /dev/null /usr/bin/podman
    [ -z "$3" ] || mount -t cgroup2 -o ro none /sys/fs/cgroup
    cd /
    /mnt/.batch/script
    """
VARIABLES = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": "/root", "BUILDAH_ISOLATION": "chroot"}
PODMAN = {"CONTAINERS_CONF": '[containers]\ncgroups = "disabled"\ndefault_ulimits = []\n[engine]\nruntime = "crun"\n'
                             'events_logger = "file"\ncgroup_manager = "cgroupfs"\nlock_type = "file"\n',
          "CONTAINERS_STORAGE_CONF": '[storage]\ndriver = "vfs"\ngraphroot = "/mnt/.batch/images"\n'
                                     'runroot = "/run/images"\n',
          "CONTAINERS_REGISTRIES_CONF": '[[registry]]\nlocation = "{registry}"\ninsecure = true\n'}


class Vm:
    def __init__(self, cloud, number):
        self.cloud, self.name = cloud, f"vm-{number}"
        # The metadata server knows it by the address that it calls.
        self.address = f"127.1.{number // 250}.{number % 250 + 1}"
        self.disk = Path(tempfile.mkdtemp(dir=cloud.folder))
        (self.disk / ".batch").mkdir()
        self.process, self.is_preempted = None, False
        # Batch's exit code for why it has ended the VM.
        self.end_code = None

    def start(self, script, variables, has_docker):
        own = self.disk / ".batch"
        subprocess.run(["install", "/dev/stdin", own / "script"], input=script.encode(), check=True)
        for name, text in PODMAN.items():
            (own / name).write_text(text.format(registry=self.cloud.registry))
        variables = variables | self.cloud.variables(self.address) | {name: f"/mnt/.batch/{name}" for name in PODMAN}
        with open(self.cloud.folder / "output", "ab") as output:
            self.process = subprocess.Popen(
                [*self.cloud.network.enter, "unshare", "--mount", "--pid", "--uts", "--cgroup", "--fork",
                 "--kill-child", "--mount-proc", "sh", "-c", BOOT, "sh", self.disk, self.name, "yes" * has_docker,
                 REPOSITORY], env=VARIABLES | variables, stdin=subprocess.DEVNULL, stdout=output, stderr=output)

    def wait(self, seconds):
        with contextlib.suppress(subprocess.TimeoutExpired):
            status = self.process.wait(seconds)
            return self.end_code or status
        self.end(50005)
        return self.wait(None)

    def shut_down(self):
        """As systemd does, this sends TERM to every process but the first."""
        subprocess.run(["nsenter", f"--pid=/proc/{self.process.pid}/ns/pid_for_children",
                        *self.cloud.network.enter[1:], "sh", "-c", "kill -TERM -1"], check=True)

    def end(self, code):
        self.end_code = code
        if self.process:
            self.process.kill()

    def delete(self):
        subprocess.run(["chmod", "-Rf", "u+w", self.disk])
        shutil.rmtree(self.disk, ignore_errors=True)
