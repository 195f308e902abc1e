"""Show the loops, claims, spend, next runs and inbox."""

from __future__ import annotations

from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Any

from loopstate.audit.status import status
from loopstate.decide.conflicts import whereabouts
from loopstate.model.clock import local, span
from loopstate.model.wording import amount, one_line
from loopstate.repository import views
from loopstate.work.summary import WorkSummary

if TYPE_CHECKING:
    from rich.table import Table
from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser

EXAMPLE = "loopstate status --json"


def add_arguments(parser: Parser) -> None:
    pass


def run(args: Args) -> int:
    repo = args.repository()
    repo.require_files()
    repo.ask_github([])
    data, s = views.look_anyway(repo, lambda t: (status(repo, t), t))
    if args.wants_json:
        output.emit(data)
        return 0
    from loopstate.cli import terminal

    out, cap = terminal.console(), data["daily_tokens"]
    spent = (
        amount(data["tokens_today"]) + f" of {amount(cap)}" * (cap is not None) + " tokens today"
    )
    spent += f", {amount(data['tokens_reserved'])} reserved" * bool(data["tokens_reserved"])
    out.print(terminal.text(f"{s.when(s.now)} · {spent} · main is {data['main_ci']}", "bold"))
    if data["paused"]:
        out.print(terminal.text("The kill switch is on. `loopstate resume` turns it off.", "error"))
    out.print()
    out.print(loop_table(data["loops"], s.now, s.tz))
    work = WorkSummary(**data["work"])
    sections = {
        "Damaged, so the gate refuses to go on": [
            f"{d['path']}:{d['line']}: {d['message']}" for d in data["damage"]
        ],
        "Claims": [
            f"{c.holder}: {s.links.describe_all(c.things)}, {whereabouts(s, c)}" for c in s.claims
        ],
        "Waiting": [f"{wait.holder}: {', '.join(wait.things)}" for wait in s.waits],
        "Open breakers": [f"{trip['loop']}: {trip['message']}" for trip in data["breakers"]],
        "Human Inbox": [one_line(item["text"], 300) for item in data["inbox"]],
        "Shared work": [text for _, text in work.concerns()] + work.savings(),
    }
    for title, lines in sections.items():
        terminal.section(out, title, lines)
    return 0


def loop_table(loops: list[dict[str, Any]], now: float, tz: tzinfo) -> Table:
    from loopstate.cli import terminal

    def of(used: int, cap: int | None) -> str:
        return amount(used) + f"/{amount(cap)}" * (cap is not None)

    def state(loop: dict[str, Any]) -> str:
        if loop["lease"] or loop["paused"] or not loop["next_run"]:
            return (
                f"running, lease {loop['lease']}"
                if loop["lease"]
                else "paused"
                if loop["paused"]
                else "on request"
            )
        at = datetime.fromisoformat(loop["next_run"]).timestamp()
        today = local(at, tz).date() == local(now, tz).date()
        return "due" if at <= now else format(local(at, tz), "%H:%M" if today else "%a %d %b %H:%M")

    rows = (
        (
            loop["id"],
            loop["level"] or "–",
            span(loop["every_seconds"]) if loop["every_seconds"] else "–",
            of(loop["runs_today"], loop["max_runs_per_day"]),
            of(loop["tokens_today"], loop["daily_tokens"]),
            state(loop),
        )
        for loop in loops
    )
    return terminal.table(
        ("Loop", "Level", "Every", "Runs", "Tokens", "Next"), rows, right=(2, 3, 4)
    )
