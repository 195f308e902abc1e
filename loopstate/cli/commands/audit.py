"""Report what the loops did, what it cost, and what needs a person."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator

from loopstate.audit import phrases
from loopstate.audit.kinds import FindingKind, kinds_named
from loopstate.audit.report import AuditReport, audit
from loopstate.cli import colours, columns, output
from loopstate.cli.arguments import Args
from loopstate.cli.inbox_text import inbox_section
from loopstate.cli.parser import Parser
from loopstate.cli.values import point_in_time
from loopstate.inbox.listing import NEEDS_A_PERSON
from loopstate.model.errors import LoopstateError
from loopstate.model.terms import Severity
from loopstate.model.wording import printable
from loopstate.repository.files import Repository

EXAMPLE = "loopstate audit\nloopstate audit --since 7d --format html > audit.html"
FORMATS = ("markdown", "html")
_LARGE_LOG = 8 * 2**20  # bytes


def add_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--since", default="24h", metavar="WHEN", help="a duration, a date, or all (default: 24h)"
    )
    parser.add_argument(
        "--fail-on",
        default="",
        metavar="WHAT",
        help="exit 1 on: error, warning (any finding), inbox (any item), or kinds of finding "
        "with commas between",
    )
    parser.all()


def run(args: Args) -> int:
    fatal = _fatal_kinds(args.fail_on)
    if args.all:
        return _of_all(args, fatal)
    repo = args.repository()
    repo.require_files()
    since = _start_of_period(args.since, repo)
    with _progress_bar(repo):
        report = audit(repo, since, wants_timeline=args.format == "html")
    if args.wants_json:
        output.emit(report)
    elif args.format == "text":
        colours.say_styled(_lines(report))
    else:
        _write_page(report, args.format)
    return 1 if _fails(report, fatal) else 0


def _fails(report: AuditReport, fatal: set[FindingKind]) -> bool:
    if FindingKind.INBOX in fatal and report.inbox:  # whatever the items' own kinds
        return True
    return any(finding.rule in fatal for finding in report.findings)


def _of_all(args: Args, fatal: set[FindingKind]) -> int:
    from loopstate.cli import everywhere

    if args.format in FORMATS:
        raise LoopstateError("--all gives text or JSON. A page is about one repository.")

    def audit_of(repo: Repository) -> AuditReport:
        repo.require_files()
        return audit(repo, _start_of_period(args.since, repo), wants_timeline=False)

    answers = everywhere.in_each(args, audit_of)
    code = everywhere.report(args, answers, _lines)
    if fatal and any(isinstance(each, str) or _fails(each, fatal) for each in answers.values()):
        return 1
    return code


def _fatal_kinds(fail_on: str) -> set[FindingKind]:
    fatal: set[FindingKind] = set()
    words = {word.strip() for word in fail_on.split(",")}
    for word in sorted(words - {""}):
        kinds = kinds_named(word)
        if not kinds:
            raise LoopstateError(
                f"--fail-on does not know {word!r}. "
                f"It takes error, warning, {', '.join(FindingKind)}."
            )
        fatal.update(kinds)
    return fatal


def _start_of_period(text: str, repo: Repository) -> float | None:
    if text == "all":
        return None
    since = point_in_time(text, repo, "--since")
    if since > repo.clock():
        raise LoopstateError(f"--since {text} lies in the future")
    return since


@contextlib.contextmanager
def _progress_bar(repo: Repository) -> Iterator[None]:
    size = 0
    if os.path.isfile(repo.log.path):
        size = os.path.getsize(repo.log.path)
    if size < _LARGE_LOG or not sys.stderr.isatty():
        yield
        return
    from rich.progress import Progress

    from loopstate.cli import terminal

    with Progress(console=terminal.console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading the log", total=size)
        repo.log.progress = lambda offset: bar.update(task, completed=offset)
        yield


def _write_page(report: AuditReport, form: str) -> None:
    from loopstate.audit import pages

    writers = {"html": pages.html, "markdown": pages.markdown}
    page = writers[form](report)
    sys.stdout.buffer.write(printable(page).encode())  # a file is UTF-8, whatever the locale


def _lines(report: AuditReport) -> list[str]:
    lines = columns.wrapped(f"Loop audit, {phrases.period(report)}", style=colours.BOLD)
    lines += _remarks(phrases.WENT_WRONG, phrases.remarks(report, Severity.ERROR))
    if report.inbox:
        lines += inbox_section(report.inbox, report.until)
    else:
        lines += columns.section(NEEDS_A_PERSON, [phrases.empty_inbox(report)])
    lines += _remarks(phrases.WORTH_A_LOOK, phrases.remarks(report, Severity.WARNING))
    tables = phrases.tables(report)
    if not tables:
        lines += columns.section("Runs", [phrases.NO_ACTIVITY])
    for table in tables:
        lines += columns.heading(table.title) + columns.table(table.columns, table.rows)
        lines += columns.wrapped(" ".join(table.notes), "  ", "  ", colours.DIM)
    for title, sentences in phrases.sections(report).items():
        lines += columns.section(title, sentences)
    return lines


def _remarks(title: str, remarks: list[phrases.Remark]) -> list[str]:
    return columns.section(title, [f"{remark.kind}: {remark}" for remark in remarks])
