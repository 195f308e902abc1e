"""`when: {command: LINE}`: run it within bounds, and take its output as data."""

from __future__ import annotations

from loopstate.gate.preflight import offers as offered
from loopstate.model.candidates import MAX_CANDIDATES, Candidate, CannotTell
from loopstate.model.clock import iso, span
from loopstate.model.errors import LoopstateError
from loopstate.model.ledger import Mark
from loopstate.model.policy import Loop
from loopstate.model.wording import one_line
from loopstate.repository import main_files
from loopstate.repository.files import Repository
from loopstate.store.log_lines import new_id
from loopstate.system.child import Child, Command, NotStarted
from loopstate.system.keeper import GRACE
from loopstate.system.signals import Alarm

TIME_LIMIT = 30  # seconds, or the loop's `timeout` if that is shorter
MAX_OUTPUT = 1 << 20  # bytes
_NO_WORK = 1  # the exit code
_NO_TARGET = ""  # stands for an exit of 0 with no output
_TOO_MUCH = "too much"


def offers(repo: Repository, loop: Loop, line: str | list[str]) -> list[str]:
    """Run a loop's `when` command, and return its lines of output if it says that there is work."""
    run = _BoundedRun(min(TIME_LIMIT, loop.timeout or TIME_LIMIT))
    try:
        folder = main_files.folder(repo)
    except (LoopstateError, OSError) as error:
        repo.warn(str(error))
        raise CannotTell("main's files cannot be checked out for its command") from None
    command = Command(line, run.on_output, run.on_error, new_id(), cwd=folder)
    command.env = {
        "LOOPSTATE_LOOP": loop.id,
        "LOOPSTATE_ROOT": repo.site.root,
        "LOOPSTATE_LEASE": "",
    }
    if repo.clock.pretends:
        command.env["LOOPSTATE_NOW"] = iso(repo.clock())
    code = run.exit_code_of(command)
    if code == _NO_WORK:
        return []
    if code:
        if run.last_error.strip():  # for the terminal alone, since it may hold anything
            said = run.last_error.decode(errors="replace").strip().rpartition("\n")[2]
            repo.warn(f"{loop.id}'s `when` command said: {one_line(said, 200)}")
        raise CannotTell(f"its command exited with {code}, where 0 means work and 1 means none")
    lines = run.output.decode("utf-8-sig", errors="replace").split("\n")
    return [line.rstrip() for line in lines if line.strip()] or [_NO_TARGET]


def candidates(lines: list[str], root: str, marks: dict[str, Mark]) -> list[Candidate]:
    named = [line for line in lines if line != _NO_TARGET]
    if len(named) > MAX_CANDIDATES:
        raise CannotTell(f"its command printed over {MAX_CANDIDATES:,} candidates")
    try:
        found = offered.candidates(named, root, marks)
    except LoopstateError:
        raise CannotTell(
            "its command printed a line that is neither TARGET nor TARGET<tab>FINGERPRINT, with a "
            f"target of up to {offered.MAX_TARGET} printable characters"
        ) from None
    if _NO_TARGET in lines:
        found.append(Candidate("command"))
    return found


class _BoundedRun:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._alarm = Alarm()
        self.output = bytearray()
        self.last_error = b""

    def on_output(self, data: bytes) -> None:
        if len(self.output) <= MAX_OUTPUT:
            self.output += data
        if len(self.output) > MAX_OUTPUT:
            self._alarm.ring(_TOO_MUCH)

    def on_error(self, data: bytes) -> None:
        self.last_error = (self.last_error + data)[-500:]

    def exit_code_of(self, command: Command) -> int:
        try:
            child = Child(command, self._alarm, life=self._seconds + GRACE)
        except NotStarted as error:
            raise CannotTell(f"its command did not start: {error}") from None
        try:
            has_ended = self._alarm.wait(self._seconds)
        finally:
            code = child.end(grace=1)
        if len(self.output) > MAX_OUTPUT:
            raise CannotTell("its command printed over 1 MiB")
        if not has_ended:
            raise CannotTell(f"its command gave no answer within {span(self._seconds)}")
        return code
