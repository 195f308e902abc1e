"""`check` with no loop named: the findings, and what each loop would do now."""

from __future__ import annotations

from loopstate.cli import findings, output
from loopstate.cli.arguments import Args
from loopstate.decide.situation import Request
from loopstate.gate import admission
from loopstate.gate.admission import Decision
from loopstate.lint import linter
from loopstate.lint.findings import Finding
from loopstate.model.claims import Claim
from loopstate.model.results import as_json
from loopstate.repository import views
from loopstate.repository.transaction import Transaction


def show(args: Args) -> int:
    repo = args.repository()
    repo.ask_github([])

    def look(t: Transaction) -> tuple[list[Finding], list[Decision]]:
        requests = ((loop, Request(Claim(loop.id))) for loop in t.policy.by_priority())
        return linter.findings(repo, t), [
            admission.preview(t, loop, request) for loop, request in requests
        ]

    repo.require_files()
    known = len(repo.warnings)
    found, decisions = views.look_anyway(repo, look)
    stopped = len(repo.warnings) > known or any(problem.blocks for problem in repo.project.problems)
    if args.wants_json:
        loops = [] if stopped else [as_json(decision) for decision in decisions]
        output.emit({"findings": [finding.as_json() for finding in found], "loops": loops})
    else:
        from loopstate.cli import terminal

        findings.show(found, linter.source_lines(repo))
        rows = [
            (terminal.text(d.decision.upper(), d.decision), d.loop, d.message.partition("\n")[0])
            for d in decisions
        ]
        print()
        terminal.console().print(
            "No loop can run until the damage is repaired."
            if stopped
            else terminal.table(("", "", ""), rows)
        )
    return int(stopped or findings.fails(found, strict=False))
