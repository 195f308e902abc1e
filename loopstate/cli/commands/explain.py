"""Show what was read from the loop files, line by line.

A `=` marks a fact that loopstate goes by. A `?` marks a doubt: a line that it
cannot read with confidence. A `·` marks a rule that is left to the agent.
"""

from __future__ import annotations

import json
import os

from loopstate.cli import output
from loopstate.cli.arguments import Args, locate
from loopstate.cli.colours import BOLD, DIM, GREEN, YELLOW, say_styled, styled
from loopstate.cli.parser import Parser
from loopstate.lint import linter
from loopstate.lint.explanation import Explanation, Fact, explain
from loopstate.model.errors import LoopstateError
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.places import Place
from loopstate.model.wording import one_line, plural
from loopstate.repository.files import Repository
from loopstate.system.files import path_from

EXAMPLE = "loopstate explain\nloopstate explain LOOP.md\nloopstate explain --pin"
_SOURCE_WIDTH = 110
_DOUBT_WIDTH = 2000  # the line and its front matter must come whole


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "file", nargs="?", metavar="FILE", help="show only this file, and all of it"
    )
    parser.flag("--pin", help="print front matter that states the same facts")


def run(args: Args) -> int:
    file = None
    if args.file:
        file = locate(args.file, args.root)
    repo = args.repository(own_worktree=True, start=file and os.path.dirname(file))
    if args.pin:
        return _pin(args, repo)
    explanation = explain(repo)
    for problem in repo.project.damage:
        repo.warn(f"{problem.place}: {problem.message}")
    path = None
    if file:
        path = path_from(repo.site.root, file)
    if path:
        explanation = explanation.of_file(path)
        _require_read(repo, path, explanation)
    if args.wants_json:
        output.emit(explanation)
    else:
        say_styled([*_annotated(repo, explanation, path), _summary(explanation)])
    if repo.project.damage:
        return 1
    return 0


def _pin(args: Args, repo: Repository) -> int:
    from loopstate.lint.pinning import front_matter

    if args.file:
        raise LoopstateError("--pin covers all files together; leave the file's name out")
    text = front_matter(repo)
    if not text:
        raise LoopstateError("nothing was read that could be pinned; `loopstate lint` says why")
    output.report(args, {"front_matter": text + "\n"}, text)
    return 0


def _require_read(repo: Repository, path: str, explanation: Explanation) -> None:
    if path == repo.log.name:
        raise LoopstateError(f"{path} is the run log; `loopstate log` shows what was read from it")
    was_read = path in repo.reader.paths or path in repo.policy.linked_files
    if not (was_read or explanation.facts or explanation.doubts):
        raise LoopstateError(f"{path} is not a live loop file, so it was not read")


def _annotated(repo: Repository, explanation: Explanation, whole_file: str | None) -> list[str]:
    notes: dict[str, dict[int, list[str]]] = {}
    for fact in explanation.facts:
        note = styled(f"= {one_line(_in_words(fact))}", GREEN)
        notes.setdefault(fact.path, {}).setdefault(fact.line, []).append(note)
    for doubt in explanation.doubts:
        message = doubt.message
        if doubt.front_matter and doubt.front_matter not in message:
            message += f". In LOOP.md's front matter, as in `{doubt.front_matter}`"
        note = styled(f"? {one_line(message, _DOUBT_WIDTH)}", YELLOW)
        notes.setdefault(doubt.path, {}).setdefault(doubt.line, []).append(note)
    for place in explanation.unenforced:
        note = styled("· left to the agent", DIM)
        notes.setdefault(place.path, {}).setdefault(place.line, []).append(note)
    if whole_file:
        count = len((repo.reader.working.read(whole_file) or b"").splitlines())
        for number in range(1, count + 1):
            notes.setdefault(whole_file, {}).setdefault(number, [])
    in_doubt = {(doubt.path, doubt.line) for doubt in explanation.doubts}
    source = linter.source_lines(repo)
    lines: list[str] = []
    for path, by_line in notes.items():
        if lines:
            lines.append("")
        lines.append(styled(one_line(path), BOLD))
        for number in sorted(by_line):
            text = source(Place(path, number))
            indent = " " * min(20, len(text) - len(text.lstrip()))
            width = _DOUBT_WIDTH if (path, number) in in_doubt else _SOURCE_WIDTH
            lines.append(styled(f"{number:>5} | ", DIM) + indent + one_line(text, width))
            lines += [f"      {note}" for note in by_line[number]]
    return lines


def _in_words(fact: Fact) -> str:
    if fact.key == "loop":
        return f"the loop {fact.loop}"
    value = fact.value
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = ", ".join(value)
    elif not isinstance(value, str):
        value = json.dumps(value, ensure_ascii=False)
    if fact.loop is None:
        return f"{fact.key}: {value}"
    loop = fact.loop
    if fact.loop == EVERY_LOOP:
        loop = "all loops"
    return f"{loop}: {fact.key} {value}"


def _summary(explanation: Explanation) -> str:
    facts, doubts = len(explanation.facts), len(explanation.doubts)
    left = f", {len(explanation.unenforced):,} left to the agent" if explanation.unenforced else ""
    return f"{plural(facts, 'fact')}, {plural(doubts, 'doubt')}{left}."
