"""Write entries for cron, systemd or GitHub Actions.

They cover the loops that have a cadence and a `command`. Workflows go to
.github/workflows, and the others to standard output, unless you give
--output.
"""

from __future__ import annotations

import os
from functools import partial

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.errors import LoopstateError
from loopstate.system.files import splice

EXAMPLE = "loopstate export cron\nloopstate export systemd --output ~/.config/systemd/user"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("scheduler", choices=("cron", "systemd", "github"), help="whose format")
    parser.add_argument("--output", "-o", metavar="DIR", help="write the files here")
    parser.add_argument(
        "--action",
        metavar="REF",
        help="for github: where loopstate's action is (default: ./.github/actions/loopstate)",
    )


def run(args: Args) -> int:
    from loopstate.setup import export

    repo, folder = args.repository(), args.output
    if args.scheduler == "github":
        files = export.github(repo, args.action or export.LOCAL_ACTION)
        folder = folder or os.path.join(repo.site.top or repo.site.root, ".github", "workflows")
    else:
        files = export.cron(repo) if args.scheduler == "cron" else export.systemd(repo)
    if not files:
        raise LoopstateError("no loop has both a cadence and a `command` in LOOP.md's front matter")
    for name, text in files.items() if folder else ():
        splice(path := os.path.join(folder, name), partial(export.replacing, path, text))
    if args.wants_json:
        output.emit({"folder": folder, "files": files})
    elif folder:
        output.say("\n".join(os.path.join(folder, name) for name in files))
    else:
        output.say(
            "\n".join(
                f"# {name}\n" * (len(files) > 1) + text for name, text in files.items()
            ).rstrip()
        )
    timers = " ".join(name for name in files if name.endswith(".timer"))
    if timers and folder:
        output.note(
            f"next: systemctl --user daemon-reload && systemctl --user enable --now {timers}"
        )
    return 0
