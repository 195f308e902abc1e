"""Report what the loops did, what it cost, and what needs a person."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator

from loopstate.audit.concerns import RULES
from loopstate.audit.report import COLUMNS, LEGEND, Report
from loopstate.cli import output
from loopstate.cli.arguments import Args
from loopstate.cli.parser import Parser
from loopstate.cli.values import point_in_time
from loopstate.model.errors import LoopstateError
from loopstate.model.terms import Severity
from loopstate.model.wording import one_line, printable
from loopstate.repository.files import Repository

EXAMPLE = "loopstate audit\nloopstate audit --since 7d --format html > audit.html"
FORMATS = ("markdown", "html")
_LARGE_LOG = 1 << 23


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--since", default="24h", metavar="WHEN", help="a duration, a date, or all (default: 24h)"
    )
    parser.add_argument(
        "--fail-on",
        default="",
        metavar="WHAT",
        help="exit 1 on: error, warning (any finding), or kinds of finding with commas between",
    )


def run(args: Args) -> int:
    fatal = {word.strip() for word in args.fail_on.split(",")} - {""}
    if unknown := fatal - {Severity.ERROR, Severity.WARNING, "any", *RULES}:
        raise LoopstateError(
            f"--fail-on does not know {min(unknown)!r}. "
            f"It takes error, warning, {', '.join(RULES)}."
        )
    repo = args.repository()
    repo.require_files()
    since = None if args.since == "all" else point_in_time(args.since, repo, "--since")
    if since and since > repo.clock():
        raise LoopstateError(f"--since {args.since} lies in the future")
    with _progress_bar(repo):
        report = Report(repo, since, marks=args.format == "html")
    if args.wants_json:
        output.emit(report.as_json())
    elif args.format == "text":
        _show(report)
    else:
        from loopstate.audit import pages

        page = pages.html(report) if args.format == "html" else pages.markdown(report) + "\n"
        sys.stdout.buffer.write(printable(page).encode())
    return int(any(fatal & {f.rule, f.severity, Severity.WARNING, "any"} for f in report.findings))


@contextlib.contextmanager
def _progress_bar(repo: Repository) -> Iterator[None]:
    size = os.path.getsize(repo.log.path) if os.path.isfile(repo.log.path) else 0
    if size < _LARGE_LOG or not sys.stderr.isatty():
        yield
        return
    from rich.progress import Progress

    from loopstate.cli import terminal

    with Progress(console=terminal.console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading the log", total=size)
        repo.log.progress = lambda offset: bar.update(task, completed=offset)
        yield


def _show(report: Report) -> None:
    from loopstate.cli import terminal

    out = terminal.console()
    out.print(terminal.text(f"Loop audit, {report.period}", "bold"))
    lines = [f"{f.rule}: {one_line(f.message, 300)} ({f.place})" for f in report.findings]
    terminal.section(out, "Needs a person", lines or ["Nothing."])
    out.print()
    out.print(
        terminal.table(COLUMNS, (row.cells() for row in (*report.rows, report.total)), range(1, 8))
    )
    out.print(terminal.text(LEGEND, "dim"))
    for title, sentences in report.sections().items():
        terminal.section(out, title, sentences)
