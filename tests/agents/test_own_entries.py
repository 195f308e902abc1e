import pytest
from harness import entry


def dated(time, lease):
    return entry(time) | {"run_id": "2026-06-09"}


def imitation(time, lease):
    return entry(time, id=f"{lease:016}", lease=lease, reason="ok", acting_on=[])


@pytest.mark.parametrize("written", [dated, imitation])
def test_a_run_that_its_agent_logs_counts_once(repo, written):
    before = repo.json("audit", now="16:00")
    for time in ("14:02", "14:15", "14:30", "14:45"):
        lease = repo.check("ci-sweeper", now=time)["lease"]
        repo.log(written(time, lease))
    repo.check("pr-babysitter", now="16:00")
    after = repo.json("audit", now="16:00")
    assert (after["runs"] - before["runs"], after["tokens"] - before["tokens"]) == (4, 4000)
    assert repo.json("status", now="16:00")["loops"][0]["tokens_today"] == 4000
