"""Take our hooks out of this clone, and end its listing.

Your own hooks and settings come back as they were. The loop files, the log and
all unmerged work stay.
"""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser

EXAMPLE = "loopstate uninstall"


def add_arguments(parser: Parser) -> None:
    pass


def run(args: Args) -> int:
    from loopstate.setup.uninstall import uninstall  # --help loads this module

    args.require_person("uninstall loopstate")
    result = uninstall(args.repository())
    lines = [f"  removed  {name}" for name in result.removed]
    lines += [f"  restored {name}" for name in result.restored]
    if result.unlisted:
        lines.append("  unlisted from the service")
    lines.insert(0, f"Uninstalled from {result.root}:" if lines else "Nothing was installed here.")
    lines += [f"To do: {step}" for step in result.to_do]
    lines.append("The loop files, the log and the loops' branches stay.")
    output.report(args, result, "\n".join(lines))
    return 0
