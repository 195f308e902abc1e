"""Every concept that the reader knows: where it may stand, how it is read, and which value holds.

To add a setting, add its entry here and its field to `Loop` or `Policy`. The tests read each
entry's examples.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial
from importlib import import_module

from loopstate.model.caps import CAP_KEYS, Period, Unit
from loopstate.read.concept import Concept, Merge, Scope
from loopstate.read.notes import last_run, links, pauses
from loopstate.read.page import PAUSE_CUES, FileKind
from loopstate.system.startup import TYPE_CHECKING

_imported = cache(import_module)


class _LazyModule:
    """One of our modules, imported when one of its functions is called.

    The registry names every reader, and an edited state file needs few of them.
    """

    def __init__(self, name: str) -> None:
        self._module_name = f"loopstate.read.{name}"

    def __getattr__(self, function: str) -> Callable[..., object]:
        def call(*args: object) -> object:
            return getattr(_imported(self._module_name), function)(*args)

        return call


if TYPE_CHECKING:
    from loopstate.read.notes import attempts, inbox, main_ci, written_claims
    from loopstate.read.policy import (
        caps,
        deny_links,
        denylists,
        editable_paths,
        hours,
        level_remarks,
        loop_fields,
        priority,
        run_limits,
        switches,
    )
    from loopstate.read.values import settings, spelling
else:
    attempts = _LazyModule("notes.attempts")
    inbox = _LazyModule("notes.inbox")
    main_ci = _LazyModule("notes.main_ci")
    written_claims = _LazyModule("notes.written_claims")
    caps = _LazyModule("policy.caps")
    deny_links = _LazyModule("policy.deny_links")
    denylists = _LazyModule("policy.denylists")
    editable_paths = _LazyModule("policy.editable_paths")
    hours = _LazyModule("policy.hours")
    level_remarks = _LazyModule("policy.level_remarks")
    loop_fields = _LazyModule("policy.loop_fields")
    priority = _LazyModule("policy.priority")
    run_limits = _LazyModule("policy.run_limits")
    switches = _LazyModule("policy.switches")
    settings = _LazyModule("values.settings")
    spelling = _LazyModule("values.spelling")

_LOOPS = (FileKind.LOOPS,)
_POLICY = (FileKind.LOOPS, FileKind.RULES)
_STATE = (FileKind.STATE,)
_CAP_EXAMPLES = {Unit.RUNS: "96", Unit.TOKENS: "2.5M", Unit.USD: "$2.50"}


def _cap(key: str) -> Concept:
    unit, period = CAP_KEYS[key]
    return Concept(
        key,
        Scope.LOOP if period == Period.RUN else Scope.BOTH,
        settings.dollar_cap if unit == Unit.USD else settings.cap,
        _CAP_EXAMPLES[unit],
        merge=Merge.LOWEST,
        files=_POLICY,
        find=partial(caps.find, key),
        prose=f"- Max {unit}/{period}: {_CAP_EXAMPLES[unit]}",
    )


CONCEPTS = [
    # A loop, as LOOP.md declares it.
    Concept("name", Scope.LOOP, settings.text, "Night shift"),
    Concept(
        "aliases", Scope.LOOP, settings.texts, "[sweeper]", merge=Merge.ALL,
        files=_LOOPS, in_field=loop_fields.aliases, prose="- Aliases: sweeper",
    ),
    Concept(
        "cadence", Scope.LOOP, settings.schedule, "1d 08:00", merge=Merge.SLOWEST,
        files=_LOOPS, in_field=loop_fields.cadence, prose="- Cadence: 1d 08:00",
        doubt_rule="unreadable-cadence",
    ),
    Concept(
        "level", Scope.LOOP, settings.level, "L2", merge=Merge.LOWEST,
        files=_POLICY, in_field=loop_fields.level, find=level_remarks.stated_levels,
        prose="- Level: L2", doubt_rule="unclear-level",
    ),
    Concept(
        "enabled", Scope.LOOP, settings.flag, "false", merge=Merge.LOWEST,
        files=_LOOPS, in_field=loop_fields.enabled, prose="- Status: off",
        doubt_rule="unclear-pause",
    ),
    Concept(
        "needs_green_main", Scope.LOOP, settings.flag, "true",
        files=_POLICY, in_field=loop_fields.green_main, find=loop_fields.green_main_remarks,
        prose="- Skip if main CI is red",
    ),
    Concept(
        "state_file", Scope.LOOP, settings.state_file, "ops/night-state.md",
        files=_LOOPS, in_field=loop_fields.state_file, prose="- State: `ops/night-state.md`",
    ),
    Concept(
        "command_text", files=_LOOPS, in_field=loop_fields.command_text,
        prose="- Command: `/loop 1d Run $triage`",
    ),
    Concept("skill", files=_LOOPS, in_field=loop_fields.skill, prose="- Skill: `triage`"),
    # Time.
    Concept(
        "timezone", Scope.TOP, settings.zone, "Europe/Berlin",
        files=_POLICY, find=hours.timezones, prose="Time zone: Europe/Berlin",
        doubt_rule="unreadable-cadence",
    ),
    Concept(
        "active_hours", Scope.BOTH, settings.window, "Mon-Fri 08:00-20:00", spell=spelling.window,
        files=_POLICY, in_field=hours.own_hours, find=hours.named_hours,
        prose="- Active hours: Mon-Fri 08:00-20:00", doubt_rule="unreadable-cadence",
    ),
    Concept(
        "timeout", Scope.LOOP, settings.duration, "30m", spell=spelling.duration,
        merge=Merge.LOWEST, files=_POLICY, find=run_limits.timeouts, prose="- Timeout: 30m",
    ),
    # The budget.
    *map(_cap, CAP_KEYS),
    # Order, and what a loop may change.
    Concept(
        "priority", Scope.TOP, settings.order, "[pr-babysitter, ci-sweeper]", merge=Merge.ALL,
        files=_POLICY, find=priority.orders, cues=("key priority",),
        prose="Priority: PR Babysitter → CI Sweeper",
    ),
    Concept(
        "denylist", Scope.TOP, settings.texts, '["**/secrets/**"]', merge=Merge.ALL,
        files=(*_POLICY, FileKind.GATE, FileKind.STATE, FileKind.DENYLIST),
        find=denylists.entries, state_cues=("denylist", "denied"),
        prose="## Denylist\n- `**/secrets/**`",
    ),
    Concept(
        "denylist_link", merge=Merge.ALL, files=_POLICY, find=deny_links.links,
        prose="Denylist: see docs/safety.md",
    ),
    Concept(
        "max_files", Scope.BOTH, settings.cap, "10", merge=Merge.LOWEST,
        files=(*_POLICY, FileKind.GATE), find=run_limits.files, prose="- Max files per run: 10",
    ),
    Concept(
        "may_edit", Scope.BOTH, settings.editable, "[docs/**]", merge=Merge.UNION,
        files=_POLICY, find=editable_paths.editable, prose="- Only edit `docs/**`",
    ),
    Concept("auto_merge_allowlist", Scope.TOP, settings.globs, "[docs/**]", files=(FileKind.GATE,)),
    # How loopstate runs a loop. Prose never says any of this.
    Concept("command", Scope.LOOP, settings.command, "./sweep.sh"),
    Concept("agent", Scope.LOOP, settings.agent, "codex"),
    Concept("prompt", Scope.LOOP, settings.text, "prompts/sweep.md"),
    Concept("model", Scope.BOTH, settings.model, "sonnet"),
    Concept("allow", Scope.BOTH, settings.command_starts, "[npm test]"),
    Concept("pass_env", Scope.BOTH, settings.variable_names, "[NPM_TOKEN]"),
    Concept("hang_timeout", Scope.LOOP, settings.duration, "45m", spell=spelling.duration),
    Concept("worktree", Scope.LOOP, settings.flag, "true"),
    Concept("setup", Scope.BOTH, settings.command, "npm ci"),
    Concept("when", Scope.LOOP, settings.conditions, "main-red", spell=spelling.conditions),
    Concept("after", Scope.LOOP, settings.texts, "[pr-babysitter]"),
    Concept("targets", Scope.LOOP, settings.targets, "[main]"),
    Concept("paths", Scope.LOOP, settings.paths, "[src/**]"),
    Concept("branch_cooldown", Scope.TOP, settings.duration, "2h", spell=spelling.duration),
    Concept("max_attempts", Scope.TOP, settings.threshold, "2"),
    Concept("max_like_failures", Scope.TOP, settings.threshold, "2"),
    Concept("max_failures", Scope.TOP, settings.threshold, "9"),
    Concept("main_branch", Scope.TOP, settings.branch, "develop"),
    Concept("verify", Scope.TOP, settings.command, "make test"),
    Concept("max_open", Scope.BOTH, settings.limit, "5"),
    Concept("deliver", Scope.BOTH, settings.delivery, "pr"),
    Concept("trusted_authors", Scope.TOP, settings.texts, "[octocat]"),
    Concept("max_running", Scope.TOP, settings.runs_at_once, "2"),
    Concept("headroom", Scope.TOP, settings.percent, "30%"),
    Concept("notify", Scope.TOP, settings.command, "./page-me.sh"),
    Concept("heartbeat", Scope.TOP, settings.command, "./still-alive.sh"),
    Concept("store", Scope.TOP, settings.store, "git"),
    Concept("remote", Scope.TOP, settings.remote, "upstream"),
    Concept("ref", Scope.TOP, settings.ref, "refs/heads/ledger"),
    Concept("github", Scope.TOP, settings.flag, "true"),
    Concept("github_ignore", Scope.TOP, settings.texts, "[nightly]"),
    Concept("lint_disable", Scope.TOP, settings.texts, "[same-minute]"),
    # Pauses, and the notes of the state files.
    Concept(
        "switch", merge=Merge.ALL, files=(*_POLICY, FileKind.GATE, FileKind.SWITCHES),
        find=switches.defined, cues=PAUSE_CUES,
        prose="Kill switch: the marker file `.halt`",
    ),
    Concept(
        "paused", merge=Merge.ALL, files=(*_POLICY, FileKind.GATE, FileKind.SWITCHES, *_STATE),
        find=pauses.pauses, prose="loop-pause-all: true", doubt_rule="unclear-pause",
    ),
    Concept(
        "acting_on", merge=Merge.ALL, files=_STATE, find=written_claims.claims,
        cues=("acting on",), prose="acting_on: fix/auth",
    ),
    Concept("link", merge=Merge.ALL, files=_STATE, find=links.links, prose="- #318 (fix/auth)"),
    Concept(
        "attempts", merge=Merge.ALL, files=_STATE, find=attempts.attempts, cues=("attempts",),
        prose="Attempts: 1/3",
    ),
    Concept(
        "main_ci", merge=Merge.ALL, files=_STATE, find=main_ci.states, prose="Main CI: red",
        doubt_rule="unclear-ci",
    ),
    Concept(
        "last_run", files=_STATE, find=last_run.last_runs, cues=("key last run",),
        prose="Last run: 2026-06-09 14:30 UTC",
    ),
    Concept(
        "inbox", merge=Merge.ALL, files=_STATE, find=inbox.items, cues=("inbox",),
        prose="## Human Inbox\n- Choose a licence",
    ),
]  # fmt: skip
BY_KEY = {concept.key: concept for concept in CONCEPTS}
SETTINGS = {each.key: each for each in CONCEPTS if each.scope in (Scope.TOP, Scope.BOTH)}
LOOP_SETTINGS = {each.key: each for each in CONCEPTS if each.scope in (Scope.LOOP, Scope.BOTH)}
