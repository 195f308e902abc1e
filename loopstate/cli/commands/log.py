"""List, follow or archive the runs in the log."""

from __future__ import annotations

import contextlib
import json
import math
from collections.abc import Iterable
from datetime import tzinfo
from itertools import chain

from loopstate.audit.listing import Filter, Follower, ShownEntry, listed
from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import count, point_in_time
from loopstate.model.clock import iso, local, span
from loopstate.model.results import as_json
from loopstate.model.terms import Reason
from loopstate.model.wording import amount, one_line, plural
from loopstate.repository.files import Repository

EXAMPLE = "loopstate log --loop ci-sweeper --outcome failed --since 7d\nloopstate log --archive"
_USUAL_LIMIT = 50
_NO_LIMIT = 0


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
        _archive(args, repo)
        return 0
    wanted = _filter(args, repo)
    if args.follow:
        follower = Follower(repo, wanted)  # first, so that no entry falls between the two
        listing = listed(repo, wanted, _limit(args))
        _print_each(args, repo, chain(listing.runs, follower.arrivals()))
        return 0
    listing = listed(repo, wanted, _limit(args))
    if args.wants_json:
        output.emit(listing)
    elif listing.runs:
        _print_each(args, repo, listing.runs)
    else:
        output.note("no entry matches")
    return 0


def _archive(args: Args, repo: Repository) -> None:
    from loopstate.audit.archive import archive

    before = point_in_time(args.before, repo, "--before")
    result = archive(repo, before)
    text = f"{plural(result.archived, 'run')} from before {iso(before)} moved to the archive"
    output.answer(args, result, text)


def _filter(args: Args, repo: Repository) -> Filter:
    since = 0.0
    if args.since not in (None, "all"):
        since = point_in_time(args.since, repo, "--since")
    until = math.inf
    if args.until:
        until = point_in_time(args.until, repo, "--until")
    return Filter(repo, args.loop or args.name, args.target, args.outcome, since, until)


def _limit(args: Args) -> int:
    if args.limit is not None:
        return int(args.limit)
    if args.wants_json and not args.follow:
        return _NO_LIMIT
    return _USUAL_LIMIT


def _print_each(args: Args, repo: Repository, entries: Iterable[ShownEntry]) -> None:
    with contextlib.suppress(KeyboardInterrupt):  # it is how a person ends --follow
        for entry in entries:
            if args.wants_json:
                output.say(json.dumps(as_json(entry)))
            else:
                output.say(_line(entry, repo.policy.tz))


def _line(entry: ShownEntry, tz: tzinfo) -> str:
    tokens = ""
    duration = ""
    if entry.started:
        tokens = amount(entry.tokens)
        if entry.duration_s is not None:
            duration = span(entry.duration_s)
    remarks = []
    if entry.reason and entry.reason != Reason.OK:
        remarks.append(entry.reason)
    remarks += [*entry.targets, *entry.paths, entry.error or ""]
    line = (
        f"{local(entry.at, tz):%F %H:%M}  {entry.loop:<18} {one_line(entry.outcome, 30):<12} "
        f"{tokens:>6} {duration:>5}  {one_line(' '.join(remarks), 200)}"
    )
    return line.rstrip()
