"""The GitHub Action's step: inputs from the environment, and outputs and a summary to its files."""

from __future__ import annotations

import contextlib
import io
import json
import os
import sys

from loopstate.cli import output
from loopstate.cli.main import main
from loopstate.model.wording import markdown_text, one_line

_REQUEST = ("target", "paths", "tokens", "ttl")
_FLAGS = {"check": _REQUEST, "run": _REQUEST, "finish": ("lease", "outcome", "tokens"), "sync": ()}


def _input(name: str) -> str:
    return os.environ.get(f"INPUT_{name.upper()}", "").strip()


def step() -> int:
    if (command := _input("command")) not in _FLAGS:
        output.note(f"the action's command is one of {', '.join(_FLAGS)}")
        return 1
    argv = [command, "--json", f"--root={_input('root') or '.'}"]
    if command != "sync":
        argv.append(_input("loop"))
    for flag in _FLAGS[command]:
        argv += [f"--{flag}={line.strip()}" for line in _input(flag).splitlines() if line.strip()]
    if _FLAGS[command] is _REQUEST and _input("manual").lower() == "true":
        argv.append("--manual")
    if command == "run" and _input("run"):
        argv += ["--", "bash", "-eo", "pipefail", "-c", _input("run")]
    with contextlib.redirect_stdout(io.StringIO()) as captured:
        code = main(argv)
    answer = json.loads(captured.getvalue() or "{}")
    with open(os.environ["GITHUB_OUTPUT"], "a", encoding="utf-8") as outputs:
        for name in ("decision", "reason", "lease", "mode"):
            print(f"{name}={one_line(str(answer.get(name) or ''))}", file=outputs)
    facts = [f"{name}: {value}" for name, value in answer.items() if value not in (None, [])]
    with open(os.environ["GITHUB_STEP_SUMMARY"], "a", encoding="utf-8") as summary:
        lines = [f"- {markdown_text(fact)}" for fact in facts] or ["It failed; see the step's log."]
        print(f"### loopstate {command}\n", *lines, "", sep="\n", file=summary)
    output.say("\n".join(one_line(f"loopstate {fact}").replace("##[", "## [") for fact in facts))
    # A refusal is an answer. A lease that was lost on the way is a failure.
    return (
        0
        if code == 0 or (answer.get("decision") in ("skip", "defer") and answer.get("reason"))
        else 1
    )


if __name__ == "__main__":
    sys.exit(step())
