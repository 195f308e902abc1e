"""Let a paused or failing loop run again.

It ends the loop's pause and its wait after a usage limit, and closes its
breaker. With no loop named, it turns the kill switch off. If that is off
already, it resumes every loop.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.gate import pausing

EXAMPLE = "loopstate resume ci-sweeper"


def add_arguments(parser: Parser) -> None:
    parser.loop()


def run(args: Args) -> int:
    args.require_person("resume a loop")
    resumed = pausing.resume(args.repository(), args.named_loop())
    lines = ["there was nothing to lift"]
    if resumed.lifted:
        lines = [f"lifted {', '.join(resumed.lifted)}"]
    for loop, why in resumed.reasons.items():
        lines.append(f"{loop} stays stopped: {why}")
    output.answer(args, resumed, "\n".join(lines))
    return 0
