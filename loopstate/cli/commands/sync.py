"""Bring the shared ledger's log lines into loop-run-log.md.

It also sends results that could not be delivered. Commit the log afterwards,
from one place.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.wording import plural
from loopstate.work.sync import sync

EXAMPLE = "loopstate sync"


def add_arguments(parser: Parser) -> None:
    pass


def run(args: Args) -> int:
    added = sync(repo := args.repository())
    output.answer(args, {"added": added}, f"{plural(added, 'line')} added to {repo.log.name}")
    return 0
