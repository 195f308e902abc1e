import pytest
from decide.situations import LOW, denied, lease, loop, run, situation, written

from loopstate.decide import change_rules
from loopstate.decide.change_rules import Change
from loopstate.model.places import Place
from loopstate.model.terms import Level, Mode

NOTES = ["low-state.md", "STATE.md", "loop-ledger.json", "loop-run-log.md"]


def judge(now, *paths, asker=LOW, number=None, **change):
    return change_rules.judge(now, asker, number, Change(list(paths), **change), [])


def reasons(now, *paths, **more):
    return [violation.reason for violation in judge(now, *paths, **more)]


def test_each_refused_path_is_named_with_its_own_reason():
    now = situation(denylist=[denied("secrets")], leases=[lease("high", paths=["docs"])])
    found = judge(now, "src/a.py", "Secrets/key", "LOOP.md", "docs/a.md")
    assert [(violation.path, violation.reason) for violation in found] == [
        ("Secrets/key", "denylist"),
        ("LOOP.md", "policy"),
        ("docs/a.md", "collision"),
    ]
    assert found[0].message.startswith("Secrets/key is on the denylist, as secrets/ (LOOP.md:21)")
    assert found[1].message.startswith("LOOP.md is a policy file")
    assert found[2].message.startswith("docs/a.md is held by high, since 14:00 UTC")


@pytest.mark.parametrize("path", [".git/config", ".git/hooks/pre-commit", ".git/loopstate/lock"])
def test_nothing_in_the_git_folder_may_change(path):
    assert reasons(situation(), path) == ["policy"]
    assert reasons(situation(), "link", leads_to={"link": [path]}) == ["policy"]


@pytest.mark.parametrize("path", [".gitignore", ".github/workflows/ci.yml", "docs/loop.md"])
def test_names_that_only_resemble_protected_ones_may_change(path):
    assert reasons(situation(), path) == []


@pytest.mark.parametrize("path", ["loop.md", "loop-budget.md", "app/LOOP.md", "docs/SAFETY.md"])
def test_policy_files_and_files_that_a_denylist_links_to_may_not_change(path):
    assert reasons(situation(linked_files=["docs/Safety.md"]), path) == ["policy"]


def test_a_link_is_refused_for_where_it_leads():
    now = situation(denylist=[denied("secrets")])
    (violation,) = judge(now, "link", leads_to={"link": ["harmless", "secrets/key"]})
    assert (violation.path, violation.reason) == ("link", "denylist")
    assert violation.message.startswith("link leads to secrets/key")


def test_only_the_denylist_reaches_outside_the_repository():
    reporter = loop("reporter", level=Level.L1)
    now = situation(reporter, denylist=[denied("secrets")])
    assert reasons(now, "/elsewhere/LOOP.md", asker=reporter) == []
    assert reasons(now, "/secrets/key", asker=reporter) == ["denylist"]


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("src/a.py", ["collision"]),
        ("src/a.md", []),
        ("docs/deep/a.md", ["collision"]),
        ("any/where.lock", ["collision"]),
        ("own/a.py", []),
    ],
)
def test_a_path_that_another_holds_may_not_change(path, expected):
    held = [
        lease("high", paths=["src/*.py", "docs/deep", "**/*.lock"]),
        lease("low", paths=["own"]),
    ]
    assert reasons(situation(leases=held), path) == expected


def test_a_loop_may_write_its_notes_whoever_holds_them():
    assert reasons(situation(leases=[lease("high", paths=["**"])]), *NOTES) == []


@pytest.mark.parametrize(
    ("paths", "pushed", "expected"),
    [
        (["a.py"], False, ["collision"]),
        (NOTES, False, []),
        (NOTES, True, ["collision"]),
        ([], True, ["collision"]),
    ],
)
def test_a_branch_that_another_holds_takes_no_work_and_no_push(paths, pushed, expected):
    now = situation(written=[written("high", "fix")])
    assert reasons(now, *paths, branches=["fix"], pushed=pushed) == expected


def test_a_loop_may_change_a_free_branch_or_its_own():
    now = situation(leases=[lease("high", "fix"), lease("low", "own", number=2)])
    assert reasons(now, "a.py", branches=["free", "own"]) == []


@pytest.mark.parametrize(("number", "expected"), [(2, []), (None, []), (1, ["lease"])])
def test_a_named_lease_must_be_live(number, expected):
    assert reasons(situation(leases=[lease("low", number=2)]), "a.py", number=number) == expected


def test_an_ended_lease_is_explained():
    (violation,) = judge(situation(runs=[run("low", "13:00", lease=1)]), number=1)
    assert violation.message.startswith("low's lease 1 ended at 13:00 UTC")


@pytest.mark.parametrize(
    ("settings", "held", "reason"),
    [
        ({"level": Level.L1}, [], "report-only"),
        ({"level": Level.L1}, [lease("low", mode=Mode.ACT)], "report-only"),
        ({}, [lease("low", mode=Mode.REPORT_ONLY)], "report-only"),
        ({"enabled": False}, [lease("low", mode=Mode.ACT)], "paused"),
    ],
)
def test_a_loop_that_may_not_act_changes_only_its_notes(settings, held, reason):
    asker = loop("low", **settings)
    now = situation(asker, leases=held)
    assert reasons(now, *NOTES, asker=asker) == []
    assert reasons(now, "a.py", "high-state.md", asker=asker) == [reason, reason]


@pytest.mark.parametrize(("held", "expected"), [([lease("low")], []), ([], ["report-only"])])
def test_a_run_keeps_the_mode_that_it_started_in(held, expected):
    asker = loop("low", daily_tokens=100)
    now = situation(asker, leases=held, runs=[run("low", "09:00", tokens=80)])
    assert reasons(now, "a.py", asker=asker) == expected


def test_a_loop_that_may_only_report_is_told_why():
    reporter = loop("reporter", level=Level.L1)
    (violation,) = judge(situation(reporter), "a.py", asker=reporter)
    assert "a.py" in violation.message
    assert "L1" in violation.message


def test_max_files_counts_the_notes_only_if_gate_yaml_sets_it():
    in_front_matter = situation(max_files=2, places={"max_files": Place("LOOP.md", 2)})
    assert reasons(in_front_matter, "a", "b", *NOTES) == []
    now = situation(gate_max_files=2, places={"gate_max_files": Place("gate.yaml", 4)})
    assert reasons(now, "a", "b", *NOTES) == ["max-files"]
    (violation,) = judge(now, "a", "b", "c")
    assert violation.reason == "max-files"
    assert "gate.yaml:4" in violation.message
    assert reasons(now, "a", "b", "LOOP.md") == ["policy", "max-files"]


def test_auto_merge_takes_only_the_allowlist_and_the_notes():
    now = situation(auto_merge_allowlist=["docs/**", "*.txt"])
    found = judge(now, "docs/a.md", "a.py", "LOOP.md", *NOTES, auto_merge=True)
    assert [(violation.path, violation.reason) for violation in found] == [
        ("LOOP.md", "policy"),
        ("a.py", "allowlist"),
        ("LOOP.md", "allowlist"),
    ]


def test_with_no_allowlist_nothing_is_merged_automatically():
    (violation,) = judge(situation(), "a.py", auto_merge=True)
    assert violation.reason == "allowlist"
    assert "a.py" in violation.message


def test_a_held_branch_is_named_with_its_holder():
    (violation,) = judge(situation(leases=[lease("high", "fix")]), "a.py", branches=["fix"])
    assert violation.message.startswith("fix is held by high, since 14:00 UTC")
