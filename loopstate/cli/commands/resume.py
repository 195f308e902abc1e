"""Let a paused or failing loop run again.

It ends the loop's pause and its wait after a usage limit, and closes its
breaker. With no loop named, it turns the kill switch off. If that is off
already, it resumes every loop. --all ends `pause --all` in the same way.
"""

from __future__ import annotations

from functools import partial

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.gate import pausing
from loopstate.gate.pausing import Resumed
from loopstate.machine import switch
from loopstate.model.errors import LoopstateError
from loopstate.system.clock import Clock

EXAMPLE = "loopstate resume ci-sweeper"


def add_arguments(parser: Parser) -> None:
    parser.loop()
    parser.all()


def run(args: Args) -> int:
    args.require_person("resume a loop")
    if args.all:
        return _resume_all(args)
    resumed = pausing.resume(args.repository(), args.named_loop())
    output.answer(args, resumed, "\n".join(_lines(resumed)))
    return 0


def _resume_all(args: Args) -> int:
    from loopstate.cli import columns, everywhere

    if args.loop:
        raise LoopstateError("--all resumes every loop, so name none")
    machine = everywhere.listed(args, may_be_none=True)
    was_on = switch.pause_at(Clock(args.now)())
    switch.turn_off()
    answers: dict[str, Resumed | str] = {}
    if machine.repositories:
        work = pausing.resume_the_machine if was_on else partial(pausing.resume, name=None)
        answers = everywhere.in_each(args, work)

    def news(resumed: Resumed) -> list[str]:
        lines = _lines(resumed)[0 if resumed.lifted and not was_on else 1 :]
        return [part for line in lines for part in columns.wrapped(line, rest="  ")]

    if was_on and not args.wants_json:
        output.verdict("ok", "lifted the pause of all repositories")
    if_none = "No loop stays paused." if was_on else "There was nothing to lift."
    return everywhere.report(args, answers, news, if_none)


def _lines(resumed: Resumed) -> list[str]:
    lines = ["there was nothing to lift"]
    if resumed.lifted:
        lines = [f"lifted {', '.join(resumed.lifted)}"]
    for loop, why in resumed.reasons.items():
        lines.append(f"{loop} stays stopped: {why}")
    return lines
