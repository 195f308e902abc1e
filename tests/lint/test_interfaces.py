import json

import jsonschema
from harness import NPM, PROJECT, program

COLLISION = {
    "ci-sweeper-state.md": "acting_on: fix/auth-token-refresh\n",
    "pr-babysitter-state.md": "acting_on: #318 (fix/auth-token-refresh)\n",
}


def rules_of(repo, *args):
    return {finding["rule"] for finding in repo.json("lint", *args)["findings"]}


def test_exit_codes_and_file_filter(repo):
    repo("lint")
    repo("lint", "--strict", code=1)
    repo.commit(COLLISION)
    assert "1 | acting_on: fix/auth-token-refresh" in repo("lint", code=1).stdout
    assert rules_of(repo, "ci-sweeper-state.md") == {"collision"}
    repo("lint", "loop-budget.md")
    repo("lint", repo / "ci-sweeper-state.md", cwd=repo.root.parent, code=1)


def test_rules_can_be_turned_off(repo):
    repo.settings("lint_disable: [same-minute]\nnope: 1  # loopstate: ignore unknown-key")
    repo.write("STATE.md", "For YOUR_PROJECT <!-- loopstate: ignore placeholder -->\n")
    repo.git("rm", "-q", "ci-sweeper-state.md", "pr-babysitter-state.md")
    assert rules_of(repo) == set()
    repo.write("STATE.md", "For YOUR_PROJECT <!-- loopstate: ignore collision -->\n")
    assert rules_of(repo) == {"placeholder"}


def test_fix_changes_only_what_it_must(repo):
    broken = (
        b"\xef\xbb\xbf---\r\n# why\r\nacting_on: PR #9  # mine\r\n---\r\n| a | b |\r\n"
        b"| 1 | 2 |\r\nend"
    )
    repo.write("ci-sweeper-state.md", broken)
    repo.append("LOOP.md", "- `./keys\\prod/`\n")
    assert '+acting_on: "PR #9"  # mine' in repo("lint", "--diff").stdout
    assert (repo / "ci-sweeper-state.md").read_bytes() == broken
    for _ in "12":
        repo("lint", "--fix")
        mended = broken.replace(b"PR #9", b'"PR #9"').replace(b"b |\r\n", b"b |\r\n|---|---|\r\n")
        assert (repo / "ci-sweeper-state.md").read_bytes() == mended
        assert repo.read("LOOP.md").endswith("- `keys/prod/`\n")


def test_github_annotations_are_escaped(repo):
    repo.write("a,b:c/x-state.md", "---\nacting_on: #1 100%\n---\n")
    lines = repo("lint", "--format", "github").stdout.splitlines()
    assert any(
        line.startswith("::warning file=a%2Cb%3Ac/x-state.md,line=2,title=unquoted-hash::")
        and "100%25" in line
        for line in lines
    )


def test_sarif_meets_its_schema(repo):
    program("loop")
    repo.commit(COLLISION)
    report = json.loads(repo("lint", "--format", "sarif", code=1).stdout)
    schema = NPM / "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    jsonschema.validate(report, json.loads(schema.read_text()))
    for rule in report["runs"][0]["tool"]["driver"]["rules"]:  # as GitHub's upload requires
        for part in ("shortDescription", "fullDescription", "help"):
            assert 0 < len(rule[part]["text"]) <= 1000
    assert "collision" in {result["ruleId"] for result in report["runs"][0]["results"]}


def test_the_rule_reference_is_current(empty):
    assert empty("rules", "--format", "markdown").stdout == (PROJECT / "docs/rules.md").read_text()
    assert "Before" in empty("rules", "collision").stdout and "stale-claim" in empty("rules").stdout


def test_the_project_lints_clean(empty):
    assert "error" not in {
        f["severity"] for f in empty.json("lint", "--strict", "--root", PROJECT, code=0)["findings"]
    }


def test_a_remembered_clash_follows_the_policy(repo):
    for second, clashes in (("10m", True), ("10m", True), ("10m at :02", False)):
        repo.write("LOOP.md", f"- CI Sweeper: /loop 15m\n- PR Babysitter: /loop {second}\n")
        assert ("same-minute" in repo("lint").stdout) == clashes
