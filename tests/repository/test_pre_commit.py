"""Loops go on while a person commits under the real pre-commit, which stashes unstaged edits."""

import subprocess
import sys

import pytest
from harness import collect, until
from variants import rest_slow

LINT = "{id: lint, name: lint, entry: loopstate lint, language: system, pass_filenames: false}"
SLOW = (
    "{id: slow, name: slow, language: system, pass_filenames: false, "
    "entry: \"sh -c 'touch ../hooking; until [ -e ../go ]; do sleep 0.05; done'\"}"
)


@pytest.mark.parametrize("hooks", rest_slow([f"{LINT}, {SLOW}", SLOW]))
def test_a_pause_holds_and_no_line_is_lost_and_the_commit_passes(
    repo, hooks, tmp_path, monkeypatch
):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    repo.commit({".pre-commit-config.yaml": f"repos:\n- repo: local\n  hooks: [{hooks}]\n"})
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=repo.root, check=True)
    repo.cycle("daily-triage")
    lease = repo.lease("pr-babysitter", "--target", "x")
    repo("pause", "ci-sweeper")
    repo.append("post-merge-state.md", "\nacting_on: typed\n")
    repo.write("dependency-sweeper-state.md", "paused: true\n")
    repo.write("work", "")
    repo.git("add", "work")
    commit = subprocess.Popen(
        ["git", "commit", "-m", "Work"], cwd=repo.root, stderr=subprocess.PIPE, text=True
    )
    until((repo / "../hooking").exists)
    assert "paused" not in repo.read("STATE.md") and repo.entries() == []
    assert repo.verdict("ci-sweeper") == "skip paused"
    repo("guard", "--loop", "ci-sweeper", "--staged", code=2)
    repo("guard", "--loop", "post-merge", "--paths", "a")
    assert repo.verdict("dependency-sweeper", "--manual", "--dry-run") == "skip paused"
    repo("lock", "--owner", "bot", "--target", "typed", code=2)
    repo("finish", "pr-babysitter", "--lease", lease)
    repo("pause", "post-merge")
    assert len(repo.json("log")["runs"]) == 3
    repo.write("../go", "")
    assert collect(commit).returncode == 0
    assert repo.verdict("post-merge", "--manual") == "skip paused"
    outcomes = sorted(each["outcome"] for each in repo.entries())
    assert outcomes == ["report-only", "skipped", "skipped", "success"]
