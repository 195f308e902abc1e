"""What people have laid down: the loops, their limits and their order."""

from __future__ import annotations

from datetime import tzinfo

from loopstate.globs import normalise
from loopstate.globs.denylist import DenyRule
from loopstate.model import clock
from loopstate.model.cadence import Cadence, Window
from loopstate.model.caps import LONG_PERIODS, Cap, Period, Unit, stated_caps
from loopstate.model.errors import LoopstateError
from loopstate.model.failures import agent_in
from loopstate.model.names import ATTEMPTS_FILE, LOG_FILE, PATTERNS, STATE_FILE, full_name, loop_id
from loopstate.model.places import Edit, Place, Problem
from loopstate.model.record import Record
from loopstate.model.terms import AgentName, Level, Route, StoreKind, Watch


class Pause(Record):
    loop: str  # or EVERY_LOOP
    place: Place
    undo: Edit | None  # None for a marker file, which is lifted by deleting it
    id: str | None = None  # if `pause` wrote the line


class Flag(Record):
    """A line that pauses loops because the policy says so: `key: value`, or the key alone."""

    key: str
    value: str
    loop: str


class Marker(Record):
    """A file that pauses loops by being there."""

    path: str
    loop: str


class Switches(Record):
    """What the policy files say about pausing."""

    thrown: list[Pause] = []
    flags: list[Flag] = []
    markers: list[Marker] = []
    files: list[str] = []  # where flags are set, besides the state files


class Condition(Record):
    """One way in which a loop can have work."""

    watch: Watch
    paths: list[str] = []  # for `changed`
    command: str | list[str] = ""


class Loop(Record):
    id: str
    name: str
    declared: bool = True
    level: Level | None = None
    cadence: Cadence | None = None
    cadence_text: str = ""
    active_hours: Window | None = None
    window_name: str | None = None
    needs_green_main: bool | None = None
    enabled: bool = True
    max_runs_per_hour: int | None = None
    max_runs_per_day: int | None = None
    daily_tokens: int | None = None
    weekly_tokens: int | None = None
    monthly_tokens: int | None = None
    daily_usd: float | None = None
    weekly_usd: float | None = None
    monthly_usd: float | None = None
    max_tokens_per_run: int | None = None
    max_usd_per_run: float | None = None
    state_file: str | None = None
    aliases: list[str] = []  # its other names in the log and in prompts
    command_text: str | None = None  # its Command cell in prose, which is never executed
    skill: str | None = None
    command: str | list[str] | None = None
    agent: AgentName | None = None  # started with the prompt, if there is no command
    prompt: str | None = None  # its text, or the path of a file that has it
    model: str | None = None
    allow: list[str] = []  # the starts of commands that its agent may run, besides the policy's
    pass_env: list[str] = []  # secret variables that its agent gets, besides the policy's
    timeout: float = 4 * clock.HOUR
    hang_timeout: float = 20 * clock.MINUTE  # a `command` has none unless it is written
    worktree: bool = False
    setup: str | list[str] | None = None  # readies a new worktree, before the command
    when: list[Condition] = []  # it has work if any of them holds, or if it has none
    after: list[str] = []
    targets: list[str] = []
    paths: list[str] = []
    may_edit: list[str] = []  # it binds if it has a place, even when it is empty
    max_files: int | None = None
    max_open: int | None = None  # of its proposals; the policy's holds unless this is written
    deliver: Route | None = None
    places: dict[str, Place] = {}  # for each key above, and for "loop" itself

    @property
    def caps(self) -> list[Cap]:
        return stated_caps(self, self.id, self.places)

    @property
    def only_reports(self) -> bool:
        if self.level is None:
            return self.id == "daily-triage"
        return self.level <= Level.L1

    @property
    def named_agent(self) -> str:
        """The agent that its settings show it to use, or ""."""
        if self.command:
            return agent_in(self.command)
        return self.agent or ""

    @property
    def offers_targets(self) -> bool:
        """Whether a command of its `when` may name pull requests or branches."""
        return any(condition.watch == Watch.COMMAND for condition in self.when)

    @property
    def notes_file(self) -> str:
        """The state file that is this loop's alone."""
        if self.state_file and self.state_file.lower() != STATE_FILE.lower():
            return self.state_file
        if self.id in PATTERNS:
            return PATTERNS[self.id].state_file
        return f"{self.id}-state.md"

    @property
    def only_follows(self) -> bool:
        """Whether it has no cadence, and is due when the loops that it comes after succeed."""
        return bool(self.after) and not self.cadence and not self.cadence_text

    @property
    def falls_due(self) -> bool:
        """Whether a time comes for it to run without anyone asking."""
        return bool(self.cadence) or self.only_follows

    @property
    def can_be_started(self) -> bool:
        """Whether loopstate itself can start it."""
        return bool(self.command or self.agent)

    @property
    def prompt_file(self) -> str | None:
        """The path of its prompt from the root, if the prompt is a file.

        Neither text nor a skill's name, such as `/fix-ci`, is one.
        """
        prompt = self.prompt or ""
        if not prompt.lower().endswith((".md", ".txt", ".prompt")) or len(prompt.split()) > 1:
            return None
        return normalise(prompt)

    def place(self, key: str = "loop") -> Place:
        return self.places.get(key) or self.places["loop"]


