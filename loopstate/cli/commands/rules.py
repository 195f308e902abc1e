"""List the lint rules, or explain one."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.lint.registry import GROUPS, NAMES, Rule, rules
from loopstate.model.errors import LoopstateError
from loopstate.model.wording import nearest

EXAMPLE = "loopstate rules stale-claim"
FORMATS = ("markdown",)
_INTRODUCTION = """\
# Rules

`loopstate rules --format markdown` writes this page.

An error means that the gate would be wrong or blocked. The rest are warnings, on which only
`lint --strict` fails. To turn a rule off, list it under `lint_disable` in LOOP.md's front matter,
or end the line with `<!-- loopstate: ignore NAME -->` (in YAML, `# loopstate: ignore NAME`).
The gate still stops on damage that lint is told to ignore.

The examples are read on 2026-06-09 at 14:00 UTC, in a repository that declares CI Sweeper, PR
Babysitter and Dependency Sweeper."""


def add_arguments(parser: Parser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain")


def run(args: Args) -> int:
    if args.name and args.name not in NAMES:
        raise LoopstateError(f"no rule is named {args.name!r}{nearest(args.name, NAMES)}")
    chosen = [Rule(args.name)] if args.name else rules()
    if args.wants_json:
        fields = ("name", "severity", "timely", "summary", "reason", "before", "after")
        output.emit(
            {"rules": [{field: getattr(rule, field) for field in fields} for rule in chosen]}
        )
    elif args.name:
        output.say(_explained(chosen[0]))
    elif args.format == "markdown":
        parts = [_INTRODUCTION]
        for group, names in GROUPS.items():
            parts += [f"## {group}", *(_explained(Rule(name)) for name in names)]
        output.say("\n\n".join(parts))
    else:
        from loopstate.cli import terminal

        rows = (
            (rule.name, terminal.text(rule.severity, rule.severity), rule.summary)
            for rule in chosen
        )
        terminal.console().print(terminal.table(("Rule", "Severity", "Finds"), rows))
    return 0


def _explained(rule: Rule) -> str:
    import textwrap

    severity = rule.severity.capitalize() + "; never fails a commit" * rule.timely
    parts = [
        f"### {rule.name}",
        textwrap.fill(f"{severity}. {rule.summary} {rule.reason}", 80, break_on_hyphens=False),
    ]
    for title, files in (
        ("Committed", rule.committed),
        ("Before", rule.before),
        ("After", rule.after),
    ):
        parts += [
            f"{title}, in `{name}`:\n\n{textwrap.indent(text.rstrip(), '    ')}"
            for name, text in files.items()
        ]
    return "\n\n".join(parts)
