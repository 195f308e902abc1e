"""The parser, and the flags that several commands share."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence

from loopstate import __version__
from loopstate.cli.arguments import Args
from loopstate.cli.values import duration, instant
from loopstate.model.errors import LoopstateError
from loopstate.model.wording import nearest
from loopstate.system import startup
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any, NoReturn

_COMMON_FLAGS_WITH_VALUES = ("--root", "--now", "--format")


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28, width=startup.HELP_WIDTH)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_Formatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        # argparse would exit 2, which means "skip".
        raise LoopstateError(f"{message}. See `{self.prog} --help`.")

    def loop(self, flag: str | None = None) -> None:
        """The loop's name, as the first argument or under a flag."""
        help = "default: $LOOPSTATE_LOOP"
        if flag:
            self.add_argument(flag, dest="loop", metavar=flag.strip("-").upper(), help=help)
        else:
            self.add_argument("loop", nargs="?", metavar="LOOP", help=help)

    def lease(self) -> None:
        self.add_argument("--lease", type=int, metavar="N", help="default: $LOOPSTATE_LEASE")

    def claims(self) -> None:
        self.add_argument(
            "--target", action="append", default=[], metavar="T", help="a pull request or branch"
        )
        self.paths("GLOB", "globs from the root, with commas between")

    def paths(self, metavar: str, help: str) -> None:
        self.add_argument(
            "--paths", action="extend", nargs="+", default=[], metavar=metavar, help=help
        )

    def flag(self, *names: str, help: str) -> None:
        self.add_argument(*names, action="store_true", help=help)

    def ttl(self, default: str) -> None:
        self.add_argument(
            "--ttl", type=duration, metavar="D", help=f"how long it lasts (default: {default})"
        )


def parse(argv: list[str], commands: Sequence[str]) -> tuple[Any, Args]:
    """The command's module, and its arguments. Only that command's parser is built."""
    own = argv[: argv.index("--")] if "--" in argv else argv
    position = _position_of_command(own)
    name = own[position] if position < len(own) else ""
    if name not in commands:
        _explain_commands(name, own, commands)
    command = _module(name)
    args = Args(command=argv[len(own) + 1 :])
    words = own if getattr(command, "TAKES_COMMAND", False) else argv
    parser = _configure(Parser(prog=f"loopstate {name}"), command)
    words = words[:position] + words[position + 1 :]
    if getattr(command, "FLAGS_MAY_COME_BETWEEN", False):
        parser.parse_intermixed_args(words, args)
    else:
        parser.parse_args(words, args)
    return command, args


def _position_of_command(words: list[str]) -> int:
    """The flags that every command takes may also stand before its name."""
    position = 0
    while position < len(words):
        flag, equals, _ = words[position].partition("=")
        if flag == "--json" or (flag in _COMMON_FLAGS_WITH_VALUES and equals):
            position += 1
        elif flag in _COMMON_FLAGS_WITH_VALUES:
            position += 2
        else:
            break
    return position


def _explain_commands(name: str, words: list[str], commands: Sequence[str]) -> NoReturn:
    if name and not name.startswith("-") and name != "help":
        advice = nearest(name, commands) or ". See `loopstate --help`."
        raise LoopstateError(f"unknown command {name!r}{advice}")
    parser = whole_parser(commands)
    parser.parse_args(["--help"] if name == "help" else words)  # --help and --version exit here
    parser.print_help(sys.stderr)
    raise LoopstateError("name a command")


def whole_parser(commands: Sequence[str]) -> Parser:
    """Every command at once, for the overview and for completion."""
    parser = Parser(
        prog="loopstate",
        description="Decide whether each AI-agent loop runs, skips or defers, from its "
        "Markdown files.",
        epilog="exit codes: 0 run or clean, 1 error, 2 skip or refused, 3 defer\n\n"
        "example:\n  loopstate init\n  loopstate check ci-sweeper --target main",
    )
    parser.add_argument("--version", action="version", version=f"loopstate {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    for name in commands:
        command = _module(name)
        summary = command.__doc__.partition("\n")[0]
        _configure(subparsers.add_parser(name, help=summary), command)
    return parser


def _module(name: str) -> Any:
    return __import__(f"loopstate.cli.commands.{name}", fromlist=["run"])


def _configure(parser: Parser, command: Any) -> Parser:
    parser.description = command.__doc__
    parser.epilog = "example:\n  " + command.EXAMPLE.replace("\n", "\n  ")
    command.add_arguments(parser)
    formats = ("text", "json", *getattr(command, "FORMATS", ()))
    parser.add_argument("--root", metavar="DIR", help="the folder of the loop files")
    parser.add_argument("--format", choices=formats, default="text", help="default: text")
    parser.add_argument(
        "--json", dest="format", action="store_const", const="json", help="--format json"
    )
    parser.add_argument(
        "--now",
        type=instant,
        default=os.environ.get("LOOPSTATE_NOW") or None,
        metavar="TIME",
        help="act as if it were this ISO time",
    )
    return parser
