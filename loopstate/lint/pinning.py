"""The front matter that fixes what was read, so that no rewording of the prose can change it."""

from __future__ import annotations

import re
from typing import Any

from loopstate.lint.explanation import spelled
from loopstate.model.names import GATE_FILE, POLICY_FILE, is_policy_file
from loopstate.model.policy import Loop, Policy
from loopstate.model.wording import one_line
from loopstate.read.concept import Concept
from loopstate.read.policy.front_matter import setting_name
from loopstate.read.registry import LOOP_SETTINGS, SETTINGS
from loopstate.read.syntax import yaml_tree
from loopstate.read.syntax.document import Document
from loopstate.repository.files import Repository

_NO_LIMIT = {"active_hours": "always"}  # for the other settings, `none`


def front_matter(repo: Repository) -> str:
    """Write the front matter that states what was read.

    It keeps every setting of the present front matter, and is meant to replace it.
    """
    policy = repo.policy
    repo.require_files()
    if any(problem.blocks for problem in policy.problems):
        repo.project.require_sound()
    path = repo.reader.spelled(POLICY_FILE)
    document = Document(path, repo.reader.working.read(path) or b"")
    present = _by_setting(document, document.front)
    present.pop("loops", None)
    present_loops = {}
    for name, node in document.front.get("loops", yaml_tree.Node(1, {})).mapping.items():
        present_loops[policy.resolve(name)] = _by_setting(document, node.mapping)
    settings = present | _stated(policy, SETTINGS, present)
    denylist = _denylist(policy)
    if denylist:
        settings["denylist"] = denylist
    loops = {id: _loop(loop, present_loops.get(id, {})) for id, loop in policy.loops.items()}
    for id, loop in policy.loops.items():
        if policy.active_hours and not loop.active_hours:  # only the prose exempts it
            loops[id]["active_hours"] = _NO_LIMIT["active_hours"]
    if loops:
        settings["loops"] = loops
    if not settings:
        return ""
    return f"---\n{yaml_tree.dump(settings)}{_remarks(repo)}---"


def _by_setting(document: Document, nodes: dict[str, yaml_tree.Node]) -> dict[str, Any]:
    known = SETTINGS.keys() | LOOP_SETTINGS.keys() | {"loops"}
    found = {}
    for key, node in nodes.items():
        name = setting_name(document, key)
        if name not in known:
            name = key  # another tool's
        found[name] = _plain(node)
    return found


def _plain(node: yaml_tree.Node) -> object:
    if isinstance(node.value, list):
        return [_plain(item) for item in node.value]
    if isinstance(node.value, dict):
        return {key: _plain(item) for key, item in node.value.items()}
    # Our reader types nothing, and without this these would come back in quotes.
    if node.value in ("true", "false"):
        return node.value == "true"
    is_a_number = re.fullmatch(r"[1-9][0-9]{0,14}|0", node.value)
    if is_a_number:
        return int(node.value)
    return node.value


def _stated(
    record: Policy | Loop, concepts: dict[str, Concept], present: dict[str, Any]
) -> dict[str, object]:
    found = {}
    for key in concepts:
        # These may be spelled better, or in full, than they are now.
        is_kept = key in present and key not in ("cadence", "priority", "aliases")
        if key in record.places and not is_kept:
            value = spelled(record, key)
            if value is None:
                value = _NO_LIMIT.get(key, "none")
            found[key] = value
    return found


def _loop(loop: Loop, present: dict[str, Any]) -> dict[str, object]:
    name = {}
    if loop.name != loop.id:
        name = {"name": loop.name}
    return name | present | _stated(loop, LOOP_SETTINGS, present)


def _denylist(policy: Policy) -> list[str]:
    """List the denied paths to pin.

    Those whose meaning depends on the file that they stand in are left out.
    """
    with_exceptions = {rule.place.path for rule in policy.denylist if rule.negated}
    entries = []
    for rule in policy.denylist:
        path = rule.place.path
        if path.lower() == GATE_FILE and rule.text.startswith("!"):
            continue  # in front matter it would be an exception
        is_at_root = is_policy_file(path) and "/" not in path
        is_own = path.lower() == POLICY_FILE.lower()
        can_move = (is_at_root or path in policy.linked_files) and not with_exceptions
        if is_own or can_move:
            entries.append(rule.text)
    return list(dict.fromkeys(entries))


def _remarks(repo: Repository) -> str:
    """Write a comment for each doubt, so that nobody pins a guess without knowing."""
    lines = []
    for doubt in repo.project.doubts:
        if doubt.key in SETTINGS or doubt.key in LOOP_SETTINGS:
            lines.append(f"# Check {doubt.key}: {one_line(f'{doubt.place}: {doubt.message}')}\n")
        else:
            repo.warnings.append(f"only an edit can settle {doubt.place}: {doubt.message}")
    return "".join(dict.fromkeys(lines))
