"""The scripted agent of the week of fixes. As a program, it stands in for `claude`."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

LOCK_FILE = "package-lock.json"


def choose(pieces: list[str], proposed: list[str], rejected: list[str]) -> tuple[str, int] | None:
    """Take the oldest piece that it does not know to be proposed, in a way not yet rejected."""
    for piece in pieces:
        if piece not in proposed:
            return piece, Counter(rejected)[piece]
    return None


def _commit(piece: str, way: int) -> None:
    if piece.startswith("dependency"):
        lock = json.loads(Path(LOCK_FILE).read_text())
        lock["packages"][f"node_modules/{piece}"]["version"] = f"1.0.{way + 1}"
        Path(LOCK_FILE).write_text(json.dumps(lock, indent=2))
    else:
        Path(piece).write_text(f"way {way}\n")
    subprocess.run(["git", "add", LOCK_FILE if piece.startswith("dependency") else piece])
    subprocess.run(["git", "commit", "-qm", f"{piece} {way}"], check=True)


def main() -> None:
    loop = os.environ["LOOPSTATE_LOOP"]
    seen = json.loads((Path.home() / "seen.json").read_text())[loop]
    for line in " ".join(sys.argv).splitlines():
        if line.startswith('- {"id"'):  # from loopstate's briefing
            fix = json.loads(line[2:])
            seen["rejected" if fix["reason"] else "proposed"].append(fix["title"].split()[0])
    choice = choose(seen["pieces"], seen["proposed"], seen["rejected"])
    if os.environ["LOOPSTATE_MODE"] != "act":  # for want of budget
        choice = None
    if choice:
        _commit(*choice)
    with (Path.home() / "starts").open("a") as starts:
        print(json.dumps([loop, choice]), file=starts)
    usage = {"inputTokens": seen["fix_tokens" if choice else "idle_tokens"], "outputTokens": 0}
    cost = usage["inputTokens"] * 5 / 1e6
    result = {"type": "result", "is_error": False, "total_cost_usd": cost, "session_id": "s"}
    print(json.dumps(result | {"modelUsage": {"claude": usage | {"costUSD": cost}}}))


if __name__ == "__main__":
    main()
