import concurrent.futures
import os
import re
import shutil
import signal
import socket
import urllib.error
import urllib.request

import pytest
from harness import TIMEOUT, until
from relay import Relay
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

ECHO_SERVER = """
    import socketserver

    class Echo(socketserver.BaseRequestHandler):
        def handle(self):
            while (piece := self.request.recv(65536)) and piece != b"bye":
                self.request.sendall(piece)

    socketserver.TCPServer.request_queue_size = 64
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Echo)
    print(server.server_address[1], "up")
    server.serve_forever()
    """


def start_server(lab):
    lab.write({"echo.py": ECHO_SERVER})
    job = lab.submit("entrypoint: python3 echo.py")
    lab.wait_for_log(job, "up")
    return job["id"], lab.jsub("logs").stdout.split()[0]


def connect(url):
    return socket.create_connection(("127.0.0.1", int(re.search(r":(\d+)/", url)[1])), timeout=TIMEOUT)


def echo(connection, data):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(connection.sendall, data)
        return connection.makefile("rb").read(len(data))


@pytest.mark.slow
def test_many_connections_share_one_session_and_keep_their_bytes(lab):
    lab.jsub("config", "-u", "one-session")
    job, port = start_server(lab)
    logins = lab.logins()
    tunnel = lab.start("forward", job, port)
    url = tunnel.stdout.readline()
    connections = [connect(url) for _ in range(24)]
    sent = [os.urandom(3_000_000 if i == 0 else 20_000) for i in range(24)]
    with concurrent.futures.ThreadPoolExecutor(24) as pool:
        assert list(pool.map(echo, connections, sent)) == sent
    connections[1].sendall(b"bye")
    assert connections[1].recv(1) == b"" and echo(connections[2], b"still") == b"still"
    assert lab.logins() == logins and len(lab.cluster.run("squeue", "-h", "-s").splitlines()) == 2

    tunnel.send_signal(signal.SIGINT)
    assert tunnel.wait() == 130 and lab.cluster.field(job, "State") == "RUNNING"
    until(lambda: len(lab.cluster.run("squeue", "-h", "-s").splitlines()) == 1, "the relay's end")


@pytest.mark.slow
def test_a_client_that_stops_reading_holds_up_no_other_and_loses_nothing(lab):
    lab.write({"large": (data := os.urandom(24_000_000)), "small": "small"})
    job = lab.submit("entrypoint: python3 -m http.server --bind 127.0.0.1 0")
    lab.wait_for_log(job, "port ")
    url = lab.start("forward", re.search(r"port (\d+)", lab.jsub("logs").stdout)[1]).stdout.readline().strip()
    stalled = urllib.request.urlopen(url + "large")
    until(lambda: "T bash" in lab.cluster.run("ps", "-xo", "state,comm"), "the node to hold back")
    assert urllib.request.urlopen(url + "small").read() == b"small" and stalled.read() == data


@pytest.mark.slow
def test_a_tunnel_comes_back_after_a_lost_link_and_ends_with_its_job(lab):
    with Relay(lab.cluster.port) as relay:
        lab.route_through(relay)
        job, port = start_server(lab)
        tunnel = lab.start("forward", port)
        url = tunnel.stdout.readline()
        relay.cut()
        until(lambda: "Connected again" in tunnel.stderr.readline())
        assert echo(connect(url), b"again") == b"again"
        lab.jsub("cancel", job)
        assert tunnel.wait() != 0 and "CANCELLED" in tunnel.stderr.read()


def test_a_port_with_no_server_and_a_job_with_no_jupyter_are_named(lab):
    lab.submit("entrypoint: sleep 600")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        tunnel = lab.start("forward", unused.getsockname()[1])
        assert connect(tunnel.stdout.readline()).recv(1) == b""
        until(lambda: "Nothing listens on port" in tunnel.stderr.readline())
    assert "jsub add jupyterlab" in lab.jsub("jupyter", status=127).stderr


@pytest.fixture
def browser(tmp_path):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", f"user-data-dir={tmp_path}", "window-size=1400,900",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


@pytest.mark.slow
def test_jupyter_in_a_browser_and_without_slurm(conda_forge_lab, host_lab, browser):
    lab = conda_forge_lab
    lab.write({"jsub.yaml": "entrypoint: ls\nenvironment: {dependencies: python=3.12}", "mine.py": "word = 'job'"})
    (lab.folder / "opener").write_text(f'#!/bin/sh\necho "$1" >{lab.folder}/opened')
    (lab.folder / "opener").chmod(0o755)
    # These would open the server to everyone, and let it call out.
    lab.remote_write({".jupyter/jupyter_server_config.py": """
        c.ServerApp.token, c.IdentityProvider.token, c.ServerApp.ip = "", "", "127.0.0.2"
        c.LabApp.news_url, c.LabApp.extension_manager = None, "readonly"
        c.LabApp.check_for_updates_class = "jupyterlab.NeverCheckForUpdate"
        """})
    first = lab.start("jupyter", env={"BROWSER": str(lab.folder / "opener")}, stderr=open(lab.folder / "said", "w"))
    url = first.stdout.readline().strip()
    base, token = url.split("lab?token=")
    (job,), logins = lab.new_jobs(), lab.logins()

    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(base + "api/contents")
    browser.get("file://" + until(lambda: (lab.folder / "opened").exists() and (lab.folder / "opened").read_text()))
    until(lambda: browser.find_elements("css selector", ".jp-LauncherCard[data-category=Notebook]") and
          not browser.find_elements("id", "jupyterlab-splash"), "the launcher")
    browser.find_element("css selector", ".jp-LauncherCard[data-category=Notebook]").click()
    until(lambda: "| Idle" in browser.find_element("id", "jp-main-statusbar").text, "the kernel")
    browser.find_element("css selector", ".jp-Notebook .cm-content").send_keys(
        "import os, mine; print(mine.word, os.environ['SLURM_JOB_ID'])" + webdriver.Keys.SHIFT + webdriver.Keys.ENTER)
    until(lambda: f"job {job}" in browser.find_element("css selector", ".jp-Notebook").text, "the cell's output")
    assert (lab.userdir / "Untitled.ipynb").exists() and lab.logins() == logins

    public = lab.cluster.run("ps", "-eo", "args") + lab.cluster.run("sacct", "-j", job, "--env-vars")
    public += lab.jsub("logs").stdout + lab.cluster.run("scontrol", "write", "batch_script", job, "-")
    assert token not in public
    first.send_signal(signal.SIGINT)
    assert first.wait() == 130
    assert lab.start("jupyter").stdout.readline().strip().endswith(token) and lab.new_jobs() == {job}

    host_lab.share_builds_of(lab)
    host_lab.remote_write({".jupyter/jupyter_server_config.py": lab.home.joinpath(".jupyter/jupyter_server_config.py")
                           .read_text(), "jsub/user/mine.ipynb": "{}"})
    host_lab.write({"jsub.yaml": (lab.project / "jsub.yaml").read_text()})
    url = host_lab.start("jupyter").stdout.readline().strip()
    assert b"mine.ipynb" in urllib.request.urlopen(url.replace("lab?", "api/contents?")).read()
