"""Write the loop files from the templates."""

from __future__ import annotations

from loopstate.model import names
from loopstate.model.names import PATTERNS
from loopstate.model.policy import Loop, Policy
from loopstate.setup.scaffold import Fate, Scaffold, render
from loopstate.store.log_lines import HEADER


def write(scaffold: Scaffold, asked: list[str], timezone: str) -> list[Loop]:
    """Write the missing loop files, and list the loops that this adds to LOOP.md.

    `asked` has the ids of the standard patterns to add.
    """
    repo = scaffold.repo
    loops = _loops_to_set_up(repo.policy, asked)
    new = [loop for loop in loops if loop.id in asked and not loop.declared]
    uncapped = [loop for loop in loops if loop.daily_tokens is None]
    has_budget_file = any(path.lower() == names.BUDGET_FILE for path in repo.reader.paths)

    def tables(template: str, shown: list[Loop]) -> str:
        # A budget file that exists is never changed, so a missing cap then goes beside its loop.
        caps_beside = [loop for loop in shown if has_budget_file and loop.daily_tokens is None]
        return render(
            template,
            timezone=timezone,
            patterns=[PATTERNS[loop.id] for loop in shown],
            uncapped=[PATTERNS[loop.id] for loop in caps_beside],
        )

    addition = ""
    if new:
        addition = tables("more-loops.md", new)
    fate = scaffold.write(names.POLICY_FILE, tables(names.POLICY_FILE, loops), addition)
    if uncapped or has_budget_file:
        scaffold.write(names.BUDGET_FILE, tables(names.BUDGET_FILE, uncapped))
    scaffold.write(names.STATE_FILE, render(names.STATE_FILE))
    for loop in loops:
        add_notes(scaffold, loop, PATTERNS[loop.id].name)
    scaffold.write(names.LOG_FILE, HEADER.decode())
    keep_both_sides = f"{repo.log.name} merge=union\n"  # so that appends never conflict
    scaffold.write(".gitattributes", keep_both_sides, addition=keep_both_sides)
    return loops if fate == Fate.CREATED else new


def add_notes(scaffold: Scaffold, loop: Loop, title: str) -> None:
    if loop.notes_file != names.STATE_FILE:
        scaffold.write(loop.notes_file, render("loop-state.md", id=loop.id, name=title))


def _loops_to_set_up(policy: Policy, asked: list[str]) -> list[Loop]:
    """List the standard patterns that are asked for or in use."""
    wanted = {*asked, *policy.loops}
    known = policy.loops | policy.undeclared
    # One that is not known is an alias of a loop that is there already.
    return [known[pattern] for pattern in PATTERNS if pattern in wanted and pattern in known]


def add_agents_section(scaffold: Scaffold) -> None:
    section = render("AGENTS.md")
    heading = section.splitlines()[0]
    scaffold.write("AGENTS.md", section, addition="\n" + section, unless=heading)
