"""Print a completion script for a shell."""

from __future__ import annotations

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser, whole_parser
from loopstate.model.record import Record

EXAMPLE = "source <(loopstate completion bash)"


class CompletionScript(Record):
    script: str


def add_arguments(parser: Parser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"), help="which shell")


def run(args: Args) -> int:
    import shtab

    script = shtab.complete(whole_parser(), args.shell)
    output.report(args, CompletionScript(script), script)
    return 0
