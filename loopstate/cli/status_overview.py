"""`status --all`: a line for each repository, under what needs a person."""

from __future__ import annotations

from loopstate.cli import colours, columns, everywhere, machine_text
from loopstate.inbox.listing import NEEDS_A_PERSON
from loopstate.machine import folders
from loopstate.model.clock import local
from loopstate.model.inbox import ItemKind
from loopstate.model.reasons import traits
from loopstate.model.wording import amount, one_line, plural, printable
from loopstate.status.loop_status import Hindrance, LoopStatus
from loopstate.status.summary import Status

_MOST_NEEDS = 4  # lines, so that ten repositories fit a screen of 24
_LONGEST_NAME = 24
_NOT_STARTED = {
    Hindrance.DAMAGE: "stopped by damage",
    Hindrance.NO_COMMAND: "nothing starts it",
    Hindrance.NO_SCHEDULER: "no scheduler runs",
}


def lines(answers: dict[str, Status | str]) -> list[str]:
    names = {root: _name(root, list(answers)) for root in answers}
    sound = [answer for answer in answers.values() if isinstance(answer, Status)]
    tokens = amount(sum(each.tokens_today for each in sound))
    count = "1 repository" if len(answers) == 1 else f"{len(answers)} repositories"
    headline = [count, f"{tokens} tokens today"]
    if sound:
        headline.insert(0, sound[0].situation.when(sound[0].now))
    found = columns.wrapped(" · ".join(headline), style=colours.BOLD)
    if sound and sound[0].situation.machine.pause:
        found += columns.wrapped(machine_text.pause(sound[0].situation), style=colours.RED)
    found += _needs(answers, names)
    found.append("")
    size = max(map(columns.cells, names.values()))
    for root, answer in answers.items():
        name = names[root] + " " * (size - columns.cells(names[root]))
        found.append(_fitted(f"{name}  {_summary(answer, sound)}"))
    return found + _shared(sound)


def _name(root: str, roots: list[str]) -> str:
    name = everywhere.name_of(root, roots)
    return name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"


def _fitted(line: str) -> str:
    line = printable(line)
    if columns.cells(line) <= columns.width():
        return line
    while columns.cells(line) >= columns.width():
        line = line[:-1]
    return f"{line}…"


def _needs(answers: dict[str, Status | str], names: dict[str, str]) -> list[str]:
    """List what needs a person, with the repositories that have stopped first."""
    stopped, others = [], []
    for root, answer in answers.items():
        if isinstance(answer, str):
            stopped.append(f"{names[root]}: {answer}")
            continue
        for item in answer.inbox:
            if item.path == folders.settings_file():  # which every repository has
                stopped.insert(0, item.text)
            elif item.kind in (ItemKind.DAMAGE, ItemKind.LEDGER):
                stopped.append(f"{names[root]}: {item.text}")
            else:
                others.append(f"{names[root]}: {item.text}")
    needs = [*dict.fromkeys(stopped), *others]
    if not needs:
        return []
    title = f"{NEEDS_A_PERSON} ({len(needs)}; see `loopstate inbox --all`)"
    shown = [_fitted(f"  {one_line(need)}") for need in needs[:_MOST_NEEDS]]
    return columns.heading(title) + shown


def _summary(answer: Status | str, sound: list[Status]) -> str:
    if isinstance(answer, str):
        return "does not open"
    parts = []
    if answer.inbox:
        parts.append(f"{len(answer.inbox)} for you")
    running = [loop.id for loop in answer.loops if loop.lease]
    if running:
        parts.append(f"running {', '.join(running)}")
    runs = plural(sum(loop.runs_today for loop in answer.loops), "run")
    parts += [_next(answer, sound[0]), f"{runs}, {amount(answer.tokens_today)} today"]
    return " · ".join(filter(None, parts))


def _next(status: Status, first: Status) -> str:
    """Name the next run, in the headline's time zone, or else what is in the way."""
    if status.paused:
        return "paused"
    loops = [loop for loop in status.loops if not loop.lease]
    timed = [loop for loop in loops if loop.next_run and loop.waits_for not in _NOT_STARTED]
    if not timed:
        return next(filter(None, map(_obstacle, loops)), "")
    loop = min(timed, key=lambda each: each.next_run or 0)
    then, now = (local(at or 0, first.situation.tz) for at in (loop.next_run, status.now))
    time = f"{then:%H:%M}" if then.date() == now.date() else f"{then:%a %H:%M}"
    text = f"{loop.id} {'due now' if then <= now else time}"
    return f"{text} ({loop.waits_for})" if _obstacle(loop) else text


def _obstacle(loop: LoopStatus) -> str:
    if isinstance(loop.waits_for, Hindrance):
        return _NOT_STARTED.get(loop.waits_for, "")
    return "" if traits(loop.waits_for).is_schedule else traits(loop.waits_for).refused


def _shared(sound: list[Status]) -> list[str]:
    if not sound:
        return []
    windows = {(use.agent, use.window): use for each in sound for use in each.quota}
    sentences = machine_text.caps(sound[0])
    sentences += [use.in_words(sound[0].situation) for use in windows.values()]
    found = [line for sentence in sentences for line in columns.wrapped(sentence, rest="  ")]
    return ["", *found] if found else []
