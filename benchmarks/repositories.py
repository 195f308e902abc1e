"""Generated repositories. The seed decides their names, claims and logs."""

import json
import random
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

WORDS = ("auth", "cart", "search", "billing", "export", "login", "theme", "queue", "cache", "mail")
OUTCOMES = ("no-op",) * 6 + ("report-only", "fix-proposed", "success", "escalated")
DENYLIST = [".env", ".env.*", "**/secrets/**", "**/credentials/**", "*.pem", "payments/"]
FIVE = ("ci-sweeper", "pr-babysitter", "dependency-sweeper", "post-merge-cleanup", "daily-triage")
CADENCES = ("10m", "15m", "1h", "6h")
ENTRIES_A_DAY = 250


@dataclass
class Workshop:
    """Where one benchmark run makes its repositories."""

    folder: Path
    seed: int

    def repository(self, name: str, **shape: Any) -> Path:
        return make(self.folder / name, self.seed, **shape)


def git(root: Path, *args: str | Path) -> None:
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
    subprocess.run(["git", "-C", root, *identity, *args], check=True, capture_output=True)


def make(
    root: Path,
    seed: int,
    loops: int = 5,
    log_lines: int = 0,
    log_days: float | None = None,
    files: int = 0,
    front: str = "",
) -> Path:
    """`front` is further front matter for LOOP.md."""
    chance = random.Random(seed)
    names = list(FIVE)
    for number in range(loops - len(FIVE)):
        names.append(f"{chance.choice(WORDS)}-watch-{number}")
    root.mkdir(parents=True)
    _write_policy(root, chance, names, front)
    _write_state_files(root, chance, names)
    _write_npm_tools_files(root)
    _write_log(root, chance, names, log_lines, log_days or log_lines / ENTRIES_A_DAY)
    for number in range(files):
        folder = root / "src" / f"p{number // 1000}" / f"m{number // 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"f{number}.py").touch()
    git(root, "init", "-qb", "main")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Start")
    return root


def _write_policy(root: Path, chance: random.Random, names: list[str], front: str) -> None:
    """Caps are high, so that every timed decision is a grant."""
    rows = "".join(f"| {name} | {chance.choice(CADENCES)} | L2 |\n" for name in names)
    denied = "".join(f"- `{glob}`\n" for glob in DENYLIST)
    (root / "LOOP.md").write_text(
        f"---\ntimezone: Europe/Berlin\n{front}---\n# Loops\n\n"
        "| Loop | Cadence | Level |\n|---|---|---|\n"
        f"{rows}\nPriority: {' → '.join(FIVE)}\n\n## Denylist\n\n{denied}"
    )
    header = "| Loop | Max runs/day | Max tokens/day |\n|---|---|---|\n"
    caps = "".join(f"| {name} | 1000000 | 900B |\n" for name in names)
    (root / "loop-budget.md").write_text(f"# Budget\n\n{header}{caps}")


def _write_state_files(root: Path, chance: random.Random, names: list[str]) -> None:
    (root / "STATE.md").write_text("# Loop state\n\nLast run: never\n\n## Human Inbox\n")
    for index, name in enumerate(names):
        text = f"# {name} state\n\nLast run: never\n\n## Watched PRs\n\n"
        for number in range(1, chance.randint(3, 9)):
            branch = f"fix/{chance.choice(WORDS)}-{index}-{number}"
            text += f"- #{100 * index + number} ({branch})\n  Checks: passing\n"
        (root / f"{name}-state.md").write_text(text)


def _write_npm_tools_files(root: Path) -> None:
    (root / "gate.yaml").write_text(f"version: 1\ndenylist: {json.dumps(DENYLIST)}\n")
    (root / "loop-ledger.json").write_text('{"goal":"g","pattern":"ci-sweeper","attempts":[]}')


def _write_log(
    root: Path, chance: random.Random, names: list[str], lines: int, days: float
) -> None:
    """The entries are evenly spaced, and end an hour ago."""
    end = time.time() - 3600
    with (root / "loop-run-log.md").open("w") as log:
        log.write("# Run log\n\n## Recent Runs\n\n<!-- Loop appends below this line -->\n")
        for number in range(lines):
            age = days * 86400 * (1 - number / lines)
            entry = {
                "run_id": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(end - age)),
                "pattern": chance.choice(names),
                "duration_s": chance.randint(1, 20),
                "items_found": chance.randint(0, 9),
                "actions_taken": chance.randint(0, 2),
                "escalations": 0,
                "tokens_estimate": chance.randint(2000, 90000),
                "outcome": chance.choice(OUTCOMES),
            }
            log.write(json.dumps(entry, separators=(",", ":")) + "\n")
