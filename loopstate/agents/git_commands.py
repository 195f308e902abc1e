"""Judge a commit or a push before it is made, for an agent whose shell runs no git hook."""

from __future__ import annotations

import re
import shlex

from loopstate.decide.change_rules import Change
from loopstate.guard import disk_changes, git_changes
from loopstate.model.errors import Refused
from loopstate.repository.files import Repository

_OPERATORS = set("();<>|&\n")
# With only these, a commit is made of the index. Each is given with the count of its values.
_INDEX_OPTIONS = {"-m": 1, "--message": 1, "-F": 1, "-q": 0, "-s": 0, "--amend": 0, "--no-edit": 0}


def may_commit_or_push(line: str) -> bool:
    return re.search(r"\bgit(?: +-\S+(?: +[^-\s]\S*)?){0,8} +(?:commit|push)\b", line) is not None


def change_of(repo: Repository, line: str) -> Change:
    words = _words(line)
    is_alone = not any(word and set(word) <= _OPERATORS for word in words)
    if not is_alone or words[:2] not in (["git", "commit"], ["git", "push"]):
        raise Refused("run `git commit` or `git push` as a command of its own, to have it judged")
    branches = disk_changes.current_branch(repo.site)
    if words[1] == "push":
        tips = _pushed_tips(words[2:], branches)
        return git_changes.of_push(repo, tips, git_changes.last_fetched(repo, tips))
    change = git_changes.of_uncommitted(repo, staged=_is_of_the_index(words[2:]))
    change.branches = branches
    return change


def _words(line: str) -> list[str]:
    lexer = shlex.shlex(line.strip(), posix=True, punctuation_chars="".join(_OPERATORS))
    lexer.whitespace = " \t"
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        return list(lexer)
    except ValueError:
        return []


def _is_of_the_index(arguments: list[str]) -> bool:
    position = 0
    while position < len(arguments):
        if arguments[position] not in _INDEX_OPTIONS:
            return False
        position += 1 + _INDEX_OPTIONS[arguments[position]]
    return True


def _pushed_tips(arguments: list[str], current: list[str]) -> dict[str, str]:
    if {"--all", "--mirror", "--branches", ":", "+:"} & set(arguments):
        raise Refused("name the branch that is to be pushed, to have it judged")
    refspecs = [word for word in arguments if not word.startswith("-")][1:]
    deletes = any(re.fullmatch(r"--de\w*|-[a-z]*d[a-z]*", word) for word in arguments)
    tips = {}
    for refspec in refspecs or ["HEAD"]:
        source, colon, destination = refspec.removeprefix("+").partition(":")
        branch = destination or source
        if branch == "HEAD" and current:
            branch = current[0]
        if deletes or (colon and not source):
            source = "0"
        tips[f"refs/heads/{branch.removeprefix('refs/heads/')}"] = source
    return tips
