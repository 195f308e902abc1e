"""List, follow or archive the log's runs, or show one's output."""

from __future__ import annotations

import contextlib
import json
import math
import os
import sys
from collections.abc import Iterable
from datetime import tzinfo
from itertools import chain

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import count, point_in_time
from loopstate.log.listing import Filter, Follower, ShownEntry, listed, listed_and_folded
from loopstate.model.clock import duration_text, iso, local
from loopstate.model.errors import LoopstateError
from loopstate.model.results import as_json
from loopstate.model.terms import Reason
from loopstate.model.wording import amount, one_line, plural, printable
from loopstate.repository.files import Repository
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from loopstate.log.shown_output import Stretch

EXAMPLE = (
    "loopstate log --loop ci-sweeper --outcome failed --since 7d\n"
    "loopstate log --show 42\n"
    "loopstate log --archive"
)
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
    parser.add_argument(
        "--show", type=count, metavar="LEASE", help="that run's output; a live run is followed"
    )
    parser.flag("--raw", help="with --show: the bytes as they were printed")
    parser.flag("--no-follow", help="with --show: only what a live run has printed so far")
    parser.flag("--archive", help="move old entries to monthly files in loop-run-archive/")
    parser.add_argument(
        "--before", default="30d", metavar="WHEN", help="what counts as old (default: 30d)"
    )


def run(args: Args) -> int:
    repo = args.repository()
    repo.require_files()
    if args.show is not None:
        _show(args, repo)
        return 0
    if args.raw or args.no_follow:
        raise LoopstateError("--raw and --no-follow go with --show LEASE")
    if args.archive:
        _archive(args, repo)
        return 0
    wanted = _filter(args, repo)
    list_runs = listed if args.wants_json else listed_and_folded
    if args.follow:
        follower = Follower(repo, wanted)  # first, so that no entry falls between the two
        listing = list_runs(repo, wanted, _limit(args))
        _print_each(args, repo, chain(listing.runs, follower.arrivals()))
        return 0
    listing = list_runs(repo, wanted, _limit(args))
    if args.wants_json:
        output.emit(listing)
    elif listing.runs:
        _print_each(args, repo, listing.runs)
    else:
        output.note("no entry matches")
    return 0


def _show(args: Args, repo: Repository) -> None:
    from loopstate.log import shown_output

    if args.archive:
        raise LoopstateError("give either --show or --archive")
    if args.wants_json:
        output.emit(shown_output.snapshot(repo, args.show, args.raw))
        return
    kept = shown_output.kept_of(repo, args.show)
    # A run that asked to follow itself would wait for ever.
    follow = not args.no_follow and os.environ.get("LOOPSTATE_LEASE") != str(args.show)
    if follow and kept.is_live:
        output.note(f"lease {args.show} is live; following it until it ends, or Ctrl-C")
    try:
        if args.raw:
            _print_raw(shown_output.stretches(kept, follow))
        else:
            for lines in filter(None, shown_output.as_text(shown_output.stretches(kept, follow))):
                output.say("\n".join(lines))
    except KeyboardInterrupt:
        return
    if kept.was_cut:
        output.note("the disk was full, so the rest of the output was not kept")
    elif not kept.has_any():
        output.note(f"lease {args.show} printed nothing")
    entry = shown_output.entry_of(repo, args.show)
    if entry and not args.raw:
        output.say(_line(entry, repo.policy.tz), sys.stderr)


def _print_raw(stretches: Iterable[Stretch]) -> None:
    """Print the output as it was kept. A terminal never gets control characters."""
    for stretch in stretches:
        if stretch.left_out:
            output.note(f"{stretch.left_out:,} bytes are left out")
            sys.stdout.buffer.write(b"\n")
        data = stretch.data
        if sys.stdout.isatty():
            data = printable(data.decode(errors="replace")).encode()
        sys.stdout.buffer.write(data)
        sys.stdout.flush()


def _archive(args: Args, repo: Repository) -> None:
    from loopstate.log.archive import archive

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
        tokens = f"{amount(entry.tokens)} tokens"
        if entry.duration_s is not None:
            duration = duration_text(entry.duration_s)
    remarks = []
    if entry.started and entry.lease is not None:
        remarks.append(f"(lease {entry.lease}{', a try' if entry.is_try else ''})")
    if entry.reason and entry.reason != Reason.OK:
        remarks.append(entry.reason)
    remarks += [*entry.targets, *entry.paths, entry.error or ""]
    line = (
        f"{local(entry.at, tz):%F %H:%M}  {entry.loop:<18} {one_line(entry.outcome, 30):<12} "
        f"{tokens:>13} {duration:>9}  {one_line(' '.join(remarks), 200)}"
    )
    return f"{line.rstrip()} {entry.repetition(tz)}".rstrip()
