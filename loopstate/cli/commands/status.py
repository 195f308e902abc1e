"""Show the loops, claims, spend, next runs and inbox."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.audit import shared_work
from loopstate.audit.status import LoopStatus, OpenBreaker, Status, status
from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.decide.conflicts import whereabouts
from loopstate.decide.situation import Situation
from loopstate.model.clock import local, span
from loopstate.model.wording import NOT_APPLICABLE, amount, amount_of, one_line
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.table import Table

EXAMPLE = "loopstate status --json"


def add_arguments(parser: Parser) -> None:
    pass


def run(args: Args) -> int:
    result = status(args.repository())
    if args.wants_json:
        output.emit(result)
    else:
        _show(result)
    return 0


def _show(result: Status) -> None:
    from loopstate.cli import terminal

    console = terminal.console()
    console.print(terminal.text(_headline(result), "bold"))
    if result.paused:
        warning = "The kill switch is on. `loopstate resume` turns it off."
        console.print(terminal.text(warning, "error"))
    console.print()
    console.print(loop_table(result.loops, result.now, result.situation.tz))
    for title, lines in _sections(result).items():
        terminal.section(console, title, lines)


def _headline(result: Status) -> str:
    spent = f"{amount_of(result.tokens_today, result.daily_tokens)} tokens today"
    if result.tokens_reserved:
        spent += f", {amount(result.tokens_reserved)} reserved"
    return f"{result.situation.when(result.now)} · {spent} · main is {result.main_ci}"


def _sections(result: Status) -> dict[str, list[str]]:
    situation = result.situation
    damage = [f"{each.path}:{each.line}: {each.message}" for each in result.damage]
    claims = []
    for claim in situation.claims:
        things = situation.links.describe_all(claim.things)
        claims.append(f"{claim.holder}: {things}, {whereabouts(situation, claim)}")
    work = [concern.message for concern in shared_work.concerns(result.work)]
    limits = [
        f"{', '.join(limit.loops)}, until {situation.when(limit.until)}: {limit.message}"
        for limit in result.rate_limits
    ]
    idle = [
        f"{loop.id}: none at {situation.when(loop.idle_at)}, by {', '.join(loop.when)}"
        for loop in result.loops
        if loop.idle_at
    ]
    return {
        "Damaged, so the gate refuses to go on": damage,
        "Claims": claims,
        "Waiting": [f"{wait.holder}: {', '.join(wait.things)}" for wait in situation.waits],
        "Open breakers": [_breaker_text(situation, trip) for trip in result.breakers],
        "Rate limits": limits,
        "No work": idle,
        "Human Inbox": [one_line(item.text, 300) for item in result.inbox],
        "Shared work": work + shared_work.savings(result.work),
    }


def _breaker_text(situation: Situation, trip: OpenBreaker) -> str:
    text = f"{trip.loop}: {trip.message}"
    if trip.next_trial is None:
        return text
    if trip.next_trial <= situation.now:
        return f"{text}; its next run is a trial"
    return f"{text}; its next trial is from {situation.when(trip.next_trial)}"


def loop_table(loops: list[LoopStatus], now: float, tz: tzinfo) -> Table:
    from loopstate.cli import terminal

    rows = []
    for loop in loops:
        level = loop.level or NOT_APPLICABLE
        every = NOT_APPLICABLE
        if loop.every_seconds:
            every = span(loop.every_seconds)
        runs = amount_of(loop.runs_today, loop.max_runs_per_day, separator="/")
        tokens = amount_of(loop.tokens_today, loop.daily_tokens, separator="/")
        rows.append([loop.id, level, every, runs, tokens, _what_comes_next(loop, now, tz)])
    columns = ("Loop", "Level", "Every", "Runs", "Tokens", "Next")
    return terminal.table(columns, rows, right=("Every", "Runs", "Tokens"))


def _what_comes_next(loop: LoopStatus, now: float, tz: tzinfo) -> str:
    if loop.lease:
        return f"running, lease {loop.lease}"
    if loop.paused:
        return "paused"
    if loop.next_run is None:
        return loop.waits_for or "on request"
    text = _time(loop.next_run, now, tz)
    if loop.waits_for:
        return f"{text}, {loop.waits_for}"
    return f"{text}, if work" if loop.when else text


def _time(at: float, now: float, tz: tzinfo) -> str:
    if at <= now:
        return "due"
    start = local(at, tz)
    if start.date() == local(now, tz).date():
        return f"{start:%H:%M}"
    return f"{start:%a %d %b %H:%M}"
