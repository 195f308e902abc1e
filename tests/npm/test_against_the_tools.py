"""Generated globs and paths, judged by loopstate and by the real loop-gate and loop-worktree."""

import json
import random
import subprocess
import warnings
from pathlib import Path

import pytest
from decide.situations import situation
from harness import LONG, program

from loopstate.decide import conflicts
from loopstate.globs import covers
from loopstate.globs.denylist import denies
from loopstate.globs.minimatch.paths import erratic_name, may_match, surely_matches
from loopstate.globs.npm_overlap import whole
from loopstate.model.claims import Claim
from loopstate.model.places import Place
from loopstate.model.terms import ClaimKind
from loopstate.read.policy.deny_rules import deny_rule

ROUNDS = 8000 if LONG else 500
LOCKS = ".loop-worktrees/locks"
ATOMS = [
    *"aaab1.A***?-é", "[ab]", "[!a]", "[^b]", "[a-c]", "[]a]", "[[a]", "[c-a]", "[a-]", "[A-a]",
    "[[:digit:]]", "[[:upper:]]", "[![:alpha:]]", "{a,b}", "{a,}", "{1..3}", "{a..c}", "{3..1..2}",
    "{01..02}", "{a,b/a}", "{a}", "${a,b}", "\\*", "\\[", "\\{a,b\\}", "\\a", "[", "(", "|", "!", "ß",
]  # fmt: skip
NAMES = [
    *"aaaabbb13Acéß😀*[!", "aa", "ab", "ba", "a.a", ".a", "a1", "01", "aab", "a.b", "{a}", "{a,b}",
    "$a", "${a,b}", "(a)", "a-", "e\u0301", "a\u0301",
]  # fmt: skip


def ask(questions):
    program("loop-gate")
    command = [program("node"), Path(__file__).with_name("peer.mjs")]
    reply = subprocess.run(command, input=json.dumps(questions), capture_output=True, text=True)
    assert reply.returncode == 0, reply.stderr
    return json.loads(reply.stdout)


def some_name_glob(chance, depth=0):
    parts = []
    for _ in range(chance.choice([1, 1, 2, 3])):
        if chance.random() < 0.25 / (1 + depth) and depth < 4:
            choices = [some_name_glob(chance, depth + 1) for _ in range(chance.randint(1, 2))]
            choices += [""] * (chance.random() < 0.1)
            parts.append(f"{chance.choice('@?*+!')}({'|'.join(choices)})")
        else:
            parts.append(chance.choice(ATOMS))
    return "".join(parts)


def some_glob(chance):
    segments = []
    for _ in range(chance.choice([1, 1, 1, 2, 2, 3, 6])):
        usual = chance.choice(
            ["**", "**", "**", "*", "*", "a", "a", "b", chance.choice(["..", "."])]
        )
        segments.append(chance.choice([usual, some_name_glob(chance)]))
    start = chance.choice([""] * 25 + ["!", "!", "!!", "/", "./", "#"])
    return start + "/".join(segments) + chance.choice([""] * 20 + ["/"])


def some_path(chance, names=NAMES):
    return "/".join(chance.choices(names, k=chance.choice([1, 2, 2, 3, 5])))


@pytest.mark.slow
def test_globs_mean_what_they_mean_to_loop_gate():
    chance = random.Random(1)
    cases = []
    for _ in range(ROUNDS):
        cases.append((some_glob(chance), [*NAMES, *(some_path(chance) for _ in range(20))]))
    answers = ask([["denied", *case] for case in cases])
    exact = hits = 0
    for (glob, paths), matched in zip(cases, answers, strict=True):
        problems = []
        with warnings.catch_warnings(action="error"):
            rules = [deny_rule(glob, Place("gate.yaml", 1), problems)]
            if matched is None or any(problem.blocks for problem in problems):
                continue
            assert [path for path in matched if not denies(rules, path)] == [], glob
        sure = [path for path in paths if surely_matches(glob, path)]
        possible = [path for path in paths if may_match(glob, path)]
        assert set(sure) <= set(matched) <= set(possible), glob
        if not erratic_name(glob) and glob.count("**") < 3:
            assert sure == possible, glob
            exact += 1
            hits += bool(matched)
    assert exact > 0.8 * ROUNDS and hits > 0.3 * ROUNDS


GATE = {
    "version": 1,
    "denylist": ["**/*.@(pem|key)", "src/!(public)/**"],
    "maxFiles": 2,
    "autoMergeAllowlist": ["*", "docs/*", "lib/", "./web/**", "**/v{1..3}/+([a-z]).md"],
}


def test_the_guard_refuses_what_loop_gate_refuses(repo):
    repo.write("gate.yaml", json.dumps(GATE, indent=1))
    changes = [
        "a.txt", "src/core/a.ts", "src/public/a.ts", "docs/a.md", "docs/x/deploy.sh", "lib/a",
        "web/a", "x/v2/abc.md", "x/v4/abc.md", "a.key", "a,b,STATE.md",
    ]  # fmt: skip
    theirs = ask([["trigger", GATE, "auto-merge", change.split(",")] for change in changes])
    reasons = {"denylist": "denylist", "max-files": "file-count", "allowlist": "not-allowlisted"}
    for change, trigger in zip(changes, theirs, strict=True):
        arguments = ("--loop", "ci-sweeper", "--action", "auto-merge", "--paths", change)
        found = repo.json("guard", *arguments)["violations"]
        assert [*(reasons[each["reason"]] for each in found), "ok"][0] == trigger, change
    assert "write lib/**" in repo("lint", code=None).stdout


