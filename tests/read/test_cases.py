"""Small sets of loop files, with what a careful reader makes of each. They are model-labelled.

fixtures/reading/kinds.yaml describes their form.
"""

import json
import shlex

import pytest
import yaml
from harness import FIXTURES

from loopstate.cli.main import main

WEEDER = "# Loops\n\n| Loop | Cadence | Level |\n|---|---|---|\n| Weeder | 1d | L2 |\n"
BACKGROUND_RULES = {"no-cap", "same-minute"}
CASES = [
    pytest.param(case, id=f"{path.stem}: {case['name']}")
    for path in sorted((FIXTURES / "reading").glob("*.yaml"))
    for case in yaml.load(path.read_text(), yaml.CSafeLoader)
]


class Answers:
    def __init__(self, root, capsys):
        self.root, self.capsys = root, capsys
        self.status = self.ask("status")
        self.loops = {loop["id"]: loop for loop in self.status["loops"] if loop["declared"]}
        findings = self.ask("lint")["findings"]
        self.findings = [each for each in findings if each["rule"] not in BACKGROUND_RULES]

    def ask(self, *args):
        main([*args, "--json", "--root", str(self.root), "--now", "2026-06-09T14:00:00Z"])
        out, err = self.capsys.readouterr()
        return json.loads(out) if out else {"reason": err, "violations": [{"reason": err}]}

    def violations(self, path):
        loop = next(iter(self.loops), "weeder")
        return [
            v["reason"] for v in self.ask("guard", "--loop", loop, "--paths", path)["violations"]
        ]

    def got(self, key, wanted):
        """The answer, in the form of what is wanted."""
        match key:
            case "loops":
                return {
                    id: {field: loop[field] for field in wanted.get(id, ())}
                    for id, loop in self.loops.items()
                }
            case "check":
                return {
                    call: self.ask("check", *shlex.split(call), "--dry-run")["reason"]
                    for call in wanted
                }
            case "denied":
                return [path for path in wanted if "denylist" in self.violations(path)]
            case "refused":
                return [path for path in wanted if self.violations(path)]
            case "allowed":
                return [path for path in wanted if not self.violations(path)]
            case "denylist" | "main_ci" | "daily_tokens":
                return self.status[key]
            case "claims":
                return len(self.status["claims"])
            case "runs":
                return self.ask("audit", "--since", "all")["runs"]
            case "inbox":
                items = [item["text"] for item in self.status["inbox"]]
                return [next((text for text in wanted if text in item), item) for item in items]
            case "errors":
                return len([each for each in self.findings if each["severity"] == "error"])
            case "quiet":
                return self.findings or True
        raise ValueError(key)


@pytest.mark.parametrize("case", CASES)
def test_case(case, empty, capsys):
    files = {"LOOP.md": WEEDER} | case["files"]
    for name, text in files.items():
        if text is not None:
            empty.write(name, text)
    if ".gitignore" in files:
        empty.git("init", "-q")
    answers = Answers(empty.root, capsys)
    expected = case["expect"]
    if case.get("or_doubt") in {f"{each['path']}:{each['line']}" for each in answers.findings}:
        stops = {call: why for call, why in expected.get("check", {}).items() if why == "paused"}
        expected = {"check": stops}
    assert {key: answers.got(key, wanted) for key, wanted in expected.items()} == expected
