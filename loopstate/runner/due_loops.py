"""One pass of the scheduler: ask the gate about each due loop, highest priority first."""

from __future__ import annotations

from loopstate.decide import room, scheduling, table
from loopstate.decide.scheduling import FirstSlot
from loopstate.decide.situation import Refusal
from loopstate.gate import admission
from loopstate.gate.admission import Admission
from loopstate.inbox import review
from loopstate.model.candidates import Survey
from loopstate.model.ledger import Mark
from loopstate.model.notes import EVERY_LOOP
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.terms import Reason, Verdict
from loopstate.repository import checkout, commit, running
from loopstate.repository.checkout import checkout_id
from loopstate.repository.files import Repository
from loopstate.repository.transaction import Transaction
from loopstate.store.records import MARKS


class Pass(Record):
    situation: Transaction
    repo: Repository  # as the decisions saw it
    admissions: list[Admission] = []  # the grants, and the refusals that are news
    awaiting_turn: dict[str, str] = {}  # each loop that could run, and who is in its checkout
    awaiting_room: list[str] = []  # each loop that could run, or is yet to be asked its `when`
    decided: list[str] = []  # the other loops that were due
    has_room: bool = True  # `max_running` allows a further run
    is_machine_full: bool = False
    first_slots: list[FirstSlot] = []
    newly_seen: list[str] = []  # the loops that are new, or edited, since the last pass


class _Questions(Record):
    """What must be found out, outside the transaction, before any loop is decided."""

    main: bool = False  # on the remote
    github: bool = False
    marks_by_loop: dict[str, dict[str, Mark]] = {}  # of the loops whose pre-flight is due


def admit(repo: Repository, loops: list[Loop], restores_files: bool, at_most: int) -> Pass:
    """Grant as many runs as `max_running` allows, and `at_most` so many.

    With no loop due, it takes one transaction, and asks neither GitHub nor any pre-flight.
    """
    repo.require_present_time()
    repo.require_writable_log()
    return _Admitter(repo, loops, restores_files, at_most).run()


