"""Show the coming schedule and its cost.

It simulates each scheduled loop through the gate's own rules, and writes
nothing.
"""

from __future__ import annotations

from collections import Counter

from loopstate.cli import colours, columns, output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import duration
from loopstate.model.caps import Cap, Period, Unit
from loopstate.model.clock import DAY, local, moment
from loopstate.model.reasons import refusal_sentences
from loopstate.model.terms import Mode, Verdict
from loopstate.model.wording import amount, amount_of
from loopstate.runner.plan import Plan, plan
from loopstate.runner.simulation import ALL_LOOPS, Basis, PlannedEvent

EXAMPLE = "loopstate plan --for 7d"
_WIDEST_LANE = 48
_LABEL_WIDTH = 12
_MARGINS = 4
_MARKS = {Verdict.RUN: "█", Verdict.DEFER: "d", Verdict.SKIP: "s"}
_ONLY_REPORTS = "▒"
_NOTHING = "·"
_STRONGEST_FIRST = "█▒ds·"  # where events share a column, the strongest shows
_LEGEND = "█ run  ▒ report only  d deferred  s skipped"
_COLUMNS = ("Loop", "Runs", "Times refused", "Tokens per run", "Busiest day")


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
        colours.say_styled(_lines(result))
    return 0


def _lines(result: Plan) -> list[str]:
    def when(at: float) -> str:
        return moment(at, result.from_, result.tz)

    lines = columns.wrapped(f"{when(result.from_)} to {when(result.until)}", style=colours.BOLD)
    if not result.loops:
        return [*lines, *columns.wrapped("No loop has a cadence, so there is nothing to plan.")]
    lines += ["", *_lanes(result)]
    lines += columns.wrapped(_LEGEND, "  ", "  ", colours.DIM)
    lines += ["", *columns.table(_COLUMNS, _rows(result))]
    ceilings = [
        f"{loop.id} runs only when it has work, and is shown as if it always had"
        for loop in result.loops
        if loop.at_most
    ]
    lines += columns.section("Guesses", _guesses(result) + ceilings)
    lines += columns.section("Caps", _caps(result))
    lines += columns.section("Refusals", _refusals(result))
    return lines + columns.section("Clashing starts", _clashes(result))


def _lanes(result: Plan) -> list[str]:
    name_size = max(columns.cells(loop.id) for loop in result.loops)
    size = min(_WIDEST_LANE, max(_LABEL_WIDTH, columns.width() - name_size - _MARGINS))
    length = result.until - result.from_
    lanes = {loop.id: [_NOTHING] * size for loop in result.loops}
    for event in result.events:
        lane = lanes[event.loop]
        column = int((event.at - result.from_) / length * size)
        lane[column] = min(lane[column], _mark(event), key=_STRONGEST_FIRST.index)
    rows = [(name, "".join(lane)) for name, lane in lanes.items()]
    return columns.table(("", _axis(result, size)), rows)


def _axis(result: Plan, size: int) -> str:
    length = result.until - result.from_
    spelling = "%a %d"
    if length <= 2 * DAY:
        spelling = "%H:%M"
    axis = ""
    for column in range(0, size - len("Mon 01") + 1, _LABEL_WIDTH):
        time = local(result.from_ + length * column / size, result.tz)
        axis = axis.ljust(column) + time.strftime(spelling)
    return axis.ljust(size)


def _mark(event: PlannedEvent) -> str:
    if event.mode == Mode.REPORT_ONLY:
        return _ONLY_REPORTS
    return _MARKS[event.decision]


def _rows(result: Plan) -> list[list[str]]:
    rows = []
    for loop in result.loops:
        each = busiest_day = "unknown"
        if loop.tokens_per_run is not None:
            each = amount(loop.tokens_per_run)
            busiest_day = amount_of(loop.peak_daily_tokens, loop.daily_tokens)
        rows.append([loop.id, f"{loop.runs:,}", f"{loop.skips + loop.defers:,}", each, busiest_day])
    rows.append([ALL_LOOPS, "", "", "", amount_of(result.peak_daily_tokens, result.daily_tokens)])
    return rows


def _guesses(result: Plan) -> list[str]:
    guessed = [loop.id for loop in result.loops if loop.basis == Basis.STANDARD]
    if not guessed:
        return []
    return [f"{', '.join(guessed)}: no run has given its tokens yet, so a standard figure is used"]


def _caps(result: Plan) -> list[str]:
    """Say when caps run out, and how far the others fill that the table does not show."""
    lines = []
    for cap in sorted(result.caps, key=lambda each: each.runs_out_at or result.until):
        owner = cap.loop or ALL_LOOPS
        limit = Cap(cap.loop, cap.unit, cap.period, cap.limit, None)
        is_a_daily_count = cap.period == Period.DAY and cap.unit != Unit.USD
        if cap.runs_out_at and not (is_a_daily_count and cap.unit == Unit.RUNS):
            at = moment(cap.runs_out_at, result.from_, result.tz)
            lines.append(f"{owner}: the {limit} run out at {at}")
        elif not is_a_daily_count:
            lines.append(f"{owner}: up to {cap.unit.figure(cap.peak)} of {limit}")
    return lines


def _refusals(result: Plan) -> list[str]:
    refused = [event for event in result.events if event.decision != Verdict.RUN]
    counts = Counter((event.loop, str(event.reason)) for event in refused)
    return refusal_sentences(counts)


def _clashes(result: Plan) -> list[str]:
    lines = [f"{' and '.join(clash.loops)} start in the same minute" for clash in result.clashes]
    lines += [f"give {advice.loop} the cadence `{advice.cadence}`" for advice in result.stagger]
    return lines
