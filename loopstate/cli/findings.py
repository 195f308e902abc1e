"""Findings as annotated source, GitHub annotations and SARIF."""

from __future__ import annotations

from collections.abc import Callable
from urllib.parse import quote

from loopstate import __version__
from loopstate.lint.findings import Finding
from loopstate.lint.registry import NAMES, rules
from loopstate.model.places import Place
from loopstate.model.terms import Severity
from loopstate.model.wording import one_line, plural, printable


def fails(found: list[Finding], strict: bool) -> bool:
    return any(f.severity == Severity.ERROR or (strict and not f.timely) for f in found)


def show(found: list[Finding], source: Callable[[Place], str]) -> None:
    from loopstate.cli.terminal import console, text

    page = text("")
    for finding in found:
        page.append(text(f"{finding.severity}[{finding.rule}]", str(finding.severity)))
        page.append(text(f": {one_line(finding.message)}\n", "bold"))
        for place, label in ((finding.place, ""), *finding.related):
            page.append(text(f"  --> {one_line(str(place))}{label and ': ' + label}\n", "dim"))
            if line := one_line(source(place), 110):
                page.append(text(f"{place.line:>5} | ", "dim")).append(text(line + "\n"))
        page.append("\n")
    errors, fixable = (
        sum(f.severity == Severity.ERROR for f in found),
        sum(f.fix is not None for f in found),
    )
    summary = f"{plural(errors, 'error')}, {plural(len(found) - errors, 'warning')}."
    summary += (
        f" `lint --fix` repairs {fixable}." * bool(fixable)
        + " `loopstate rules NAME` explains a rule."
    )
    console().print(page.append(summary if found else "No findings."), soft_wrap=True)


def annotation(finding: Finding, prefix: str) -> str:
    def data(value: str) -> str:
        return printable(value.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))

    def prop(value: str) -> str:
        return data(value).replace(":", "%3A").replace(",", "%2C")

    where = f"file={prop(prefix + finding.place.path)},line={finding.place.line}"
    return f"::{finding.severity} {where},title={prop(finding.rule)}::{data(finding.message)}"


def sarif(found: list[Finding], prefix: str) -> dict[str, object]:
    def location(place: Place) -> dict[str, object]:
        artifact = {"uri": quote(prefix + place.path, errors="surrogateescape")}
        return {
            "physicalLocation": {"artifactLocation": artifact, "region": {"startLine": place.line}}
        }

    described = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.reason},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in rules()
    ]
    results = [
        {
            "ruleId": finding.rule,
            "ruleIndex": NAMES.index(finding.rule),
            "level": finding.severity,
            "message": {"text": finding.message},
            "locations": [location(finding.place)],
            "relatedLocations": [
                {**location(p), "message": {"text": label}} for p, label in finding.related
            ],
        }
        for finding in found
    ]
    driver = {"name": "loopstate", "version": __version__, "rules": described}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {
        "$schema": schema,
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "results": results}],
    }
