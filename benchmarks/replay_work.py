"""The week of fixes: what there is to mend, the person who reviews it, and the score.

Its assumptions are in docs/benchmarks.md. It goes by the agent's own record, and not by the log.
"""

import random
from dataclasses import dataclass

from replay_week import CI, CLEANUP, MONDAY, WEEKS

from loopstate.model.clock import DAY, HOUR, MINUTE
from loopstate.model.names import PATTERNS

DEPENDENCIES = "dependency-sweeper"
LOOPS = (CI, DEPENDENCIES, CLEANUP)
UPDATES = {"quiet": 2, "busy": 10}  # of dependencies
LEFTOVER_EVERY = 5  # commits
REVIEW_HOURS = (9, 16)
CI_TAKES = 10 * MINUTE

Patch = tuple[str, int]  # a piece of work, and the way in which it is mended


@dataclass
class FixScore:
    starts: int = 0
    idle_starts: int = 0
    starts_for_awaited_work: int = 0
    tokens: int = 0
    shown: int = 0
    shown_twice: int = 0
    accepted: int = 0


class Work:
    def __init__(self, week: str, seed: int, days: int) -> None:
        chance = random.Random(seed)

        def times(count: int) -> list[float]:
            return sorted(MONDAY + chance.uniform(0, days * DAY) for _ in range(count))

        self._seed = seed
        self.end = MONDAY + days * DAY
        self.commits = times(WEEKS[week].commits)
        self._coming = {
            CI: times(WEEKS[week].red_spells),
            DEPENDENCIES: times(UPDATES[week]),
            CLEANUP: self.commits[LEFTOVER_EVERY - 1 :: LEFTOVER_EVERY],
        }
        self.reviews = [
            MONDAY + day * DAY + hour * HOUR + chance.uniform(0, HOUR)
            for day in range(min(days, 5))
            for hour in REVIEW_HOURS
        ]
        self.pieces: dict[str, list[str]] = {loop: [] for loop in LOOPS}  # that are not mended
        self.unreviewed: list[Patch] = []
        self.rejected: list[str] = []  # a piece, for each way that was
        self.score = FixScore()
        self._numbers = dict.fromkeys(LOOPS, 0)
        self._seen: set[Patch] = set()
        self._green_from = 0.0
        self._main_moved_at = 0.0
        self._last_start = dict.fromkeys(LOOPS, 0.0)

    def move_to(self, now: float) -> int:
        """Let the work appear, and count the commits that people have made meanwhile."""
        for loop, coming in self._coming.items():
            while coming and coming[0] <= now:
                coming.pop(0)
                self._numbers[loop] += 1
                if not (loop == CI and self.is_red(now)):  # or it is the same spell
                    self.pieces[loop].append(f"{loop}-{self._numbers[loop]}")
        made = [at for at in self.commits if at <= now]
        self.commits = self.commits[len(made) :]
        self._main_moved_at = max([self._main_moved_at, *made])
        return len(made)

    def is_red(self, now: float) -> bool:
        return bool(self.pieces[CI]) or now < self._green_from

    @property
    def proposed(self) -> list[str]:
        return [piece for piece, _ in self.unreviewed]

    def see_start(self, now: float, loop: str, patch: Patch | None) -> None:
        awaited = [piece for piece in self.pieces[loop] if piece in self.proposed]
        if patch:
            self.score.starts_for_awaited_work += patch[0] in awaited
            self.score.tokens += PATTERNS[loop].report_tokens
            self.unreviewed.append(patch)
        else:
            self.score.starts_for_awaited_work += bool(awaited) and not self._has_news(now, loop)
            self.score.tokens += PATTERNS[loop].no_op_tokens
            self.score.idle_starts += 1
        self.score.starts += 1
        self._last_start[loop] = now

    def _has_news(self, now: float, loop: str) -> bool:
        """Whether there is any reason to look for other work than the loop has already seen."""
        is_a_new_day = now // DAY > self._last_start[loop] // DAY
        if loop == DEPENDENCIES and is_a_new_day:
            return True
        return loop != CI and self._main_moved_at > self._last_start[loop]

    def accepts(self, now: float, patch: Patch) -> bool:
        """The person's verdict. They reject a third, the same third whoever starts the agent."""
        piece, way = patch
        loop, _, number = piece.rpartition("-")
        self.unreviewed.remove(patch)
        self.score.shown += 1
        if patch in self._seen:
            self.score.shown_twice += 1
            return False
        self._seen.add(patch)
        if (int(number) + LOOPS.index(loop) + self._seed + way) % 3 == 0:
            self.rejected.append(piece)
            return False
        self.pieces[loop].remove(piece)
        self.score.accepted += 1
        self._main_moved_at = now
        if loop == CI:
            self._green_from = now + CI_TAKES
        return True
