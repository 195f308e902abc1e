import re
import shlex
import subprocess
import sys

import newcomer
import pytest
from harness import PROJECT, Repo

from loopstate.cli.parser import COMMANDS, parse
from loopstate.read.registry import LOOP_SETTINGS, SETTINGS

PAGES = [PROJECT / name for name in ("README.md", "CHANGELOG.md", "CONTRIBUTING.md")]
PAGES += sorted((PROJECT / "docs").glob("*.md"))
WALK_THROUGHS = ("laptop.md", "team.md", "existing-loops.md", "review.md")  # see test_running.py


def blocks(page, language):
    return newcomer.blocks(page.read_text(), language)


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if blocks(page, "console") and page.name not in WALK_THROUGHS],
    ids=lambda page: page.name,
)
def test_each_pages_session(page, repo, monkeypatch):
    monkeypatch.setenv("LOOPSTATE_NOW", "2026-06-09T14:02Z")
    monkeypatch.setenv("TZ", "UTC")
    if page.name == "budgets.md":
        repo.settings(blocks(page, "yaml")[0])

    def shell(script):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return subprocess.run(["bash", "-c", script], cwd=repo.root, **options).stdout

    newcomer.assert_session("".join(blocks(page, "console")), shell)


def test_the_python_and_settings_examples(repo):
    (code,) = blocks(PROJECT / "docs/interfaces.md", "python")
    subprocess.run([sys.executable, "-c", code], cwd=repo.root, check=True)
    assert repo.entries()[0]["tokens_estimate"] == 42_000
    repo.write("LOOP.md", blocks(PROJECT / "docs/settings.md", "yaml")[0])
    assert repo.open().project.problems == [] and repo.json("status")["daily_tokens"] == 2_500_000


@pytest.mark.parametrize("command", COMMANDS)
def test_each_help_has_an_example_that_parses(empty, command):
    examples = empty(command, "--help").stdout.partition("example:\n")[2]
    lines = re.findall(r"loopstate ([^<>)\n]*)", examples)
    assert lines and all(parse(shlex.split(line)) for line in lines)
    assert f"`{command}" in (PROJECT / "docs/commands.md").read_text()


def test_each_setting_is_documented_and_each_link_leads_somewhere():
    text = "".join((PROJECT / "docs" / name).read_text() for name in ("settings.md", "budgets.md"))
    assert [key for key in SETTINGS | LOOP_SETTINGS if f"`{key}`" not in text] == []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            assert not anchor or anchor in anchors(target), (page.name, path, anchor)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text().lower())
    return [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.slow
def test_the_readmes_first_line_in_a_fresh_clone(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    first, second = blocks(PROJECT / "README.md", "sh")[0].splitlines()
    clone = Repo(tmp_path / "clone")
    subprocess.run(["git", "clone", "-q", PROJECT, clone.root], check=True)
    printed = subprocess.check_output(first, shell=True, cwd=clone.root, text=True)
    assert printed.startswith("No findings.") and second == "./test"
    assert not clone.git("status", "--short") and not (clone / ".git/loopstate").exists()


@pytest.mark.parametrize(
    ("words", "offered"), [("che", "check"), ("check --man", "--manual"), ("export sy", "systemd")]
)
def test_bash_completion(empty, words, offered):
    script = f"""source <(loopstate completion bash)
    COMP_WORDS=(loopstate {words}); COMP_CWORD={len(words.split())}
    _shtab_loopstate; echo ${{COMPREPLY[@]}}"""
    assert subprocess.run(
        ["bash", "-c", script], capture_output=True, text=True
    ).stdout.split() == [offered]
