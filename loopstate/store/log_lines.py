"""Our own lines of the run log: how one is spelled, and how it is known again."""

from __future__ import annotations

import json
import os
import re

from loopstate.model.clock import iso, iso_or_none
from loopstate.model.runs import Run
from loopstate.model.secrets import scrubbed_json

HEADER = b"# Run log\n\n## Recent Runs\n\n<!-- Loop appends below this line -->\n"
# Markup in a value must stay text when the log is rendered as Markdown.
_ESCAPES = {ord(mark): f"\\u{ord(mark):04x}" for mark in "<>&`"}
_ID_OF_A_WHOLE_LINE = rb'"id": ?"([0-9a-f]{16})"(?=[^\n]*\}[ \r]*$)'


def new_id() -> str:
    return os.urandom(8).hex()


def log_line(run: Run, extra: dict[str, object]) -> str:
    entry: dict[str, object] = {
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
        "paths": run.paths or None,
        "slot": iso_or_none(run.slot),
        "tokens_source": run.token_source or None,
        "cost_usd": run.cost,
        "error": run.error or None,
        "error_kind": run.error_kind or None,
        "blocked_by": run.blocked_by or None,
        "retry_at": iso_or_none(run.retry_at),
        "replaces": run.replaces or None,
        "agent_run_id": run.agent_entry_id or None,
        "claims_changed": run.claims_changed or None,
        "own_pause": run.own_pause or None,
        "cause": run.cause,
        "agent": run.agent or None,
        "changed": run.changed,
        "denied": run.denied or None,
        "try": run.is_try or None,
    }
    entry |= {key: value for key, value in optional.items() if value is not None}
    text = scrubbed_json(json.dumps(entry | extra, separators=(",", ":")))
    return text.translate(_ESCAPES).replace("](", "]\\u0028")


def stand_in_for(run: Run, extra: dict[str, object]) -> str:
    """Spell a line for a run that only its agent has logged.

    It is written only if that entry is lost.
    """
    return log_line(run, extra | {"stands_in": True})


def is_stand_in(line: str) -> bool:
    return line.endswith('"stands_in":true}')


def ids_in(data: bytes) -> list[bytes]:
    """List the ids of our lines, in order. A line that was cut short does not count."""
    return re.findall(_ID_OF_A_WHOLE_LINE, data, re.MULTILINE)


def line_id(line: str) -> bytes:
    return ids_in(line.encode())[0]


def without_doubles(data: bytes, ids: set[bytes] | None = None) -> bytes:
    """Take the repeats of our lines out of a log: of all, or of those with these ids."""
    seen = set()
    kept = []
    for line in data.splitlines(keepends=True):
        found = ids_in(line) if b'"lease"' in line else []
        if len(found) == 1 and (ids is None or found[0] in ids):
            if line.strip() in seen:
                continue
            seen.add(line.strip())
        kept.append(line)
    return b"".join(kept)


def addition(tail: bytes, lines: list[str]) -> bytes:
    """Make the bytes that add whole lines to a log that ends in `tail`, with its line ends."""
    ending = b"\r\n" if b"\r\n" in tail else b"\n"
    lead = b""
    if not tail:
        lead = HEADER
    elif not tail.endswith((b"\n", b"\r")):
        lead = ending
    if tail.rstrip(b" \r\n").endswith(b"|") and not tail.endswith(ending * 2):
        lead += ending  # or Markdown would take the line for a row of the table above
    return lead + b"".join(line.encode(errors="surrogateescape") + ending for line in lines)
