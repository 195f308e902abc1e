"""Loops come `after` each other in a circle.

None of them can ever start.
"""

from graphlib import CycleError, TopologicalSorter

from loopstate.lint.context import Context
from loopstate.lint.findings import Finding, Findings
from loopstate.model.terms import Severity

SEVERITY = Severity.ERROR
BEFORE = {
    "LOOP.md": "---\nloops:\n  ci-sweeper: {after: [pr-babysitter]}\n  pr-babysitter: {after: "
    "[ci-sweeper]}\n---\n"
}
AFTER = {"LOOP.md": "---\nloops:\n  pr-babysitter: {after: [ci-sweeper]}\n---\n"}


def check(context: Context) -> Findings:
    graph = {loop.id: loop.after for loop in context.loops if loop.after}
    while graph:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            cycle = error.args[1]
            message = f"these loops wait for each other: {' -> '.join(cycle)}"
            yield Finding(context.policy.loops[cycle[0]].place("after"), message)
            del graph[cycle[0]]
