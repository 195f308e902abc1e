"""Paths that stand beside a word that restricts, and gave no fact."""

from __future__ import annotations

import re

from loopstate.globs.denylist import denies_all
from loopstate.model.names import is_policy_file
from loopstate.model.places import Doubt
from loopstate.model.policy import Marker, Policy
from loopstate.model.statements import Rank, Statement
from loopstate.read.lexicon.words import Words
from loopstate.read.page import Page
from loopstate.read.second_pass.advice import doubt
from loopstate.read.syntax.lines import Kind
from loopstate.read.syntax.pieces import TextPiece
from loopstate.read.values.path_lists import Mention, Passage, as_claim, is_a_loops_file

_BARS = ("never", "denied", "denylist", "not allowed", "leave alone", "alone", "guarded")
_WITH_A_VERB = ("forbid", "approval", "ask", "only", "permit")  # too common to count alone
_BEFORE, _AFTER = 12, 8  # how many other words count as beside a path
_ENTRY = 5  # words at most before the path that a list's entry is about
_NO_PATH = r"/[\w:-]+(?: .*)?|[\d.]+\w?|[A-Z]+/"  # a command, a version, or "CI/…"
# With no grammar, "never leave `a/`" looks like "never enter `a/`".
_OPPOSITE = {"denylist": "may_edit", "may_edit": "denylist"}


def path_doubts(
    policy: Policy, page: Page, piece: TextPiece, facts: list[Statement]
) -> list[Doubt]:
    passage = Passage([text.replace('"', " ") for text in piece.texts], piece.line.lexicon)
    if not any(map(passage.mention, passage.words.all)):
        return []
    title = None if any(fact.key in ("denylist", "may_edit") for fact in facts) else _title(piece)
    acts = not all(loop.only_reports for loop in policy.loops.values())
    found: dict[str, dict[str, Mention]] = {}
    for clause in passage.words.split(".;。"):
        for index, word in enumerate(clause.all):
            mention = passage.mention(word)
            paths = _unread(policy, mention, facts) if mention else []
            key = paths and _setting_for(passage, clause, index, title)
            if mention and key:
                if key == "denylist" or piece.row or facts or not clause.has("edit") or not acts:
                    paths = [path for path in paths if not is_a_loops_file(path)]
                found.setdefault(key, {}).update(dict.fromkeys(paths, mention))
    named = page.subjects.of(piece.line) or page.subjects.take_name(piece.line.words)[0]
    loop = policy.loops.get(named or "")
    doubts = []
    for key, mentions in found.items():
        paths, loops, effect = list(mentions), [], "keep loops out of"
        if key == "may_edit":
            allowed = (policy.setter_of(key, loop) if loop else policy).may_edit
            paths = [] if set(map(as_claim, paths)) <= set(allowed) else allowed + paths
            paths = list(dict.fromkeys(map(as_claim, paths)))
            loops, effect = [loop.id] if loop else [], "confine loops to"
        if paths:
            path, first = next(iter(mentions.items()))
            what = f"this may {effect} {path}, and nothing enforces that"
            what += f" (if it means the opposite, the setting is `{_OPPOSITE[key]}`)"
            place = page.document.place(
                piece.lines[0 if piece.line.kind == Kind.YAML else first.line]
            )
            doubts.append(doubt("unclear-path", place, what, key, paths, loops))
    return doubts


def _setting_for(passage: Passage, clause: Words, index: int, title: Words | None) -> str:
    """Guess the setting that a path belongs in, from the words beside it or else from its title."""
    others = [token for token in clause.tokens if not passage.mention(token.word)]
    start = clause.tokens[index].start
    before = [token for token in others if token.start < start][-_BEFORE:]
    after = [token for token in others if token.start > start][:_AFTER]
    lead = Words(clause.lexicon, clause.text, before)
    is_about_contents = lead.ends_with("into", "within") and lead.has("secret")
    if lead.without("filler").ends_with("pointer") or (is_about_contents and not lead.has("edit")):
        return ""
    beside = Words(clause.lexicon, clause.text, before + after)
    words = title if len(lead) <= _ENTRY or lead.has("edit") else None
    if _restricts(beside):
        words = beside
    if words is None or ("l1" in words.all and not {"l2", "l3"} & set(words.all)):
        return ""  # at L1, a loop changes nothing anyway
    # "Restricted" bars, and "restricted to" confines. "Scope" confines, and "out of scope" bars.
    rest = words.without("confined")
    is_barred = words.has("guarded") or rest.has(*_BARS, "forbid", "approval", "ask")
    permits = words.has("only", "permit", "confined") and not is_barred
    if not (permits or words.has("outside")):
        return "denylist"
    return "" if clause.has("merge") else "may_edit"


def _restricts(words: Words) -> bool:
    if words.has(*_BARS, "confined") or (words.has("approval") and words.has("require")):
        return True
    words = words.without("reports only")
    has_verb = words.has("edit", "alter") or (
        words.has("only") and words.without("may").has("permit")
    )
    return has_verb and words.without("may").has(*_WITH_A_VERB)


def _title(piece: TextPiece) -> Words | None:
    """Find a title, a header or a row's name that restricts what stands under it."""
    line = piece.line
    texts = [piece.column, *(cell for cell in piece.row if len(cell) < 30)]
    is_an_entry = line.is_item or line.is_code or line.in_table or line.text.startswith("`")
    texts += [
        each.text for each in piece.line.above[:1] if is_an_entry or each.label.is_a("confined")
    ]
    texts += re.findall(
        r"\. ([\w' -]{,30} (?:it|them)\b[\w ]{,12})\.?$", piece.text
    )  # "Never edit it"
    for text in [line.pair[0][:30], *texts]:
        words = line.lexicon.words(text[:200])
        if (_restricts(words) or words.has("gates")) and not words.has("merge", "look"):
            return words
    return None


def _unread(policy: Policy, mention: Mention, facts: list[Statement]) -> list[str]:
    """List a mention's paths that no rule accounts for."""
    is_mere_words = not mention.is_quoted and re.fullmatch(r"[\w-]+(?:/[\w-]+)+", mention.text)
    is_a_page = mention.is_link and mention.text.endswith(".md")
    if is_mere_words or is_a_page or re.fullmatch(_NO_PATH, mention.text):
        return []
    read: list[object] = [*policy.linked_files]
    for fact in facts:
        if fact.rank > Rank.HINT:
            read.append(fact.value.path if isinstance(fact.value, Marker) else fact.value)
    found = []
    for path in mention.paths:
        glob = as_claim(path)
        is_read = path in read or [glob] in read or is_policy_file(path)
        if glob and not is_read and not denies_all(policy.denylist, glob):
            found.append(path)
    return found
