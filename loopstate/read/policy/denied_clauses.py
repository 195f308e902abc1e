"""Which paths one clause denies: those after "never edit", or in an entry of a denylist."""

from __future__ import annotations

import re

from loopstate.model.terms import Level
from loopstate.read.lexicon.words import Words
from loopstate.read.policy.prohibitions import Prohibition, permits, prohibitions
from loopstate.read.values.levels import levels_named
from loopstate.read.values.path_lists import Mention, Passage

BETWEEN = ("filler", "manner", "conjunction", "path")  # may stand between a verb and its paths
_COMMAS = ",，、"


class Denial:
    def __init__(self, path: str, mention: Mention | None) -> None:
        self.path = path
        self.line = 0
        if mention:
            self.line = mention.line


class Clause:
    """A walk through a clause, which knows at each word whether the paths there are denied ones."""

    def __init__(self, passage: Passage, words: Words, is_listed: bool) -> None:
        self._passage = passage
        self._words = _before_the_alternative(words)
        self._starts = {each.span.first: each for each in prohibitions(self._words)}
        self._is_listed = is_listed
        self._reaches_far = True
        self._is_suspended = False  # by a proviso, until the list goes on
        self._found: list[Denial] = []
        self._bare: list[Denial] = []  # lone words, which may be folders
        self.is_denying = is_listed and not _permits(self._words)

    def denials(self) -> list[Denial]:
        index = 0
        while index < len(self._words):
            index = self._step(index)
        return self._found + self._bare_folders()

    def _bare_folders(self) -> list[Denial]:
        """Find the folders written as plain words: the usual names, such as `secrets`.

        In a list of nothing else, one vouches for all.
        """
        lexicon = self._words.lexicon
        usual = [each for each in self._bare if lexicon.words(each.path).is_a("usual folder")]
        if usual and not self._found and self._is_only_a_list():
            return self._bare
        return usual

    def _step(self, index: int) -> int:
        """Take the word at the index, and return the index to go on from."""
        words = self._words
        if index in self._starts:
            return self._start(self._starts[index])
        named = words.length_at(index, "denylist")
        if named and self._is_followed_by_paths(index + named):
            self.is_denying = self._reaches_far = True
            return index + named
        if not self.is_denying:
            return index + 1
        if self._follows(index, "(（"):
            stop = self._end_of_brackets(index)
            if not self._brackets_list_paths(index, stop):
                return stop
        mention = self._passage.mention(words.all[index])
        if not mention:
            return self._other_word(index)
        if self._is_suspended and not self._follows(index, _COMMAS):
            return index + 1
        self._is_suspended = False
        return self._take(mention, index)

    def _follows(self, index: int, marks: str) -> bool:
        """Tell whether one of the marks stands between a word and the one before it."""
        return index > 0 and any(mark in marks for mark in self._words.gap_before(index))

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
        if self._is_called_a_folder(index) and not self._is_suspended:
            self._found.append(Denial(self._as_written(index), None))
        elif self._stands_alone(index) and not self._is_suspended:
            self._take_bare_word(index)
        elif words.length_at(index, "aside") or self._starts_another_action(index):
            self.is_denying = False
        elif self._is_suspended and self._follows(index, _COMMAS):
            self._is_suspended = not words.length_at(index, "conjunction")
        elif words.length_at(index, "proviso"):
            self._is_suspended = True
        elif not self._reaches_far and not words.length_at(index, *BETWEEN):
            self.is_denying = False
        return index + max(1, words.length_at(index, *BETWEEN))

    def _starts_another_action(self, index: int) -> bool:
        """Tell whether another action starts here.

        For example: "never edit `a` and update `b`", or "force-push to `release/*`".
        """
        words = self._words
        if words.length_at(index, "not paths"):
            rest = words[index + 1 : index + 4].without("filler")
            return self._starts_with_a_path(rest) and not self._follows(index + 1, ":")
        follows_and = words.all[index - 1 : index] in (("and",), ("then",))
        return follows_and and bool(words.length_at(index, "edit", "handle"))

    def _take(self, mention: Mention, index: int) -> int:
        paths = mention.paths
        if self._may_be_mere_words(mention) and not self._stands_alone(index):
            return index + 1
        if not paths and self._is_a_name(mention, index):
            paths = [mention.text]
        folder, stop = self._enclosing_folder(index)
        if folder and len(paths) == 1 and "/" not in paths[0].rstrip("/*"):
            paths = [f"{folder}**/{paths[0]}"]
            index = stop
        self._found += [Denial(path, mention) for path in paths]
        return index + 1

    def _may_be_mere_words(self, mention: Mention) -> bool:
        """Tell whether a path may be mere words, as in "auth/payment code"."""
        if mention.is_quoted or not re.fullmatch(r"[a-z-]+(?:/[a-z-]+)+", mention.text):
            return False
        return not self._words.lexicon.words(mention.text).starts_with("usual root")

    def _is_a_name(self, mention: Mention, index: int) -> bool:
        """Tell whether a lone word in backticks is a file or a folder."""
        word = mention.text
        if self._is_listed:
            word = word.lower()  # `VERSION`
        is_an_entry = self._reaches_far and self._stands_alone(index)
        return _may_be_a_folder(word) and (is_an_entry or self._is_before_folder(index))

    def _is_called_a_folder(self, index: int) -> bool:
        """Tell whether a word is called a folder.

        For example: "never touch the deploy folder", but not "the folder" or "the same folder".
        """
        words = self._words
        follows_the_verb = words[max(0, index - 3) : index - 1].ends_with("edit", "within")
        if index < 2 or words.all[index - 1] != "the" or not follows_the_verb:
            return False
        is_a_name = _may_be_a_folder(self._as_written(index))
        return is_a_name and self._is_before_folder(index) and not words.length_at(index, "which")

    def _is_before_folder(self, index: int) -> bool:
        is_adjacent = not self._words.gap_before(index + 1).strip()
        return is_adjacent and self._words.length_at(index + 1, "folder") > 0

    def _as_written(self, index: int) -> str:
        token = self._words.tokens[index]
        return self._words.text[token.start : token.end]

    def _enclosing_folder(self, index: int) -> tuple[str, int]:
        """Find the folder that a path is said to be in.

        In "any `hidden/` folder under `tenants/`", the second path only says where.
        """
        words = self._words
        at = index + 1 + words.length_at(index + 1, "path")
        length = words.length_at(at, "within")
        if length and at + length < len(words) and not words.gap_before(at).strip():
            folder = self._passage.mention(words.all[at + length])
            if folder and folder.paths and folder.text.rstrip("*").endswith("/"):
                return folder.text.rstrip("*"), at + length
        return "", index

    def _take_bare_word(self, index: int) -> None:
        word = self._as_written(index)
        if word.isascii() and word.islower() and not self._words[index : index + 1].has(*BETWEEN):
            self._bare.append(Denial(word, None))

    def _stands_alone(self, index: int) -> bool:
        """Tell whether the word is a whole item of a list."""
        return self._opens_an_item(index) and self._closes_an_item(index + 1)

    def _opens_an_item(self, index: int) -> bool:
        if index == 0 or self._is_set_off(index, ":："):
            return True
        return self._words[max(0, index - 2) : index].ends_with("conjunction", "edit", "handle")

    def _closes_an_item(self, index: int) -> bool:
        if index == len(self._words) or self._is_set_off(index, "(:"):
            return True
        return self._words.length_at(index, "conjunction", "path") > 0

    def _is_set_off(self, index: int, other_marks: str) -> bool:
        """Tell whether a word is set off by a list's separator, or by one of the other marks."""
        marks = f"{_COMMAS}·{other_marks}"
        return self._follows(index, marks) or " / " in self._words.gap_before(index)

    def _is_only_a_list(self) -> bool:
        rest = self._words.without("conjunction", "denylist")
        return len(rest) == len(self._bare) and "@" not in self._words.text

    def _is_followed_by_paths(self, index: int) -> bool:
        if self._follows(index, _COMMAS + "/"):
            return False
        rest = self._words[index : index + 4].without("path", "copula")
        return self._starts_with_a_path(rest)

    def _starts_with_a_path(self, words: Words) -> bool:
        return bool(words) and self._passage.mention(words.all[0]) is not None

    def _end_of_brackets(self, index: int) -> int:
        """Find where some brackets end.

        It stops where the next ones open, so that no word is looked at twice.
        """
        for stop in range(index + 1, len(self._words)):
            if self._follows(stop, "()（）"):
                return stop
        return len(self._words)

    def _brackets_list_paths(self, first: int, stop: int) -> bool:
        """Tell whether some brackets list paths.

        `generated files (`dist/`, `out/`)` does; `(`*.rst` is listed elsewhere)` does not.
        """
        inside = self._words[first:stop]
        others = [w for w in inside.without("conjunction").all if not self._passage.mention(w)]
        if first and self._passage.mention(self._words.all[first - 1]):
            return not others
        return not inside.has("copula", "aside", "permit", "negator")


def _before_the_alternative(clause: Words) -> Words:
    """Return a clause without "…, edit `sample.toml` instead"."""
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
    """Tell whether an entry of a denylist says that its paths may be changed after all."""
    main = clause.split("(（")[0]
    aside = main.first("aside", "proviso")
    if aside:
        main = main[: aside.first]
    return permits(main) and not main.has("negator")


def _may_be_a_folder(word: str) -> bool:
    return re.fullmatch(r"[a-z_][a-z0-9_-]*", word) is not None and word not in ("main", "master")
