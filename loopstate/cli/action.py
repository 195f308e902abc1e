"""The GitHub Action's step: inputs from the environment, and outputs and a summary to its files."""

from __future__ import annotations

import contextlib
import io
import json
import os
import sys
from typing import Any

from loopstate.cli import output
from loopstate.cli.main import main
from loopstate.github import audit_issue
from loopstate.github.gh import NoAnswer
from loopstate.github.hub import Hub
from loopstate.model.terms import Verdict
from loopstate.model.wording import markdown_text, one_line
from loopstate.read.site import find_site
from loopstate.repository.files import Repository
from loopstate.system.clock import Clock
from loopstate.system.git import git

_REQUEST = ("target", "paths", "pick", "tokens", "ttl")
_FLAGS = {  # for each command, the inputs that become flags of the same name
    "check": _REQUEST,
    "run": (*_REQUEST, "backstop"),
    "finish": ("lease", "outcome", "tokens", "error"),
    "sync": (),
    "audit": ("since",),
}
_NO_ISSUES = (403, 404, 410)  # GitHub's statuses
_OUTPUTS = ("decision", "reason", "lease", "mode", "target", "branch", "url", "bundle")


def step() -> int:
    command = _input("command")
    if command not in _FLAGS:
        output.note(f"the action's command is one of {', '.join(_FLAGS)}")
        return 1
    code, printed = _call(_command_line(command))
    if command == "audit":
        return code or _show_audit(printed)
    answer = json.loads(printed or "{}")
    if answer.get("branch") and not answer.get("pushed") and command == "run":
        answer["bundle"] = _bundle(answer["branch"])
    facts = [f"{name}: {value}" for name, value in answer.items() if value not in (None, [])]
    _write_outputs(answer)
    _write_summary(command, facts)
    _write_log(facts)
    if code == 0 or _is_the_gates_refusal(answer):
        return 0
    return 1


def _call(argv: list[str]) -> tuple[int, str]:
    printed = io.BytesIO()
    text = io.TextIOWrapper(printed, encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(text):
        code = main(argv)
    return code, printed.getvalue().decode()


def _bundle(branch: str) -> str:
    """Put a branch's new commits in a file, which the action's last step uploads.

    git makes none if the remote has them all.
    """
    name = f"{branch.replace('/', '-')}.bundle"
    path = os.path.join(os.environ["RUNNER_TEMP"], name)
    git(_root(), "bundle", "create", "--quiet", path, branch, "--not", "--remotes", check=False)
    return name if os.path.exists(path) else ""


def _show_audit(page: str) -> int:
    """Write the audit in the job's summary, and in its issue. A repository may have no issues."""
    _add_to_summary(page)
    repo = Repository(find_site(_root()), Clock())
    hub = Hub.find(repo.site.root, repo.policy)
    url = ""
    try:
        url = audit_issue.show(hub, page) if hub else ""
    except NoAnswer as error:
        why = str(error)
        if error.status in _NO_ISSUES:
            why = "it needs `issues: write`, and Issues turned on"
        _write_log([f"cannot put the audit in its issue: {why}"])
        _add_to_summary(f"This audit is in no issue: {why}.")
    _write_outputs({"url": url})
    return 0


def _root() -> str:
    return _input("root") or "."


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def _command_line(command: str) -> list[str]:
    form = "--format=markdown" if command == "audit" else "--json"
    argv = [command, form, f"--root={_root()}"]
    if command not in ("sync", "audit"):
        argv.append(_input("loop"))
    for flag in _FLAGS[command]:
        values = [_input(flag)] if flag == "error" else _input(flag).splitlines()
        argv += [f"--{flag}={value.strip()}" for value in values if value.strip()]
    if command in ("check", "run") and _input("manual").lower() == "true":
        argv.append("--manual")
    if command == "sync" and _input("push").lower() == "true":
        argv += ["--commit", "--push"]
    if command == "run" and _input("run"):
        argv += ["--", "bash", "-eo", "pipefail", "-c", _input("run")]
    return argv


def _write_outputs(answer: dict[str, Any]) -> None:
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        for name in _OUTPUTS:
            value = one_line(str(answer.get(name) or ""))
            outputs.write(f"{name}={value}\n")


def _write_summary(command: str, facts: list[str]) -> None:
    lines = [f"### loopstate {command}", ""]
    lines += [f"- {markdown_text(fact)}" for fact in facts]
    if not facts:
        lines.append("It failed; see the step's log.")
    _add_to_summary("\n".join(lines))


def _add_to_summary(text: str) -> None:
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
        summary.write(f"{text}\n\n")


def _write_log(facts: list[str]) -> None:
    """Print the facts to the step's log.

    The runner obeys a line that starts with `::`, and `##[` anywhere, so neither may come.
    """
    lines = [one_line(f"loopstate {fact}").replace("##[", "## [") for fact in facts]
    output.say("\n".join(lines))


def _is_the_gates_refusal(answer: dict[str, Any]) -> bool:
    """Say whether the gate refused, which is an answer.

    A lease that was lost on the way has no reason, and is a failure.
    """
    return answer.get("decision") in (Verdict.SKIP, Verdict.DEFER) and bool(answer.get("reason"))


if __name__ == "__main__":
    sys.exit(step())
