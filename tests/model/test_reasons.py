import re

from harness import PROJECT

from loopstate.model.reasons import TRAITS
from loopstate.model.terms import Reason


def test_each_reason_has_a_row():
    assert list(TRAITS) == list(Reason)


def test_each_reason_of_the_decision_table_has_words_and_is_in_the_manual():
    reasons = list(Reason)
    of_the_table = reasons[reasons.index(Reason.PAUSED) : reasons.index(Reason.DEADLOCK)]
    assert [reason for reason in Reason if TRAITS[reason].refused] == of_the_table
    manual = (PROJECT / "docs/decision.md").read_text()
    assert [reason for reason in of_the_table if f"`{reason}`" not in manual] == []


def test_each_reason_that_the_gate_gives_has_words():
    given = set()
    for path in (PROJECT / "loopstate").rglob("*.py"):
        given.update(re.findall(r"Refusal\(\s*[\w.]+,\s*Reason\.(\w+)", path.read_text()))
    without_words = {name for name in given if not TRAITS[getattr(Reason, name)].refused}
    assert len(given) > 10 and without_words == {"DEADLOCK"}  # which only `lock` gives


def test_a_wait_that_others_end_says_what_ends_it():
    assert all(each.until for each in TRAITS.values() if each.is_ended_by_others)
