"""Which of a sentence's paths it denies."""

from __future__ import annotations

import re

from loopstate.model.terms import Level
from loopstate.read.lexicon.words import Span, Words
from loopstate.read.values.levels import levels_named
from loopstate.read.values.path_lists import Mention, Passage

_BETWEEN = ("filler", "manner", "conjunction", "path")  # may stand between a verb and its paths
_LONGEST_VERB_LIST = 12  # words
_LONGEST_PREAMBLE = 6  # words before the paths that a sentence starts with


class Prohibition:
    """`never hand-edit`, `do not remove or overwrite`."""

    def __init__(self, span: Span, reaches_far: bool) -> None:
        self.span = span
        self.reaches_far = reaches_far  # to paths further on, and not only to those that follow it


def prohibitions(words: Words) -> list[Prohibition]:
    found = [Prohibition(span, True) for span in words.find("leave alone")]
    for span in words.find("forbid"):
        before = words[max(0, span.first - 8) : span.first + 1].split(",;.:。，")[-1][:-1]
        if not before.starts_with("proviso"):
            prohibition = _with_its_verbs(words, span)
            if prohibition:
                found.append(prohibition)
    return sorted(found, key=lambda each: each.span.first)


def _with_its_verbs(words: Words, forbid: Span) -> Prohibition | None:
    index = stop = forbid.stop
    reaches_far = False
    while index < min(len(words), forbid.stop + _LONGEST_VERB_LIST):
        if any(mark in words.gap_before(index) for mark in ".;:—。；："):
            break
        length = words.length_at(index, "edit", "handle")
        if length:
            reaches_far = reaches_far or words.length_at(index, "edit") == length
            stop = index + length
        else:
            length = words.length_at(index, "manner", "conjunction", "forbid")
        if not length and stop == forbid.stop and _is_another_verb(words, forbid, index):
            length = 1
        if not length:
            break
        index += length
    if stop > forbid.stop:
        return Prohibition(Span(forbid.first, stop), reaches_far)
    return None


def _is_another_verb(words: Words, forbid: Span, index: int) -> bool:
    """As in "never lint or edit" and "no code changes", but not "do not forget to update"."""
    is_listed = words.length_at(index + 1, "conjunction") or "," in words.gap_before(index + 1)
    return bool(is_listed) or (index == forbid.stop and words.all[forbid.first] == "no")


class Denial:
    def __init__(self, path: str, mention: Mention | None) -> None:
        self.path = path
        self.line = 0
        if mention:
            self.line = mention.line


def denied_in(passage: Passage, is_listed: bool) -> list[Denial]:
    """`is_listed` says that the passage is an entry of a denylist, and needs no verb."""
    found: list[Denial] = []
    goes_on = is_listed
    for sentence in _split(passage.words, r"[.!?][*_)]* |。"):
        is_first_clause = True
        found += _denied_by_what_follows(passage, sentence)
        for clause in _split(sentence, r"[;；]| [—–-]{1,2} |[—→]|->"):
            after_semicolon = not is_first_clause and re.search("[;；]", _gap(passage, clause))
            continues_list = goes_on and after_semicolon and passage.mention(clause.all[0])
            reader = _Clause(passage, clause, bool((is_listed and not found) or continues_list))
            found += reader.denials()
            goes_on = reader.is_denying
            is_first_clause = False
    return found


def _gap(passage: Passage, clause: Words) -> str:
    start = clause.tokens[0].start
    return passage.words.text[max(0, start - 6) : start]


def _split(words: Words, separator: str) -> list[Words]:
    """Not within brackets."""
    parts = []
    start = depth = 0
    for index in range(len(words)):
        gap = ""
        if index:
            gap = words.gap_before(index)
        depth = max(0, depth - gap.count(")") - gap.count("）"))
        is_abbreviation = words.all[max(0, index - 2) : index] in (("e", "g"), ("i", "e"))
        if index and not depth and not is_abbreviation and re.search(separator, gap):
            parts.append(words[start:index])
            start = index
        depth += gap.count("(") + gap.count("（")
    return [part for part in (*parts, words[start:]) if part]


