"""The paths in a line of prose, told apart from its other words."""

from __future__ import annotations

import re
from collections.abc import Iterator

from loopstate.model import globs
from loopstate.read.lexicon import vocabulary as words
from loopstate.read.values.targets import unbold

_ASIDE = (
    r"(?i)(?<![\w`/.-])(?:except|unless|but|outside|other than|instead|see|use|only)(?![\w/.-])|除"
)
_BARE_FILES = ("dockerfile", "makefile", "license", "codeowners", "jenkinsfile", "gemfile")
_USUAL_FOLDERS = ("auth", "payments", "billing", "secrets", "credentials", "migrations", "infra")
_NOT_FOLDERS = ("etc", "main", "master")


def paths_in(text: str, fenced: bool) -> list[str]:
    if fenced:
        text = re.sub(r"^- |(?:^|\s)#.*", "", text)
    sure: list[str] = []
    bare: list[str] = []
    for part in _parts(text):
        quoted = re.findall(r"`([^`]+)`", part)
        tokens = quoted or [_unmarked(token) for token in words.without_remarks(part).split()]
        alone = bool(quoted) or len(tokens) == 1
        for token in (each.strip() for span in tokens for each in globs.split_commas(span)):
            if _is_path(token, alone):
                sure.append(token)
            elif alone and re.fullmatch(r"[A-Za-z][\w-]*", token) and token not in _NOT_FOLDERS:
                (sure if quoted or fenced else bare).append(token)
    # Among paths, a bare word is a folder. On its own, it is mostly prose or a package.
    folders = [word for word in bare if word in _USUAL_FOLDERS or (sure and word.islower())]
    return list(dict.fromkeys(sure + folders))


def _parts(text: str) -> Iterator[str]:
    """The items of a list. What follows a dash, a full stop or "except" may name allowed paths."""
    sentence = re.split(r"(?<=[\w`)])\. +(?=[A-Z])|。", words.without_links(text))[0]
    for clause in re.split(r"[;；]", sentence):
        clause = re.sub(r"[(（](?:except|see|not|but)\b[^()（）]*[)）]", "", clause)
        clause = re.sub(
            r"(?<=`) \((?!and |or |also |incl)[^()`]+`[^()]*\)", "", clause
        )  # a remark on the path before it
        for part in globs.split_commas(re.sub(r"[，、·]| (?:and|or) ", ",", clause)):
            # A path may stand before its explanation, or after its title.
            sides = re.split(r" [—–-] ", part)
            kept, *aside = re.split(
                _ASIDE, next((s for s in sides if re.search(r"[`/*.]\w|/", s)), sides[0])
            )
            yield kept
            if aside and "unless" not in part:  # a condition binds one item; an exception, the rest
                break


def _unmarked(token: str) -> str:
    token = re.sub(r"\\(?=[*_\[\]])", "", token)
    return unbold(token.rstrip(".:：")).strip("\"'“”")


def _is_path(token: str, alone: bool) -> bool:
    if re.search(r"[=()<>$|:]|^@|^-|^e\.g|^i\.e", token) or not re.search(r"\w", token):
        return False
    if " " in token:
        return "/" in token and " /" not in token and " -" not in token
    if token[0] in "./!" or token[-1] in "/\\" or "*" in token or token.lower() in _BARE_FILES:
        return True
    nested = alone and token.isascii() and ("/" in token or "\\" in token)
    return nested or globs.names_a_file(token.rpartition("/")[2])
