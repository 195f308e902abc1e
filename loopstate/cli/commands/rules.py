"""List the lint rules, or explain one."""

from __future__ import annotations

import textwrap

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.lint.findings import Rule
from loopstate.lint.registry import GROUPS, NAMES, rule_named, rules
from loopstate.model.errors import LoopstateError
from loopstate.model.record import Record
from loopstate.model.terms import Severity
from loopstate.model.wording import nearest

EXAMPLE = "loopstate rules stale-claim"
FORMATS = ("markdown",)
_LONGEST_EXAMPLE = 20  # lines
_INTRODUCTION = """\
# Rules

`loopstate rules --format markdown` writes this page.

An error means that the gate would be wrong or blocked. The rest are warnings, on which only
`lint --strict` fails. A rule's warnings are folded into one finding, which lists the other places.

To turn a rule off, list it under `lint_disable` in LOOP.md's front matter,
or end the line with `<!-- loopstate: ignore NAME -->` (in YAML, `# loopstate: ignore NAME`).
The gate still stops on damage that lint is told to ignore.

The examples are read on 2026-06-09 at 14:00 UTC, in a repository that declares CI Sweeper, PR
Babysitter and Dependency Sweeper."""


def add_arguments(parser: Parser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain")


class ShownRule(Record):
    name: str
    severity: Severity
    timely: bool
    summary: str
    reason: str
    before: dict[str, str]
    after: dict[str, str]

    @classmethod
    def of(cls, rule: Rule) -> ShownRule:
        return ShownRule(**{field: getattr(rule, field) for field in cls._fields})


def run(args: Args) -> int:
    if args.name and args.name not in NAMES:
        raise LoopstateError(f"no rule is named {args.name!r}{nearest(args.name, NAMES)}")
    chosen = [rule_named(args.name)] if args.name else rules()
    if args.wants_json:
        output.emit({"rules": [ShownRule.of(rule) for rule in chosen]})
    elif args.name:
        output.say(_explained(chosen[0]))
    elif args.format == "markdown":
        output.say(_reference())
    else:
        _show_table(chosen)
    return 0


def _show_table(chosen: list[Rule]) -> None:
    from loopstate.cli import terminal

    rows = [
        (rule.name, terminal.text(rule.severity, rule.severity), rule.summary) for rule in chosen
    ]
    terminal.console().print(terminal.table(("Rule", "Severity", "Finds"), rows))


def _reference() -> str:
    parts = [_INTRODUCTION]
    for group, names in GROUPS.items():
        parts.append(f"## {group}")
        parts += [_explained(rule_named(name)) for name in names]
    return "\n\n".join(parts)


def _explained(rule: Rule) -> str:
    severity = rule.severity.capitalize()
    if rule.timely:
        severity += "; never fails a commit"
    description = f"{severity}. {rule.summary} {rule.reason}"
    parts = [f"### {rule.name}", textwrap.fill(description, 80, break_on_hyphens=False)]
    changed = {name: text for name, text in rule.after.items() if rule.before.get(name) != text}
    examples = {"Committed": rule.committed, "Before": rule.before, "After": changed}
    for title, files in examples.items():
        for name, text in files.items():
            parts.append(f"{title}, in `{name}`:\n\n{textwrap.indent(_shortened(text), '    ')}")
    return "\n\n".join(parts)


def _shortened(text: str) -> str:
    lines = text.rstrip().splitlines()
    if len(lines) > _LONGEST_EXAMPLE:
        lines = [*lines[:2], f"… and {len(lines) - 2:,} more lines"]
    return "\n".join(lines)
