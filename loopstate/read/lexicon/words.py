"""A text as words, and which of the lexicon's groups they belong to."""

from __future__ import annotations

import re
from functools import cache, cached_property, lru_cache

from loopstate.read.lexicon import language_files
from loopstate.read.lexicon.tokens import Token, fold, is_wide, tokenise, words_in

Phrase = tuple[str, ...]


class Span:
    """Some neighbouring words: `first` is the index of the first, and `stop` is past the last."""

    __slots__ = ("first", "stop")

    def __init__(self, first: int, stop: int) -> None:
        self.first = first
        self.stop = stop


class Group:
    """Phrases that mean one thing, or, for a family such as `time`, each its own."""

    def __init__(self) -> None:
        self.meanings: dict[Phrase, str] = {}
        self.longest: dict[str, int] = {}  # by a phrase's first word

    def add(self, written: str, meaning: str) -> None:
        for text in language_files.phrases(written):
            phrase = as_phrase(text)
            self.meanings.setdefault(phrase, meaning)
            if len(phrase) > self.longest.get(phrase[0], 0):
                self.longest[phrase[0]] = len(phrase)

    def length_at(self, words: Phrase, index: int) -> int:
        """Return the length of the longest phrase that starts at the index, or 0."""
        most = min(self.longest.get(words[index], 0), len(words) - index)
        for length in range(most, 0, -1):
            if words[index : index + length] in self.meanings:
                return length
        return 0


def as_phrase(text: str) -> Phrase:
    if text.isascii():
        return tuple(text.replace("-", " ").replace("'", " ").split())
    return tuple(words_in(text))


class Lexicon:
    """The words of some languages. A group is built when it is first asked for."""

    def __init__(self, codes: tuple[str, ...]) -> None:
        self.codes = codes
        self._languages = [language_files.groups(code) for code in codes]
        self._groups: dict[str, Group] = {}
        self._sets_of_groups: dict[tuple[str, ...], list[Group]] = {}

    def group(self, name: str) -> Group:
        if name not in self._groups:
            group = Group()
            for written in self._written(name):
                group.add(written, name)
            self._groups[name] = group
        return self._groups[name]

    def groups(self, names: tuple[str, ...]) -> list[Group]:
        if names not in self._sets_of_groups:
            self._sets_of_groups[names] = [self.group(name) for name in names]
        return self._sets_of_groups[names]

    def family(self, prefix: str) -> Group:
        """Join all groups whose name starts with a word.

        The rest of its name is a phrase's meaning.
        """
        if prefix not in self._groups:
            family = Group()
            for language in self._languages:
                for name, written in language.items():
                    if name.startswith(prefix + " "):
                        family.add(written, name.removeprefix(prefix + " "))
            self._groups[prefix] = family
        return self._groups[prefix]

    def has_sign(self, name: str, text: str) -> bool:
        if text.isascii():
            return False
        signs = language_files.phrases(", ".join(self._written(name)))
        return any(sign in text for sign in signs)

    def _written(self, name: str) -> list[str]:
        english, *others = self._languages  # English has every group, so a misspelt name fails
        return [english[name], *(language[name] for language in others if name in language)]

    def words(self, text: str) -> Words:
        """Return all words of a text, but for the targets of its links."""
        if "](" in text:
            return Words(self, text, tokenise(_blanked(r"(?<=\])\([^()]*\)", text)))
        return _all_words(self, text)

    def label(self, text: str) -> Words:
        """Return the words of a key, column or heading, without its remarks in brackets."""
        if "(" in text or "（" in text:
            return Words(self, text, tokenise(_blanked(r"[(（][^()（）]*[)）]", text)))
        return _all_words(self, text)


@cache
def lexicon_of(codes: tuple[str, ...]) -> Lexicon:
    return Lexicon(codes)


def lexicon_for(text: str) -> Lexicon:
    return lexicon_of(language_files.used_in(text))


@lru_cache(maxsize=512)
def _all_words(lexicon: Lexicon, text: str) -> Words:
    """Split a text into words, and remember them.

    Keys and cells recur from line to line, and so do the questions about them.
    """
    return Words(lexicon, text, tokenise(text))


def _blanked(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda match: " " * len(match[0]), text)


