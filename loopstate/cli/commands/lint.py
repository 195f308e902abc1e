"""Find what is wrong in the loop files.

It reads all of them, since most faults lie between files. Naming files limits
what is reported.
"""

from __future__ import annotations

import os

from loopstate.cli import findings, output
from loopstate.cli.arguments import Args, locate
from loopstate.cli.parser import Parser
from loopstate.lint import linter
from loopstate.lint.findings import Finding, ShownFinding
from loopstate.model.wording import plural, printable
from loopstate.repository import views
from loopstate.repository.files import Repository
from loopstate.system.files import path_from

EXAMPLE = "loopstate lint --strict\nloopstate lint --fix --diff"
FORMATS = ("github", "sarif")


def add_arguments(parser: Parser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="report only on these")
    parser.flag("--strict", help="fail on warnings too, unless they depend on the clock")
    parser.flag("--fix", help="make the safe repairs")
    parser.flag("--diff", help="show the repairs, and change nothing")


def run(args: Args) -> int:
    files = [locate(name, args.root) for name in args.files]
    repo = args.repository(own_worktree=True, start=_folder_of_first(files))
    found = _findings(repo, files)
    if args.diff:
        _show_repairs(args, repo, found)
    else:
        if args.fix and _repair(repo, found):
            repo = repo.fresh()
            found = _findings(repo, files)
        _show(args, repo, found)
    if findings.fails(found, args.strict):
        return 1
    return 0


def _folder_of_first(files: list[str]) -> str | None:
    if not files:
        return None
    if os.path.isdir(files[0]):
        return files[0]
    return os.path.dirname(files[0])


def _findings(repo: Repository, files: list[str]) -> list[Finding]:
    found = linter.findings(repo, views.files_only(repo))
    names = {path_from(repo.site.root, file) for file in files if not os.path.isdir(file)}
    read = {*repo.reader.paths, *repo.policy.linked_files}
    read.update(notes.path for notes in repo.project.notes)
    read.update(finding.place.path for finding in found)
    for name in sorted(names - read):
        repo.warnings.append(f"{name} is not a live loop file, so it was not read")
    if not files or any(os.path.isdir(file) for file in files):
        return found
    return [finding for finding in found if not names.isdisjoint(_paths_in(finding))]


def _paths_in(finding: Finding) -> list[str]:
    return [finding.place.path, *(related.place.path for related in finding.related)]


def _show_repairs(args: Args, repo: Repository, found: list[Finding]) -> None:
    from loopstate.lint import linter

    patch = linter.diff(repo, found)
    if args.wants_json:
        output.emit({"diff": patch})
    else:
        print(printable(patch), end="")


def _repair(repo: Repository, found: list[Finding]) -> bool:
    from loopstate.lint import linter

    fixable = [finding for finding in found if finding.fix]
    if fixable:
        linter.fix(repo, fixable)
        output.note(f"made {plural(len(fixable), 'repair')}")
    return bool(fixable)


def _show(args: Args, repo: Repository, found: list[Finding]) -> None:
    prefix = ""
    if repo.site.prefix:
        prefix = f"{repo.site.prefix}/"
    if args.wants_json:
        output.emit({"findings": [ShownFinding.of(finding) for finding in found]})
    elif args.format == "sarif":
        output.emit(findings.sarif(found, prefix))
    elif args.format == "github":
        for finding in found:
            output.say(findings.annotation(finding, prefix))
    else:
        findings.show(found, linter.source_lines(repo))
