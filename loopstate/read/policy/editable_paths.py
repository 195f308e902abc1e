"""The only paths that may be edited, in prose."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model.statements import Statement
from loopstate.read.page import Page
from loopstate.read.policy.shorthand import form, sentences, shorthand_of
from loopstate.read.syntax.lines import Line
from loopstate.read.syntax.pieces import TextPiece
from loopstate.read.values.path_lists import Passage, as_claim, is_a_loops_file

_PATHS = "[path folder into within :]* PATH [PATH , conjunction path folder within]*"
# "Only edit `a/`", "edit `a/` only", "only `a/` may be changed", "never edit anything outside `a/`"
_SENTENCE = f"""loop? [permit require copula]* (?: only [permit into]* edit | edit only ) {_PATHS}
    | loop? [permit require copula]* edit {_PATHS} only
    | only {_PATHS} permit copula? edit
    | loop? [permit require]? forbid (?: [edit handle] [, conjunction]* )*
        edit [into path]* outside {_PATHS}"""
# "Allowed paths", "paths that loops may edit", "may only edit"
_TITLE = """loop? only? (?: permit [into edit]* [path folder]
    | [path folder] loop? copula? permit only? into? edit?
    | permit? only? into? edit only? [path folder]? (?<!^edit) (?<!^edit [path folder]) )
    :? only?"""
_ENTRY = "(?: OTHER{1,3} [:;] )? [path folder within]* PATH [PATH , conjunction]* (?= $ | [(;:] )"


def editable(page: Page) -> Iterator[Statement]:
    """Yield each path. Those of one loop, or of none, together make its `may_edit`."""
    for piece in page.pieces:
        line = piece.line
        if line.is_code or line.is_heading or not re.search(r"[/.*]\S|/", piece.text):
            continue
        if piece.is_narrowed or any("l1" in each.words.all for each in piece.line.above[:1]):
            continue
        loop = page.subjects.of(line) or page.subjects.take_name(line.words)[0]
        paths = _listed(piece, loop) or _in_sentences(page, piece)
        # "Only under `.worktrees/`" says where a loop works, and not what it changes there.
        work = [path for path in paths if not (is_a_loops_file(path) or "trees" in path)]
        for path in filter(None, map(as_claim, work)):
            yield page.says("may_edit", [path], line, loop)


def _listed(piece: TextPiece, loop: str | None) -> list[str]:
    """List the paths that stand under, or after, a label such as "Allowed paths"."""
    line = piece.line
    if piece.column:  # under such a header, a row that names no loop may be a role's
        labels, texts = [piece.column if loop else "", *piece.row[:1]], piece.texts
    elif _is_a_title(line.pair[0], line) and line.value:
        labels, texts = [line.pair[0]], [line.value, *piece.texts[1:]]
    else:
        labels, texts = [each.text for each in piece.line.above[:1] if line.is_item], piece.texts
    if not any(_is_a_title(label, line) for label in labels):
        return []
    first = sentences(Passage(texts, line.lexicon))[0]
    entry = form(_ENTRY).match(first.text)
    if entry is None or form("[forbid denied not_allowed]").search(first.text):
        return []
    return [path for mention in first.paths(*entry.span()) for path in mention.paths]


def _is_a_title(label: str, line: Line) -> bool:
    words = line.lexicon.label(label)
    return words.has("permit", "only") and form(_TITLE).fullmatch(shorthand_of(words)) is not None


def _in_sentences(page: Page, piece: TextPiece) -> list[str]:
    if piece.row or not piece.line.lexicon.words(piece.text).has("only", "outside"):
        return []
    passage = Passage(piece.texts, piece.line.lexicon)
    loop, rest = page.subjects.take_name(passage.words)
    if loop and rest.all[:1] != passage.words.all[:1]:  # and not "Only Weeder may edit"
        passage.words = rest
    found = []
    for sentence in sentences(passage):
        if form(f":? (?: {_SENTENCE} )").fullmatch(sentence.text):
            found += [path for each in sentence.paths(0, len(sentence.text)) for path in each.paths]
    return found
