"""Show what needs a person, and each loop's last result and next run."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.cli import colours, columns, machine_text, output
from loopstate.cli.arguments import Args
from loopstate.cli.inbox_text import inbox_section
from loopstate.cli.parser import Parser
from loopstate.decide import cap_use, pauses
from loopstate.decide.conflicts import whereabouts
from loopstate.decide.situation import Situation
from loopstate.model.clock import local
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.reasons import traits
from loopstate.model.runs import UNFINISHED
from loopstate.model.terms import CiState, Mode, Outcome, Reason
from loopstate.model.wording import amount, amount_of, one_line, plural
from loopstate.status.loop_status import Hindrance, LastResult, LoopStatus
from loopstate.status.summary import Status, status
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.table import Table

EXAMPLE = "loopstate status\nloopstate status --all\nloopstate status --json"
_LABEL_WIDTH = 7
_INDENT = " " * (2 + _LABEL_WIDTH)

# For a time that only holds if something starts the loop, or lets it in.
_IN_PLACE_OF_A_TIME: dict[str, str] = {
    Hindrance.DAMAGE: "not until the damage is repaired",
    Hindrance.NO_COMMAND: "nothing here starts it",
    Hindrance.NO_SCHEDULER: "not until its scheduler runs",
    Hindrance.TURN: "when its turn comes",
}
_WENT_BADLY = (Outcome.FAILED, Outcome.RATE_LIMITED, *UNFINISHED)


def add_arguments(parser: Parser) -> None:
    parser.all()


def run(args: Args) -> int:
    if args.all:
        return _of_all(args)
    result = status(args.repository())
    if args.wants_json:
        output.emit(result)
    else:
        colours.say_styled(_lines(result))
    return 0


def _of_all(args: Args) -> int:
    from loopstate.cli import everywhere, status_overview

    answers = everywhere.in_each(args, status)
    if args.wants_json:
        everywhere.emit(answers)
    else:
        colours.say_styled(status_overview.lines(answers))
    return everywhere.exit_code()


def _lines(result: Status) -> list[str]:
    lines = columns.wrapped(_headline(result), style=colours.BOLD)
    if result.situation.machine.pause:
        lines += columns.wrapped(machine_text.pause(result.situation), style=colours.RED)
    if EVERY_LOOP in pauses.paused_scopes(result.situation):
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
    """Lay out one loop.

    `explained` has the reasons given so far, each with its loop, so that none is repeated.
    """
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
        "Caps": cap_use.sentences(result.caps) + machine_text.caps(result),
        "Quota": [each.in_words(situation) for each in result.quota],
        "Claims": claims,
        "Waiting in line": [f"{wait.holder}: {', '.join(wait.things)}" for wait in situation.waits],
    }


def loop_table(loops: list[LoopStatus], now: float, tz: tzinfo) -> Table:
    """Make the table of loops for the daemon's live view."""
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


class LoopText:
    """A loop's status in words. Times are in the repository's zone, which the caller names once."""

    def __init__(self, loop: LoopStatus, now: float, tz: tzinfo) -> None:
        self._loop = loop
        self._now = now
        self._tz = tz

    def title(self) -> str:
        loop = self._loop
        parts = [loop.id]
        if loop.level:
            parts.append(loop.level)
        if loop.cadence:
            parts.append(f"cadence {one_line(loop.cadence, 100)}")
        return " · ".join(parts)

    def next_run(self) -> str:
        loop = self._loop
        if loop.waits_for and loop.waits_for in _IN_PLACE_OF_A_TIME:
            return _IN_PLACE_OF_A_TIME[loop.waits_for]
        if loop.next_run is None and loop.waits_for:
            return traits(loop.waits_for).until or "never, as things stand"
        return ", ".join([self._start(), *self._conditions()])

    def _start(self) -> str:
        at = self._loop.next_run
        if at is None:
            return "on request"
        if at > self._now:
            return self._time(at)
        if self._loop.lease:
            return "after this run"
        if self._loop.can_be_started:
            return "due now"
        return "when its agent or script next asks"

    def _conditions(self) -> list[str]:
        loop = self._loop
        conditions = []
        if loop.waits_for == Reason.OUTSIDE_WINDOW:
            conditions.append("in its active hours")
        if traits(loop.waits_for).is_ended_by_others:
            conditions.append("or sooner if the way clears")
        if loop.next_is_trial:
            conditions.append("as a trial of its breaker")
        if loop.next_mode == Mode.REPORT_ONLY:
            conditions.append("only to report")
        if loop.when:
            conditions.append("if there is work")
        return conditions

    def running(self) -> str | None:
        loop = self._loop
        if loop.running_since is None:
            return None
        return f"running since {self._time(loop.running_since)} (lease {loop.lease})"

    def last(self) -> list[str]:
        loop = self._loop
        lines = []
        if loop.idle_at:
            lines.append(f"found no work at {self._time(loop.idle_at)}")
        if loop.last_result:
            lines += self._result(loop.last_result)
        if not lines and not loop.lease:
            lines.append("no run in the log")
        return lines

    def _result(self, result: LastResult) -> list[str]:
        line = f"{result.outcome or 'ran'} at {self._time(result.ended_at)}"
        if result.lease is not None:
            line += f" (lease {result.lease})"
        cause = result.error or traits(result.reason).ended or result.reason
        if cause:
            line += f": {one_line(cause, 200)}"
        if result.has_output and result.kind in _WENT_BADLY:
            return [line, f"`loopstate log --show {result.lease}` has its output"]
        return [line]

    def today(self) -> str:
        loop = self._loop
        runs = plural(loop.runs_today, "run")
        if loop.max_runs_per_day is not None:
            runs = f"{loop.runs_today:,} of {plural(loop.max_runs_per_day, 'run')}"
        text = f"{runs}, {amount_of(loop.tokens_today, loop.daily_tokens)} tokens"
        if loop.tokens_reserved:
            text += f", {amount(loop.tokens_reserved)} reserved"
        return text

    def _time(self, at: float) -> str:
        then = local(at, self._tz)
        today = local(self._now, self._tz)
        if then.date() == today.date():
            return f"{then:%H:%M}"
        if then.year == today.year:
            return f"{then:%a %d %b %H:%M}"
        return f"{then:%d %b %Y %H:%M}"
