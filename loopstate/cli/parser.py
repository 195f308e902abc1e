"""The parser, and the flags that several commands share."""

from __future__ import annotations

import argparse
import os
import sys

from loopstate.cli.arguments import Args
from loopstate.cli.values import duration, instant
from loopstate.model.errors import LoopstateError
from loopstate.model.wording import nearest
from loopstate.system import startup
from loopstate.system.startup import TYPE_CHECKING
from loopstate.version import __version__

if TYPE_CHECKING:
    from typing import Any, NoReturn

# Each command's module has a docstring, an EXAMPLE, `add_arguments` and `run`.
_EVERYDAY = {
    "set up": ("init", "service", "explain", "lint", "check"),
    "see what your loops did": ("review", "status", "inbox", "audit", "log"),
    "stop and start": ("pause", "resume"),
}
_OTHERS = {
    "runs": ("run", "cancel", "renew", "finish", "sync"),
    "schedules": ("export", "tick", "daemon", "plan"),
    "changes": ("guard", "lock", "unlock", "locks", "land", "worktrees", "once", "artifact"),
    "the rest": ("rules", "hook", "mcp", "completion", "uninstall"),
}
COMMANDS = [name for names in (_EVERYDAY | _OTHERS).values() for name in names]
_COMMON_FLAGS_WITH_VALUES = ("--root", "--now", "--format")


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28, width=startup.HELP_WIDTH)


class _Once(argparse.Action):
    def __call__(self, parser: Any, args: Any, value: Any, flag: str | None = None) -> None:
        if getattr(args, self.dest, None) not in (None, value):
            parser.error(f"give {flag} once; --all covers the listed repositories")
        setattr(args, self.dest, value)


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_Formatter, allow_abbrev=False, add_help=False, **options)
        self._words = self.add_argument_group("positional arguments")
        self._flags = self.add_argument_group("options")
        self.add_argument("-h", "--help", action="help", help="show this help message and exit")

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        """Add it through a group, which makes no formatter. Python 3.14's is slow to load."""
        group = self._flags if names[0].startswith("-") else self._words
        return group.add_argument(*names, **options)

    def add_mutually_exclusive_group(self, **options: Any) -> Any:
        return self._flags.add_mutually_exclusive_group(**options)

    def error(self, message: str) -> NoReturn:
        # argparse would exit 2, which means "skip".
        raise LoopstateError(f"{message}. See `{self.prog} --help`.")

    def loop(self, flag: str | None = None) -> None:
        """Take the loop's name, as the first argument or under a flag."""
        help = "default: $LOOPSTATE_LOOP"
        if flag:
            self.add_argument(flag, dest="loop", metavar=flag.strip("-").upper(), help=help)
        else:
            self.add_argument("loop", nargs="?", metavar="LOOP", help=help)

    def lease(self) -> None:
        help = "the run's number (default: $LOOPSTATE_LEASE)"
        self.add_argument("--lease", type=int, metavar="N", help=help)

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

    def all(self) -> None:
        self.flag("--all", help="for every repository that `service add` has listed")

    def ttl(self, default: str) -> None:
        self.add_argument(
            "--ttl", type=duration, metavar="D", help=f"how long it lasts (default: {default})"
        )


def parse(argv: list[str]) -> tuple[Any, Args]:
    """Return the command's module, and its arguments. Only that command's parser is built."""
    own = argv[: argv.index("--")] if "--" in argv else argv
    position = _position_of_command(own)
    name = own[position] if position < len(own) else ""
    if name not in COMMANDS:
        _explain_commands(name, own)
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
    """Find the command's name among the words.

    The flags that every command takes may also stand before its name.
    """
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


def _explain_commands(name: str, words: list[str]) -> NoReturn:
    if name and not name.startswith("-") and name != "help":
        advice = nearest(name, COMMANDS) or ". See `loopstate --help`."
        raise LoopstateError(f"unknown command {name!r}{advice}")
    parser = _overview()
    parser.parse_args(["--help"] if name == "help" else words)  # --help and --version exit here
    parser.print_help(sys.stderr)
    raise LoopstateError("name a command")


def _overview() -> Parser:
    """Build the parser that lists the commands.

    argparse would list the commands under one heading, so they are part of the description.
    """
    lines = ["Run AI-agent loops by the rules in LOOP.md, and review the fixes that they make."]
    for heading, names in _EVERYDAY.items():
        lines += ["", f"{heading}:"]
        lines += [f"  {name:10} {_summary(name)}" for name in names]
    lines += ["", "other commands, each with its own --help:"]
    for heading, names in _OTHERS.items():
        lines.append(f"  {heading:10} {', '.join(names)}")
    parser = Parser(
        prog="loopstate",
        usage="%(prog)s COMMAND [--help] ...",
        description="\n".join(lines),
        epilog="exit codes: 0 run or clean, 1 error, 2 skip or refused, 3 defer\n\n"
        "example:\n  loopstate init --agent claude-code\n  loopstate service add\n"
        "  loopstate review",
    )
    parser.add_argument("--version", action="version", version=f"loopstate {__version__}")
    return parser


def whole_parser() -> Parser:
    """Build a parser of every command at once, for completion."""
    parser = _overview()
    subparsers = parser.add_subparsers(prog="loopstate", metavar="COMMAND")
    for name in COMMANDS:
        _configure(subparsers.add_parser(name, help=_summary(name)), _module(name))
    return parser


def _summary(name: str) -> str:
    docstring: str = _module(name).__doc__
    return docstring.partition("\n")[0]


def _module(name: str) -> Any:
    return __import__(f"loopstate.cli.commands.{name}", fromlist=["run"])


def _configure(parser: Parser, command: Any) -> Parser:
    parser.description = command.__doc__
    parser.epilog = "example:\n  " + command.EXAMPLE.replace("\n", "\n  ")
    command.add_arguments(parser)
    formats = ("text", "json", *getattr(command, "FORMATS", ()))
    parser.add_argument("--root", action=_Once, metavar="DIR", help="the folder of the loop files")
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