def _denied_by_what_follows(passage: Passage, sentence: Words) -> list[Denial]:
    """`studio.toml` → never edit. Changes to `infra/` need approval."""
    mentions: list[Mention] = []
    index = 0
    while index < len(sentence):
        mention = passage.mention(sentence.all[index])
        length = sentence.length_at(index, *_BETWEEN)
        if mention:
            length = 1
        if not mentions and not length:
            is_a_label = ":" in sentence.gap_before(index + 1)
            describes_paths = sentence[index : index + 4].has("path") and not sentence[
                index : index + 4
            ].has("negator", "aside")
            length = sentence.length_at(index, "edit") or int(is_a_label or describes_paths)
        if not length or (not mentions and index > _LONGEST_PREAMBLE):
            break
        if mention:
            mentions.append(mention)
        index += length
    if not mentions or not _forbids_its_subject(passage, sentence[index:]):
        return []
    return [Denial(path, mention) for mention in mentions for path in mention.paths]


def _forbids_its_subject(passage: Passage, rest: Words) -> bool:
    rest = rest[:24]
    head = rest.split(",;(—")[0]
    if head.without("require", "edit").starts_with("denied", "denylist", "leave alone"):
        return True
    if head[:3].has("require") and head[:7].has("approval") and not head.has("negator"):
        return True
    for prohibition in prohibitions(rest):
        after = rest[prohibition.span.stop - 1 :].split(",;(—")[0][1:].without(*_BETWEEN)
        has_no_object = not after or after.starts_with("proviso", "reason", "loop")
        is_about_them = not any(passage.mention(w) for w in rest.all[: prohibition.span.first])
        if has_no_object and is_about_them:
            return True
    return False


