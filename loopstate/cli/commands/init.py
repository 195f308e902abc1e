"""Write the loop files.

It never overwrites. In an existing set it writes what is missing, and appends
the patterns that you name to LOOP.md.
"""

from __future__ import annotations

import os
import shlex

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError
from loopstate.model.globs import split_commas
from loopstate.model.names import PATTERNS, loop_id

EXAMPLE = "loopstate init\nloopstate init issue-triage --claude-hook --agents-md"


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "patterns",
        nargs="*",
        metavar="PATTERN",
        help=f"{', '.join(PATTERNS)} (default: the first five)",
    )
    parser.add_argument(
        "--pattern", "-p", action="append", default=[], metavar="P", help="the same, as a flag"
    )
    parser.add_argument("--timezone", metavar="ZONE", help="default: this machine's")
    parser.flag("--claude-hook", help="add the gate and guard to .claude/settings.json")
    parser.flag("--agents-md", help="add a section on the gate to AGENTS.md")
    parser.flag("--git-hooks", help="install the guard as git hooks")


def run(args: Args) -> int:
    from loopstate.read.values.zones import zone_named
    from loopstate.setup import scaffold

    asked = [loop_id(name) for text in args.patterns + args.pattern for name in split_commas(text)]
    if unknown := [id for id in asked if id not in PATTERNS]:
        raise LoopstateError(
            f"unknown pattern {unknown[0]!r}. The patterns are {', '.join(PATTERNS)}."
        )
    if not (zone := zone_named(args.timezone) if args.timezone else scaffold.local_zone()):
        raise LoopstateError(
            f"unknown time zone {args.timezone!r}. Give one such as Europe/Berlin."
        )
    if args.root:
        os.makedirs(args.root, exist_ok=True)
    files = scaffold.Scaffold(repo := args.repository(own_worktree=True))
    if args.claude_hook:
        files.claude_hook()
    if args.git_hooks:
        files.git_hooks()
    files.loop_files(asked, zone)
    if args.agents_md:
        files.agents_md()
    next_command = "loopstate check" + (f" --root {shlex.quote(args.root)}" if args.root else "")
    if args.wants_json:
        output.emit({"root": repo.site.root, "files": files.done, "next": next_command})
    else:
        lines = [f"  {what:<8} {name}" for name, what in files.done.items()]
        output.say("\n".join([f"Loop files in {repo.site.root}:", *lines, f"Next: {next_command}"]))
    return 0
