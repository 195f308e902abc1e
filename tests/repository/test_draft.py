"""What a refusal, and the passing of time, do to the ledger."""

import pytest
from harness import epoch

from loopstate.decide.situation import Refusal
from loopstate.model.claims import Claim
from loopstate.model.ledger import Idle, Wait
from loopstate.model.terms import Reason, Verdict
from loopstate.repository import views

NOW = epoch("14:02")


def after(repo, reason, **more):
    def refuse(draft):
        for holder in ("ci-sweeper", "pr-babysitter"):
            draft.join_line(Wait(holder, ["#1"], since=NOW, expires=NOW + 600))
        refusal = Refusal(Verdict.SKIP, reason, "why", **more)
        draft.refuse(draft.policy.loop("ci-sweeper"), Claim("ci-sweeper"), refusal, "0" * 16)
        return draft.ledger

    return views.look(repo.open(), refuse)


def test_a_loop_that_is_over_budget_gives_up_only_its_own_place_in_line(repo):
    assert [wait.holder for wait in after(repo, Reason.BUDGET).waits] == ["pr-babysitter"]


def test_no_work_is_remembered_with_its_slot(repo):
    assert after(repo, Reason.NO_WORK, slot=NOW - 120).idle == {"ci-sweeper": Idle(NOW, NOW - 120)}


@pytest.mark.parametrize(("reason", "until"), [(Reason.BUDGET, NOW + 60), (Reason.PAUSED, None)])
def test_a_refusal_excuses_silence_until_it_ends_unless_it_may_be_lifted(repo, reason, until):
    assert after(repo, reason, retry_at=NOW + 60).excused_until.get("ci-sweeper") == until


def test_a_timed_pause_is_over_at_its_end(repo):
    repo("pause", "ci-sweeper", "--for", "1h", now="14:00")
    assert len(views.current(repo.open("14:59:59")).ledger.pauses) == 1
    assert views.current(repo.open("15:00")).ledger.pauses == []


def test_a_finish_counts_although_the_agent_has_logged_the_run(repo):
    lease = repo.lease("ci-sweeper")
    repo.log({"run_id": "2026-06-09T14:03:00Z", "pattern": "ci-sweeper", "outcome": "no-op"})
    repo("finish", "ci-sweeper", "--lease", lease, now="14:04")
    assert (repo.entries()[-1]["reason"], repo.entries()[-1]["outcome"]) == ("ok", "no-op")
