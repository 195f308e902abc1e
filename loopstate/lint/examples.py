"""Shorthand for the files of the rules' examples."""

from __future__ import annotations

from loopstate.model.names import BUDGET_FILE, LOG_FILE


def budget(*rows: str) -> dict[str, str]:
    header = ("Loop | Max runs/day | Max tokens/day", "--- | --- | ---")
    return {BUDGET_FILE: "".join(f"| {row} |\n" for row in (*header, *rows))}


def log(*times: str, day: int = 9, loop: str = "ci-sweeper", tokens: int = 5000) -> dict[str, str]:
    entry = '{"run_id":"2026-06-%02dT%s:00Z","pattern":"%s","tokens_estimate":%d}\n'
    return {LOG_FILE: "".join(entry % (day, time, loop, tokens) for time in times)}


def workflow(cron: str, command: str) -> dict[str, str]:
    text = (
        f'on:\n  schedule:\n    - cron: "{cron}"\n'
        f"jobs:\n  sweep:\n    steps:\n      - run: {command}\n"
    )
    return {".github/workflows/ci-sweeper.yml": text}
