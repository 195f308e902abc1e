import os

import pytest

from loopstate import Gate, LoopstateError


def test_a_commit_inside_a_run_is_guarded(repo):
    repo("init", "--git-hooks")
    repo.write(".env", "x")
    repo.git("add", ".env")
    with Gate(repo.root).run("ci-sweeper", manual=True, tokens="50k", ttl="30m") as run:
        assert "denylist" in repo.git("commit", "-m", "x", check=False).stderr
        assert not run.guard(staged=True) and run.guard(paths="docs/a.md")
        assert run.lock(paths="docs/**")
        run.tokens, run.cost_usd = "1.5k", 0.25
    assert "LOOPSTATE_LOOP" not in os.environ
    repo.git("commit", "-m", "x")
    (line,) = repo.entries()
    assert (line["tokens_estimate"], line["cost_usd"], line["paths"]) == (1500, 0.25, ["docs/**"])


def test_status_lint_and_locks(repo):
    gate = Gate(repo.root)
    assert gate.lock("bot", paths="docs/**", ttl="1h")
    assert gate.lock("rival", paths="docs/a.md").blocked_by == ["bot"]
    assert "bot" in [claim.loop for claim in gate.status().claims]
    gate.unlock("bot")
    assert gate.lock("rival", paths="docs/a.md")
    repo.settings("nonsense: 1")
    assert "unknown-key" in [finding.rule for finding in gate.lint()]
    for wrong in ({"ttl": "soon"}, {"ttl": 5}, {"tokens": "5 apples"}):
        with pytest.raises(LoopstateError):
            gate.check("ci-sweeper", **wrong)


def test_pick_passes_over_a_held_target(repo):
    gate = Gate(repo.root)
    assert gate.check("ci-sweeper", targets="#7", manual=True)
    with gate.run("pr-babysitter", pick=["#7", "#8"], manual=True) as run:
        assert run and run.decision.target == "#8"
