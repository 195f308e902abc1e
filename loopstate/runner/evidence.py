"""The outcome of an agent that we started, by what it left and not only by what it said."""

from __future__ import annotations

from functools import partial

from loopstate.agents import variables
from loopstate.agents.denials import Denials
from loopstate.guard import disk_changes, verdict
from loopstate.inbox import denied_commands
from loopstate.model import allow
from loopstate.model.errors import LoopstateError
from loopstate.model.inbox import ItemKind
from loopstate.model.ledger import Lease
from loopstate.model.policy import Loop
from loopstate.model.runs import Result
from loopstate.model.terms import Mode, Outcome, Reason
from loopstate.model.wording import one_line
from loopstate.model.worktree import Worktree
from loopstate.read.site import seen_from
from loopstate.repository import commit, views
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.runner import handing, real_change
from loopstate.runner.ending import Exit
from loopstate.runner.lease_watch import Stop
from loopstate.runner.real_change import ChangeWatch
from loopstate.store.kept_output import KeptOutput
from loopstate.system.git import complaint, git
from loopstate.work import project_hooks
from loopstate.work.run_notes import RunNotes

FIX_PROPOSED = "fix-proposed"


class Evidence:
    def __init__(
        self, repo: Repository, loop: Loop, lease: Lease, denials: Denials, kept: KeptOutput
    ) -> None:
        self._kept = kept
        self._repo = repo
        self._loop = loop
        self._lease = lease
        self._denials = denials
        self._acts = lease.mode == Mode.ACT
        self._allowed = allow.starts_for(repo.policy, loop, self._acts)
        self._has_fix = False

    def weigh(
        self, exit: Exit, changes: ChangeWatch, tree: Worktree | None, notes: RunNotes | None
    ) -> Exit:
        """Judge a run that has passed the guard, once its notes have been taken back."""
        if exit.stop:
            return exit
        wrote_notes = bool(notes and notes.were_edited)
        try:
            return exit.but(stop=self._why_failed(changes, tree, wrote_notes))
        except (LoopstateError, OSError) as error:
            self._repo.warn(f"the outcome of {self._loop.id} rests on its word alone: {error}")
            return exit

    def _why_failed(
        self, changes: ChangeWatch, tree: Worktree | None, wrote_notes: bool
    ) -> Stop | None:
        told, has_escalated = views.look_anyway(self._repo.fresh(), self._own_word)
        if told.gives_up:
            return None
        edits = changes.edits()
        if tree and self._acts and edits:
            stop = self._commit(tree, edits, told.summary or handing.summary_in(self._kept))
            if stop and (stop.reason == Reason.GUARD or not changes.has_commits()):
                return stop
        if self._acts and changes.has_commits():
            self._has_fix = bool(tree) or not told.outcome  # elsewhere they may be a person's
            return None
        notes = {name.lower() for name in self._repo.policy.own_files}
        prefix = f"{self._repo.site.prefix}/"
        has_edits = any(path.removeprefix(prefix).lower() not in notes for path in edits)
        if (told.outcome or "").lower() == FIX_PROPOSED and not has_edits:
            return Stop(Reason.NO_CHANGE, "it said fix-proposed, and changed nothing")
        denied = self._denials.lines(self._allowed)
        if denied and not (told.outcome or edits or wrote_notes or has_escalated):
            what = ", ".join(self._denials.starts(self._allowed)) or "a command"
            return Stop(Reason.NOT_ALLOWED, f"it was not allowed to run {what}, and left nothing")
        return None

    def _own_word(self, situation: Transaction) -> tuple[Result, bool]:
        """Find what the agent told `finish`, and whether it left a note in the inbox."""
        lease = situation.ledger.run_of(self._loop.id, self._lease.number)
        notes = situation.inbox.open_items(ItemKind.NOTE)
        has_note = any(
            note.loop == self._loop.id and note.since >= self._lease.started for note in notes
        )
        return (lease and lease.result) or Result(), has_note

    def _commit(self, tree: Worktree, paths: list[str], summary: str) -> Stop | None:
        """Commit a run's edits for it, if the guard and the project's own hooks let us."""
        site = seen_from(self._repo.site, tree.path)
        change = disk_changes.of_paths(site, [f"{tree.path}/{path}" for path in paths])
        change.branches = disk_changes.current_branch(site)
        here = Repository(site, self._repo.clock)
        refused = verdict.judge(here, self._loop.id, None, change).violations
        if refused:
            why = real_change.summary(refused)
            return Stop(Reason.GUARD, f"the guard refuses its change: {why}")
        if git(tree.path, "ls-files", "--unmerged").stdout:
            return Stop(Reason.NO_CHANGE, "it left a merge with conflicts, and no commit of it")
        names = b"\0".join(path.encode(errors="surrogateescape") for path in paths)
        git(
            tree.path,
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
            input=names,
        )
        origin = f"The edits of {self._loop.id}, lease {self._lease.number}"
        subject = one_line(summary.partition(". ")[0].removesuffix("."), 72)
        message = f"{subject}\n\n{origin}." if subject else origin
        # The hooks may run code that the agent has edited.
        hidden = variables.withheld(self._repo.policy, self._loop)
        made = project_hooks.git_with_hooks(
            self._repo.site, tree.path, "commit", "-qm", message, withheld=hidden
        )
        if made.returncode:
            why = one_line(complaint(made))
            return Stop(Reason.NO_CHANGE, f"its edits could not be committed: {why}")
        return None

    def added_to(self, result: Result) -> Result:
        count = len(self._denials.lines(self._allowed))
        if count:
            result = result.but(extra=result.extra | {"not_allowed": count})
            result.denied = self._denials.starts(self._allowed)
        if self._has_fix and not result.outcome:
            return result.but(outcome=FIX_PROPOSED, kind=Outcome.OTHER)
        return result

    def tell(self) -> None:
        """Open or close the loop's item on denied commands, once its run is logged."""
        if self._lease.is_try:  # its person is there to see it
            return
        review = partial(denied_commands.review, loop=self._loop, allowed=self._allowed)
        try:
            commit.update(self._repo.fresh(), review)
        except (LoopstateError, OSError) as error:
            self._repo.warn(f"the inbox was not told what {self._loop.id} was denied: {error}")
