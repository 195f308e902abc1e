"""The policy of `run --try`: main's, with the loops as the working files have them.

The ledger, the shared caps and all that stops a loop stay main's, so that a try keeps to them.
"""

from __future__ import annotations

from loopstate.globs.denylist import added_denials
from loopstate.model.notes import Project
from loopstate.model.policy import Loop
from loopstate.read.project import read_policy_alone
from loopstate.read.sources import Source

# The settings at the top that say how a run goes.
RUN_SETTINGS = ("setup", "verify", "allow", "pass_env", "model")


def take_settings(project: Project, working: Source) -> None:
    policy, tried = project.policy, read_policy_alone(working)
    project.problems += [problem for problem in tried.problems if problem.blocks]
    for key in RUN_SETTINGS:
        setattr(policy, key, getattr(tried, key))
    for id, loop in tried.loops.items():
        on_main = policy.loops.get(id)
        if not on_main:
            policy.priority.append(id)
        policy.loops[id] = _with_what_stays(loop, on_main) if on_main else loop
    policy.aliases = tried.aliases | policy.aliases
    policy.denylist = policy.denylist + added_denials(policy.denylist, tried.denylist)


def _with_what_stays(loop: Loop, on_main: Loop) -> Loop:
    if "state_file" not in on_main.places:  # it was found by its name, and is no setting
        loop = loop.but(state_file=loop.state_file or on_main.state_file)
    if not on_main.enabled:
        loop = loop.but(enabled=False, places=loop.places | {"enabled": on_main.place("enabled")})
    return loop
