"""The inbox: one list of all that needs a person."""

from __future__ import annotations

import re
import unicodedata

from xxhash import xxh3_64_hexdigest

from loopstate.model.clock import DAY, HOUR
from loopstate.model.places import Place
from loopstate.model.record import Record
from loopstate.model.word import Word
from loopstate.model.wording import one_line

REMEMBERED_FOR = 7 * DAY  # after it closed, so that an old copy of its line does not reopen it
RUNNERS = "runners:"  # the checkouts of all CI jobs; with an id after it, that of one job
MAX_TEXT = 1000
_ID_LENGTH = 8
_MAX_CHECKOUTS = 20  # that are remembered to have seen one cause
_TIME_TO_PULL = HOUR


# An agent writes its list anew at each run, with new dates and ages.
_PASSING = (
    r"\d{4}-\d\d-\d\d(?:t[\d:.]+z?)?|\b\d\d?:\d\d\b"
    r"|(?<![#\w.])\d{1,4} ?(?:d|h|m|min|mins|minutes?|hours?|days?|weeks?)\b"
)

# It ends each of our lines, and is visible: an agent that rewrites a file drops comments.
_MARK = rb"\(loopstate: ([\w:/.-]{1,200}) ([0-9a-f]{8})\)(?!.*\(loopstate: )"


class ItemMark(Record):
    kind: str
    id: str
    words: bytes  # all that stands before the mark


class ItemKind(Word):
    BREAKER = "breaker"
    RATE_LIMIT = "rate-limit"
    STALLED = "stalled"
    SILENT_LOOP = "silent-loop"
    PAUSE = "pause"
    WHEN = "when"
    COLLISION = "collision"
    DAMAGE = "damage"
    DOUBT = "doubt"  # about a cap or a path
    LEDGER = "ledger"
    DAEMON = "daemon"  # it is only sent, and is in no inbox
    GUARD = "guard"
    NOT_ALLOWED = "not-allowed"
    REVIEW = "review"
    LANDING = "landing"
    DELIVERY = "delivery"  # a push or a pull request was refused
    WORKTREES = "worktrees"
    APPROVAL = "awaiting-approval"
    UNKNOWN_OPERATION = "unknown-operation"
    ARTIFACT = "artifact-conflict"
    ESCALATED = "escalated"  # a run's outcome
    NOTE = "note"  # in an agent's or a person's own words


class Notice(Record):
    """A cause for an item. It has the same kind and key for as long as it lasts."""

    kind: str
    key: str
    text: str
    step: str = ""  # what a person does next
    loop: str = ""
    since: float | None = None  # if it is known to be older than the item
    place: Place | None = None
    seen_in: str = ""  # the checkout whose files show it, or "" if it does not rest on files

    @property
    def subject(self) -> str:
        return short_digest(f"{self.kind} {self.key}")


class Delivery(Record):
    """How far the notification of an item has come."""

    sent_by: list[str] = []  # channels
    next_try: float = 0
    failures: int = 0
    failing_since: float = 0
    trouble: str = ""  # of the last try


class Item(Record):
    id: str  # of this occurrence: a cause that comes back gets another
    kind: str
    text: str
    since: float
    step: str = ""
    loop: str = ""
    place: Place | None = None
    seen_in: list[str] = []  # the checkouts whose files have shown its cause, the latest last
    commit: str = ""  # at which the last of several saw it; of a closed note, its file's last
    told_in: str = ""  # the checkout whose STATE.md shows it
    closed_at: float = 0
    closed_in: str = ""  # the checkout whose files no longer showed its cause
    is_dismissed: bool = False  # a person closed it, and its cause may still be there
    delivery: Delivery | None = None  # None once a person has been notified
    # Of a note that has had a line in a state file:
    heading: str = ""  # a digest of the heading above its line
    rest_of_file: str = ""  # and one of all the other sections
    lost_at: float = 0  # when its writer's line was dropped

    @property
    def is_open(self) -> bool:
        return not self.closed_at

    @property
    def cause_is_gone(self) -> bool:
        return not self.is_open and not self.is_dismissed

    @property
    def is_in_several_checkouts(self) -> bool:
        """Whether its cause was seen in more than one checkout, and so was committed."""
        return len(self.seen_in) > 1 or (self.kind == ItemKind.NOTE and RUNNERS in self.seen_in)

    def was_seen_in(self, checkout: str) -> bool:
        return any(_stands_for(each, checkout) for each in self.seen_in)

    def was_last_seen_in(self, checkout: str) -> bool:
        return bool(self.seen_in) and _stands_for(self.seen_in[-1], checkout)

    def is_still_in(self, checkout: str) -> bool:
        """Say whether a checkout that shows its cause is merely behind the one that closed it."""
        return self.closed_in not in ("", checkout) and self.was_seen_in(checkout)

    def see_in(self, checkout: str) -> None:
        if self.was_seen_in(checkout):
            return
        others = [each for each in self.seen_in if not _are_jobs(each, checkout)]
        if others != self.seen_in:
            checkout = RUNNERS
        self.seen_in = [*others, checkout][-_MAX_CHECKOUTS:]
        self.commit = ""

    def lose_in(self, checkout: str, now: float) -> None:
        """Record that a checkout dropped a note's line, though nobody has dealt with it."""
        self.seen_in = [each for each in self.seen_in if not _stands_for(each, checkout)]
        self.place = None
        self.commit = self.heading = self.rest_of_file = ""
        self.lost_at = now


