"""How many round trips a submit to Google Cloud takes."""

import shutil
import socket

from cloud import Discovery, Network
from harness import JSUB
from harness.cloud_lab import CloudLab
from harness.fixtures import install_once
from relay import Relay

from .bench import in_turn, report
from .submits import Submits

# It is so long that the laptop's and the stand-in's own work count for little.
ROUND_TRIP = 0.5


def submits(bench):
    """No job gets a VM. A new connection costs a round trip here too, but there is no TLS."""
    Submits(bench).make_project(2000)
    network = Network()
    discovery = Discovery(install_once(shutil.which("micromamba"), "discovery", Discovery.PACKAGES))
    with CloudLab(bench.lab.folder, network, discovery) as lab:
        lab.project = bench.lab.project
        lab.write({"jsub.yaml": "entrypoint: echo $seed\ndatasets: [{path: src}]"})
        lab.init()
        lab.jsub("upload", "src/0/0", "src")
        lab.cloud.batch.obstacle = "a pause"
        lab.submit()
        bench.lab, edits = lab, iter(range(1000))
        port = lab.cloud.serve(socket.create_server(("127.0.0.1", 0)))

        def submit(*arguments):
            lab.write({"edited.py": f"number = {next(edits)}\n"})
            return bench.time([*network.enter, JSUB, "submit", *arguments])

        for round_trip in (ROUND_TRIP, 0.040):
            with Relay(port, round_trip, 100e6, network.listen()) as relay:
                lab.env |= lab.cloud.variables(port=relay.port)
                times = in_turn(7, submit, lambda: submit("--sweep", "seed=1..1000"))
            for work, seconds in zip(["Submit to Google after an edit", "The same, a sweep of 1,000 cells"], times):
                report(work, seconds, ("a round trip", round_trip))
        lab.env |= lab.cloud.variables()
    network.close()
