"""The paths in some lines of prose, told apart from their other words."""

from __future__ import annotations

import posixpath
import re

from loopstate import globs
from loopstate.model.errors import LoopstateError
from loopstate.model.names import ATTEMPTS_FILE, LOG_FILE, is_state_file
from loopstate.read.lexicon.words import Lexicon, Words
from loopstate.read.values.targets import unbold

_CHUNK = r"`[^`]+`|(?:\{[^{}\s]{1,200}\}|[!-+\--:<-_a-~\u00c0-\u024f])+"
_LINK = r"!?\[([^][]*)\]\(([^()\s]*)\)"
_BARE_FILES = (
    "dockerfile", "makefile", "license", "codeowners", "jenkinsfile", "gemfile", "procfile",
    "brewfile", "justfile", "rakefile", "vagrantfile", "caddyfile", "pipfile", "podfile",
)  # fmt: skip
_NOT_FILES = ("e.g", "i.e", "etc", "n/a", "and/or", "w/", "w/o", "a.k.a")
# `routes/$id.tsx` and `@types/` are paths, but `$HOME/x` and the package `@acme/core` are none.
_NOT_IN_A_PATH = r"[=<>|:]|\(\)|^[~$-]|\$(?![a-z])|^@(?!.*[/*]$)"
_STAND_IN = "pathword"  # with a number, it takes a mention's place among the words


class Mention:
    """A code span, or a word that is written like a path."""

    def __init__(self, text: str, line: int, is_quoted: bool, is_link: bool = False) -> None:
        self.text = text
        self.line = line  # an index into the passage's lines
        self.is_quoted = is_quoted
        self.is_link = is_link

    @property
    def paths(self) -> list[str]:
        """One span may hold a list."""
        parts = [part.strip() for part in globs.split_commas(self.text)]
        words = self.text.split()
        if len(parts) == 1 and all(is_path(word) for word in words) and not self._is_one_name:
            parts = words
        return [part for part in parts if is_path(part)]

    @property
    def _is_one_name(self) -> bool:
        """Whether it is a single name, as `docs/My Notes/` is, with its space."""
        return is_path(self.text) and re.search(r"/[A-Z]\w* [A-Z]", self.text) is not None


class Passage:
    """Words in which each mention counts as one, so that `docs/see.md` is not taken for "see"."""

    def __init__(self, lines: list[str], lexicon: Lexicon) -> None:
        self._mentions: dict[str, Mention] = {}
        masked = [self._masked(text, index) for index, text in enumerate(lines)]
        self.words: Words = lexicon.words(" ".join(masked))

    def mention(self, word: str) -> Mention | None:
        return self._mentions.get(word)

    def _masked(self, text: str, line: int) -> str:
        def mask_link(match: re.Match[str]) -> str:
            target = match[2].partition("#")[0]
            if "://" in target or not target:
                return match[1]
            return self._add(Mention(target, line, is_quoted=True, is_link=True))

        def mask_chunk(match: re.Match[str]) -> str:
            chunk = match[0]
            if chunk.startswith("`"):
                return self._add(Mention(chunk.strip("`").strip(), line, is_quoted=True))
            before, core, after = _unwrapped(chunk)
            joins_words = (
                chunk[0] == "/" and match.string[match.start() - 1 : match.start()].isalpha()
            )
            if not is_path(core) or _is_only_prose(core) or joins_words:
                return chunk
            return before + self._add(Mention(core, line, is_quoted=False)) + after

        if "](" in text:
            text = re.sub(_LINK, mask_link, text)
        return re.sub(_CHUNK, mask_chunk, text)

    def _add(self, mention: Mention) -> str:
        word = f"{_STAND_IN}{len(self._mentions)}"
        self._mentions[word] = mention
        return f" {word} "


def _unwrapped(chunk: str) -> tuple[str, str, str]:
    """Return a word without the brackets, quotes and bold marks around it."""
    core = chunk.lstrip("\"'")
    if core.startswith("(") and ")/" not in core:
        core = core[1:]
    before = chunk[: len(chunk) - len(core)]
    inner = core
    core = core.rstrip(".:\"'!?")
    if core.count(")") > core.count("("):
        core = core[: core.rindex(")")]
    after = inner[len(core) :]
    core = unbold(re.sub(r"\\(?=[*_\[\]])", "", core)).rstrip(".:")
    if core.startswith("**") and core[2:3].isalnum():
        core = core[2:]
    if core.endswith("**") and not core.endswith("/**"):
        core = core[:-2].rstrip(".:")
    return before, core, after


def _is_only_prose(word: str) -> bool:
    """Tell whether a word only looks like a path.

    `CI/CD`, `Node.js` and `*never*` need backticks to be paths.
    """
    if word.lower() in _NOT_FILES or re.fullmatch(r"[A-Z][a-z]+\.js|\*[a-zA-Z-]+\*", word):
        return True
    is_words_with_slashes = re.fullmatch(r"[A-Za-z-]+(?:/[A-Za-z-]+)+", word) is not None
    return is_words_with_slashes and not word.islower()


def is_a_loops_file(path: str) -> bool:
    """Tell whether a path is a state file or the log, which no rule about paths applies to."""
    is_plain = globs.WILDCARDS.isdisjoint(path)
    name = posixpath.basename(path).lower()
    is_state = is_state_file(path) and (name != "state.md" or "/" not in path.removeprefix("./"))
    return is_plain and (is_state or name in (LOG_FILE, ATTEMPTS_FILE))


def as_claim(path: str) -> str:
    """Spell a path of prose as a glob from the root, or as "" if it is none.

    To a person, `*.md` means such files in any folder.
    """
    glob = globs.normalise(path)
    try:
        globs.expand_braces(f"**/{glob}")
    except LoopstateError:
        return ""
    if glob.startswith(("!", "..")):
        return ""
    return f"**/{glob}" if glob.startswith("*") and "/" not in path else glob


def is_path(text: str) -> bool:
    if not re.search(r"\w", text) or re.search(_NOT_IN_A_PATH, text):
        return False
    if "(" in text and not re.search(r"(?:^|/)\([^()/]+\)/", text):
        return False
    if " " in text:
        first_word = text.split()[0]
        return "/" in first_word and " /" not in text and " -" not in text and "." not in first_word
    if text[0] in "./!" or text[-1] in "/\\" or "*" in text or text.lower() in _BARE_FILES:
        return True
    return "/" in text or "\\" in text or globs.names_a_file(text)
