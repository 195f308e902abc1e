"""Put, get or list the results that loops hand to each other.

Each put makes a new version. A loop's put replaces its own last one. To replace
any other, name it; or else both are kept for a person to settle, and it exits 2.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.clock import iso
from loopstate.model.errors import LoopstateError
from loopstate.repository.files import Repository
from loopstate.work import artifacts
from loopstate.work.artifacts import ListedVersion

EXAMPLE = (
    "loopstate artifact put report report.json --input scan@77b01e4a\nloopstate artifact get report"
)


def add_arguments(parser: Parser) -> None:
    parser.add_argument("action", choices=("put", "get", "list"), help="what to do")
    parser.add_argument("name", nargs="?", metavar="NAME", help="for get, also NAME@VERSION")
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="to read or write (default: standard input or output)",
    )
    parser.add_argument("--text", metavar="TEXT", help="for put: the content, in place of a file")
    parser.loop("--loop")
    parser.lease()
    parser.add_argument(
        "--replaces",
        action="append",
        default=[],
        metavar="VERSION",
        help="a person names several to settle a conflict",
    )
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="NAME@VERSION",
        help="what it was derived from",
    )


def run(args: Args) -> int:
    repo = args.repository()
    if args.action == "list":
        return _list(args, repo)
    if not args.name:
        raise LoopstateError(f"name the artifact to {args.action}")
    if args.action == "put":
        return _put(args, repo)
    return _get(args, repo)


def _put(args: Args, repo: Repository) -> int:
    if args.text is not None and args.file:
        raise LoopstateError("give a file or --text, and not both")
    content = _read(args.file) if args.text is None else os.fsencode(args.text)
    put = artifacts.put(repo, args.caller(repo), args.name, content, args.replaces, args.input)
    output.report(args, put, f"{put.name}@{put.version}")
    if not put.rivals:
        return 0
    others = ", ".join(f"{rival.id} by {rival.producer}" for rival in put.rivals)
    output.note(f"this does not replace {others}. All are kept, for a person to settle.")
    return 2


def _read(path: str | None) -> bytes:
    """Read the content. One byte past the limit is enough to refuse the content."""
    source: str | int = 0  # standard input
    if path is not None and path != "-":
        source = path
    with open(source, "rb") as file:
        return file.read(artifacts.MAX_SIZE + 1)


def _get(args: Args, repo: Repository) -> int:
    fetched = artifacts.get(repo, args.name, args.caller(repo))
    if args.file not in (None, "-"):
        Path(args.file).write_bytes(fetched.content)
    elif not args.wants_json:
        sys.stdout.buffer.write(fetched.content)
    if args.wants_json:
        output.emit(fetched)
    return 0


def _list(args: Args, repo: Repository) -> int:
    listing = artifacts.listing(repo, args.name)
    lines = [_line(listed) for listed in listing.artifacts]
    output.report(args, listing, "\n".join(lines) or "No artifacts.")
    return 0


def _line(listed: ListedVersion) -> str:
    marks = []
    if listed.newest:
        marks.append("newest")
    if listed.conflict:
        marks.append("conflict")
    if listed.stale:
        marks.append("stale")
    return (
        f"{listed.name}@{listed.version}  {iso(listed.at)}  {listed.producer}  {', '.join(marks)}"
    )
