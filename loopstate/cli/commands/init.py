"""Write the missing loop files, and install hooks.

It never overwrites a file. In a repository with no loops, it writes five
standard ones or, with --agent, those of them that can work there. Otherwise it
adds only the patterns that you name, or with --prompt a loop of your own.
"""

from __future__ import annotations

import os

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError
from loopstate.model.names import PATTERNS
from loopstate.model.terms import AgentName

EXAMPLE = (
    "loopstate init --agent claude-code\n"
    "loopstate init links --agent codex --prompt 'Find dead links' --every 7d"
)


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "patterns",
        nargs="*",
        metavar="PATTERN",
        help=f"standard loops to add: {', '.join(PATTERNS)}; with --prompt, a new loop's name",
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
    parser.add_argument(
        "--prompt", metavar="TEXT", help="add a loop of your own, with this task or prompt file"
    )
    parser.add_argument("--every", metavar="CADENCE", help="how often it runs (default: 1d)")
    parser.add_argument(
        "--level",
        type=str.upper,
        choices=("L1", "L2", "L3"),
        metavar="L",
        help="L1 only reports, and is the default; L2 and L3 may change files",
    )
    parser.flag("--claude-hook", help="install only Claude Code's hooks")
    parser.flag("--agents-md", help="add instructions for any agent to AGENTS.md")
    parser.flag("--git-hooks", help="install git hooks that judge a loop's commits and pushes")


def run(args: Args) -> int:
    from loopstate.setup import init  # jinja2 is slow to import, and --help loads this module

    names = args.patterns + args.pattern
    own = None
    if args.prompt is not None:
        if not args.agent:
            raise LoopstateError(f"--prompt needs --agent: one of {', '.join(AgentName)}")
        own = init.own_loop(names, args.prompt, args.every, args.level)
    elif args.every is not None or args.level:
        raise LoopstateError("--every and --level go with --prompt, for a loop of your own")
    wishes = init.Wishes(
        patterns=[] if own else init.patterns_named(names),
        own=own,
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
    if result.settings:
        found = f", for a project that uses {result.toolchain}" if result.toolchain else ""
        lines.append(f"Chosen in LOOP.md{found}:")
        lines += [f"  {key}: {value}" for key, value in result.settings.items()]
    lines += [f"Left out: {loop}, since {why}." for loop, why in result.left_out.items()]
    lines += [f"To do: {step}" for step in result.to_do]
    lines += [f"Note: {note}" for note in result.notes]
    lines += result.bounds.lines() if result.bounds else []
    lines.append(f"Next: {result.next}")
    output.report(args, result, "\n".join(lines))
    return 0
