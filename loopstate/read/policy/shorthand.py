"""A sentence about paths, with one letter for each word, so that its forms are short patterns.

"Never hand-edit `a/` or `b/` without approval" is `NEP&PCV`. Small words get no letter.
"""

from __future__ import annotations

import re

from loopstate.read.lexicon.words import Words
from loopstate.read.values.path_lists import Mention, Passage

# Besides these, P is a path, q another word in backticks, 1 is L0 or L1, and w any other word.
# The marks , : ; ( ) stand for themselves, and a dash is a ;. Of two groups, the earlier wins.
_LETTERS = {
    "leave alone": "K", "denylist": "D", "not allowed": "x", "forbid": "N", "denied": "d",
    "edit": "E", "handle": "H", "approval": "V", "unless": "C", "require": "R", "occasion": "I",
    "only": "O", "outside": "X", "instead": "S", "aside": "A", "permit": "M", "not paths": "T",
    "into": "t", "within": "i", "folder": "f", "path": "p", "conjunction": "&", "copula": "c",
    "usual folder": "u", "leave": "l", "alone": "a", "loop": "L", "filler": "", "manner": "",
    "do": "", "you": "L",
}  # fmt: skip
_MARKS = {",": "[,，、·]| / ", ")": "[)）]", ":": "[:：]", ";": "[;；—→]| [–-]+ |->", "(": "[(（]"}
_SENTENCE_END = r"[.!?][*_)]* |。"

# "Never edit", "do not remove or overwrite", "never push to main or edit", "keep out of"
FORBIDS = r"(?:K|NwE|N(?:[EHN,&ct]|[wT](?=[,&]))*[EH]|N[wTtq,]{1,12}&E)"


class Shorthand:
    def __init__(self, passage: Passage, words: Words) -> None:
        self.words = words
        self._passage = passage
        self._indexes: list[int] = []  # for each letter, that of its word
        letters = []
        index = 0
        while index < len(words):
            gap = words.gap_before(index) if index else ""
            new = [mark for mark in _MARKS if gap.strip() and re.search(_MARKS[mark], gap)]
            letter, length = self._letter_at(index)
            letters += [*new, *letter]
            self._indexes += [index] * (len(new) + len(letter))
            index += length
        self.text = "".join(letters)

    def _letter_at(self, index: int) -> tuple[str, int]:
        word = self.words.all[index]
        mention = self._passage.mention(word)
        if mention:
            return "P" if mention.paths else "q", 1
        if word in ("l0", "l1"):
            return "1", 1
        length = self.words.length_at(index, *_LETTERS)
        for group, letter in _LETTERS.items():
            if length and self.words.length_at(index, group) == length:
                return letter, length
        return "w", 1

    def mention(self, position: int) -> Mention:
        """Return the word that a letter stands for, as it is written."""
        token = self.words.tokens[self._indexes[position]]
        written = self.words.text[token.start : token.end]
        return self._passage.mention(token.word) or Mention(written, 0, is_quoted=False)

    def paths(self, start: int, stop: int) -> list[Mention]:
        return [self.mention(at) for at in range(start, stop) if self.text[at] == "P"]


def sentences(passage: Passage) -> list[Shorthand]:
    words = passage.words
    starts = [0]
    for index in range(1, len(words)):
        is_abbreviation = words.all[max(0, index - 2) : index] in (("e", "g"), ("i", "e"))
        if not is_abbreviation and re.search(_SENTENCE_END, words.gap_before(index)):
            starts.append(index)
    stops = [*starts[1:], len(words)]
    return [Shorthand(passage, words[a:b]) for a, b in zip(starts, stops, strict=True)]


def shorthand_of(words: Words) -> str:
    """Spell a label or a title, in which no path is looked for."""
    return Shorthand(Passage([], words.lexicon), words).text
