"""Put, get or list versioned evidence.

A put names the version that it replaces. If that is no longer the newest,
both are kept for a person to settle, and it exits 2.
"""

from __future__ import annotations

import sys
from base64 import b64encode
from pathlib import Path

from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.model.artifacts import Version, stale_versions
from loopstate.model.clock import iso
from loopstate.model.errors import LoopstateError
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.work import artifacts

EXAMPLE = (
    "loopstate artifact put report report.json --input scan@77b01e4a\n"
    "loopstate artifact get report@5d20c8aa"
)


def add_arguments(parser: Parser) -> None:
    parser.add_argument("action", choices=("put", "get", "list"), help="what to do")
    parser.add_argument("name", nargs="?", metavar="NAME", help="for get, NAME@VERSION")
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="to read or write (default: standard input or output)",
    )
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
    if args.action != "list" and not args.name:
        raise LoopstateError(f"name the artifact to {args.action}")
    return {"put": _put, "get": _get, "list": _list}[args.action](args, repo)


def _json(name: str, version: Version) -> dict[str, object]:
    return {
        "name": name,
        "version": version.id,
        "sha256": version.sha256,
        "size": version.size,
        "producer": version.producer,
        "at": iso(version.at),
        "replaces": version.replaces,
        "inputs": [str(source) for source in version.inputs],
    }


def _put(args: Args, repo: Repository) -> int:
    with open(0 if args.file in (None, "-") else args.file, "rb") as file:
        content = file.read(artifacts.MAX_SIZE + 1)
    version, rivals = artifacts.put(
        repo, args.caller(repo), args.name, content, args.replaces, args.input
    )
    if args.wants_json:
        output.emit(_json(args.name, version) | {"conflicts_with": [rival.id for rival in rivals]})
    else:
        output.say(f"{args.name}@{version.id}")
    if rivals:
        others = ", ".join(f"{rival.id} by {rival.producer}" for rival in rivals)
        output.note(f"this does not replace {others}. All are kept, for a person to settle.")
    return 2 if rivals else 0


def _get(args: Args, repo: Repository) -> int:
    name, _, id = args.name.partition("@")
    (version, content), stale = views.look(
        repo, lambda t: (artifacts.get(t, name, id), stale_versions(artifacts.load_all(t)))
    )
    if is_stale := f"{name}@{version.id}" in stale:
        repo.warnings.append(f"{name}@{version.id} is stale: one of its inputs has a newer version")
    if args.file not in (None, "-"):
        Path(args.file).write_bytes(content)
    elif args.format != "json":
        sys.stdout.buffer.write(content)
    if args.wants_json:
        output.emit(
            _json(name, version) | {"stale": is_stale, "base64": b64encode(content).decode()}
        )
    return 0


def _list(args: Args, repo: Repository) -> int:
    everything = views.look(repo, artifacts.load_all)
    stale, rows, lines = stale_versions(everything), [], []
    for artifact in (each for each in everything if args.name in (None, each.name)):
        heads = artifact.heads
        for version in artifact.versions if args.name else heads:
            newest = version in heads
            flags = {
                "newest": newest,
                "conflict": newest and len(heads) > 1,
                "stale": f"{artifact.name}@{version.id}" in stale,
            }
            rows.append(_json(artifact.name, version) | flags)
            marks = ", ".join(flag for flag, on in flags.items() if on)
            lines.append(
                "  ".join(
                    (f"{artifact.name}@{version.id}", iso(version.at), version.producer, marks)
                )
            )
    output.emit({"artifacts": rows}) if args.wants_json else output.say(
        "\n".join(lines) or "No artifacts."
    )
    return 0
