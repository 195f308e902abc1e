"""Show what needs a person, and each loop's last result and next run."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.cli import colours, columns, output
from loopstate.cli.arguments import Args
from loopstate.cli.inbox_text import inbox_section
from loopstate.cli.loop_text import LoopText
from loopstate.cli.parser import Parser
from loopstate.decide import cap_use, pauses
from loopstate.decide.conflicts import whereabouts
from loopstate.decide.situation import Situation
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.terms import CiState, Outcome
from loopstate.model.wording import amount, amount_of
from loopstate.status.loop_status import Hindrance, LoopStatus
from loopstate.status.summary import Status, status
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.table import Table

EXAMPLE = "loopstate status\nloopstate status --json"
_LABEL_WIDTH = 7
_INDENT = " " * (2 + _LABEL_WIDTH)


def add_arguments(parser: Parser) -> None:
    pass


def run(args: Args) -> int:
    result = status(args.repository())
    if args.wants_json:
        output.emit(result)
    else:
        colours.say_styled(_lines(result))
    return 0


def _lines(result: Status) -> list[str]:
    lines = columns.wrapped(_headline(result), style=colours.BOLD)
    if result.paused:
        lines += columns.wrapped(_kill_switch(result.situation), style=colours.RED)
    lines += inbox_section(result.inbox, result.now)
    explained: dict[str, str] = {}
    for loop in result.loops:
        lines += _block(loop, LoopText(loop, result.now, result.situation.tz), explained)
    for title, sentences in _sections(result).items():
        lines += columns.section(title, sentences)
    return lines


def _headline(result: Status) -> str:
    spent = f"{amount_of(result.tokens_today, result.daily_tokens)} tokens today"
    if result.tokens_reserved:
        spent += f", {amount(result.tokens_reserved)} reserved"
    parts = [result.situation.when(result.now), spent]
    if result.main_ci != CiState.UNKNOWN:
        parts.append(f"main is {result.main_ci}")
    return " · ".join(parts)


def _kill_switch(situation: Situation) -> str:
    text = "The kill switch is on"
    end = pauses.end_of(situation, EVERY_LOOP)
    if end:
        text += f" until {situation.when(end)}"
    return f"{text}. `loopstate resume` turns it off."


def _block(loop: LoopStatus, text: LoopText, explained: dict[str, str]) -> list[str]:
    """`explained` has the reasons given so far, each with its loop, so that none is repeated."""
    lines = columns.heading(text.title())
    running = text.running()
    if running:
        lines += _field("Now", [running], colours.GREEN)
    lines += _field("Next", [text.next_run()], _style_of_next(loop))
    if loop.why in explained:
        lines += _field("Why", [f"as for {explained[loop.why]}"])
    elif loop.why:
        explained[loop.why] = loop.id
        lines += _field("Why", loop.why.splitlines())
    if loop.last_result and loop.last_result.kind == Outcome.FAILED:
        lines += _field("Last", text.last(), colours.RED)
    else:
        lines += _field("Last", text.last())
    return lines + _field("Today", [text.today()])


def _style_of_next(loop: LoopStatus) -> str:
    is_stuck = loop.waits_for and loop.next_run is None
    if is_stuck or loop.waits_for in (Hindrance.NO_COMMAND, Hindrance.NO_SCHEDULER):
        return colours.YELLOW
    return ""


def _field(label: str, sentences: list[str], style: str = "") -> list[str]:
    lines = []
    start = "  " + label.ljust(_LABEL_WIDTH)
    for sentence in sentences:
        lines += columns.wrapped(sentence, start, _INDENT, style)
        start = _INDENT
    return lines


def _sections(result: Status) -> dict[str, list[str]]:
    situation = result.situation
    claims = []
    for claim in situation.claims:
        things = situation.links.describe_all(claim.things)
        claims.append(f"{claim.holder}: {things}, {whereabouts(situation, claim)}")
    return {
        "Caps": cap_use.sentences(result.caps),
        "Claims": claims,
        "Waiting in line": [f"{wait.holder}: {', '.join(wait.things)}" for wait in situation.waits],
    }


def loop_table(loops: list[LoopStatus], now: float, tz: tzinfo) -> Table:
    """For the daemon's live view."""
    from loopstate.cli import terminal

    rows = []
    for loop in loops:
        runs = amount_of(loop.runs_today, loop.max_runs_per_day)
        tokens = amount_of(loop.tokens_today, loop.daily_tokens)
        rows.append([loop.id, runs, tokens, _in_brief(loop, LoopText(loop, now, tz))])
    names = ("Loop", "Runs today", "Tokens today", "Next run")
    return terminal.table(names, rows, right=names[1:3])


def _in_brief(loop: LoopStatus, text: LoopText) -> str:
    running = text.running()
    if running:
        return running
    if not loop.can_be_started:
        return "not by the daemon: it has no command"
    if loop.next_run and loop.why and loop.waits_for:
        return f"{text.next_run()} ({loop.waits_for})"
    return text.next_run()
