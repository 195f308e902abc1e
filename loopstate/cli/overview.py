"""`check` with no loop named: the findings, and what each loop would do now."""

from __future__ import annotations

from loopstate.cli import findings, output
from loopstate.cli.arguments import Args
from loopstate.lint import linter
from loopstate.lint.bounds import bounds
from loopstate.model.results import as_json
from loopstate.status.overview import Overview, overview


def show(args: Args) -> int:
    repo = args.repository()
    result = overview(repo)
    binding = bounds(repo)
    if args.wants_json:
        output.emit(as_json(result) | {"bounds": as_json(binding)})
    else:
        findings.show(result.found, linter.source_lines(repo))
        _show_decisions(result)
        _show_wiring(result)
        output.say("\n".join(["", *binding.lines()]))
    if result.stopped or findings.fails(result.found, strict=False):
        return 1
    return 0


def _show_decisions(result: Overview) -> None:
    from loopstate.cli import terminal

    console = terminal.console()
    console.print()
    if result.stopped:
        console.print("No loop can run until the damage is repaired.")
        return
    rows = []
    for decision in result.loops:
        verdict = terminal.text(decision.decision.upper(), decision.decision)
        headline, _, _ = decision.message.partition("\n")
        rows.append((verdict, decision.loop, headline))
    console.print(terminal.table(("", "", ""), rows))


def _show_wiring(result: Overview) -> None:
    from loopstate.cli import terminal

    if not result.wiring:
        return
    console = terminal.console()
    console.print()
    rows = [(each.loop, each.message) for each in result.wiring]
    console.print(terminal.table(("Loop", "Gated by"), rows))
    fixes = [fix for each in result.wiring for fix in each.fixes]
    if result.guard:
        console.print(terminal.text(f"Guard: {result.guard.message}"))
        fixes += result.guard.fixes
    for fix in dict.fromkeys(fixes):
        console.print(terminal.text(f"To do: {fix}"))
