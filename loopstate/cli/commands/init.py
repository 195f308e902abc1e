"""Write the missing loop files, and install hooks.

It never overwrites a file. In a repository with no loops, it writes five
standard ones. Otherwise it adds only the patterns that you name to LOOP.md.
"""

from __future__ import annotations

import os

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.names import PATTERNS
from loopstate.model.terms import AgentName

EXAMPLE = (
    "loopstate init --agent claude-code\nloopstate init issue-triage --claude-hook --agents-md"
)


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "patterns",
        nargs="*",
        metavar="PATTERN",
        help=f"standard loops to add: {', '.join(PATTERNS)}",
    )
    parser.add_argument(
        "--pattern", "-p", action="append", default=[], metavar="P", help="the same, as a flag"
    )
    parser.add_argument(
        "--timezone", metavar="ZONE", help="for a new LOOP.md (default: this machine's)"
    )
    parser.add_argument(
        "--agent",
        choices=tuple(map(str, AgentName)),
        metavar="NAME",
        help=f"{', '.join(AgentName)}: install its hooks and git's, and have it run the new loops",
    )
    parser.flag("--claude-hook", help="install only Claude Code's hooks")
    parser.flag("--agents-md", help="add instructions for any agent to AGENTS.md")
    parser.flag("--git-hooks", help="install git hooks that judge a loop's commits and pushes")


def run(args: Args) -> int:
    from loopstate.setup import init  # jinja2 is slow to import, and --help loads this module

    wishes = init.Wishes(
        patterns=init.patterns_named(args.patterns + args.pattern),
        timezone=init.zone_for(args.timezone),
        agent=AgentName(args.agent) if args.agent else None,
        claude_hook=args.claude_hook,
        git_hooks=args.git_hooks,
        agents_md=args.agents_md,
        root=args.root,
    )
    if args.root:
        os.makedirs(args.root, exist_ok=True)
    result = init.init(args.repository(own_worktree=True), wishes)
    lines = [f"Loop files in {result.root}:"]
    lines += [f"  {fate:<8} {name}" for name, fate in result.files.items()]
    lines += [f"To do: {step}" for step in result.to_do]
    lines += [f"Note: {note}" for note in result.notes]
    lines.append(f"Next: {result.next}")
    output.report(args, result, "\n".join(lines))
    return 0
