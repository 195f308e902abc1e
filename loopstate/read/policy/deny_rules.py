"""The pathspec adapter: one denylist entry as a rule that can be cached and matched without it."""

from __future__ import annotations

import re

from loopstate import globs
from loopstate.globs.denylist import DenyForm, DenyGlob, DenyRule, fold
from loopstate.model.errors import LoopstateError
from loopstate.model.names import GATE_FILE
from loopstate.model.places import Place, Problem

MAX_GLOBSTARS = 4
_STAR = "[^/]*"
# With only these, the gitignore reading denies all that minimatch's does.
_SIMPLE = r"(?a)(?:[\w/* -]|\.(?!\.)|\{(?:[\w/*,-]|\.(?!\.))*+\})*+"
_ESCAPE_OR_SET = r"\\.|\[\^?+\]?+[^\]]*+\]"
_BEYOND_GITIGNORE = r"[@?*+!]\(|\[:"


def deny_rule(text: str, place: Place, problems: list[Problem]) -> DenyRule:
    rule = DenyRule(text, place)
    try:
        if text.count("**") > MAX_GLOBSTARS:
            raise LoopstateError(f"{text} has over {MAX_GLOBSTARS} `**`; simplify it")
        if re.fullmatch(_SIMPLE, text):
            for choice in globs.expand_braces(fold(text)):
                rule.forms += _forms(choice)
        elif place.path.lower() == GATE_FILE:
            _read_for_loop_gate(rule, problems)
        else:
            rule.negated = text.startswith("!") and not text.startswith("!(")
            glob = text
            if rule.negated:
                glob = text[1:]
            rule.forms += _gitignore_forms(glob)
            if re.search(_BEYOND_GITIGNORE, glob):
                warn_if_erratic(f"**/{glob}", place, "any name", problems)
    except LoopstateError as error:
        problems.append(Problem("bad-value", place, str(error), blocks=True))
    return rule


def _read_for_loop_gate(rule: DenyRule, problems: list[Problem]) -> None:
    """Make a rule deny all that loop-gate does, and what the entry denies in any other file."""
    from loopstate.globs.minimatch.paths import is_inverted

    text = rule.text
    warn_if_erratic(text, rule.place, "any name", problems)
    rule.inverted = is_inverted(text)
    if rule.inverted:
        message = (
            f"to loop-gate, {text} is no exception: it denies every path but {text[1:]}. "
            "loopstate does the same. List only the paths to deny."
        )
        problems.append(Problem("dead-pattern", rule.place, message))
    else:
        rule.forms += _gitignore_forms(text.lstrip("!"))
    if rule.forms or rule.inverted:  # with neither, it lies outside the repository
        rule.forms.append(_glob_form(text))


def warn_if_erratic(glob: str, place: Place, reading: str, problems: list[Problem]) -> None:
    from loopstate.globs.minimatch.paths import erratic_name

    name = erratic_name(glob)
    if name:
        message = (
            f"{name} has no dependable meaning as a glob, so it is taken for {reading}. "
            "List the paths one by one."
        )
        problems.append(Problem("dead-pattern", place, message))


def _gitignore_forms(glob: str) -> list[DenyForm | DenyGlob]:
    from loopstate.globs.minimatch.paths import choices

    forms: list[DenyForm | DenyGlob] = []
    for choice in choices(glob.replace("\\", "/")):
        if re.search(_BEYOND_GITIGNORE, choice):
            forms += _extended_forms(choice)
        else:
            forms += _forms(fold(choice))
    return forms


def _extended_forms(glob: str) -> list[DenyGlob]:
    """List a glob's forms under minimatch's rules.

    A name with no slash is denied in any folder, and a folder with all that is in it.
    """
    path = globs.normalise(glob)
    if "/" not in glob.rstrip("/"):
        path = f"**/{path}"
    if path.startswith("!"):
        path = f"x/../{path}"  # or minimatch would take it to invert the whole glob
    spellings = [path]
    if not re.search(r"\*\*/[^/]*!\([^/]*$", path):  # `**/!(*.md)` is not meant for folders
        spellings.append(f"{path}/**")
    forms = []
    for spelling in spellings:
        forms.append(_glob_form(fold(spelling), folded=True))
        if "[:" in path:  # a folded path has no upper case for a class to find
            forms.append(_glob_form(spelling))
    return forms


def _glob_form(glob: str, folded: bool = False) -> DenyGlob:
    from loopstate.globs.minimatch.paths import clues

    return DenyGlob(clues(glob), glob, folded)


def _forms(glob: str) -> list[DenyForm]:
    path = globs.normalise(glob)
    if not path or path.split("/")[0] == "..":
        return []
    # In doubt, deny: without its closing slash, `payments/` also covers a link or a file.
    pattern = re.sub(r"^[#!]", r"\\\g<0>", path)
    if glob.replace("\\", "/").startswith(("/", "./")):
        pattern = "/" + pattern
    literal = max(re.split(r"\[.*\]|[*?/\[]", path), key=len)
    # Routers name folders `[id]`, so brackets also stand for themselves.
    with_literal_brackets = re.sub(r"[][]", r"\\\g<0>", pattern)
    forms = []
    for reading in dict.fromkeys((pattern, with_literal_brackets)):
        forms += [DenyForm(literal, _linear(regex)) for regex in _regexes(reading)]
    return forms


def _regexes(pattern: str) -> list[str]:
    """Turn a pattern into regular expressions.

    Importing pathspec is a tenth of a first call, so names and stars do without it.
    """
    names = pattern.removeprefix("/").split("/")
    is_usual = all(name == "**" or re.fullmatch(r"(?:\*?[\w.-]++)++\*?", name) for name in names)
    if is_usual and "**/**" not in pattern and names != ["**"]:
        return [usual_regex(pattern)]
    return pathspec_regexes(pattern)


def usual_regex(pattern: str) -> str:
    *folders, last = pattern.removeprefix("/").split("/")
    regex = "^(?:.+/)?"
    if "/" in pattern:
        regex = "^"
    for name in folders:
        if name == "**":
            regex += "(?:.+/)?"
        else:
            regex += f"{_name_regex(name)}/"
    if last == "**":
        return regex + "."
    return f"{regex}{_name_regex(last)}(?:/|$)"


def _name_regex(name: str) -> str:
    return _STAR.join(re.escape(part) for part in name.split("*"))


def pathspec_regexes(pattern: str) -> list[str]:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    try:
        regex, _ = GitIgnoreSpecPattern.pattern_to_regex(pattern)
        if not regex:
            return []
        regex = re.sub(_ESCAPE_OR_SET, _with_plain_set, regex)
        re.compile(regex)
    except (ValueError, re.error):
        return []
    return [regex]


def _with_plain_set(match: re.Match[str]) -> str:
    """Respell a set of characters for Python.

    Python warns of `[[` and of doubled signs in a set, to which it may give a meaning.
    """
    if not match[0].startswith("["):
        return match[0]
    inside = re.sub(r"[\[&~|]", r"\\\g<0>", match[0][1:])
    return "[" + re.sub(r"(?<=-)-", r"\\-", inside)


def _linear(regex: str) -> str:
    """Stop the backtracking between stars of one name, which is exponential in their number."""
    result, *pieces = re.sub(r"(?:\[\^/\]\*)+", lambda _: _STAR, regex).split(_STAR)
    for number, piece in enumerate(pieces, 1):
        is_between_stars = number < len(pieces) and "/" not in piece.replace("[^/]", "")
        if is_between_stars:
            result += f"(?>{_STAR}?{piece})"
        else:
            result += _STAR + piece
    return result
