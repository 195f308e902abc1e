"""What becomes an entry of `allow`."""

import pytest

from loopstate.model import allow
from loopstate.model.policy import Loop, Policy


def added_by(**settings):
    loop = Loop("a", "a")
    usual = allow.starts_for(Policy(), loop, acts=True)
    return allow.starts_for(Policy(**settings), loop, acts=True)[len(usual) :]


@pytest.mark.parametrize(
    "verify, starts",
    [
        ("npm test && npm run lint 2>&1 | tee out", ["npm test", "npm run lint", "tee out"]),
        ("make a\nmake \\\n  b", ["make a", "make b"]),
        ("CI=1 go test ./...", ["CI=1 go test ./...", "go test ./..."]),
        ("pip install -e '.[dev]' x", ["pip install -e"]),
        (["pytest", "-k", "a), Bash(*"], ["pytest -k"]),
        ("bash -ec 'make; make test'", []),
        (["python3", "-c", "import a"], []),
        ("$RUN test", []),
    ],
)
def test_verify_is_allowed_as_far_as_it_is_plain(verify, starts):
    assert added_by(verify=verify) == starts


def test_a_run_that_only_reports_may_not_commit():
    assert not allow.covers(allow.starts_for(Policy(), Loop("a", "a"), acts=False), "git commit")


@pytest.mark.parametrize(
    "line, starts",
    [
        ("npm test -- x && npm testx", ["npm testx"]),
        ("TOKEN=abc gh pr merge 1", ["gh pr merge"]),
        ("git tag -m 'a; b'", ["git tag"]),
        ("cat > a <<END\nrm b\nEND", ["cat"]),
        ("echo 'never closed", ["echo"]),
        ("sh -c 'a b'", []),
    ],
)
def test_the_entries_that_a_line_lacks(line, starts):
    assert allow.starts_in(line, ["npm test"]) == starts


@pytest.mark.parametrize("entry", ["npm *", "a), Bash(b", 'a \\"b', "a; b", "$X", "a?"])
def test_an_entry_that_a_client_might_take_for_more_is_refused(parsed, entry):
    (problem,) = parsed(loop=f'---\nallow: ["{entry}"]\n---\n').damage
    assert "write only the first words" in problem.message
