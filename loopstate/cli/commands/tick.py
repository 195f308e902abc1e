"""Start every due loop that has a command, and wait for them.

Call it each minute from cron. Ticks may overlap.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.progress import Lines
from loopstate.gate.admission import Decision
from loopstate.model.results import as_json
from loopstate.repository.files import Repository
from loopstate.runner.scheduler import Scheduler
from loopstate.runner.supervisor import Ending
from loopstate.system.child import on_signals

EXAMPLE = "loopstate tick"


def add_arguments(parser: Parser) -> None:
    pass


def run(args: Args) -> int:
    repo = args.repository()
    lines = _Recorded(repo, args.wants_json)
    scheduler = Scheduler(repo, lines)
    with on_signals(scheduler.stop):
        try:
            scheduler.tick()
        finally:
            scheduler.wait()
    if args.wants_json:
        output.emit({"loops": list(lines.loops.values())})
    elif not any(loop.command for loop in repo.policy.loops.values()):
        output.note(
            "no loop has a `command` in LOOP.md's front matter, so there is nothing to start"
        )
    return int(lines.failed)


class _Recorded(Lines):
    def __init__(self, repo: Repository, as_json: bool) -> None:
        super().__init__(repo, as_json)
        self.loops: dict[str, dict[str, object]] = {}

    def decided(self, decision: Decision) -> None:
        super().decided(decision)
        self.loops[decision.loop] = as_json(decision)

    def ended(self, ending: Ending) -> None:
        super().ended(ending)
        self.loops[ending.loop] |= {"outcome": ending.outcome, "tokens": ending.tokens}
