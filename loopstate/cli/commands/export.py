"""Write entries for cron, systemd or GitHub Actions.

They cover the loops that have a cadence, and a `command` or an `agent`.
Workflows go to .github/workflows, and the others to standard output, unless
you give --output.
"""

from __future__ import annotations

import os

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.setup.export import Exported, ExportTarget, export
from loopstate.setup.schedulers import github_actions

EXAMPLE = "loopstate export cron\nloopstate export systemd --output ~/.config/systemd/user"


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "scheduler", choices=[each.value for each in ExportTarget], help="whose format"
    )
    parser.add_argument("--output", "-o", metavar="DIR", help="write the files here")
    parser.add_argument(
        "--action",
        metavar="REF",
        help="for github: where loopstate's action is (default: ./.github/actions/loopstate)",
    )


def run(args: Args) -> int:
    repo = args.repository()
    result = export(repo, ExportTarget(args.scheduler), args.output, args.action)
    output.report(args, result, _text(result))
    timers = " ".join(name for name in result.files if name.endswith(".timer"))
    if timers and result.folder:
        output.note(
            f"next: systemctl --user daemon-reload && systemctl --user enable --now {timers}"
        )
    if args.scheduler == ExportTarget.GITHUB:
        for step in github_actions.next_steps(repo):
            output.note(f"next: {step}")
    return 0


def _text(result: Exported) -> str:
    """Return the paths of the files if they were written, and otherwise their content."""
    if result.folder:
        return "\n".join(os.path.join(result.folder, name) for name in result.files)
    parts = []
    for name, text in result.files.items():
        if len(result.files) > 1:
            parts.append(f"# {name}")
        parts.append(text)
    return "\n".join(parts).rstrip()
