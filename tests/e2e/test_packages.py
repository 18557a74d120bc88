import functools
import shutil
import ssl
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import TIMEOUT, REPOSITORY, copy_example, write_files
from indexes import serve_wheels
from servers import Site

# Debian, RHEL and SUSE.
CA_BUNDLES = ["etc/ssl/certs/ca-certificates.crt", "etc/pki/tls/certs/ca-bundle.crt", "etc/ssl/ca-bundle.pem"]


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout


def make_certificate(path):
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={path.stem}", "-addext",
        "subjectAltName=DNS:files.test", "-keyout", path.with_suffix(".key"), "-out", path)
    return path


class HttpsSite(Site):
    def __init__(self, certificate):
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
        super().__init__()

    def get_request(self):
        connection, address = super().get_request()
        return self.tls.wrap_socket(connection, server_side=True), address


def ask_for_kerberos(page):
    page.send_response(401)
    page.send_header("WWW-Authenticate", "Negotiate")
    page.end_headers()


def fetch_in_empty_system(jsub, url, files=None, **variables):
    """Fetches a profile under a root folder with no curl, no library and no ssh, and returns what jsub said."""
    with tempfile.TemporaryDirectory() as root:
        shutil.copy(jsub, root)
        write_files(Path(root), {"etc/hosts": "127.0.0.1 files.test other.test\n",
                                 "etc/nsswitch.conf": "hosts: some_plugin\n"} | (files or {}))
        return subprocess.run([shutil.which("unshare"), "--map-root-user", f"--root={root}", "/jsub", "init", "--from",
                               url], env={"HOME": "/"} | variables, stdin=subprocess.DEVNULL, capture_output=True,
                              text=True, timeout=TIMEOUT).stderr


def check_fetching(jsub, plain, folder):
    ours, other = make_certificate(folder / "ours.pem"), make_certificate(folder / "other.pem")
    right, wrong = ours.read_bytes(), other.read_bytes()
    hashed = run("openssl", "x509", "-noout", "-hash", "-in", ours).strip() + ".0"
    fetch = functools.partial(fetch_in_empty_system, jsub)
    fetched, untrusted = "The profile sets", "self-signed certificate"
    with HttpsSite(ours) as site:
        site.pages["/profile"] = b"host: lab"
        url = f"https://files.test:{site.server_port}/profile"
        assert untrusted in fetch(url)
        assert untrusted in fetch(url, {CA_BUNDLES[0]: wrong})
        assert untrusted in fetch(url, {CA_BUNDLES[0]: right, "mine": wrong}, SSL_CERT_FILE="/mine")
        assert "subject name" in fetch(url.replace("files", "other"), {CA_BUNDLES[0]: right})
        assert site.requests == []

        for bundle in CA_BUNDLES:
            assert fetched in fetch(url, {bundle: right}), bundle
        files = {CA_BUNDLES[0]: wrong, "mine": right, f"folder/{hashed}": right}
        assert fetched in fetch(url, files, SSL_CERT_FILE="/mine")
        assert fetched in fetch(url, files, SSL_CERT_DIR="/folder")
        assert fetched in fetch(url, files, CURL_CA_BUNDLE="/mine", SSL_CERT_FILE=f"/{CA_BUNDLES[0]}")

        # Only a proxy is asked for a whole URL.
        proxied = f"{plain.url}/proxied"
        site.pages[proxied] = plain.pages[proxied] = b"host: lab"
        assert fetched in fetch(proxied, http_proxy=plain.url)
        assert fetched in fetch(proxied, {CA_BUNDLES[0]: right}, http_proxy=url.removesuffix("/profile"))

    # Kerberos and SFTP are not linked, so nothing may lead libcurl to them.
    plain.pages["/kerberos"] = ask_for_kerberos
    assert "status 401" in fetch(f"{plain.url}/kerberos")
    assert "disabled" in fetch(plain.url.replace("http", "sftp"))


def check_python_package(lab, venv, index, requirement, env):
    copy_example("functions", lab.project)
    run("/usr/bin/python3", "-m", "venv", venv)
    lab.jsub("install", "--disable-pip-version-check", "--index-url", index, requirement, program=venv / "bin/pip")
    assert lab.jsub("tune.py", program=venv / "bin/python", env=env).stdout.startswith("lr=0.1 is best")
    version = lab.jsub("-c", "import jsub; print('jsub', jsub.__version__)", program=venv / "bin/python").stdout
    assert version == lab.jsub("--version").stdout


@pytest.mark.long
@pytest.mark.slow
@pytest.mark.first
def test_the_examples_run_from_each_package_and_a_clone_once_the_source_is_gone(fresh, site, real_wheels, tmp_path):
    clone, deb, tarball, built = [tmp_path / name for name in ["clone", "deb", "tarball", "built"]]
    git = ["git", f"--git-dir={tmp_path}/origin", f"--work-tree={REPOSITORY}", "-c", "user.name=Test", "-c",
           "user.email=test@example.org"]
    for command in ["init", "add --all", "commit --message=all"]:
        run(*git, *command.split(), cwd=REPOSITORY)
    run("git", "clone", "--quiet", f"file://{tmp_path}/origin", clone)
    # Optimising would take minutes, and changes nothing that is tested here.
    run(clone / "scripts/package", "-DCMAKE_CXX_FLAGS_RELEASE=-O0")
    run("cmake", "--install", clone / "build/package", "--prefix", built)
    (deb / "var/lib/dpkg").mkdir(parents=True)
    run("dpkg", f"--root={deb}", f"--log={deb}/log", "--force-depends,not-root,bad-path", "--install",
        *clone.glob("build/package/*.deb"))
    run("tar", "--extract", f"--one-top-level={tarball}", "--strip-components=1", "--file",
        *clone.glob("build/package/*.tar.gz"))
    assert "curl" not in run("dpkg-deb", "--field", *clone.glob("build/package/*.deb"), "Depends")
    wheel = shutil.copy(*clone.glob("build/package/*.whl"), tmp_path)
    shutil.rmtree(clone)

    check_fetching(tarball / "bin/jsub", site, tmp_path)
    site.pages["/profile"] = b"host: lab"
    for prefix in [deb / "usr", tarball, built]:
        jsub = prefix / "bin/jsub"
        assert "statically linked" in run("file", jsub)
        for pattern in ["man/man1/jsub-submit.1*", "bash-completion/completions/jsub", "zsh/*/_jsub",
                        "fish/vendor_completions.d/jsub.fish", "jsub/jsub.schema.json", "doc/jsub/licences/libcurl"]:
            assert list(prefix.glob(f"share/{pattern}")), pattern
        fresh.jsub("init", "--from", f"{site.url}/profile", "-F", fresh.ssh_config, program=jsub)
        assert fresh.run(None, prefix / "share/doc/jsub/examples/hello", program=jsub).count("Hello") == 2

    index = serve_wheels(site, real_wheels)
    check_python_package(fresh, tmp_path / "wheel", index, wheel, {})
    assert "statically linked" in run("file", tmp_path / "wheel/bin/jsub")
    check_python_package(fresh, tmp_path / "git", index, f"git+file://{tmp_path}/origin#subdirectory=python",
                         {"PATH": f"{tarball}/bin:/usr/bin:/bin"})
