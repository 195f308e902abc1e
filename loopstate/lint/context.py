"""What the rules look at. Each part is gathered when a rule first asks for it."""

from __future__ import annotations

from functools import cached_property
from itertools import islice

from loopstate.decide.situation import Situation
from loopstate.lint.workflows import Workflow, read_workflows
from loopstate.model.claims import Claim
from loopstate.model.clock import HOUR
from loopstate.model.errors import LoopstateError
from loopstate.model.names import CLAIMS_FILE
from loopstate.model.places import Place, Problem
from loopstate.model.policy import Loop
from loopstate.model.runs import Run
from loopstate.model.statements import Statement
from loopstate.read.runlog.index import Index
from loopstate.repository.files import Repository

_MOST_FUTURE_RUNS = 50


class Context:
    def __init__(self, repo: Repository, situation: Situation) -> None:
        self.repo = repo
        self.situation = situation
        self.project = situation.project
        self.policy = situation.policy
        self.loops: list[Loop] = [loop for loop in self.policy.by_priority() if loop.enabled]

    def said(self, key: str) -> list[Statement]:
        return self._statements.get(key, [])

    def where(self, claim: Claim) -> Place:
        return claim.place or Place(CLAIMS_FILE)

    def exists(self, path: str) -> bool:
        return self.repo.reader.working.exists(path)

    @property
    def folders(self) -> list[str]:
        """The folders that are searched for loop files, each with a closing slash."""
        return self.repo.reader.working.folders

    @cached_property
    def _statements(self) -> dict[str, list[Statement]]:
        by_key: dict[str, list[Statement]] = {}
        for statement in self.repo.reader.statements():
            by_key.setdefault(statement.key, []).append(statement)
        return by_key

    @cached_property
    def problems(self) -> list[Problem]:
        """What the reader met, in the log too."""
        return self.repo.project.problems + self.log_index.problems

    @cached_property
    def log_index(self) -> Index:
        try:
            return self.repo.log.index()
        except LoopstateError as error:
            place = Place(self.repo.log.name)
            return Index(problems=[Problem("unreadable-file", place, str(error), blocks=True)])

    @cached_property
    def newest_runs(self) -> dict[str, Run]:
        """The newest run of every name in the log."""
        if not self.log_index.rows:
            return {}
        return self.repo.log.newest_runs()

    @cached_property
    def future_runs(self) -> list[Run]:
        if not self.log_index.rows:
            return []
        blocks = self.repo.log.between(self.situation.now + HOUR, float("inf"))
        return list(islice((run for runs in blocks for run in runs), _MOST_FUTURE_RUNS))

    @cached_property
    def workflows(self) -> list[Workflow]:
        return read_workflows(self.repo)
