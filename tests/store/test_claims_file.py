import json
import os
import subprocess

import pytest
import yaml
from harness import FIXTURES

CLAIMS = "claims-state.md"
STATE = "ci-sweeper-state.md"
MIRRORS = json.loads((FIXTURES / "format-1/mirrors.json").read_text())


def claimed(repo):
    return [line for line in repo.read(CLAIMS).splitlines() if line.startswith("acting_on")]


def test_it_shows_each_live_claim_and_git_sees_nothing(repo):
    lease = repo.lease("ci-sweeper", "--target", "#318", "--paths", "src/**")
    repo("lock", "--owner", "bot", "--paths", "a`b/<i>")
    repo("renew", "ci-sweeper", "--lease", lease)
    assert claimed(repo) == ["acting_on: `#318`, `src/**`", "acting_on: `` a`b/<i> ``"]
    assert repo.git("status", "--porcelain") == ""
    repo("finish", "ci-sweeper", "--lease", lease)
    repo("unlock", "--owner", "bot")
    assert claimed(repo) == []


def test_it_is_never_read_back_and_comes_back_after_a_clean(repo):
    lease = repo.lease("ci-sweeper", "--target", "x")
    repo.write(CLAIMS, "acting_on: y\nloop-pause-all\n")
    assert repo.verdict("pr-babysitter", "--target", "y", "--dry-run") == "run ok"
    repo.git("clean", "-fdx")
    repo("renew", "ci-sweeper", "--lease", lease)
    assert claimed(repo) == ["acting_on: `x`"]


def test_a_users_own_file_of_that_name_is_kept_and_read(repo):
    repo.commit({CLAIMS: "acting_on: theirs\n"})
    repo.lease("ci-sweeper", "--target", "x")
    assert repo.read(CLAIMS) == "acting_on: theirs\n"
    assert repo.verdict("daily-triage", "--dry-run", "--manual") == "run ok"
    assert repo.check("pr-babysitter", "--target", "theirs")["reason"] == "collision"


def test_a_run_can_pull_with_rebase(repo):
    repo.git("clone", "-q", "--bare", ".", "../remote.git")
    repo.git("remote", "add", "-f", "origin", "../remote.git")
    repo("run", "ci-sweeper", "--target", "main", "--", "git", "pull", "--rebase", "origin", "main")


def test_commits_made_under_leases_merge_without_conflict(repo):
    for branch in ("one", "two"):
        repo.git("checkout", "-qb", branch, "main")
        lease = repo.lease("ci-sweeper", "--target", branch)
        repo.commit({branch: ""})
        repo("finish", "ci-sweeper", "--lease", lease, "--outcome", "no-op")
    repo.git("merge", "-q", "--no-edit", "one")
    assert repo.verdict("pr-babysitter", "--target", "one") == "run ok"


def test_an_agent_that_keeps_its_state_file_open_loses_no_line(repo):
    lease = repo.lease("ci-sweeper", "--target", "x")
    with subprocess.Popen(["tee", "-a", repo / STATE], stdin=-1, stdout=-1, bufsize=0) as tee:
        for number in range(3):
            os.write(tee.stdin.fileno(), b"note %d\n" % number)
            tee.stdout.readline()
            repo("renew", "ci-sweeper", "--lease", lease, now=f"14:1{number}")
    assert repo.read(STATE).endswith("note 0\nnote 1\nnote 2\n")


@pytest.mark.parametrize("case", MIRRORS)
def test_an_old_mirror_claims_nothing_and_lint_removes_it(repo, case):
    repo.write(STATE, case["mirrored"])
    claims = repo.open().project.written
    assert [claim.things for claim in claims] == [["mine"]] * ("mine" in case["mirrored"])
    repo("lint", "--fix")
    after = (repo / STATE).read_bytes().decode() if (repo / STATE).exists() else None
    assert after == case["before"]


def test_lines_below_an_old_mirror_keep_their_numbers(repo):
    repo.write(STATE, MIRRORS[0]["mirrored"] + "acting_on: x\n")
    assert f"{STATE}:6" in repo.check("pr-babysitter", "--target", "x")["message"]


def test_an_old_mirror_that_was_edited_or_reformatted(repo):
    _, front, body = MIRRORS[0]["mirrored"].split("---\n")
    repo.write(STATE, f"---\n{yaml.dump(yaml.safe_load(front))}---\n{body}")
    assert repo.open().project.written == []
    repo.write(STATE, MIRRORS[0]["mirrored"].replace('["#318", "src/**"]', "fix/mine", 1))
    repo("lint", "--fix")
    assert repo.read(STATE) == "---\nacting_on: fix/mine\n---\n# S\n"
