"""Match the forms of a sentence about paths.

A form is a regular expression over kinds of word, such as `forbid edit [PATH , conjunction]+`. To
match it, both it and the sentence are spelled with one letter for each word.
"""

from __future__ import annotations

import re
from functools import cache

from loopstate.read.lexicon.words import Words
from loopstate.read.values.path_lists import Mention, Passage

# The lexicon's groups. Of two that fit a word, the earlier wins. Small words get no letter.
_LETTERS = {
    "leave alone": "K", "denylist": "D", "not allowed": "x", "forbid": "N", "denied": "d",
    "edit": "E", "handle": "H", "approval": "V", "unless": "C", "require": "R", "occasion": "I",
    "only": "O", "outside": "X", "instead": "S", "aside": "A", "permit": "M", "not paths": "T",
    "into": "t", "within": "i", "folder": "f", "path": "p", "conjunction": "&", "copula": "c",
    "usual folder": "u", "leave": "l", "alone": "a", "loop": "L", "filler": "", "manner": "",
    "do": "", "you": "L",
}  # fmt: skip
# QUOTED is in backticks and no path, L1 is L0 or L1, and OTHER is any other word.
PATH, QUOTED, L1, OTHER = "P", "q", "1", "w"
_BY_NAME = {"PATH": PATH, "QUOTED": QUOTED, "L1": L1, "OTHER": OTHER}
_BY_NAME |= {group.replace(" ", "_"): letter for group, letter in _LETTERS.items()}
# These marks stand for themselves, and a dash is a semicolon.
_MARKS = {",": "[,，、·]| / ", ")": "[)）]", ":": "[:：]", ";": "[;；—→]| [–-]+ |->", "(": "[(（]"}
_SENTENCE_END = r"[.!?][*_)]* |。"

# "Keep out of", "never hand-edit", "do not remove or overwrite", "never push to main or edit"
FORBIDS = """(?: leave_alone
    | forbid OTHER edit
    | forbid (?: [edit handle forbid , conjunction copula into]
               | [OTHER not_paths] (?=[, conjunction]) )* [edit handle]
    | forbid [OTHER not_paths into QUOTED ,]{1,12} conjunction edit )"""


@cache
def form(pattern: str) -> re.Pattern[str]:
    """Compile a form, to be matched against a sentence's letters."""
    in_letters = re.sub(r"[A-Za-z]\w*", lambda name: _BY_NAME[name[0]], pattern)
    return re.compile("".join(in_letters.split()))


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
            return PATH if mention.paths else QUOTED, 1
        if word in ("l0", "l1"):
            return L1, 1
        length = self.words.length_at(index, *_LETTERS)
        for group, letter in _LETTERS.items():
            if length and self.words.length_at(index, group) == length:
                return letter, length
        return OTHER, 1

    def mention(self, position: int) -> Mention:
        """Return the word that a letter stands for, as it is written."""
        token = self.words.tokens[self._indexes[position]]
        written = self.words.text[token.start : token.end]
        return self._passage.mention(token.word) or Mention(written, 0, is_quoted=False)

    def paths(self, start: int, stop: int) -> list[Mention]:
        return [self.mention(at) for at in range(start, stop) if self.text[at] == PATH]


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