class _Clause:
    """Walks a clause, and knows at each word whether the paths there are denied ones."""

    def __init__(self, passage: Passage, words: Words, is_listed: bool) -> None:
        self._passage = passage
        self._words = _before_the_alternative(words)
        self._starts = {each.span.first: each for each in prohibitions(self._words)}
        self._reaches_far = True
        self._is_suspended = False  # by a proviso, until the list goes on
        self._found: list[Denial] = []
        self._bare: list[Denial] = []  # lone words, which may be folders
        self.is_denying = is_listed and not _permits(self._words)

    def denials(self) -> list[Denial]:
        index = 0
        while index < len(self._words):
            index = self._step(index)
        known = [
            each for each in self._bare if self._words.lexicon.words(each.path).is_a("usual folder")
        ]
        is_a_list_of_folders = bool(known) and not self._found and self._is_only_a_list()
        if is_a_list_of_folders:
            return self._bare
        return self._found + known

    def _step(self, index: int) -> int:
        """Take the word at the index, and return the index to go on from."""
        words = self._words
        gap = ""
        if index:
            gap = words.gap_before(index)
        if index in self._starts:
            return self._start(self._starts[index])
        named = words.length_at(index, "denylist")
        if named and self._is_followed_by_paths(index + named):
            self.is_denying = self._reaches_far = True
            return index + named
        if not self.is_denying:
            return index + 1
        if "(" in gap or "（" in gap:
            stop = self._end_of_brackets(index)
            if not self._brackets_list_paths(index, stop):
                return stop
        mention = self._passage.mention(words.all[index])
        if mention:
            if self._is_suspended and re.search("[,，、]", gap):
                self._is_suspended = False
            if self._is_suspended:
                return index + 1
            return self._take(mention, index)
        return self._other_word(index)

    def _start(self, prohibition: Prohibition) -> int:
        before = self._words[: prohibition.span.first]
        # What an L1 loop must not edit says nothing about the others.
        is_for_reporters = max(levels_named(before[-8:]), default=Level.L2) <= Level.L1
        after = self._words[prohibition.span.stop : prohibition.span.stop + 3]
        is_a_remark = after.starts_with("copula") and not after.has("permit")  # "none are needed"
        self.is_denying = not (is_for_reporters or is_a_remark)
        self._reaches_far = prohibition.reaches_far
        self._is_suspended = False
        return prohibition.span.stop

    def _other_word(self, index: int) -> int:
        words = self._words
        if self._stands_alone(index) and not self._is_suspended:
            self._take_bare_word(index)
        elif words.length_at(index, "aside") or self._starts_another_action(index):
            self.is_denying = False
        elif self._is_suspended and re.search("[,，、]", words.gap_before(index)):
            self._is_suspended = not words.length_at(index, "conjunction")
        elif words.length_at(index, "proviso"):
            self._is_suspended = True
        elif not self._reaches_far and not words.length_at(index, *_BETWEEN):
            self.is_denying = False
        return index + max(1, words.length_at(index, *_BETWEEN))

    def _starts_another_action(self, index: int) -> bool:
        """As in "never edit `a` and update `b`", or "force-push to `release/*`"."""
        words = self._words
        if words.length_at(index, "not paths"):
            next_word = words[index + 1 : index + 4].without("filler").all[:1]
            return any(
                self._passage.mention(word) for word in next_word
            ) and ":" not in words.gap_before(index + 1)
        follows_and = words.all[index - 1 : index] in (("and",), ("then",))
        return follows_and and bool(words.length_at(index, "edit", "handle"))

    def _take(self, mention: Mention, index: int) -> int:
        paths = mention.paths
        is_mere_words = not mention.is_quoted and re.fullmatch(
            r"[a-z-]+(?:/[a-z-]+)+", mention.text
        )
        if is_mere_words and not self._stands_alone(index):
            return index + 1  # "auth/payment code"
        is_an_entry = self._reaches_far and self._stands_alone(index)
        if not paths and is_an_entry and _may_be_a_folder(mention.text):
            paths = [mention.text]
        folder, stop = self._enclosing_folder(index)
        if folder and len(paths) == 1 and "/" not in paths[0].rstrip("/*"):
            paths = [f"{folder}**/{paths[0]}"]
            index = stop
        self._found += [Denial(path, mention) for path in paths]
        return index + 1

    def _enclosing_folder(self, index: int) -> tuple[str, int]:
        """In "any `hidden/` folder under `tenants/`", the second path only says where."""
        words = self._words
        at = index + 1 + words.length_at(index + 1, "path")
        length = words.length_at(at, "within")
        if length and at + length < len(words) and not words.gap_before(at).strip():
            folder = self._passage.mention(words.all[at + length])
            if folder and folder.paths and folder.text.rstrip("*").endswith("/"):
                return folder.text.rstrip("*"), at + length
        return "", index

    def _take_bare_word(self, index: int) -> None:
        token = self._words.tokens[index]
        word = self._words.text[token.start : token.end]
        if word.isascii() and word.islower() and not self._words[index : index + 1].has(*_BETWEEN):
            self._bare.append(Denial(word, None))

    def _stands_alone(self, index: int) -> bool:
        """Whether the word is a whole item of a list."""
        words = self._words
        opens = index == 0 or re.search("[,:，、：·]| / ", words.gap_before(index)) is not None
        if not opens:
            before = words[max(0, index - 2) : index]
            opens = before.ends_with("conjunction", "edit", "handle")
        if index + 1 == len(words):
            return opens
        closes = re.search(r"[,，、(·]| / ", words.gap_before(index + 1)) is not None
        return opens and (closes or bool(words.length_at(index + 1, "conjunction", "path")))

    def _is_only_a_list(self) -> bool:
        rest = self._words.without("conjunction", "denylist")
        return len(rest) == len(self._bare) and "@" not in self._words.text

    def _is_followed_by_paths(self, index: int) -> bool:
        if re.search("[,，、/]", self._words.gap_before(index)):
            return False
        rest = self._words[index : index + 4].without("path", "copula")
        return bool(rest) and self._passage.mention(rest.all[0]) is not None

    def _end_of_brackets(self, index: int) -> int:
        """Or where the next ones open, so that no word is looked at twice."""
        for stop in range(index + 1, len(self._words)):
            if re.search("[()（）]", self._words.gap_before(stop)):
                return stop
        return len(self._words)

    def _brackets_list_paths(self, first: int, stop: int) -> bool:
        """`generated files (`dist/`, `out/`)` does; `(`*.rst` is listed elsewhere)` does not."""
        inside = self._words[first:stop]
        others = [w for w in inside.without("conjunction").all if not self._passage.mention(w)]
        if first and self._passage.mention(self._words.all[first - 1]):
            return not others
        return not inside.has("copula", "aside", "permit", "negator")


def _before_the_alternative(clause: Words) -> Words:
    """Without "…, edit `sample.toml` instead"."""
    instead = clause.first("instead")
    if instead is None or clause.all[instead.stop : instead.stop + 1] == ("of",):
        return clause
    for index in range(instead.first - 1, 0, -1):
        if re.search("[,:(]", clause.gap_before(index)) or clause.all[index - 1] == "and":
            return clause[:index]
    if prohibitions(clause):
        return clause
    return clause[:0]


def _permits(clause: Words) -> bool:
    """Whether an entry of a denylist says that its paths may be changed after all."""
    main = clause.split("(（")[0]
    aside = main.first("aside", "proviso")
    if aside:
        main = main[: aside.first]
    return main.has("permit") and not main.has("negator")


def _may_be_a_folder(word: str) -> bool:
    return re.fullmatch(r"[a-z_][a-z0-9_-]*", word) is not None and word not in ("main", "master")
