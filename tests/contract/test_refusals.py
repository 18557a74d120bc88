"""What a backend cannot do is refused with the reason, and changes nothing."""

from backends import FEATURES


def test_a_lacked_feature_is_refused(user, backend, lacked_feature):
    feature = FEATURES[lacked_feature]
    job = user.submit("entrypoint: ls" if feature.job_has_ended else "entrypoint: sleep 600")
    state = "COMPLETED" if feature.job_has_ended else "RUNNING"
    user.wait_for_ps(job, state=state)
    for command in feature.commands:
        result = user.jsub(*command.replace("ID", job["id"]).split(), status=None)
        assert result.returncode in (1, 2) and result.stdout == "" and backend.lacks[lacked_feature] in result.stderr
    assert [(row["id"], row["state"]) for row in user.own_jobs()] == [(job["id"], state)]
