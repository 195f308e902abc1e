"""What a pre-flight found: the things that may be work for a loop."""

from __future__ import annotations

from loopstate.model.record import Record

MAX_CANDIDATES = 1000


class Candidate(Record):
    key: str  # under which the ledger remembers it
    fingerprint: str = ""  # with none, it is always work
    target: str = ""  # with none, it is work for the loop as a whole
    targets: list[str] = []  # these two are claimed with it
    paths: list[str] = []
    commits: list[str] = []  # main's tips, if it stands for main
    is_echo: bool = False  # all that has changed is what its last run committed
    is_stale: bool = False  # main is red only by verdicts from before the loop's last fix


class Survey(Record):
    candidates: list[Candidate] = []
    quiet: list[str] = []  # for each condition, what it means that it has no work
    troubles: list[str] = []  # for each condition that gave no answer, why not
    lacks_targets: bool = False  # one of those is open-prs, so a run would have nothing to work on
    is_partial: bool = False  # a command was left out, since this is a dry run


class CannotTell(Exception):
    """The error for a condition that broke, hung or has nothing to go by.

    Its message holds no output.
    """
