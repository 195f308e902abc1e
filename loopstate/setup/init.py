"""Set a repository up: its loop files and, if they are asked for, the hooks."""

from __future__ import annotations

import shlex
import shutil

from tzlocal import get_localzone_name

from loopstate.agents import launch
from loopstate.agents.adapter import adapter_for
from loopstate.globs import split_commas
from loopstate.inbox import notifier
from loopstate.lint.bounds import Bounds, bounds
from loopstate.model.errors import LoopstateError
from loopstate.model.names import PATTERNS, PRIORITY_STACK, is_policy_file, loop_id
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.terms import AgentName, Level
from loopstate.model.wording import one_line
from loopstate.read.main_branch import main_tip
from loopstate.read.values.schedule import read_schedule
from loopstate.read.values.zones import zone_named
from loopstate.repository.files import Repository
from loopstate.setup import hooks, loop_files
from loopstate.setup.agent_loops import AgentLoops, OwnLoop, ProjectMeans
from loopstate.setup.scaffold import Fate, Scaffold
from loopstate.system.git import git_text

_LONGEST_NAME = 60


class Wishes(Record):
    patterns: list[str]
    own: OwnLoop | None
    timezone: str
    agent: AgentName | None
    claude_hook: bool
    git_hooks: bool
    agents_md: bool
    root: str | None  # as the caller spelled it, if they gave one


class Initialised(Record):
    root: str
    files: dict[str, Fate]
    toolchain: str | None = None  # what the project was found to be built with
    settings: dict[str, str] = {}  # those that were chosen for it
    left_out: dict[str, str] = {}  # the usual loops that cannot work here, each with the reason
    to_do: list[str] = []  # what a person must see to first
    notes: list[str] = []  # what a person may want to know
    bounds: Bounds | None = None  # if there were loop files already
    next: str = "loopstate check"  # the command to try now


def init(repo: Repository, wishes: Wishes) -> Initialised:
    repo.project.require_sound()
    if wishes.own:
        wishes.own.require_room(repo)
    had_files = any(map(is_policy_file, repo.reader.paths))
    scaffold = Scaffold(repo)
    result = Initialised(repo.site.root, scaffold.fates)
    # The hooks can be refused, so they come before any loop file is written.
    if wishes.git_hooks or wishes.agent:
        hooks.add_git_hooks(scaffold)
    if wishes.claude_hook:
        hooks.add_agent_hooks(scaffold, AgentName.CLAUDE_CODE)
    if wishes.agent:
        hooks.add_agent_hooks(scaffold, wishes.agent)
        _write_for_agent(scaffold, wishes, wishes.agent, result)
    else:
        loop_files.write(scaffold, wishes.patterns or _usual_patterns(repo), wishes.timezone)
    if wishes.agents_md:
        loop_files.add_agents_section(scaffold)
    if set(scaffold.fates.values()) != {Fate.KEPT}:
        result.to_do += _off_main(repo)
    if had_files:
        result.bounds = bounds(repo.fresh())
    if wishes.root:
        result.next += f" --root {shlex.quote(wishes.root)}"
    return result


def _usual_patterns(repo: Repository) -> list[str]:
    """List the loops that a first `init` gets."""
    return [] if repo.policy.loops else PRIORITY_STACK


def _write_for_agent(
    scaffold: Scaffold, wishes: Wishes, agent: AgentName, result: Initialised
) -> None:
    loops = AgentLoops(scaffold, agent)
    around = loops.around
    asked = wishes.patterns
    if not asked and not wishes.own:
        usual = _usual_patterns(scaffold.repo)
        result.left_out = {id: around.lack_for(id) for id in usual if around.lack_for(id)}
        asked = [id for id in usual if id not in result.left_out]
    new = loop_files.write(scaffold, asked, wishes.timezone)
    loops.add_patterns(new)
    if wishes.own:
        loops.add_own(wishes.own)
        loop_files.add_notes(scaffold, wishes.own.as_loop(), wishes.own.id)
    repo = scaffold.repo.fresh()
    result.toolchain = around.toolchain.name or None
    result.settings = loops.chosen
    result.to_do = _still_to_do(repo, agent)
    for loop in new:
        if around.lack_for(loop.id):
            result.to_do.append(f"{loop.id} cannot work yet: {around.lack_for(loop.id)}")
    if loops.has_added:
        result.to_do += _missing_tools(repo, around, new)
    result.notes = _notes(repo, agent)
    if wishes.own:
        result.next = f"loopstate run {wishes.own.id} --try"
    elif any(loop.can_be_started for loop in repo.policy.loops.values()):
        result.next = "loopstate service add"


