"""End a pause, and close the breaker.

With no loop named, it turns the kill switch off if that is on, and otherwise
resumes every loop.
"""

from __future__ import annotations

import os

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.decide import pauses
from loopstate.gate import controls
from loopstate.gate.caller import Caller
from loopstate.repository import views

EXAMPLE = "loopstate resume ci-sweeper"


def add_arguments(parser: Parser) -> None:
    parser.loop()


def run(args: Args) -> int:
    if os.environ.get("LOOPSTATE_LEASE"):
        Caller(os.environ.get("LOOPSTATE_LOOP") or "a run").require_person("resume a loop")
    repo, name = args.repository(), args.named_loop()
    lifted = controls.resume(repo, name)
    s = views.current(repo.fresh())
    loops = [s.policy.loop(name)] if name else s.policy.by_priority()
    still = {loop.id: pause.headline for loop in loops if (pause := pauses.refusal(s, loop))}
    lines = [f"lifted {', '.join(lifted)}" if lifted else "there was nothing to lift"]
    lines += [f"{id} stays stopped: {why}" for id, why in still.items()]
    output.answer(args, {"lifted": lifted, "still_paused": list(still)}, "\n".join(lines))
    return 0