class Policy(Record):
    loops: dict[str, Loop] = {}
    undeclared: dict[str, Loop] = {}  # known once a state file or the log bears them out
    aliases: dict[str, str] = {}
    timezone: str = "UTC"
    active_hours: Window | None = None  # each loop that they bind has them as its own
    max_runs_per_hour: int | None = None
    max_runs_per_day: int | None = None
    daily_tokens: int | None = None
    weekly_tokens: int | None = None
    monthly_tokens: int | None = None
    daily_usd: float | None = None
    weekly_usd: float | None = None
    monthly_usd: float | None = None
    priority: list[str] = []
    denylist: list[DenyRule] = []
    auto_merge_allowlist: list[str] = []
    max_files: int | None = None
    may_edit: list[str] = []
    gate_allowlist: list[str] | None = None  # as gate.yaml has them, whatever front matter says
    gate_max_files: int | None = None
    branch_cooldown: float = clock.HOUR
    max_attempts: int = 3
    max_like_failures: int = 3
    max_failures: int = 5
    main_branch: str | None = None
    verify: str | list[str] | None = None
    setup: str | list[str] | None = None  # for the loops that have none of their own
    model: str | None = None  # the same
    allow: list[str] = []  # for every loop's agent
    pass_env: list[str] = []  # the same
    max_open: int | None = 3
    deliver: Route | None = None
    trusted_authors: list[str] = []
    max_running: int = 4
    headroom: int = 20  # percent
    notify: str | list[str] | None = None
    heartbeat: str | list[str] | None = None
    store: StoreKind = StoreKind.LOCAL
    remote: str = "origin"
    ref: str = "refs/loopstate/ledger"
    github: bool = False
    github_ignore: list[str] = []
    lint_disable: list[str] = []
    linked_files: list[str] = []  # files that a denylist links to
    switches: Switches | None = None
    places: dict[str, Place] = {}
    problems: list[Problem] = []

    @property
    def tz(self) -> tzinfo:
        return clock.zone(self.timezone)

    @property
    def main_names(self) -> set[str]:
        if self.main_branch:
            return {self.main_branch.casefold()}
        return {"main", "master"}

    @property
    def aggregate(self) -> int | None:
        """The daily tokens that all loops share: as stated, or else the sum of their caps."""
        if self.daily_tokens is not None:
            return self.daily_tokens
        caps = [loop.daily_tokens for loop in self.loops.values()]
        if not caps or None in caps:
            return None
        return sum(cap or 0 for cap in caps)

    @property
    def shared_caps(self) -> list[Cap]:
        """The caps on all loops together."""
        caps = stated_caps(self, None, self.places)
        aggregate = self.aggregate
        if self.daily_tokens is None and aggregate is not None:
            caps.append(Cap(None, Unit.TOKENS, Period.DAY, aggregate, None, is_a_sum=True))
        return caps

    @property
    def all_caps(self) -> list[Cap]:
        return [cap for loop in self.loops.values() for cap in loop.caps] + self.shared_caps

    def counts_since(self, now: float, tz: tzinfo) -> float:
        """Find the earliest time whose spend still counts toward a cap."""
        periods = {cap.period for cap in self.all_caps if cap.period in LONG_PERIODS}
        return min(period.bounds(now, tz)[0] for period in (Period.DAY, *periods))

    @property
    def own_files(self) -> list[str]:
        """The files that runs write all the time: the log, and the loops' notes."""
        notes = [loop.notes_file for loop in self.loops.values()]
        return [LOG_FILE, ATTEMPTS_FILE, STATE_FILE, *notes]

    def setup_for(self, loop: Loop) -> str | list[str] | None:
        """Choose what readies a run's worktree. An agent that only reports seldom needs any."""
        only_reads = loop.agent and not loop.command and loop.only_reports
        if only_reads and "worktree" not in loop.places:
            return loop.setup
        return loop.setup or self.setup

    def setter_of(self, key: str, loop: Loop) -> Loop | Policy:
        """Find whose value of a setting holds for a loop: its own if it has one, or else this."""
        return loop if key in loop.places else self

    def route_for(self, loop: Loop) -> Route:
        return loop.deliver or self.deliver or Route.BRANCH

    def is_followed(self, name: str) -> bool:
        """Say whether any loop comes `after` this one."""
        return any(name in loop.after for loop in self.loops.values())

    def resolve(self, name: str) -> str:
        """Return the id that a name stands for, whether or not such a loop is known."""
        id = loop_id(name)
        return self.aliases.get(id, id)

    def resolve_loosely(self, name: str) -> str:
        """Resolve a name that an agent wrote, perhaps shortened or with a remark."""
        id = self.resolve(name)
        if id in self.loops:
            return id
        id = self.resolve(name.partition("(")[0]) or id
        if id in self.loops:
            return id
        return full_name(id, self.loops) or id

    def loop(self, name: str) -> Loop:
        found = self.loops.get(self.resolve(name))
        if found:
            return found
        known = ", ".join(self.loops) or "none"
        raise LoopstateError(
            f"unknown loop {name!r}. Known loops: {known}. Declare it in LOOP.md to use it."
        )

    def rank(self, holder: str) -> int:
        """Return a holder's place in the priority order, where 0 is the top.

        Owners that are not loops share the last rank.
        """
        if holder in self.priority:
            return self.priority.index(holder)
        return len(self.priority)

    def by_priority(self) -> list[Loop]:
        return [self.loops[id] for id in self.priority]
