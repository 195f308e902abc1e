"""What a state file says about main's CI."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.names import CI_SWEEPER
from loopstate.model.statements import Statement
from loopstate.model.terms import CiState
from loopstate.read.lexicon.words import Span, Words
from loopstate.read.page import Page
from loopstate.read.syntax.fields import Field, Form
from loopstate.read.syntax.inline import not_struck_out, plain
from loopstate.read.syntax.lines import Line
from loopstate.read.values import targets
from loopstate.read.values.unclear import Unclear

KEY = "main_ci"
_LONGEST_LABEL = 6  # words

ADVICE = "write red, green or pending"
_PART_MARKS = ",;.()—–/|。、→"


def states(page: Page) -> Iterator[Statement]:
    if page.document.mentions("main") or page.surroundings.main_branch:
        reader = _Reader(page)
        yield from reader.stated()
        yield from reader.active_failures()


class _Reader:
    def __init__(self, page: Page) -> None:
        self._page = page
        branch = page.surroundings.main_branch or ""
        self._branch = page.document.lexicon.words(branch).all

    def _main_in(self, words: Words) -> Span | None:
        """Find main's name as a word of its own, and not as part of `main.py` or `fix/main`."""
        spans = words.find("main")
        length = len(self._branch)
        if length:
            starts = [i for i in range(len(words)) if words.all[i : i + length] == self._branch]
            spans = [Span(start, start + length) for start in starts] + spans
        for span in spans:
            start, end = words.tokens[span.first].start, words.tokens[span.stop - 1].end
            before, after = words.text[max(0, start - 7) : start], words.text[end : end + 2]
            is_in_a_path = before[-1:] in ("/", ".") and before != "origin/"
            if is_in_a_path or re.match(r"\.\w", after):
                continue
            is_in_a_name = before[-1:] == "-" or after[:1] in ("/", "-")
            if not is_in_a_name or words.length_at(span.stop, "ci"):
                return span
        return None

    def _is_its_label(self, label: Words) -> bool:
        """Tell whether a label is that of main's CI: `Main CI`, `CI status on main`, `main`."""
        main = None
        if len(label) <= _LONGEST_LABEL:
            main = self._main_in(label)
        if main is None:
            return False
        parts = (label[: main.first], label[main.stop :])
        return not any(part.without("ci", "ci detail", "filler") for part in parts)

    def stated(self) -> Iterator[Statement]:
        page = self._page
        for field in page.all_fields:
            line = field.line
            is_live = page.is_live(line) or page.is_stray(line)
            if is_live and not line.checked and self._is_about_main(field):
                yield from self._read(field.value, line, may_doubt=self._names_ci(field))
            elif is_live and not line.checked and field.form == Form.PAIR:
                yield from self._of_flag(field)
        for line in page.all_lines:
            if not line.key and not line.checked and (page.is_live(line) or page.is_stray(line)):
                yield from self._of_sentence(line)

    def _is_about_main(self, field: Field) -> bool:
        line = field.line
        if field.form == Form.CELL:
            return False
        if field.form == Form.OVER and (line.key or line.words.size >= _LONGEST_LABEL):
            return False
        if self._is_its_label(line.lexicon.words(field.name)):
            return field.form != Form.OVER or field.label.has("ci")
        section = line.heading
        if not section or line.parent or not field.label.is_a("key status"):
            return False
        return section.label.has("ci") and self._is_its_label(section.words)

    def _of_flag(self, field: Field) -> Iterator[Statement]:
        """Read main's CI from a flag: `main_red: true`, `Main CI green: no`."""
        label = field.label
        if not label.ends_with("red", "green") or not field.words.is_a("true", "switched off"):
            return
        if not self._is_its_label(label.without("red", "green", "copula")):
            return
        is_true = field.words.is_a("true")
        if label.ends_with("red") == is_true:
            yield self._page.says(KEY, CiState.RED, field.line)
        elif is_true:
            yield self._page.says(KEY, CiState.GREEN, field.line)

    def _names_ci(self, field: Field) -> bool:
        """Tell whether a field speaks of CI. A bare `main:` may give a commit or anything else."""
        return self._page.scope is not None and field.label.has("ci") and field.form != Form.OVER

    def _of_sentence(self, line: Line) -> Iterator[Statement]:
        """Read main's CI from a sentence.

        For example: `Main is red since 13:00`, `CI on main — failing`, `CI is green on main`.
        """
        if line.in_table or line.is_wrapped or line.words.size > 40:
            return
        words = line.words
        state = words.first("red", "green", "pending")
        if state is None or self._main_in(words) is None:
            return
        subject = words[: state.first].without("negator")
        clause = words.split(",;.(—–")[0]
        is_joined = subject.has("copula", "ci") or "—" in words.gap_before(state.first)
        is_subject_first = self._is_its_label(subject.without("copula")) and is_joined
        rest = clause.without("red", "green", "pending", "negator", "copula")
        is_subject_last = subject.has("ci") and self._is_its_label(rest)
        if (is_subject_first or is_subject_last) and not subject.has("past"):
            start = words.tokens[max(0, state.first - 2)].start
            yield from self._read(line.text[start:], line, may_doubt=False)

    def _read(self, text: str, line: Line, may_doubt: bool) -> Iterator[Statement]:
        text = not_struck_out(text) or text
        try:
            state = ci_state(text, line.lexicon.words(text))
        except Unclear as unclear:
            if may_doubt:
                message = f"cannot tell main's CI from {plain(text)[:80]!r}; {unclear}"
                yield self._page.doubts(KEY, CiState.UNKNOWN, line, None, message)
            return
        if state != CiState.UNKNOWN:
            yield self._page.says(KEY, state, line)

    def active_failures(self) -> Iterator[Statement]:
        entries: dict[Line, list[Line]] = {}
        for line in self._page.lines:
            sections = [heading for heading in line.headings if heading.label.has("failures")]
            if not sections or line is sections[0] or line.is_code or line.checked:
                continue
            if CI_SWEEPER in (self._page.owner, self._page.subjects.of(sections[0])):
                inner_headings = line.headings[: line.headings.index(sections[0])]
                title = (inner_headings or [line, *line.parents])[-1]
                entries.setdefault(title, []).append(line)
        for title, entry in entries.items():
            if not _is_over(title, entry) and self._is_on_main(title, entry):
                yield self._page.says(KEY, CiState.RED, title)

    def _is_on_main(self, title: Line, entry: list[Line]) -> bool:
        for line in entry:
            if line.key.is_a("key branch"):
                main = self._main_in(line.lexicon.words(line.value))
                return main is not None and main.first <= 1
        words = _without_where_it_passes(title)
        main = self._main_in(words)
        if main:
            before = plain(words.text[: words.tokens[main.first].start]) + " "
            is_located = before.endswith((" on ", " broke ", " breaks ", "( "))
            return (is_located and "rebas" not in before) or not targets.mentions(before).targets
        if targets.mentions(words.text).targets:
            return False
        return any(self._main_in(line.words) for line in entry[1:])