class _Admitter:
    def __init__(
        self, repo: Repository, loops: list[Loop], restores_files: bool, at_most: int
    ) -> None:
        self._at_most = at_most
        self._restores_files = restores_files
        self._repo = repo
        self._loops = loops
        self._checkout = checkout_id(repo.site.root)
        self._has_fetched = not repo.site.git_dir
        self._needs_github = repo.policy.github
        self._surveys: dict[str, Survey] = {}

    def run(self) -> Pass:
        while True:
            answer = commit.update(self._repo, self._attempt, may_grant=True)
            if isinstance(answer, Pass):
                return answer
            if answer.main:
                self._fetch_main()
            elif answer.github:
                wants_links = any(loop.targets or loop.offers_targets for loop in self._loops)
                self._repo.ask_github(wants_links)
                self._needs_github = False
            else:
                self._survey(answer.marks_by_loop)

    def _fetch_main(self) -> None:
        from loopstate.work import publishing

        self._go_on_with(publishing.with_news(self._repo))
        self._repo.require_sound_files()
        self._has_fetched = True

    def _survey(self, marks_by_loop: dict[str, dict[str, Mark]]) -> None:
        from loopstate.gate.preflight.survey import Surveyor

        surveyor = Surveyor(self._repo)
        self._surveys |= surveyor.survey_all(marks_by_loop)
        self._go_on_with(surveyor.repository_now())

    def _go_on_with(self, repo: Repository) -> None:
        """Take the files as they are after a wait. An edited loop waits for the next pass."""
        self._repo = repo
        loops = []
        for before in self._loops:
            now = repo.policy.loops.get(before.id)
            if now and now.but(enabled=before.enabled, places=before.places) == before:
                loops.append(now)
        self._loops = loops

    def _attempt(self, transaction: Transaction) -> Pass | _Questions:
        transaction.spares_checkout = True
        transaction.require_sound_machine()
        due = [loop for loop in self._loops if scheduling.is_due(transaction, loop)]
        if due:
            transaction.require_readable_log()
            if not transaction.project.unrest and not all(loop.worktree for loop in due):
                checkout.note_unrest(self._repo)
            if not self._has_fetched and any(self._is_at_stake(transaction, each) for each in due):
                return _Questions(main=True)
            if self._needs_github:
                return _Questions(github=True)
        unasked = [loop.id for loop in due if self._lacks_its_survey(transaction, loop)]
        unasked = unasked[: self._room(transaction)] if unasked and not self._surveys else []
        if unasked:
            return _Questions(marks_by_loop={name: transaction.marks(name) for name in unasked})
        result = Pass(transaction, self._repo)
        _forget_removed_loops(transaction)
        for loop in self._loops:
            _see(transaction, loop, result)
        for loop in due:
            self._decide(transaction, loop, result)
        if result.awaiting_room:
            own, machines = self._rooms(transaction)
            result.is_machine_full = machines <= 0 and bool(transaction.machine.listed_as)
            result.has_room = min(own, machines) > 0
        review.look_around(self._repo, transaction, is_scheduler=True)
        transaction.restores_files = self._restores_files and not transaction.ledger.runs
        return result

    def _rooms(self, transaction: Transaction) -> tuple[int, int]:
        """Count the further runs that the repository has room for, and that the machine has."""
        count = len(running.here(self._repo, transaction))
        own = room.in_the_repository(transaction, count)
        machines = room.on_the_machine(transaction, count)
        return own, own if machines is None else machines

    def _room(self, transaction: Transaction) -> int:
        left = self._at_most - len(transaction.granted_ids)
        return max(0, min(left, *self._rooms(transaction))) if left > 0 else 0

    def _is_at_stake(self, transaction: Transaction, loop: Loop) -> bool:
        """Tell whether the loop may start, or is refused for the first time in its slot.

        The second lets a pause on the remote end, at the cost of one fetch for each slot.
        """
        request = scheduling.request_for(loop, self._checkout)
        refusal = table.decide(transaction, loop, request)
        if refusal and not table.awaits_preflight(transaction, loop, request):
            return scheduling.is_news(transaction, loop, refusal)
        return not scheduling.occupant(transaction, loop, request) and self._room(transaction) > 0

    def _lacks_its_survey(self, transaction: Transaction, loop: Loop) -> bool:
        """Say whether a loop's pre-flight is to be asked now.

        A loop that must wait for its turn is asked when that comes, and so gets a new answer.
        """
        request = scheduling.request_for(loop, self._checkout)
        if loop.id in self._surveys or not table.awaits_preflight(transaction, loop, request):
            return False
        return not scheduling.occupant(transaction, loop, request)

    def _decide(self, transaction: Transaction, loop: Loop, result: Pass) -> None:
        request = scheduling.request_for(loop, self._checkout)
        survey = self._surveys.get(loop.id)
        choice = admission.choose(transaction, loop, request, survey)
        occupant = scheduling.occupant(transaction, loop, request)
        if choice and choice.refusal:
            result.decided.append(loop.id)
            if transaction.note_refusal(loop, choice.refusal, after_preflight=bool(survey)):
                result.admissions.append(admission.enact(transaction, loop, choice))
        elif occupant:
            result.awaiting_turn[loop.id] = occupant
            message = "other loops are always at work in its checkout"
            transaction.note_waiting(loop, Refusal(Verdict.DEFER, Reason.PRIORITY, message))
        elif not choice or result.awaiting_room or not self._room(transaction):
            result.awaiting_room.append(loop.id)
            message = "the scheduler always has as many runs going as it can"
            transaction.note_waiting(loop, Refusal(Verdict.DEFER, Reason.PRIORITY, message))
        else:
            result.decided.append(loop.id)
            result.admissions.append(admission.enact(transaction, loop, choice))


def _see(transaction: Transaction, loop: Loop, result: Pass) -> None:
    before = transaction.ledger.scheduled.get(loop.id)
    transaction.see(loop)
    first_slot = scheduling.first_slot(transaction, loop)
    if first_slot:
        result.first_slots.append(first_slot)
        if not before or before.cadence != transaction.ledger.scheduled[loop.id].cadence:
            result.newly_seen.append(loop.id)


def _forget_removed_loops(transaction: Transaction) -> None:
    ledger = transaction.ledger
    memories = (ledger.scheduled, ledger.idle, ledger.heard, ledger.excused_until, ledger.stalls)
    known = {name for memory in memories for name in memory}
    for name in known - transaction.policy.loops.keys() - {EVERY_LOOP}:
        for memory in memories:
            memory.pop(name, None)
        transaction.records.put(MARKS + name, None)
