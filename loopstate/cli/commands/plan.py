"""Show the coming schedule and its cost.

It simulates each scheduled loop through the gate's own rules, and writes
nothing.
"""

from __future__ import annotations

from collections import Counter
from typing import Any

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import duration
from loopstate.decide import starts
from loopstate.decide.situation import Situation
from loopstate.model.clock import DAY, iso, iso_or_none, local
from loopstate.model.terms import Mode
from loopstate.model.wording import amount, plural
from loopstate.repository import views
from loopstate.runner.plan import ALL_LOOPS, Plan, shifted, simulate

EXAMPLE = "loopstate plan --for 7d"
_WIDTH, _MARKS = 48, "█▒ds·"


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--for", dest="period", type=duration, default=DAY, metavar="D", help="default: 1d"
    )
    parser.add_argument(
        "--week", dest="period", action="store_const", const=7 * DAY, help="--for 7d"
    )


def run(args: Args) -> int:
    repo = args.repository()
    repo.require_sound_files()
    s = views.current(repo)
    plan = simulate(s, s.now + args.period)
    s.now = plan.start
    data = _data(s, plan)
    output.emit(data) if args.wants_json else _show(s, plan, data)
    return 0


def _data(s: Situation, plan: Plan) -> dict[str, Any]:
    counts = Counter((event.loop, event.decision) for event in plan.events)
    loops = [
        {
            "id": id,
            "runs": counts[id, "run"],
            "skips": counts[id, "skip"],
            "defers": counts[id, "defer"],
            "tokens_per_run": forecast.tokens,
            "basis": forecast.basis,
            "peak_daily_tokens": None if forecast.tokens is None else plan.peaks.get(id, 0),
            "daily_tokens": s.policy.loops[id].daily_tokens,
            "runs_out_at": iso_or_none(plan.runs_out.get(id)),
        }
        for id, forecast in plan.forecasts.items()
    ]
    days = min(8, int((plan.end - plan.start) // DAY) + 1)
    return {
        "from": iso(plan.start),
        "until": iso(plan.end),
        "loops": loops,
        "peak_daily_tokens": plan.peaks.get(ALL_LOOPS, 0),
        "daily_tokens": s.policy.aggregate,
        "runs_out_at": iso_or_none(plan.runs_out.get(ALL_LOOPS)),
        "clashes": [
            {"loops": [clash.higher.id, clash.lower.id], "at": iso(clash.at)}
            for clash in starts.clashes(s.policy, plan.start, days)
        ],
        "stagger": [
            {"loop": id, "delay_minutes": delay, "cadence": shifted(s.policy.loops[id], delay)}
            for id, delay in starts.staggered(s.policy, plan.start).items()
        ],
        "events": [vars(event) | {"at": iso(event.at)} for event in plan.events],
    }


def _show(s: Situation, plan: Plan, data: dict[str, Any]) -> None:
    from loopstate.cli import terminal

    out, lanes = terminal.console(), {id: [len(_MARKS) - 1] * _WIDTH for id in plan.forecasts}
    for event in plan.events:
        column = int((event.at - plan.start) / (plan.end - plan.start) * _WIDTH)
        mark = ("run", "report", "defer", "skip").index(
            "report" if event.mode != Mode.ACT else event.decision
        )
        lanes[event.loop][column] = min(lanes[event.loop][column], mark)
    spec = "%H:%M" if plan.end - plan.start <= 2 * DAY else "%a %d"
    times = (plan.start + (plan.end - plan.start) * step / 4 for step in range(4))
    axis = "".join(format(local(at, s.tz), spec).ljust(_WIDTH // 4) for at in times)
    out.print(terminal.text(f"{s.when(plan.start)} to {s.when(plan.end)}\n", "bold"))
    out.print(
        terminal.table(
            ("", axis), ((id, "".join(_MARKS[m] for m in lane)) for id, lane in lanes.items())
        )
    )
    out.print(terminal.text("█ runs   ▒ only reports   d defers   s skips\n", "dim"))

    def against_cap(row: dict[str, Any]) -> str:
        return amount(row["peak_daily_tokens"]) + f" of {amount(row['daily_tokens'])}" * (
            row["daily_tokens"] is not None
        )

    rows = [
        (
            n["id"],
            *(str(n[key]) for key in ("runs", "defers", "skips")),
            amount(n["tokens_per_run"]),
            n["basis"],
            against_cap(n),
        )
        for n in data["loops"]
    ]
    columns = ("Loop", "Runs", "Defers", "Skips", "Each", "Going by", "Top day")
    out.print(
        terminal.table(
            columns, [*rows, (ALL_LOOPS, "", "", "", "", "", against_cap(data))], (1, 2, 3, 4, 6)
        )
    )
    refused = Counter((e.loop, e.decision, e.reason) for e in plan.events if e.decision != "run")
    terminal.section(
        out,
        "Caps",
        [f"{id}: the tokens run out at {s.when(at)}" for id, at in plan.runs_out.items()],
    )
    terminal.section(
        out,
        "Refusals",
        [f"{id}: {plural(n, kind)}, {why}" for (id, kind, why), n in refused.items()],
    )
    clashes = [
        f"{' and '.join(clash['loops'])} start in the same minute" for clash in data["clashes"]
    ]
    clashes += [f"give {each['loop']} the cadence `{each['cadence']}`" for each in data["stagger"]]
    terminal.section(out, "Clashing starts", clashes)