def _stands_for(known: str, checkout: str) -> bool:
    return known == checkout or (known == RUNNERS and checkout.startswith(RUNNERS))


def _are_jobs(one: str, other: str) -> bool:
    return one.startswith(RUNNERS) and other.startswith(RUNNERS)


class LastReview(Record):
    """When this clone last looked for causes, and the `notify` line that it knew then."""

    at: float = 0
    notify: str | list[str] | None = None


def short_digest(text: str) -> str:
    return xxh3_64_hexdigest(text.encode(errors="surrogatepass"))[:_ID_LENGTH]


class Inbox(Record):
    items: dict[str, Item] = {}  # by subject, with those that were closed lately

    def open_items(self, *kinds: str) -> list[Item]:
        """List the open items, of these kinds if any are given, with the oldest first."""
        found = [item for item in self.items.values() if item.is_open]
        if kinds:
            found = [item for item in found if item.kind in kinds]
        return sorted(found, key=lambda item: item.since)

    def by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items.values()}

    def unsent(self, now: float) -> list[Item]:
        """List the items to notify of now.

        Those that failed most come last, so that they do not hold the others up.
        """
        due = []
        for item in self.open_items():
            if item.delivery and item.delivery.next_try <= now:
                due.append((item.delivery.failures, item))
        return [item for _, item in sorted(due, key=lambda pair: pair[0])]

    def tell(self, notice: Notice, now: float) -> Item | None:
        """Open an item for a notice, or bring its item up to date. Return the item if it is new."""
        item = self.items.get(notice.subject)
        if item and not item.cause_is_gone:
            _keep_up(item, notice, now)
            return None
        new = Item(notice.subject, str(notice.kind), "", notice.since or now, delivery=Delivery())
        if item:
            new.id = short_digest(item.id)
        if item and item.is_still_in(notice.seen_in) and now - item.closed_at < _TIME_TO_PULL:
            new.since = item.since
            new.delivery = item.delivery  # one problem makes one notification
        if notice.seen_in:
            new.see_in(notice.seen_in)
        _keep_up(new, notice, now)
        self.items[notice.subject] = new
        return new

    def settle(self, subject: str, now: float, checkout: str = "") -> None:
        """Close an item whose cause is gone.

        `checkout` is the one whose files say so, if any do.
        """
        item = self.items.get(subject)
        if item and not item.cause_is_gone:
            _close(item, now)
            item.closed_in = checkout
            item.is_dismissed = False

    def settle_others(self, kind: str, notices: list[Notice], checkout: str, now: float) -> None:
        """Close the items of a kind that these notices, seen from a checkout, no longer bear out.

        What only other checkouts' files have shown is left to those.
        """
        lasting = {notice.subject for notice in notices}
        for subject, item in self.items.items():
            if item.kind != kind or subject in lasting:
                continue
            if not item.seen_in or item.was_seen_in(checkout):
                self.settle(subject, now, checkout)

    def dismiss(self, item: Item, now: float) -> None:
        _close(item, now)
        item.is_dismissed = True

    def forget_old(self, now: float) -> None:
        for subject, item in list(self.items.items()):
            if item.closed_at and item.closed_at < now - REMEMBERED_FOR:
                del self.items[subject]


def _close(item: Item, now: float) -> None:
    item.closed_at = now
    item.text = item.step = ""


def _keep_up(item: Item, notice: Notice, now: float) -> None:
    """Bring an item up to date, now that its cause has been seen again."""
    if item.seen_in and notice.seen_in:
        item.see_in(notice.seen_in)
    if item.is_open:
        item.text = one_line(notice.text, MAX_TEXT)
        item.step = one_line(notice.step, MAX_TEXT)
        item.loop = notice.loop
        item.place = notice.place
    elif item.closed_at < now - DAY:
        item.closed_at = now  # so that it is not forgotten, and then told again


def note_key(text: str) -> str:
    text = unicodedata.normalize("NFC", text)
    lasting = re.sub(_PASSING, " ", text[:MAX_TEXT].casefold())
    return short_digest(" ".join(re.findall(r"\w+", lasting)) or text)


def mark_of(item: Item) -> str:
    return f"(loopstate: {item.kind} {item.id})"


def mark_in(line: bytes) -> ItemMark | None:
    if b"loopstate:" not in line:
        return None
    match = re.search(_MARK, line)
    if match:
        return ItemMark(match[1].decode(), match[2].decode(), line[: match.start()])
    from loopstate.model import format_1

    old = format_1.inbox_mark(line)
    if not old:
        return None
    kind, comment, words = old
    return ItemMark(kind, short_digest(comment.decode(errors="replace")), words)