def _without_where_it_passes(title: Line) -> Words:
    """Drop a remark such as "(passes on main)", which says where a failure is not."""

    def unless_it_passes(remark: re.Match[str]) -> str:
        if title.lexicon.words(remark[0]).has("green", "negator"):
            return ""
        return remark[0]

    return title.lexicon.words(re.sub(r"\([^()]*\)", unless_it_passes, title.text))


def _is_over(title: Line, entry: list[Line]) -> bool:
    if any(part.starts_with("resolved") for part in title.words.split("—([-")[1:]):
        return True
    for line in entry:
        status = line.lexicon.words(line.value)
        if line.key.is_a("key status") and status.starts_with("resolved", "green"):
            return True
    if title.is_heading:
        return False
    words = _without_where_it_passes(title)
    if words.all[:1] in (("none",), ("nothing",)) or words.is_a("nothing"):
        return True
    try:
        return ci_state(words.text, words) == CiState.GREEN
    except Unclear:
        return False


def ci_state(text: str, words: Words) -> CiState:
    """Read the state of CI from some words.

    Anything that is failing now makes it red. Remarks and the past count for less.
    """
    now = words.find("now")
    if now and words[now[-1].stop :].has("red", "green", "pending"):
        words = words[now[-1].stop :]
    elif words.lexicon.label(text).has("red", "green", "pending"):
        words = words.lexicon.label(text)
    states: list[CiState] = []
    is_hedged = "?" in text
    for part in words.split(_PART_MARKS):
        is_about_another = bool(states) and part.has("key pull request")
        if not part.has("past") and not is_about_another:
            states += _states(part)
            is_hedged = is_hedged or _is_hedged(part)
    if CiState.RED in states or words.lexicon.has_sign("sign red", text[:4]):
        return CiState.RED
    if CiState.PENDING in states:
        return CiState.PENDING
    if states or words.lexicon.has_sign("sign green", text):
        if is_hedged:
            raise Unclear(ADVICE)
        return CiState.GREEN
    if not words or words.starts_with("nothing"):
        return CiState.UNKNOWN
    raise Unclear(ADVICE)


def _states(part: Words) -> list[CiState]:
    found = []
    for state, opposite in ((CiState.RED, CiState.GREEN), (CiState.GREEN, CiState.RED)):
        for span in part.find(state):
            if _is_negated(part, span):
                found.append(opposite)
            else:
                found.append(state)
    for span in part.find("pending"):
        if not _is_negated(part, span):
            found.append(CiState.PENDING)
    return found


def _is_negated(part: Words, span: Span) -> bool:
    """Tell whether a state is negated.

    For example: `no new failures`, `0 failed`, `failures: 0`; but not `no change red`.
    """
    before = part[max(0, span.first - 4) : span.first].without("count word")
    after = part[span.stop : span.stop + 1]
    is_counted_as_zero = after.all == ("0",) and ":" in part.gap_before(span.stop)
    return before.ends_with("negator") or before.all[-1:] == ("0",) or is_counted_as_zero


def _is_hedged(part: Words) -> bool:
    """Tell whether a state is hedged.

    A negator that no state accounts for may undo the "green" beside it.
    """
    return part.has("hedge") or (part.has("negator") and not part.has("red", "pending"))
