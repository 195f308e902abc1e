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
from loopstate.model.terms import Verdict
from loopstate.model.wording import markdown_text, one_line

_REQUEST = ("target", "paths", "pick", "tokens", "ttl")
_FLAGS = {  # for each command, the inputs that become flags of the same name
    "check": _REQUEST,
    "run": _REQUEST,
    "finish": ("lease", "outcome", "tokens", "error"),
    "sync": (),
}
_OUTPUTS = ("decision", "reason", "lease", "mode", "target")


def step() -> int:
    command = _input("command")
    if command not in _FLAGS:
        output.note(f"the action's command is one of {', '.join(_FLAGS)}")
        return 1
    with contextlib.redirect_stdout(io.StringIO()) as captured:
        code = main(_command_line(command))
    answer = json.loads(captured.getvalue() or "{}")
    facts = [f"{name}: {value}" for name, value in answer.items() if value not in (None, [])]
    _write_outputs(answer)
    _write_summary(command, facts)
    _write_log(facts)
    if code == 0 or _is_the_gates_refusal(answer):
        return 0
    return 1


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def _command_line(command: str) -> list[str]:
    argv = [command, "--json", f"--root={_input('root') or '.'}"]
    if command != "sync":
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
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
        summary.write("\n".join(lines) + "\n\n")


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
