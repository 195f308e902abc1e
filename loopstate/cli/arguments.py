"""The parser, and the arguments that several commands share."""

from __future__ import annotations

import argparse
import os
import sys

from loopstate import __version__
from loopstate.model.errors import LoopstateError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

    from loopstate.gate.caller import Caller
    from loopstate.model.claims import Claim
    from loopstate.repository.files import Repository


# argparse ships no translations, yet looking for them costs 2 ms of each call.
vars(argparse)["_"] = lambda message: message


class Args(argparse.Namespace):
    repo: Repository | None = None
    lease: int | None
    command: list[str]  # what follows `--`

    def repository(self, own_worktree: bool = False, start: str | None = None) -> Repository:
        """The loop files that govern or, with `own_worktree`, the caller's own copy of them."""
        from loopstate.read.site import find_site
        from loopstate.repository.files import Repository
        from loopstate.system.clock import Clock

        site = find_site(self.root, start, own_worktree)
        self.repo = Repository(site, Clock(self.now))
        return self.repo

    def caller(self, repo: Repository) -> Caller:
        from loopstate.gate.caller import Caller

        name, number = self.named_loop(), self.named_lease()
        if name is None and number is None:
            repo.project.require_sound()
            return Caller()
        return Caller(repo.sound_loop(self.required_loop()).id, number)

    def warnings(self) -> list[str]:
        return self.repo.warnings if self.repo else []

    def named_loop(self) -> str | None:
        name: str | None = self.loop
        if name is not None and not name.strip():
            raise LoopstateError("the loop's name is empty. Is a shell variable unset?")
        return name or os.environ.get("LOOPSTATE_LOOP") or None

    def required_loop(self) -> str:
        if name := self.named_loop():
            return name
        raise LoopstateError("name the loop, or set LOOPSTATE_LOOP")

    def named_lease(self) -> int | None:
        """LOOPSTATE_LEASE belongs to LOOPSTATE_LOOP, and says nothing about any other owner."""
        from loopstate.model.names import loop_id

        own, text = os.environ.get("LOOPSTATE_LOOP"), os.environ.get("LOOPSTATE_LEASE")
        resolve = self.repo.policy.resolve if self.repo else loop_id
        if (
            self.lease is not None
            or not text
            or (own and self.loop and resolve(own) != resolve(self.loop))
        ):
            return self.lease
        if not text.strip().isdecimal():
            raise LoopstateError(f"LOOPSTATE_LEASE is {text!r}, which is not a lease number")
        return int(text)

    def required_lease(self) -> int:
        if (number := self.named_lease()) is None:
            raise LoopstateError(
                "give --lease N, the number that `check` printed, or set LOOPSTATE_LEASE"
            )
        return number

    def claim(self, repo: Repository, holder: str) -> Claim:
        from loopstate.read.values.targets import asked

        return asked(holder, self.target, self.paths, repo.site.here)


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28, width=80)  # finding the width costs 3 ms


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=_Formatter, allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        # argparse would exit 2, which means "skip".
        raise LoopstateError(f"{message}. See `{self.prog} --help`.")

    def loop(self, flag: str = "loop") -> None:
        options: dict[str, Any] = {"nargs": "?"} if flag == "loop" else {"dest": "loop"}
        self.add_argument(
            flag, metavar=flag.strip("-").upper(), help="default: $LOOPSTATE_LOOP", **options
        )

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


def duration(text: str) -> float:
    from loopstate.read.values import quantities

    if not (seconds := quantities.duration(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a duration such as 90s, 30m or 2h")
    return seconds


def count(text: str) -> int:
    from loopstate.read.values import quantities

    if (number := quantities.count(text)) is None or (text[-1].isalpha() and len(text.split()) > 1):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number such as 3, 50000 or 50k")
    return number


def instant(text: str) -> float:
    from datetime import UTC, datetime

    try:
        time = datetime.fromisoformat(text)
        if 1971 < time.year < 2096:
            return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a time such as 2026-06-09T14:02:00Z")


def point_in_time(text: str, repo: Repository, flag: str) -> float:
    """A duration back from now, or a date in the repository's zone."""
    from loopstate.read.values import instants, quantities

    ago = quantities.duration(text)
    if (
        at := max(0, repo.clock() - ago) if ago else instants.instant(text, repo.policy.timezone)
    ) is None:
        raise LoopstateError(
            f"{flag} takes a duration such as 24h or a date such as 2026-06-09, not {text!r}"
        )
    return at


def parse(argv: list[str], commands: Sequence[str]) -> tuple[Any, Args]:
    own = argv[: argv.index("--")] if "--" in argv else argv
    start = 0
    while own[start:] and own[start].partition("=")[0] in ("--root", "--now", "--format", "--json"):
        start += 1 if own[start] == "--json" or "=" in own[start] else 2
    name = own[start] if own[start:] else None
    if name is None or name not in commands:
        if name and not name.startswith("-") and name != "help":
            from loopstate.model.wording import nearest

            raise LoopstateError(
                f"unknown command {name!r}{nearest(name, commands) or '. See `loopstate --help`.'}"
            )
        parser = whole_parser(commands)
        parser.parse_args(["--help"] if name == "help" else own)
        parser.print_help(sys.stderr)
        raise LoopstateError("name a command")
    command, args = _module(name), Args(command=argv[len(own) + 1 :])
    parser = _configure(Parser(prog=f"loopstate {name}"), command)
    takes_command = getattr(command, "TAKES_COMMAND", False)
    parser.parse_args(own[:start] + (own if takes_command else argv)[start + 1 :], args)
    return command, args


def whole_parser(commands: Sequence[str]) -> Parser:
    """Every command at once, for the overview and for completion. A call builds only its own."""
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
        _configure(subparsers.add_parser(name, help=command.__doc__.partition("\n")[0]), command)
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
