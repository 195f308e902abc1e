"""The rule in git's info/exclude that keeps claims-state.md out of every commit and stash."""

from __future__ import annotations

from loopstate.model.names import CLAIMS_FILE, CLAIMS_HEADER
from loopstate.model.site import Site
from loopstate.system import files

_RULE = f"# loopstate's list of live claims\n{CLAIMS_FILE}\n".encode()


def add(site: Site) -> None:
    if not site.git_dir or _RULE in _all_rules(site):
        return

    def with_rule(rules: bytes | None) -> bytes:
        if rules and not rules.endswith(b"\n"):
            rules += b"\n"
        return (rules or b"") + _RULE

    files.make_folder(f"{site.git_dir}/info", inside=site.git_dir)
    files.splice(f"{site.git_dir}/info/exclude", with_rule)


def is_ours(site: Site) -> bool:
    """Say whether we may write claims-state.md.

    We may not if it was the user's own before we came to write one.
    """
    start = files.read_bytes(site.path(CLAIMS_FILE), 200)
    if start is None or CLAIMS_HEADER.encode() in start:
        return True
    return _RULE in _all_rules(site)  # then an agent has merely rewritten ours


def other_rules(site: Site) -> bytes:
    return _all_rules(site).replace(_RULE, b"").strip()


def _all_rules(site: Site) -> bytes:
    if not site.git_dir:
        return b""
    return files.read_bytes(f"{site.git_dir}/info/exclude") or b""