def _still_to_do(repo: Repository, agent: AgentName) -> list[str]:
    steps = []
    for loop in repo.policy.by_priority():
        if loop.agent and not loop.command:
            steps += launch.obstacles(repo, loop)
    if adapter_for(agent).TRUST_STEP:
        steps.append(adapter_for(agent).TRUST_STEP)
    return list(dict.fromkeys(steps))


def _missing_tools(repo: Repository, around: ProjectMeans, patterns: list[Loop]) -> list[str]:
    steps = []
    if not repo.policy.verify:
        steps.append(
            "no test command was found, so no fix can be tested. Put yours in LOOP.md's front "
            "matter as `verify`, and any command that installs what it needs as `setup`."
        )
    program = around.toolchain.program
    if program and not shutil.which(program):
        steps.append(f"`{program}` is not on the PATH; install it")
    if patterns and around.is_on_github and not shutil.which("gh"):
        steps.append("`gh` is not on the PATH; install it, and run `gh auth login`")
    return steps


def _off_main(repo: Repository) -> list[str]:
    main = main_tip(repo.site, repo.policy)
    if not main or not repo.site.top:
        return []
    branch = git_text(repo.site.top, "branch", "--show-current")
    if branch == main.name:
        return []
    return [
        f"these files belong on {main.name}, whose settings the loops go by, and this checkout is "
        f"on {one_line(branch) or 'no branch'}. Commit them, and merge them into {main.name}. "
        "Until then, `loopstate run LOOP --try` runs a loop from here."
    ]


def _notes(repo: Repository, agent: AgentName) -> list[str]:
    notes = []
    others = [loop.id for loop in repo.policy.by_priority() if not loop.can_be_started]
    if others:
        notes.append(
            f"the hooks gate {', '.join(others)} when you give {agent} the prompt that `loopstate "
            "check` names. `loopstate service` starts only loops that have an `agent` and a "
            "`prompt` in LOOP.md's front matter."
        )
    if not notifier.is_set_up(repo):
        notes.append("the service notifies your desktop. For another way, set `notify` in LOOP.md.")
    return notes


def patterns_named(texts: list[str]) -> list[str]:
    """List the patterns that are named. Each text has one name, or several with commas between."""
    patterns = []
    for text in texts:
        patterns += [loop_id(name) for name in split_commas(text)]
    for pattern in patterns:
        if pattern not in PATTERNS:
            raise LoopstateError(
                f"unknown pattern {pattern!r}. The patterns are {', '.join(PATTERNS)}. "
                "For a loop of your own, give --agent and --prompt."
            )
    return patterns


def own_loop(names: list[str], prompt: str, cadence: str | None, level: str | None) -> OwnLoop:
    """Check what the command line says of a loop of the user's own."""
    if len(names) != 1 or not 0 < len(loop_id(names[0])) <= _LONGEST_NAME:
        raise LoopstateError(
            f"--prompt goes with one name for the new loop, of up to {_LONGEST_NAME} letters "
            "and digits, as in `loopstate init link-checker --agent codex --prompt TEXT`"
        )
    prompt = prompt.encode(errors="replace").decode().strip()
    if not prompt or len(prompt.encode()) > launch.LONGEST_PROMPT:
        raise LoopstateError(f"--prompt needs a text of up to {launch.LONGEST_PROMPT:,} bytes")
    cadence = " ".join(("1d" if cadence is None else cadence).split())
    try:
        if not cadence.isprintable() or not (cadence == "manual" or read_schedule(cadence).cadence):
            raise ValueError("write one such as 6h, '1d 08:00', '0 9 * * 1-5' or manual")
    except ValueError as error:
        raise LoopstateError(f"--every {cadence!r} is no cadence: {error}") from None
    return OwnLoop(loop_id(names[0]), prompt, cadence, Level(level or "L1"))


def zone_for(name: str | None) -> str:
    """Find the named time zone or, with no name, this machine's."""
    if not name:
        return _local_zone()
    zone = zone_named(name)
    if not zone:
        raise LoopstateError(f"unknown time zone {name!r}. Give one such as Europe/Berlin.")
    return zone


def _local_zone() -> str:
    try:
        name = get_localzone_name() or ""
    except (LookupError, ValueError, OSError):
        return "UTC"
    return zone_named(name.removeprefix("Etc/")) or zone_named(name) or "UTC"