def test_front_matter_cannot_loosen_gate_yaml(repo):
    repo.write("gate.yaml", json.dumps(GATE, indent=1))
    repo.settings("max_files: 9\nauto_merge_allowlist: ['**/*.md']")
    arguments = ("--loop", "ci-sweeper", "--action", "auto-merge", "--paths", "a.md,a.txt,x/a.md")
    found = [
        (each["reason"], each["path"]) for each in repo.json("guard", *arguments)["violations"]
    ]
    assert found == [("max-files", None), ("allowlist", "a.txt"), ("allowlist", "x/a.md")]


def test_an_exclamation_mark_in_gate_yaml_is_no_exception(parsed):
    policy = parsed(loop="# Loops", **{"gate.yaml": "denylist: ['!docs/**']"}).policy
    assert denies(policy.denylist, "src/a.py") and not denies(policy.denylist, "docs/a.md")
    assert "denies every path but docs/**" in policy.problems[0].message


@pytest.mark.parametrize("glob", ["[[a]x", "[a&&b]x", "[a||b]x", "[a~~b]x", "[+--a]x"])
def test_python_has_no_warning_about_a_set(glob):
    with warnings.catch_warnings(action="error"):
        rules = [deny_rule(glob, Place("LOOP.md", 1), [])]
        assert denies(rules, "ax") and not denies(rules, "zx")


def test_most_paths_need_no_matcher(monkeypatch):
    globs = ("**/*.@(pem|key)", "+(auth|billing)/**", "db/v{1..3}/**", "app/[id]/page.*")
    rules = [deny_rule(glob, Place("gate.yaml", 1), []) for glob in globs]
    monkeypatch.delattr("loopstate.globs.minimatch.paths.may_match")
    assert not denies(rules, "src/main.py")


def test_a_glob_that_would_backtrack_for_ever():
    assert not may_match("+(a|aa)+(a|aa)*a*a*a*a*a*a*b", "a" * 200)


def some_lock(chance):
    names = ["a", "a", "b", "x.py", "*", "**", "*.py", "?", "[ab]", "{a,b}", "a*", "[id]"]
    return some_path(chance, names)


def test_loop_worktree_sees_our_locks_whole():
    chance = random.Random(2)
    cases = []
    for _ in range(ROUNDS):
        glob = some_lock(chance)
        paths = [some_path(chance, ["a", "a", "b", "x.py", "[id]"]) for _ in range(10)]
        cases += [(glob, path) for path in paths if covers(glob, path)]
    answers = ask([["overlaps", whole(glob), path] for glob, path in cases])
    assert len(cases) > ROUNDS / 2
    assert [case for case, is_seen in zip(cases, answers, strict=True) if not is_seen] == []


def test_we_refuse_whatever_their_locks_refuse():
    chance = random.Random(3)
    cases = [(some_lock(chance), some_lock(chance)) for _ in range(ROUNDS)]
    answers = ask([["overlaps", [held], asked] for held, asked in cases])
    assert sum(answers) > ROUNDS / 10
    padding = [f"other/{number}/x/y/z/q/r.c" for number in range(20)]  # enough for an index
    for (held, asked), is_refused in zip(cases, answers, strict=True):
        now = situation()
        now.npm_claims = [Claim("npm", paths=[held], kind=ClaimKind.NPM_LOCK)]
        if is_refused:
            assert conflicts.blockers(now, Claim("me", paths=[asked])), (held, asked)
            assert conflicts.blockers(now, Claim("me", paths=[*padding, asked])), (held, asked)


def test_a_lock_on_a_folder_and_their_lock_on_a_pattern(repo):
    def theirs(paths):
        command = [program("loop-worktree"), "lock", "--owner", "npm", "--paths", paths]
        return subprocess.run(command, cwd=repo.root, capture_output=True).returncode

    repo.now = None
    repo.write(".gitignore", ".loop-worktrees/\n")
    repo("lock", "--owner", "me", "--paths", "src/auth/")
    assert theirs("src/auth/deep/login.ts") == 1
    assert theirs("lib/*.ts") == 0
    refusal = repo("lock", "--owner", "you", "--paths", "lib/a.py", code=2).stdout
    assert "to loop-worktree, it overlaps lib/*.ts" in refusal
    repo.write(f"{LOCKS}/npm.json", '{"owner": "npm", "paths": ["lib/')
    assert theirs("docs/a.md") == 1
    assert f"{LOCKS}/npm.json" in repo("lock", "--owner", "you", "--paths", "docs", code=2).stdout
    repo("unlock", "--owner", "npm")
    repo("lock", "--owner", "you", "--paths", "docs")
