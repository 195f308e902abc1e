"""claims-state.md: the ledger's live claims, for people and for loops that read every state file.

It is written whole, is kept out of git, and is never read back.
"""

from __future__ import annotations

import re

from loopstate.model.clock import iso
from loopstate.model.ledger import Lease
from loopstate.model.names import CLAIMS_FILE, CLAIMS_HEADER
from loopstate.model.site import Site
from loopstate.model.wording import markdown_text, one_line
from loopstate.system import claims_file_rule, files


def write(site: Site, leases: list[Lease], now: float) -> None:
    """Bring claims-state.md up to date. The file first appears with the first claim."""
    live = [lease for lease in leases if lease.things and lease.live(now)]
    path = site.path(CLAIMS_FILE)
    before = files.read_bytes(path)
    after = _text(live).encode()
    if before == after or (before is None and not live) or not claims_file_rule.is_ours(site):
        return
    if files.is_another_users(site.root):
        return
    claims_file_rule.add(site)
    files.replace(path, after, scratch=site.state_dir)


def _text(leases: list[Lease]) -> str:
    text = f"{CLAIMS_HEADER}\n# Live claims\n"
    if not leases:
        text += "\nNothing is claimed.\n"
    for lease in leases:
        until = iso(lease.expires) if lease.expires else "it unlocks"
        text += (
            f"\n## {markdown_text(lease.holder)}\n\n"
            f"acting_on: {', '.join(map(_code, lease.things))}\n\n"
            f"Under {lease.kind} {lease.number}, from {iso(lease.started)} until {until}.\n"
        )
    return text


def _code(text: str) -> str:
    """Put text in a code span, in which Markdown shows any text as it is."""
    text = one_line(text, limit=2000)
    if "`" not in text:
        return f"`{text}`"
    fence = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{fence} {text} {fence}"
