"""List, follow or archive the runs in the log."""

from __future__ import annotations

import contextlib
import json
from itertools import chain

from loopstate.audit.listing import Filter, follow, listed
from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import count, point_in_time
from loopstate.model.clock import DAY, iso, local, span
from loopstate.model.errors import LoopstateError
from loopstate.model.runs import Run
from loopstate.model.wording import amount, one_line, plural
from loopstate.repository.files import Repository

EXAMPLE = "loopstate log --loop ci-sweeper --outcome failed --since 7d\nloopstate log --archive"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("name", nargs="?", metavar="LOOP", help="only this loop")
    parser.add_argument("--loop", help="the same, as a flag")
    parser.add_argument("--target", metavar="T", help="only runs about this pull request or branch")
    parser.add_argument("--outcome", metavar="O", help="only this outcome")
    parser.add_argument("--since", metavar="WHEN", help="a duration or a date")
    parser.add_argument("--until", metavar="WHEN", help="a duration or a date")
    parser.add_argument(
        "--limit",
        "-n",
        type=count,
        metavar="N",
        help="the newest N; 0 for all (default: 50 as text, all as JSON)",
    )
    parser.flag("--follow", "-f", help="keep printing new entries")
    parser.flag("--archive", help="move old entries to monthly files in loop-run-archive/")
    parser.add_argument(
        "--before", default="30d", metavar="WHEN", help="what counts as old (default: 30d)"
    )


def run(args: Args) -> int:
    repo = args.repository()
    repo.require_files()
    if args.archive:
        return _archive(args, repo)
    since = 0 if args.since in (None, "all") else point_in_time(args.since, repo, "--since")
    until = point_in_time(args.until, repo, "--until") if args.until else float("inf")
    wanted = Filter(repo, args.loop or args.name, args.target, args.outcome, since, until)
    as_json = args.wants_json
    limit = args.limit if args.limit is not None else 0 if as_json and not args.follow else 50
    new = follow(repo, wanted) if args.follow else None
    runs = listed(repo, wanted, limit)
    for problem in repo.log.index().problems[:10]:
        repo.warnings.append(f"{problem.place}: {problem.message}")
    if new is None and as_json:
        output.emit({"runs": [_json(run) for run in runs]})
        return 0
    if not (runs or new):
        output.note("no entry matches")
    with contextlib.suppress(KeyboardInterrupt):
        for each in chain(runs, new or ()):
            output.say(json.dumps(_json(each)) if as_json else _line(each, repo))
    return 0


def _archive(args: Args, repo: Repository) -> int:
    from loopstate.audit.archive import archive

    before = point_in_time(args.before, repo, "--before")
    if before > repo.clock() - 2 * DAY:
        raise LoopstateError(
            "--before must lie at least two days back: the gate needs the newer entries"
        )
    moved = archive(repo, before)
    output.answer(
        args,
        {"archived": moved},
        f"{plural(moved, 'run')} from before {iso(before)} moved to the archive",
    )
    return 0


def _json(run: Run) -> dict[str, object]:
    return {
        "at": iso(run.at),
        "loop": run.loop,
        "outcome": run.outcome,
        "reason": run.reason or None,
        "tokens": run.tokens,
        "duration_s": run.duration,
        "targets": run.targets,
        "paths": run.paths,
        "lease": run.lease,
        "error": run.error or None,
        "id": run.id or None,
        "line": run.line,
    }


def _line(run: Run, repo: Repository) -> str:
    figures = (
        f"{amount(run.tokens):>6} {'' if run.duration is None else span(run.duration):>5}"
        if run.started
        else " " * 12
    )
    notes = [run.reason if run.reason != "ok" else "", *run.targets, *run.paths, run.error]
    when = f"{local(run.at, repo.policy.tz):%F %H:%M}"
    outcome, remarks = one_line(run.outcome, 30), one_line(" ".join(notes), 200)
    return f"{when}  {run.loop:<18} {outcome:<12} {figures}  {remarks}".rstrip()
