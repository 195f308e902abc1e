"""End a pause, and close the breaker.

With no loop named, it turns the kill switch off if that is on, and otherwise
resumes every loop.
"""

from __future__ import annotations

import os

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.gate import pausing
from loopstate.gate.caller import Caller

EXAMPLE = "loopstate resume ci-sweeper"


def add_arguments(parser: Parser) -> None:
    parser.loop()


def run(args: Args) -> int:
    if os.environ.get("LOOPSTATE_LOOP") or os.environ.get("LOOPSTATE_LEASE"):
        Caller(os.environ.get("LOOPSTATE_LOOP") or "a run").require_person("resume a loop")
    resumed = pausing.resume(args.repository(), args.named_loop())
    lines = ["there was nothing to lift"]
    if resumed.lifted:
        lines = [f"lifted {', '.join(resumed.lifted)}"]
    for loop, why in resumed.reasons.items():
        lines.append(f"{loop} stays stopped: {why}")
    output.answer(args, resumed, "\n".join(lines))
    return 0
