from cloud import Cloud, project
from relay import Relay

from .laptop import Laptop
from .support import JSUB, until, write_files

BUCKET = "thesis-jobs"


class CloudLab(Laptop):
    """A user of the stand-in for Google Cloud. All that they run is in its network namespace."""

    def __init__(self, base, network, discovery, cloud=None):
        super().__init__(base)
        self.owns_cloud = not cloud
        self.cloud = cloud or Cloud(network, discovery, self.folder)
        if self.owns_cloud:
            self.cloud.storage.create_bucket(BUCKET)
        self.env |= self.cloud.variables() | {"PATH": f"{self.folder}/bin:{self.env['PATH']}"}
        # The real one takes most of a second, and has a test of its own.
        write_files(self.folder, {"bin/gcloud": f'#!/bin/sh\ncd {self.folder}; echo "$*" >>asked; cat credential'})
        self.log_in()
        self.relays = []

    def log_in(self):
        (self.folder / "credential").write_text(self.cloud.new_token() + "\n")

    def init(self, *arguments, **options):
        return self.jsub("init", "--google", project.NAME, "--region", project.REGION, "--bucket", BUCKET, "--name",
                         "cloud", *arguments, **options)

    def start(self, *arguments, program=JSUB, **options):
        first, *rest = self.cloud.network.enter
        return super().start(*rest, program, *arguments, program=first, **options)

    def let_in(self, port):
        """Makes a server of this machine's loopback answer at the same port in the namespace."""
        self.relays.append(Relay(port, listener=self.cloud.network.listen(int(port))))

    def objects(self):
        return self.cloud.objects(BUCKET)

    def accepted_jobs(self):
        return set(self.cloud.batch.jobs)

    def end_jobs(self):
        """Only jsub may end the jobs, and then no VM may be left."""
        try:
            self.cloud.fault = lambda request: None
            if self.owns_cloud and not self.cloud.batch.is_idle():
                self.jsub("cancel", "--all", status=None)
                until(self.cloud.batch.is_idle, "Batch to have no job and no VM left")
        finally:
            for relay in self.relays:
                relay.__exit__()
            if self.owns_cloud:
                self.cloud.close()
            if (self.folder / "output").exists():
                print((self.folder / "output").read_text())
        assert not self.cloud.mismatches, self.cloud.mismatches[0]
