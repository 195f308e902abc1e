"""The GitHub workflows, as far as they bear on loops: whose they are, and when they start."""

from __future__ import annotations

import os
import re

from loopstate.model.cadence import Cadence
from loopstate.model.names import loop_id
from loopstate.model.places import Place
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.read.cache import digest
from loopstate.repository.files import Repository

_FOLDER = ".github/workflows"
_GATE = r"loopstate +(?:(?:check|run) +(?!.*--dry-run)[\w\"'$]|tick|daemon|lock )|uses:.*loopstate"
_SCRIPT = r"[\w.][\w./-]{0,200}\.(?:sh|py|js|mjs|ts)\b"


class Cron(Record):
    text: str
    line: int
    cadence: Cadence


class Workflow(Record):
    path: str  # from the root
    names: list[str] = []  # as ids: its file's, and its own
    gated_loops: list[str] = []  # as it spells them
    gate_line: int = 0  # where it first asks the gate
    scripts: list[str] = []  # which may ask the gate for it
    crons: list[Cron] = []
    has_backstop: bool = False  # events start it, so its cron is meant to be slow

    def loops(self, policy: Policy) -> list[str]:
        """List the loops that it runs: by its call of the gate, LOOP.md's word, or its name."""
        ids = [policy.resolve(name) for name in self.gated_loops]
        if not ids:
            ids = [policy.resolve(name) for name in self.names]
            ids += [policy.resolve(name.removeprefix("loop-")) for name in self.names]
            file_name = os.path.basename(self.path)
            for loop in policy.loops.values():
                if file_name in re.findall(r"[\w.-]+", f"{loop.command_text} {loop.cadence_text}"):
                    ids.append(loop.id)
        return [id for id in dict.fromkeys(ids) if id in policy.loops]

    def place(self, line: int) -> Place:
        return Place(self.path, line)


def up_to_top(repo: Repository) -> str:
    """Return the way from the root to the top of the repository."""
    return "".join("../" for folder in repo.site.prefix.split("/") if folder)


def read_workflows(repo: Repository) -> list[Workflow]:
    folder = up_to_top(repo) + _FOLDER
    try:
        names = sorted(os.listdir(repo.site.path(folder)))
    except OSError:
        return []
    files = {}
    for name in names:
        if name.endswith((".yml", ".yaml")):
            files[f"{folder}/{name}"] = repo.reader.working.read(f"{folder}/{name}") or b""
    key = repr([(path, digest(data)) for path, data in files.items()])
    workflows: list[Workflow] | None = repo.reader.cache.load("workflows", key)
    if workflows is None:
        workflows = [_workflow(path, data.decode(errors="replace")) for path, data in files.items()]
        repo.reader.cache.save("workflows", key, workflows)
    return workflows


def _workflow(path: str, text: str) -> Workflow:
    workflow = Workflow(path, [loop_id(os.path.splitext(os.path.basename(path))[0])])
    for number, line in enumerate(text.splitlines(), 1):
        code = line[:1000].partition("#")[0]
        key, _, value = code.strip().removeprefix("- ").partition(":")
        value = value.strip(" \"'")
        if code.startswith("name:"):
            workflow.names.append(loop_id(value))
        elif key == "cron":
            workflow.crons += _crons(value, number)
        elif key == "loop" and workflow.gate_line:
            workflow.gated_loops.append(value)
        elif key == "backstop" and workflow.gate_line:
            workflow.has_backstop = True
        if re.search(_GATE, code):
            workflow.gate_line = workflow.gate_line or number
            workflow.gated_loops += re.findall(r"loopstate +(?:check|run) +[\"']?(\w[\w-]*)", code)
        if "." in code:
            workflow.scripts += re.findall(_SCRIPT, code)
    return workflow


def _crons(text: str, line: int) -> list[Cron]:
    from loopstate.read.values.cron import read_cron

    try:
        return [Cron(text, line, read_cron(text.lower()).but(zone="UTC"))]
    except ValueError:
        return []  # GitHub itself refuses it
