"""Generated repositories. The seed decides their names, claims and logs."""

import json
import random
import subprocess
import time
from pathlib import Path

WORDS = ("auth", "cart", "search", "billing", "export", "login", "theme", "queue", "cache", "mail")
OUTCOMES = ("no-op",) * 6 + ("report-only", "fix-proposed", "success", "escalated")
DENYLIST = [".env", ".env.*", "**/secrets/**", "**/credentials/**", "*.pem", "payments/"]
FIVE = ("ci-sweeper", "pr-babysitter", "dependency-sweeper", "post-merge-cleanup", "daily-triage")


def git(root, *args):
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
    subprocess.run(["git", "-C", root, *identity, *args], check=True, capture_output=True)


def make(root: Path, seed, loops=5, log_lines=0, log_days=None, files=0, front=""):
    """Caps are high, so that every timed decision is a grant."""
    rng = random.Random(seed)
    names = [*FIVE, *(f"{rng.choice(WORDS)}-watch-{n}" for n in range(loops - 5))]
    root.mkdir(parents=True)
    rows = "".join(
        f"| {name} | {rng.choice(('10m', '15m', '1h', '6h'))} | L2 |\n" for name in names
    )
    denied = "".join(f"- `{glob}`\n" for glob in DENYLIST)
    (root / "LOOP.md").write_text(
        f"---\ntimezone: Europe/Berlin\n{front}---\n# Loops\n\n"
        "| Loop | Cadence | Level |\n|---|---|---|\n"
        f"{rows}\nPriority: {' → '.join(FIVE)}\n\n## Denylist\n\n{denied}"
    )
    caps = "".join(f"| {name} | 1000000 | 900B |\n" for name in names)
    header = "| Loop | Max runs/day | Max tokens/day |\n|---|---|---|\n"
    (root / "loop-budget.md").write_text(f"# Budget\n\n{header}{caps}")
    (root / "STATE.md").write_text("# Loop state\n\nLast run: never\n\n## Human Inbox\n")
    for index, name in enumerate(names):
        pulls = "".join(
            f"- #{100 * index + n} (fix/{rng.choice(WORDS)}-{index}-{n})\n  Checks: passing\n"
            for n in range(1, rng.randint(3, 9))
        )
        text = f"# {name} state\n\nLast run: never\n\n## Watched PRs\n\n{pulls}"
        (root / f"{name}-state.md").write_text(text)
    (root / "gate.yaml").write_text(f"version: 1\ndenylist: {json.dumps(DENYLIST)}\n")
    (root / "loop-ledger.json").write_text('{"goal":"g","pattern":"ci-sweeper","attempts":[]}')
    _log(root / "loop-run-log.md", rng, names, log_lines, log_days or log_lines / 250)
    for n in range(files):
        folder = root / "src" / f"p{n // 1000}" / f"m{n // 20}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"f{n}.py").touch()
    git(root, "init", "-qb", "main")
    git(root, "add", "-A")
    git(root, "commit", "-qm", "Start")
    return root


def _log(path, rng, names, lines, days):
    end = time.time() - 3600
    with path.open("w") as log:
        log.write("# Run log\n\n## Recent Runs\n\n<!-- Loop appends below this line -->\n")
        for n in range(lines):
            at = time.gmtime(end - days * 86400 * (1 - n / lines))
            entry = {
                "run_id": time.strftime("%Y-%m-%dT%H:%M:%SZ", at),
                "pattern": rng.choice(names),
                "duration_s": rng.randint(1, 20),
                "items_found": rng.randint(0, 9),
                "actions_taken": rng.randint(0, 2),
                "escalations": 0,
                "tokens_estimate": rng.randint(2000, 90000),
                "outcome": rng.choice(OUTCOMES),
            }
            log.write(json.dumps(entry, separators=(",", ":")) + "\n")
