"""A program that starts a command, and ends all of its descendants when its right to run ends.

    keeper.py ORDERS REPORTS HOLD COMMAND...

The first three are file descriptors. Each line of ORDERS is `allow SECONDS`, for which the
command may go on, or `stop GRACE`. If the time runs out, or the supervisor dies and the pipe
closes, that is a stop too. REPORTS gets `started` or `error ERRNO`, and at the very end
`exit CODE`. HOLD is a lock, or -1; it stays taken until every descendant is gone. Its
file gets the line `SESSION DEADLINE running`, or `ended`.

If the time runs out while the machine sleeps, the command is suspended on waking, until the
supervisor has asked the ledger whether it may go on.

On Linux the keeper adopts each descendant whose parent dies, whatever group or session that has
made, so it has none left exactly when it has no child. Elsewhere it ends the session that it
leads. It imports nothing from the package.
"""

import os
import select
import signal
import sys
import time

GRACE = 5  # seconds between SIGTERM and SIGKILL
AFTER_SLEEP = 90  # seconds for which a suspended command waits for the supervisor's word
_OVERSLEPT = 1  # seconds past the deadline, which we would not miss while awake
_GIVE_UP_AFTER = 30  # seconds of SIGKILL, for a process that belongs to root or hangs in the kernel
_PR_SET_CHILD_SUBREAPER = 36


class Keeper:
    def __init__(self, orders: int, reports: int, hold: int) -> None:
        self._hold = hold
        self._deadline = 0.0  # as last noted there
        self._is_suspended = False
        self._orders = orders
        self._reports = reports
        self._pid = 0
        self._exit_code: int | None = None
        self._wakeups, wakeup_writer = os.pipe()
        os.set_blocking(wakeup_writer, False)
        signal.set_wakeup_fd(wakeup_writer, warn_on_full_buffer=False)
        # Handlers, because the command would inherit a signal that is ignored.
        for each in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            if each == signal.SIGCHLD or signal.getsignal(each) != signal.SIG_IGN:
                signal.signal(each, lambda *_: None)

    def run(self, command: list[str]) -> None:
        restored = (signal.SIGPIPE, signal.SIGXFSZ)  # Python ignores these
        try:
            self._pid = os.posix_spawnp(
                command[0], command, os.environ, setpgroup=0, setsigdef=restored
            )
        except OSError as error:
            self._report(f"error {error.errno}")
            return
        self._note("running", time.time() + 60)
        self._report("started")
        self._end_all(grace=self._watch())
        # One that has only just woken may have its result in hand, and a lease to renew.
        if self._exit_code is None or self._exit_code < 0 or not self._has_overslept():
            self._note("ended", self._deadline)
        self._report(f"exit {-signal.SIGKILL if self._exit_code is None else self._exit_code}")

    def _watch(self) -> float:
        """Wait until the command exits or must stop. Returns the grace that is left to give."""
        deadline = time.time() + 60
        while self._reap() and self._exit_code is None:
            left = deadline - time.time()
            if left < -_OVERSLEPT and not self._is_suspended:
                self._suspend(True)
                deadline = time.time() + AFTER_SLEEP
                continue
            if left <= 0:
                return 0  # a successor may be granted at any moment
            # Short waits on the wall clock, since that of `poll` stops while a laptop sleeps.
            if self._orders not in self._wait([self._orders], min(left, 0.25)):
                continue
            orders = os.read(self._orders, 65536).splitlines()
            if not orders:
                break
            verb, seconds = orders[-1].split()
            if verb == b"stop":
                return 0 if self._is_suspended else min(float(seconds), left)
            deadline = time.time() + float(seconds)
            if abs(deadline - self._deadline) > 0.1:
                self._note("running", deadline)
            if self._is_suspended and float(seconds) > 0:
                self._suspend(False)
        return 0 if self._is_suspended else min(GRACE, max(0, deadline - time.time()))

    def _has_overslept(self) -> bool:
        return time.time() > self._deadline + _OVERSLEPT

    def _suspend(self, is_suspended: bool) -> None:
        self._is_suspended = is_suspended
        self._signal_all(signal.SIGSTOP if is_suspended else signal.SIGCONT)

    def _note(self, state: str, deadline: float) -> None:
        self._deadline = deadline
        try:
            os.pwrite(self._hold, f"{os.getsid(0)} {deadline:.3f} {state}".ljust(48).encode(), 0)
        except OSError:  # there is no lock, or no room on the disk
            return

    def _end_all(self, grace: float) -> None:
        self._signal_all(signal.SIGTERM)
        self._signal_all(signal.SIGCONT)  # or one that is suspended would not see it
        kill_at = time.monotonic() + grace
        while (self._reap() or self._signal_all(0)) and time.monotonic() < kill_at:
            self._wait([], 0.02)
        self._signal_all(signal.SIGKILL)
        while self._reap() and time.monotonic() < kill_at + _GIVE_UP_AFTER:
            self._wait([], 0.02)
            self._signal_all(signal.SIGKILL)

    def _reap(self) -> bool:
        """Collect the children that have ended. Returns whether any is left."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if not pid:
                return True
            if pid == self._pid:
                self._exit_code = os.waitstatus_to_exitcode(status)

    def _signal_all(self, number: int) -> bool:
        """Send a signal to the descendants, and say whether any was there.

        Without Linux's means they are our session, which may outlive our own children.
        """
        if not self._reap() and sys.platform == "linux":
            return False
        is_any_there = False
        for pid in _descendants() or [-self._pid]:
            try:
                os.kill(pid, number)
            except (ProcessLookupError, PermissionError):
                continue
            is_any_there = True
        return is_any_there

    def _wait(self, sources: list[int], seconds: float) -> list[int]:
        """Wait until a source can be read, and list those that can.

        A signal, such as the end of a child, ends the wait too.
        """
        poll = select.poll()  # `select` fails on a descriptor above 1023
        for source in (*sources, self._wakeups):
            poll.register(source, select.POLLIN)
        ready = [source for source, _ in poll.poll(seconds * 1000)]
        if self._wakeups in ready:
            os.read(self._wakeups, 4096)
        return ready

    def _report(self, line: str) -> None:
        try:
            os.write(self._reports, f"{line}\n".encode())
        except BrokenPipeError:
            return


def _descendants() -> list[int]:
    if sys.platform != "linux":
        return _rest_of_our_session()
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{name}/stat", "rb") as file:
                _state, parent, *_ = file.read().rpartition(b")")[2].split()
        except (OSError, ValueError):
            continue
        children.setdefault(int(parent), []).append(int(name))
    found = [os.getpid()]
    for pid in found:
        found += children.pop(pid, [])
    return found[1:]


def _rest_of_our_session() -> list[int]:
    import subprocess

    if os.getsid(0) != os.getpid():  # it would have our caller's processes too
        return []
    try:
        listed = subprocess.run(["/bin/ps", "-axo", "pid=,stat="], capture_output=True).stdout
    except OSError:
        return []
    found = []
    for pid, state in map(bytes.split, listed.splitlines()):
        try:
            if os.getsid(int(pid)) == os.getpid() != int(pid) and not state.startswith(b"Z"):
                found.append(int(pid))
        except OSError:
            continue
    return found


def _adopt_orphans() -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def main(arguments: list[str]) -> None:
    orders, reports, hold = map(int, arguments[:3])
    for descriptor in {orders, reports, hold} - {-1}:
        os.set_inheritable(descriptor, False)
    _adopt_orphans()
    Keeper(orders, reports, hold).run(arguments[3:])


if __name__ == "__main__":
    main(sys.argv[1:])
