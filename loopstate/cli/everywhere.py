"""`--all`: a command's work in each listed repository, of which a broken one stops no other."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from loopstate.cli import colours, columns, output
from loopstate.cli.arguments import Args
from loopstate.machine import folders, settings
from loopstate.model.errors import LoopstateError
from loopstate.model.machine import MachineSettings
from loopstate.model.record import Record
from loopstate.model.results import as_json
from loopstate.model.wording import one_line
from loopstate.read.site import find_site
from loopstate.repository.files import Repository
from loopstate.system.clock import Clock

Answer = TypeVar("Answer", bound=Record)
_AT_ONCE = 4  # since git or GitHub may keep each waiting


def listed(args: Args, may_be_none: bool = False) -> MachineSettings:
    if args.root is not None:
        raise LoopstateError("give --all or --root, and not both")
    machine = settings.load()
    if not machine.repositories and not may_be_none:
        advice = (
            f"{folders.settings_file()} lists no repository. Run `loopstate service add` in one."
        )
        raise LoopstateError(machine.complaint or advice)
    return machine


def in_each(args: Args, work: Callable[[Repository], Answer]) -> dict[str, Answer | str]:
    """Give each repository's answer or, in words, its trouble."""
    roots = listed(args).repositories

    def answer(root: str) -> Answer | str:
        try:
            if not os.path.isdir(root):
                return f"it has been moved or deleted; `loopstate service remove --root {root}`"
            repo = Repository(find_site(root), Clock(args.now))
            try:
                return work(repo)
            finally:
                args.other_warnings += [f"{name_of(root, roots)}: {each}" for each in repo.warnings]
        except Exception as error:
            return one_line(str(error) or type(error).__name__)

    args.other_warnings = []
    with ThreadPoolExecutor(_AT_ONCE) as pool:
        return dict(zip(roots, pool.map(answer, roots), strict=True))


def name_of(root: str, roots: list[str]) -> str:
    """Name a repository by its folder, or by its path if another's folder has that name."""
    name = os.path.basename(root)
    return name if [os.path.basename(each) for each in roots].count(name) <= 1 else root


def emit(answers: Mapping[str, Record | str]) -> None:
    repositories = []
    for root, answer in answers.items():
        fields = {"error": answer} if isinstance(answer, str) else as_json(answer)
        repositories.append({"root": root} | fields)
    output.emit({"repositories": repositories})


def report(
    args: Args,
    answers: dict[str, Answer | str],
    lines_of: Callable[[Answer], list[str]],
    if_none: str = "",
) -> int:
    """Print each repository that has something to say, under its path."""
    if args.wants_json:
        emit(answers)
        return exit_code()
    lines = []
    for root, answer in answers.items():
        own = (
            columns.wrapped(answer, style=colours.RED)
            if isinstance(answer, str)
            else lines_of(answer)
        )
        if own:
            lines += ["", colours.styled(f"== {root}", colours.BOLD), *own]
    colours.say_styled(lines[1:] or [if_none])
    return exit_code()


def exit_code() -> int:
    """Give 1 if machine.yaml is damaged, and say why: its list may then lack a repository."""
    complaint = settings.load().complaint
    if complaint:
        output.note(complaint)
    return 1 if complaint else 0
