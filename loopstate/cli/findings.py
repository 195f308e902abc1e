"""Findings as annotated source, GitHub annotations and SARIF."""

from __future__ import annotations

from collections.abc import Callable

from loopstate.cli.colours import BOLD, DIM, RED, YELLOW, say_styled, styled
from loopstate.lint.findings import Finding, Related
from loopstate.lint.registry import NAMES, rules
from loopstate.model.places import Place
from loopstate.model.terms import Severity
from loopstate.model.wording import one_line, plural, printable
from loopstate.version import __version__

_MOST_RELATED = 5
_SOURCE_WIDTH = 110


def fails(found: list[Finding], strict: bool) -> bool:
    return any(each.severity == Severity.ERROR or (strict and not each.timely) for each in found)


def show(found: list[Finding], source: Callable[[Place], str]) -> None:
    lines = []
    for finding in found:
        colour = YELLOW
        if finding.severity == Severity.ERROR:
            colour = RED
        title = styled(f"{finding.severity}[{finding.rule}]", colour)
        lines.append(title + styled(f": {one_line(finding.message)}", BOLD))
        for each in (Related(finding.place, ""), *finding.related[:_MOST_RELATED]):
            lines += _excerpt(each, source(each.place))
        unshown = len(finding.related) - _MOST_RELATED
        if unshown > 0:
            lines.append(styled(f"  … and {unshown:,} more; --json has all", DIM))
        lines.append("")
    say_styled([*lines, _summary(found)])


def _excerpt(related: Related, source: str) -> list[str]:
    pointer = f"  --> {related.place}"
    if related.message:
        pointer += f": {related.message}"
    lines = [styled("  " + one_line(pointer), DIM)]
    if source.strip():
        lines.append(styled(f"{related.place.line:>5} | ", DIM) + one_line(source, _SOURCE_WIDTH))
    return lines


def _summary(found: list[Finding]) -> str:
    if not found:
        return "No findings."
    errors = len([each for each in found if each.severity == Severity.ERROR])
    fixable = len([each for each in found if each.fix])
    summary = f"{plural(errors, 'error')}, {plural(len(found) - errors, 'warning')}."
    if fixable:
        summary += f" `lint --fix` repairs {fixable}."
    return summary + " `loopstate rules NAME` explains a rule."


def annotation(finding: Finding, prefix: str) -> str:
    where = f"file={_property(prefix + finding.place.path)},line={finding.place.line}"
    title = _property(finding.rule)
    return f"::{finding.severity} {where},title={title}::{_escaped(finding.message)}"


def _escaped(value: str) -> str:
    return printable(value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(value: str) -> str:
    return _escaped(value).replace(":", "%3A").replace(",", "%2C")


def sarif(found: list[Finding], prefix: str) -> dict[str, object]:
    described = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.reason},
            "help": {"text": f"{rule.reason} `loopstate rules {rule.name}` shows an example."},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in rules()
    ]
    driver = {"name": "loopstate", "version": __version__, "rules": described}
    results = [_result(finding, prefix) for finding in found]
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }


def _result(finding: Finding, prefix: str) -> dict[str, object]:
    related = [
        _location(each.place, prefix) | {"message": {"text": each.message}}
        for each in finding.related
    ]
    return {
        "ruleId": finding.rule,
        "ruleIndex": NAMES.index(finding.rule),
        "level": finding.severity,
        "message": {"text": finding.message},
        "locations": [_location(finding.place, prefix)],
        "relatedLocations": related,
    }


def _location(place: Place, prefix: str) -> dict[str, object]:
    from urllib.parse import quote

    artifact = {"uri": quote(prefix + place.path, errors="surrogateescape")}
    return {"physicalLocation": {"artifactLocation": artifact, "region": {"startLine": place.line}}}
