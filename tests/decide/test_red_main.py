import pytest
from decide.situations import answer, at, lease, loop, situation, written

from loopstate.decide import red_main
from loopstate.model.notes import Notes
from loopstate.model.places import Place
from loopstate.model.terms import CiState

CAREFUL = loop("careful", needs_green_main=True)


def says(state):
    return Notes("STATE.md", "*", main_ci=state, main_ci_place=Place("STATE.md", 4))


@pytest.mark.parametrize(
    ("asker", "acts", "expected"),
    [
        (CAREFUL, False, "defer main-red"),
        (loop("dependency-sweeper"), True, "defer main-red"),
        (loop("post-merge-cleanup"), True, "defer main-red"),
        (loop("dependency-sweeper"), False, "run"),
        (loop("dependency-sweeper", needs_green_main=False), True, "run"),
        (loop("pr-babysitter"), True, "run"),
    ],
)
def test_who_needs_a_green_main(asker, acts, expected):
    now = situation(asker, notes=[says(CiState.RED)])
    assert answer(red_main.refusal(now, asker, acts)) == expected


@pytest.mark.parametrize("state", [CiState.GREEN, CiState.PENDING, CiState.UNKNOWN])
def test_only_a_red_main_blocks(state):
    assert red_main.refusal(situation(CAREFUL, notes=[says(state)]), CAREFUL, True) is None


def test_any_files_red_defers_for_two_hours():
    now = situation(CAREFUL, notes=[says(CiState.GREEN), says(CiState.RED)])
    refusal = red_main.refusal(now, CAREFUL, True)
    assert refusal.retry_at == at("16:02")
    assert refusal.blocked_by == []
    assert "STATE.md:4" in refusal.message


def test_ci_sweepers_hold_on_main_defers_for_two_hours():
    now = situation(CAREFUL, leases=[lease("ci-sweeper", "main")])
    refusal = red_main.refusal(now, CAREFUL, True)
    assert answer(refusal) == "defer main-red"
    assert refusal.retry_at == at("16:02")
    assert refusal.blocked_by == ["ci-sweeper"]
    assert "ci-sweeper holds main" in refusal.message


@pytest.mark.parametrize(
    ("holder", "target", "main_branch", "expected"),
    [
        ("ci-sweeper", "Master", None, "defer main-red"),
        ("ci-sweeper", "trunk", "trunk", "defer main-red"),
        ("ci-sweeper", "main", "trunk", "run"),
        ("ci-sweeper", "fix", None, "run"),
        ("pr-babysitter", "main", None, "run"),
    ],
)
def test_only_ci_sweepers_claim_on_main_is_a_repair(holder, target, main_branch, expected):
    now = situation(CAREFUL, written=[written(holder, target)], main_branch=main_branch)
    assert answer(red_main.refusal(now, CAREFUL, True)) == expected


def test_ci_sweeper_does_not_wait_for_its_own_repair():
    sweeper = loop("ci-sweeper", needs_green_main=True)
    now = situation(sweeper, written=[written("ci-sweeper", "main")])
    assert red_main.refusal(now, sweeper, True) is None
