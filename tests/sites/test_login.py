"""That the waiting shell gives a job no old value of the site's own start-up files."""

import pytest
from harness import until

SCRIPTS = {
    "computed pattern": 'd=/etc/rates; for f in "$d"/*; do . "$f"; done',
    "loop's input": 'while read -r line; do eval "$line"; done </etc/rates/b',
}


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_job_sees_what_the_administrator_has_changed(alice, site, script):
    site.run("sh", "-c", "mkdir -p /etc/rates; echo export RATE=old >/etc/rates/a")
    site.run("tee", "/etc/profile.d/rates.sh", input=SCRIPTS[script])
    try:
        alice.close_masters()
        until(lambda: "using the waiting shell" in alice.jsub("-v", "ls").stderr, "a waiting shell")
        site.run("tee", "/etc/rates/b", input="export RATE=new\n")
        assert alice.run("entrypoint: echo $RATE") == "new\n"
    finally:
        site.run("rm", "-r", "/etc/rates", "/etc/profile.d/rates.sh")
