"""Write lines of the run log."""

from __future__ import annotations

import json
import os
import re

from loopstate.model.clock import iso
from loopstate.model.runs import Run

HEADER = b"# Run log\n\n## Recent Runs\n\n<!-- Loop appends below this line -->\n"
# Markup in a value must stay text when the log is rendered as Markdown.
_ESCAPES = {ord(mark): f"\\u{ord(mark):04x}" for mark in "<>&`"}


def new_id() -> str:
    return os.urandom(8).hex()


def log_line(run: Run, extra: dict[str, object]) -> str:
    entry = {
        "run_id": iso(run.at),
        "pattern": run.loop,
        "duration_s": round(run.duration or 0),
        "items_found": 0,
        "actions_taken": 0,
        "escalations": 0,
        "tokens_estimate": run.tokens,
        "outcome": run.outcome,
        "id": run.id,
        "reason": run.reason,
        "acting_on": run.targets + run.paths,
        "lease": run.lease,
    }
    optional = {
        "paths": run.paths,
        "slot": run.slot and iso(run.slot),
        "tokens_source": run.token_source,
        "cost_usd": run.cost,
        "error": run.error,
        "blocked_by": run.blocked_by,
        "retry_at": run.retry_at and iso(run.retry_at),
        "replaces": run.replaces,
        "agent_run_id": run.agent_entry_id,
        "claims_changed": run.claims_changed or None,
        "own_pause": run.own_pause or None,
    }
    entry |= {key: value for key, value in optional.items() if value or value == 0} | extra
    return json.dumps(entry, separators=(",", ":")).translate(_ESCAPES).replace("](", "]\\u0028")


def ids_in(data: bytes) -> set[bytes]:
    """The ids of our lines. One that was cut short does not count."""
    return set(re.findall(rb'"id": ?"([0-9a-f]{16})"(?=[^\n]*\}[ \r]*$)', data, re.MULTILINE))


def line_id(line: str) -> bytes:
    return ids_in(line.encode()).pop()


def absent(lines: list[str], paths: list[str]) -> list[str]:
    """The lines whose ids none of the files holds."""
    wanted = {line_id(line): line for line in lines}
    for path in filter(os.path.isfile, paths):
        with open(path, "rb") as file:
            while wanted and (block := file.read(1 << 20) + file.readline()):
                for found in ids_in(block):
                    wanted.pop(found, None)
    return list(wanted.values())


def append(path: str, lines: list[str]) -> None:
    """Add whole lines in one write, or add nothing."""
    while lines:
        with open(path, "a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            tail = os.pread(file.fileno(), 4096, max(0, size - 4096))
            ending = b"\r\n" if b"\r\n" in tail else b"\n"
            lead = b"" if tail.endswith((b"\n", b"\r")) else ending if tail else HEADER
            if tail.rstrip(b" \r\n").endswith(b"|") and not tail.endswith(ending * 2):
                lead += ending  # or Markdown would take the line for a row of the table above
            data = lead + b"".join(line.encode() + ending for line in lines)
            if (written := file.write(data)) < len(data):
                file.truncate(file.tell() - written)
                raise OSError(28, "No space left on device", path)
            os.fsync(file.fileno())
            # If an editor or a checkout has replaced the file meanwhile, we wrote to the old one.
            if os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(file.fileno())):
                return
        lines = absent(lines, [path])
