"""One loop hands its summary and artifacts to the next."""

import json
import re

import newcomer
import pytest
from harness import PROJECT, SLOW_ON_GIT

# It does what its briefing says, with the commands as they are spelled there.
AGENT = r"""#!/bin/sh
case "$*" in
*"List the TODO"*)
    case "$*" in *"loopstate artifact put NAME --text"*) ;; *) exit 9 ;; esac
    loopstate artifact put todos --text "TODO of run $LOOPSTATE_LEASE" >&2 || exit 9
    echo '{"type":"result","subtype":"success","session_id":"s","result":"Found <one> @TODO"}' ;;
*)
    echo "$*" > ~/briefing
    loopstate artifact get todos > ~/got ;;
esac
"""


@pytest.mark.slow
def test_the_manuals_chain(tmp_path):
    person = newcomer.Newcomer(tmp_path / "home")
    (person.home / ".local/bin/claude").write_text(AGENT)
    page = (PROJECT / "docs/writing-a-loop.md").read_text()
    for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", page):
        if language == "sh":
            person.shell(f"set -e\n{block}")
        else:
            policy = person.repo.read("LOOP.md")
            assert policy.count("    cadence: 1d\n") == 1
            person.repo.write("LOOP.md", policy.replace("    cadence: 1d", block.splitlines()[1]))
    assert (person.home / "got").read_text() == "TODO of run 2"
    briefing = (person.home / "briefing").read_text()
    assert "Found" in briefing and "<one>" not in briefing
    assert "`loopstate artifact get todos`" in briefing
    person.shell("loopstate tick", now="2026-06-10T02:01:00Z")
    assert (person.home / "got").read_text() == "TODO of run 4"
    assert "Nothing needs" in person.shell("loopstate inbox", now="2026-06-10T02:02:00Z")


@SLOW_ON_GIT
def test_a_run_sees_one_version(pair):
    one, two = pair
    first, second = ("--loop", "ci-sweeper"), ("--loop", "pr-babysitter")

    def put(text):
        lease = one.lease("ci-sweeper")
        version = one("artifact", "put", "scan", "--text", text, *first, "--lease", lease).stdout
        one("finish", "ci-sweeper", "--lease", lease)
        return version

    assert put("monday") == put("monday")
    get = ("artifact", "get", "scan", *second, "--lease", two.lease("pr-babysitter"))
    assert two(*get).stdout == "monday"
    put("tuesday")
    assert (two(*get).stdout, two("artifact", "get", "scan").stdout) == ("monday", "tuesday")
    put("monday")
    two("artifact", "put", *get[2:], "--text", "a rival", code=2)
    assert "name one version" in two("artifact", "get", "scan", code=1).stderr
    assert two(*get).stdout == "a rival"


def test_what_is_handed_on_is_that_runs_even_if_a_newer_one_has_begun(repo):
    repo.settings("loops: {a: {level: L2}, b: {after: [a]}}")
    put = "loopstate artifact put scan --text"
    repo("run", "a", "--", "sh", "-c", f"{put} old; loopstate finish --summary 'two finds'")
    script = f"""
        echo "$LOOPSTATE_AFTER"
        env -u LOOPSTATE_LOOP -u LOOPSTATE_LEASE loopstate run a -q -- {put} new >&2 || exit
        loopstate artifact get scan
    """
    told, got = repo("run", "b", "--", "sh", "-c", script).stdout.splitlines()
    handed = json.loads(told)["a"]
    assert (handed["lease"], handed["summary"], got) == (1, "two finds", "old")
    assert repo("artifact", "get", "scan").stdout == "new"
