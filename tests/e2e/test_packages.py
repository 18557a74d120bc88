import shutil
import subprocess

import pytest
from harness import REPOSITORY


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout[-2000:] + result.stderr[-2000:]
    return result.stdout


@pytest.mark.slow
def test_hello_runs_from_the_deb_the_tarball_and_a_clone_once_the_source_is_gone(fresh, site, tmp_path):
    clone, deb, tarball, built = [tmp_path / name for name in ["clone", "deb", "tarball", "built"]]
    git = ["git", f"--git-dir={tmp_path}/origin", f"--work-tree={REPOSITORY}", "-c", "user.name=Test", "-c",
           "user.email=test@example.org"]
    for command in ["init", "add --all", "commit --message=all"]:
        run(*git, *command.split(), cwd=REPOSITORY)
    run("git", "clone", "--quiet", f"file://{tmp_path}/origin", clone)
    # Optimising would take minutes, and changes nothing that is tested here.
    run("cmake", "--preset", "package", "-DCMAKE_CXX_FLAGS_RELEASE=-O0", cwd=clone)
    run(clone / "scripts/package")
    run("cmake", "--install", clone / "build/package", "--prefix", built)
    (deb / "var/lib/dpkg").mkdir(parents=True)
    run("dpkg", f"--root={deb}", f"--log={deb}/log", "--force-depends,not-root,bad-path", "--install",
        *clone.glob("build/package/*.deb"))
    run("tar", "--extract", f"--one-top-level={tarball}", "--strip-components=1", "--file",
        *clone.glob("build/package/*.tar.gz"))
    shutil.rmtree(clone)

    site.pages["/profile"] = b"host: lab"
    for prefix in [deb / "usr", tarball, built]:
        jsub = prefix / "bin/jsub"
        assert "statically linked" in run("file", jsub)
        for pattern in ["man/man1/jsub-submit.1*", "bash-completion/completions/jsub", "zsh/*/_jsub",
                        "fish/vendor_completions.d/jsub.fish", "jsub/jsub.schema.json"]:
            assert list(prefix.glob(f"share/{pattern}")), pattern
        fresh.jsub("init", "--from", f"{site.url}/profile", "-F", fresh.ssh_config, program=jsub)
        assert fresh.run(None, prefix / "share/doc/jsub/examples/hello", program=jsub).count("Hello") == 2
