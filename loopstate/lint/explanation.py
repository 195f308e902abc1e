"""What was read from the loop files, as facts and doubts with their lines."""

from __future__ import annotations

from collections.abc import Iterator

from loopstate.model.cadence import Window
from loopstate.model.clock import iso
from loopstate.model.notes import Notes, Project
from loopstate.model.places import Doubt, Place
from loopstate.model.policy import Flag, Loop, Marker, Policy
from loopstate.model.record import Record, encode
from loopstate.model.results import as_json
from loopstate.model.statements import UNENFORCED, Statement
from loopstate.read.registry import BY_KEY, LOOP_SETTINGS, SETTINGS
from loopstate.read.second_pass.advice import setting
from loopstate.read.values import spelling
from loopstate.repository.files import Repository


class Fact(Record):
    key: str
    loop: str | None
    value: object
    path: str
    line: int


class ShownDoubt(Record):
    path: str
    line: int
    message: str
    front_matter: str | None = None  # that would state what the line seems to say


class Explanation(Record):
    facts: list[Fact]
    doubts: list[ShownDoubt]
    unenforced: list[Place]  # rules that are left to the agent

    def of_file(self, path: str) -> Explanation:
        return Explanation(
            [fact for fact in self.facts if fact.path == path],
            [doubt for doubt in self.doubts if doubt.path == path],
            [place for place in self.unenforced if place.path == path],
        )


def explain(repo: Repository) -> Explanation:
    """Gather the facts and the doubts.

    The facts are the values in force, each once. A value that lost to another is not one.
    """
    repo.require_files()
    project = repo.project
    found = [
        *_of_policy(project.policy),
        *_of_switches(repo.reader.statements()),
        *_of_notes(project),
    ]
    facts: dict[str, Fact] = {}
    for fact in found:
        facts.setdefault(encode([fact.key, fact.loop, fact.value]), fact)
    doubts = {}
    for doubt in project.doubts:  # one line may leave several loops in doubt
        place = doubt.place
        shown = ShownDoubt(place.path, place.line, doubt.message, _advice(project.policy, doubt))
        doubts[str(place), doubt.message] = shown
    return Explanation(
        sorted(facts.values(), key=lambda fact: (fact.path, fact.line)),
        sorted(doubts.values(), key=lambda doubt: (doubt.path, doubt.line)),
        [each.place for each in repo.reader.statements() if each.key == UNENFORCED],
    )


def _advice(policy: Policy, doubt: Doubt) -> str | None:
    """Give the front matter that would settle a doubt, if any can, with the value in force."""
    loop = policy.loops.get(doubt.loop or "")
    record = loop or policy
    if doubt.front_matter or doubt.key not in (LOOP_SETTINGS if loop else SETTINGS):
        return doubt.front_matter or None
    value = spelled(record, doubt.key)
    return setting(doubt.key, "always" if value is None else value, [loop.id] if loop else [])


def spelled(record: Policy | Loop, key: str) -> object:
    """Spell a setting's value as front matter would give it. None if it limits nothing."""
    value = getattr(record, key)
    if isinstance(record, Loop) and key == "cadence":
        return spelling.cadence(record.cadence, record.cadence_text)
    if value is None or value == Window():
        return None
    spell = BY_KEY[key].spell
    if spell:
        return spell(value)
    if isinstance(value, str):
        return str(value)  # and not an enum
    return as_json(value)


def _fact(key: str, loop: str | None, value: object, place: Place) -> Fact:
    return Fact(key, loop, value, place.path, place.line)


def _of_policy(policy: Policy) -> Iterator[Fact]:
    for loop in policy.loops.values():
        yield _fact("loop", loop.id, loop.name, loop.place())
        yield from _settings(loop, loop.id)
    yield from _settings(policy, None)
    for rule in policy.denylist:
        yield _fact("denylist", None, rule.text, rule.place)


def _settings(record: Policy | Loop, loop: str | None) -> Iterator[Fact]:
    for key, place in record.places.items():
        if key in BY_KEY and key != "name":
            value = spelled(record, key)
            if value is not None:
                yield _fact(key, loop, value, place)


def _of_switches(statements: list[Statement]) -> Iterator[Fact]:
    for statement in statements:
        switch = statement.value
        if isinstance(switch, Marker):
            yield _fact("pause_marker", switch.loop, switch.path, statement.place)
        elif isinstance(switch, Flag):
            text = f"{switch.key}: {switch.value}".removesuffix(": ")
            yield _fact("pause_flag", switch.loop, text, statement.place)


def _of_notes(project: Project) -> Iterator[Fact]:
    for pause in project.pauses:
        yield _fact("paused", pause.loop, True, pause.place)
    for notes in project.notes:
        yield from _of_state_file(notes)


def _of_state_file(notes: Notes) -> Iterator[Fact]:
    for claim in notes.claims:
        yield _fact("acting_on", claim.holder, claim.things, claim.place or Place(notes.path))
    for attempts in notes.attempts:
        value = {"count": attempts.count, "limit": attempts.limit, "targets": attempts.targets}
        yield _fact("attempts", attempts.loop, value, attempts.place)
    for item in notes.inbox:
        yield _fact("inbox", None, item.text, item.place)
    if notes.main_ci_place:
        yield _fact("main_ci", None, str(notes.main_ci), notes.main_ci_place)
    if notes.last_run and notes.last_run_place:
        yield _fact("last_run", notes.loop, iso(notes.last_run), notes.last_run_place)
