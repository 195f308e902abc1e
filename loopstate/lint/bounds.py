"""What binds each loop, in a few words each."""

from __future__ import annotations

from loopstate.lint.explanation import explain
from loopstate.model.policy import Loop, Policy
from loopstate.model.record import Record
from loopstate.model.wording import plural
from loopstate.read.values import spelling
from loopstate.repository.files import Repository

_MOST_PATHS = 6


class Bounds(Record):
    loops: dict[str, list[str]]
    all_loops: list[str]
    in_doubt: int  # lines
    left_to_the_agent: int

    def lines(self) -> list[str]:
        rows = self.loops | ({"all loops": self.all_loops} if self.all_loops else {})
        width = max(map(len, rows), default=0)
        lines = [f"  {name:<{width}}  {'; '.join(words)}" for name, words in rows.items()]
        counts = f"{plural(self.in_doubt, 'line')} in doubt, "
        counts += f"{self.left_to_the_agent:,} left to the agent."
        if self.in_doubt or self.left_to_the_agent:
            counts += " `loopstate explain` shows them."
        return ["What binds each loop:", *lines, counts] if lines else [counts]


def bounds(repo: Repository) -> Bounds:
    policy = repo.policy
    explanation = explain(repo)
    shared = [f"{cap} together" for cap in policy.shared_caps if not cap.is_a_sum]
    denied = list(dict.fromkeys(rule.text for rule in policy.denylist if not rule.negated))
    if denied:
        shared.append(f"never {_some(denied)}")
    if policy.gate_max_files is not None and policy.gate_max_files != policy.max_files:
        shared.append(f"{plural(policy.gate_max_files, 'file')} a change, with its notes")
    return Bounds(
        {loop.id: _of_loop(policy, loop) for loop in policy.by_priority()},
        shared,
        len({(doubt.path, doubt.line) for doubt in explanation.doubts}),
        len(explanation.unenforced),
    )


def _of_loop(policy: Policy, loop: Loop) -> list[str]:
    if not loop.enabled:
        return ["off"]
    words = ["only reports" if loop.only_reports else str(loop.level or "may change files")]
    if loop.cadence:
        words.append(spelling.cadence(loop.cadence, loop.cadence_text))
    if loop.active_hours:
        words.append(spelling.window(loop.active_hours))
    words += map(str, loop.caps)
    if not (loop.caps or any(not cap.is_a_sum for cap in policy.shared_caps)):
        words.append("no cap")
    if "timeout" in loop.places and loop.timeout:
        words.append(f"{spelling.duration(loop.timeout)} a run")
    if loop.only_reports:
        return words
    setter = policy.setter_of("may_edit", loop)
    if "may_edit" in setter.places:
        words.append(f"edits only {_some(setter.may_edit) or 'its notes'}")
    most_files = policy.setter_of("max_files", loop).max_files
    if most_files is not None:
        words.append(f"{plural(most_files, 'file')} a change")
    return words


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - _MOST_PATHS:,} more" if len(paths) > _MOST_PATHS else ""
    return ", ".join(paths[:_MOST_PATHS]) + more