class Words:
    """The words of a text.

    Each method that takes names of groups asks about the phrases of any of them.
    """

    def __init__(self, lexicon: Lexicon, text: str, tokens: list[Token]) -> None:
        self.lexicon = lexicon
        self.text = text  # which the tokens' positions refer to
        self.tokens = tokens
        self._answers: dict[tuple[str, ...], bool] = {}
        self.all: Phrase = tuple([token.word for token in tokens])

    def __len__(self) -> int:
        return len(self.all)

    def __str__(self) -> str:
        text = ""
        for word in self.all:
            if text and not (is_wide(text[-1]) and is_wide(word[0])):
                text += " "
            text += word
        return text

    def __getitem__(self, part: slice) -> Words:
        return Words(self.lexicon, self.text, self.tokens[part])

    @property
    def size(self) -> float:
        """Its length in words, where two characters of Chinese make about one."""
        characters = [word for word in self.all if len(word) == 1 and not word.isascii()]
        return len(self.all) - len(characters) / 2

    def find(self, *names: str) -> list[Span]:
        """Find each occurrence of the groups' phrases, from left to right.

        Of two that start together, the longer counts.
        """
        groups = self._possible(names)
        spans: list[Span] = []
        if not groups:
            return spans
        index = 0
        while index < len(self.all):
            length = self._length_at(groups, index)
            if length:
                spans.append(Span(index, index + length))
            index += length or 1
        return spans

    def first(self, *names: str) -> Span | None:
        return next(iter(self.find(*names)), None)

    def has(self, *names: str) -> bool:
        if names not in self._answers:  # a heading or a lead-in is asked once for each line below
            self._answers[names] = bool(self.find(*names))
        return self._answers[names]

    def is_a(self, *names: str) -> bool:
        return any(self.all in group.meanings for group in self.lexicon.groups(names))

    def length_at(self, index: int, *names: str) -> int:
        """Count how many words from the index on make one phrase, or 0."""
        if index >= len(self.all):
            return 0
        return self._length_at(self.lexicon.groups(names), index)

    def starts_with(self, *names: str) -> bool:
        return self.length_at(0, *names) > 0

    def ends_with(self, *names: str) -> bool:
        return any(span.stop == len(self.all) for span in self.find(*names))

    def without(self, *names: str) -> Words:
        """Return the words that are left without these groups' phrases."""
        spans = self.find(*names)
        if not spans:
            return self
        kept = []
        index = 0
        for span in spans:
            kept += self.tokens[index : span.first]
            index = span.stop
        return Words(self.lexicon, self.text, kept + self.tokens[index:])

    def made_of(self, *names: str) -> bool:
        groups = self.lexicon.groups(names)
        index = 0
        while index < len(self.all):
            length = self._length_at(groups, index)
            if not length:
                return False
            index += length
        return index > 0

    def gap_before(self, index: int) -> str:
        """Return the spaces and marks between a word and the one before it."""
        start = 0
        if index:
            start = self.tokens[index - 1].end
        if index >= len(self.tokens):
            return self.text[start:]
        end = self.tokens[index].start
        return self.text[start:end]

    def split(self, marks: str) -> list[Words]:
        """Split the words at any of these punctuation marks."""
        parts = []
        start = 0
        for index in range(1, len(self.all)):
            if any(mark in marks for mark in fold(self.gap_before(index))):
                parts.append(self[start:index])
                start = index
        return [*parts, self[start:]]

    def _possible(self, names: tuple[str, ...]) -> list[Group]:
        groups = self.lexicon.groups(names)
        return [group for group in groups if not group.longest.keys().isdisjoint(self.all)]

    def _length_at(self, groups: list[Group], index: int) -> int:
        longest = 0
        for group in groups:
            if self.all[index] in group.longest:
                longest = max(longest, group.length_at(self.all, index))
        if longest and index in self._idioms and self._is_part_of_idiom(index, longest):
            return 0
        return longest

    def _is_part_of_idiom(self, index: int, length: int) -> bool:
        idiom = self._idioms[index]
        return index + length <= idiom.stop and length < idiom.stop - idiom.first

    @cached_property
    def _idioms(self) -> dict[int, Span]:
        """The idiom that each word is part of, if any."""
        group = self.lexicon.group("idiom")
        found = {}
        for index, word in enumerate(self.all):
            if word in group.longest and index not in found:
                span = Span(index, index + group.length_at(self.all, index))
                found.update(dict.fromkeys(range(span.first, span.stop), span))
        return found
