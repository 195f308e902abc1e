"""Show the coming schedule and its cost.

It simulates each scheduled loop through the gate's own rules, and writes
nothing.
"""

from __future__ import annotations

from collections import Counter

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import duration
from loopstate.model.clock import DAY, local, moment
from loopstate.model.terms import Mode, Verdict
from loopstate.model.wording import amount, amount_of, plural
from loopstate.runner.plan import Plan, plan
from loopstate.runner.simulation import ALL_LOOPS, PlannedEvent

EXAMPLE = "loopstate plan --for 7d"
_LANE_WIDTH = 48
_AXIS_LABELS = 4
_MARKS = {Verdict.RUN: "█", Verdict.DEFER: "d", Verdict.SKIP: "s"}
_ONLY_REPORTS = "▒"
_NOTHING = "·"
_STRONGEST_FIRST = "█▒ds·"  # where events share a column, the strongest shows
_LEGEND = "█ runs   ▒ only reports   d defers   s skips"
_COLUMNS = ("Loop", "Runs", "Defers", "Skips", "Each", "Going by", "Top day")
_FIGURES = ("Runs", "Defers", "Skips", "Each", "Top day")


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--for", dest="period", type=duration, default=DAY, metavar="D", help="default: 1d"
    )
    parser.add_argument(
        "--week", dest="period", action="store_const", const=7 * DAY, help="--for 7d"
    )


def run(args: Args) -> int:
    result = plan(args.repository(), args.period)
    if args.wants_json:
        output.emit(result)
    else:
        _show(result)
    return 0


def _show(result: Plan) -> None:
    from loopstate.cli import terminal

    def when(at: float) -> str:
        return moment(at, result.from_, result.tz)

    console = terminal.console()
    console.print(terminal.text(f"{when(result.from_)} to {when(result.until)}\n", "bold"))
    console.print(terminal.table(("", _axis(result)), _lanes(result)))
    console.print(terminal.text(f"{_LEGEND}\n", "dim"))
    console.print(terminal.table(_COLUMNS, _rows(result), right=_FIGURES))
    ceilings = [
        f"{loop.id} runs only when it has work, and is shown as if it always had"
        for loop in result.loops
        if loop.at_most
    ]
    terminal.section(console, "At most", ceilings)
    caps = [f"{name}: the tokens run out at {when(at)}" for name, at in result.runs_out.items()]
    terminal.section(console, "Caps", caps)
    terminal.section(console, "Refusals", _refusals(result))
    terminal.section(console, "Clashing starts", _clashes(result))


def _axis(result: Plan) -> str:
    length = result.until - result.from_
    spelling = "%a %d"
    if length <= 2 * DAY:
        spelling = "%H:%M"
    axis = ""
    for step in range(_AXIS_LABELS):
        time = local(result.from_ + length * step / _AXIS_LABELS, result.tz)
        axis += time.strftime(spelling).ljust(_LANE_WIDTH // _AXIS_LABELS)
    return axis


def _lanes(result: Plan) -> list[tuple[str, str]]:
    length = result.until - result.from_
    lanes = {loop.id: [_NOTHING] * _LANE_WIDTH for loop in result.loops}
    for event in result.events:
        lane = lanes[event.loop]
        column = int((event.at - result.from_) / length * _LANE_WIDTH)
        lane[column] = min(lane[column], _mark(event), key=_STRONGEST_FIRST.index)
    return [(name, "".join(lane)) for name, lane in lanes.items()]


def _mark(event: PlannedEvent) -> str:
    if event.mode == Mode.REPORT_ONLY:
        return _ONLY_REPORTS
    return _MARKS[event.decision]


def _rows(result: Plan) -> list[list[str]]:
    rows = []
    for loop in result.loops:
        counts = [str(loop.runs), str(loop.defers), str(loop.skips)]
        top_day = amount_of(loop.peak_daily_tokens, loop.daily_tokens)
        rows.append([loop.id, *counts, amount(loop.tokens_per_run), loop.basis, top_day])
    top_day = amount_of(result.peak_daily_tokens, result.daily_tokens)
    rows.append([ALL_LOOPS, "", "", "", "", "", top_day])
    return rows


def _refusals(result: Plan) -> list[str]:
    refused = [event for event in result.events if event.decision != Verdict.RUN]
    counts = Counter((event.loop, event.decision, event.reason) for event in refused)
    return [
        f"{loop}: {plural(count, verdict)}, {reason}"
        for (loop, verdict, reason), count in counts.items()
    ]


def _clashes(result: Plan) -> list[str]:
    lines = [f"{' and '.join(clash.loops)} start in the same minute" for clash in result.clashes]
    lines += [f"give {advice.loop} the cadence `{advice.cadence}`" for advice in result.stagger]
    return lines
