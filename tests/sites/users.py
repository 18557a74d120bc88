"""A user of a site, who reaches it only from the laptop's network."""

import os
import select
import shlex
import subprocess

from harness import JSUB, Laptop, until


class User(Laptop):
    """Each has a fresh laptop, and a fresh folder `home` inside the account's real home, with jsub's root in it."""

    def __init__(self, base, site, name):
        super().__init__(base)
        self.site, self.name = site, name
        self.home = f"/home/{name}/{self.folder.name}"
        self.root = f"{self.home}/jsub"
        self.ssh_config = site.folder / "ssh_config"

    def __enter__(self):
        self.jsub("config", "set", "root", self.root)
        self.jsub("init", self.name, "-F", self.ssh_config, "--name", "site")
        return self

    def start(self, *arguments, program=JSUB, **options):
        nsenter, *network = self.site.in_laptop_network
        return super().start(*network, program, *arguments, program=nsenter, **options)

    def shell(self, line, status=0):
        """Runs a shell line on the login host, with no part of jsub in it, and returns what it printed."""
        return self.jsub("-F", self.ssh_config, self.name, line, program="ssh", status=status).stdout

    def remote_write(self, name, text):
        """Writes a program or another file under `home`."""
        path = shlex.quote(f"{self.home}/{name}")
        self.shell(f'mkdir -p "$(dirname {path})" && printf %s {shlex.quote(text)} >{path} && chmod 755 {path}')

    def started(self, job_file=None, *arguments, **options):
        """Submits a job, and waits until it has printed "started"."""
        job = self.submit(job_file, *arguments, **options)
        self.wait_for_output(job, "started")
        return job

    def line_with(self, stream, text):
        """Reads a running command's stream up to the end of the first line with that text, and returns the line."""
        line = b""
        while select.select([stream], [], [], self.timeout)[0] and (byte := os.read(stream.fileno(), 1)):
            if byte != b"\n":
                line += byte
            elif text in line.decode():
                return line.decode()
            else:
                print(line.decode())
                line = b""
        raise AssertionError(f"the command printed no line with '{text}'")

    def accepted_jobs(self):
        return self.site.job_ids()

    def close_masters(self):
        for socket in self.folder.glob("jsub-*/*"):
            if socket.is_socket() and socket.suffix != ".shell":
                subprocess.run(["ssh", "-F", "none", "-S", socket, "-O", "exit", self.name], capture_output=True)

    def end_jobs(self):
        self.close_masters()
        until(self.site.cancel_the_queue, "an empty queue")
