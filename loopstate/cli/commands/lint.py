"""Find what is wrong in the loop files.

It reads all of them, since most faults lie between files. Naming files limits
what is reported.
"""

from __future__ import annotations

import os

from loopstate.cli import findings, output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.lint import linter
from loopstate.lint.findings import Finding
from loopstate.model.errors import LoopstateError
from loopstate.model.wording import plural, printable
from loopstate.repository import views
from loopstate.repository.files import Repository

EXAMPLE = "loopstate lint --strict\nloopstate lint --fix --diff"
FORMATS = ("github", "sarif")


def add_arguments(parser: Parser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="report only on these")
    parser.flag("--strict", help="fail on warnings too, unless they depend on the clock")
    parser.flag("--fix", help="make the safe repairs")
    parser.flag("--diff", help="show the repairs, and change nothing")


def run(args: Args) -> int:
    files = [
        os.path.join(args.root, f) if args.root and not os.path.exists(f) else f for f in args.files
    ]
    if missing := [file for file in files if not os.path.exists(file)]:
        raise LoopstateError(f"{missing[0]}: no such file")
    files = [
        os.path.join(
            os.path.realpath(os.path.dirname(os.path.abspath(f))),
            os.path.basename(os.path.abspath(f)),
        )
        for f in files
    ]
    start = (
        files[0]
        if files and os.path.isdir(files[0])
        else os.path.dirname(files[0])
        if files
        else None
    )
    repo = args.repository(own_worktree=True, start=start)
    found = _findings(repo, files)
    if args.diff:
        patch = linter.diff(repo, found)
        output.emit({"diff": patch}) if args.wants_json else print(printable(patch), end="")
        return int(findings.fails(found, args.strict))
    if args.fix and (count := sum(finding.fix is not None for finding in found)):
        linter.fix(repo, found)
        output.note(f"made {plural(count, 'repair')}")
        found = _findings(repo := repo.fresh(), files)
    prefix = repo.site.prefix and repo.site.prefix + "/"
    if args.wants_json:
        output.emit({"findings": [finding.as_json() for finding in found]})
    elif args.format == "sarif":
        output.emit(findings.sarif(found, prefix))
    elif args.format == "github":
        for finding in found:
            output.say(findings.annotation(finding, prefix))
    else:
        findings.show(found, linter.source_lines(repo))
    return int(findings.fails(found, args.strict))


def _findings(repo: Repository, files: list[str]) -> list[Finding]:
    found = linter.findings(repo, views.files_only(repo))
    names = {os.path.relpath(file, repo.site.root) for file in files if not os.path.isdir(file)}
    for name in names - {
        *repo.reader.paths,
        *repo.policy.linked_files,
        *(f.place.path for f in found),
    }:
        repo.warnings.append(f"{name} is not a live loop file, so it was not read")
    if len(names) < len(set(files)) or not files:
        return found
    return [f for f in found if names & {f.place.path, *(place.path for place, _ in f.related)}]
