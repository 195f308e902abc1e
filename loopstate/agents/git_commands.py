"""Judge a commit or a push before it is made, for an agent whose shell runs no git hook."""

from __future__ import annotations

import re

from loopstate.decide.change_rules import Change
from loopstate.guard import disk_changes, git_changes
from loopstate.model import shell
from loopstate.model.errors import Refused
from loopstate.repository.files import Repository
from loopstate.system.git import git_text

_COMMIT_OR_PUSH = r"\bgit(?: +-\S+(?: +[^-\s]\S*)?){0,8} +(?:commit|push)\b"
_OPERATORS = shell.OPERATORS + "<>"
# With only these, a commit is made of the index. Each is given with the count of its values.
_INDEX_OPTIONS = {"-m": 1, "--message": 1, "-F": 1, "-q": 0, "-s": 0, "--amend": 0, "--no-edit": 0}
# None of these adds a commit to a push, as `--all` and `--tags` do.
_PLAIN_PUSH_OPTION = (
    r"-[uqvfnd46]+|--no-[a-z-]+|--(?:set-upstream|quiet|verbose|progress|porcelain|dry-run|delete"
    r"|force|force-with-lease|force-if-includes|atomic|verify|signed|follow-tags|push-option"
    r"|recurse-submodules)(?:=.*)?"
)
_PUSH_OPTIONS_WITH_A_VALUE = ("-o", "--push-option", "--recurse-submodules")
_NAME_IT = "name what is to be pushed, as in `git push origin HEAD:BRANCH`, to have it judged"


def may_commit_or_push(line: str) -> bool:
    """Say whether a shell line may commit or push.

    It is read as written, which covers `sh -c 'git push'`, and as the shell splits it.
    """
    commands, _ = shell.split(line, _OPERATORS)
    words = ["_".join(word.split()) for command in commands for word in command]
    as_split = " ".join(word for word in words if word)
    return any(re.search(_COMMIT_OR_PUSH, text) for text in (line, as_split))


def change_of(repo: Repository, line: str) -> Change:
    words = shell.only_command(line, _OPERATORS)
    if words[:2] not in (["git", "commit"], ["git", "push"]):
        raise Refused("run `git commit` or `git push` as a command of its own, to have it judged")
    branches = disk_changes.current_branch(repo.site)
    if words[1] == "push":
        tips = _pushed_tips(repo.site.here, words[2:], branches)
        return git_changes.of_push(repo, tips, git_changes.last_fetched(repo, tips))
    change = git_changes.of_uncommitted(repo, staged=_is_of_the_index(words[2:]))
    change.branches = branches
    return change


def _is_of_the_index(arguments: list[str]) -> bool:
    position = 0
    while position < len(arguments):
        if arguments[position] not in _INDEX_OPTIONS:
            return False
        position += 1 + _INDEX_OPTIONS[arguments[position]]
    return True


def _pushed_tips(folder: str, arguments: list[str], current: list[str]) -> dict[str, str]:
    options, refspecs = _options_and_refspecs(arguments)
    deletes = any(re.fullmatch(r"--delete|-\w*d\w*", option) for option in options)
    tips = {}
    for refspec in refspecs or [""]:
        source, colon, destination = refspec.removeprefix("+").partition(":")
        if deletes:
            source, destination = "", destination or source
        elif not colon:
            destination = _default_destination(folder, source, current)
            source = source or "HEAD"
        if not destination:
            raise Refused(_NAME_IT)
        branch = destination.removeprefix("refs/").removeprefix("heads/")
        tips[f"refs/heads/{branch}"] = source or "0"
    return tips


def _options_and_refspecs(arguments: list[str]) -> tuple[list[str], list[str]]:
    """Split a push's arguments. Refuse one whose refs only git or the shell could list."""
    options, names = [], []
    words = iter(arguments)
    for word in words:
        if word in _PUSH_OPTIONS_WITH_A_VALUE:
            next(words, None)
        elif re.fullmatch(_PLAIN_PUSH_OPTION, word):
            options.append(word)
        elif word.startswith("-") or re.search(r"[$`*?{[]", word):
            raise Refused(f"{word} hides what this pushes; {_NAME_IT}")
        else:
            names.append(word)
    return options, names[1:]  # the first is the remote


def _default_destination(folder: str, source: str, current: list[str]) -> str:
    """Say where a push goes that does not say. It is "" if git's settings may send other refs."""
    if git_text(folder, "config", "--get-regexp", r"^remote\..*\.(push|mirror)$", check=False):
        return ""
    mode = git_text(folder, "config", "push.default", check=False)
    if mode == "matching" and not source:
        return ""
    checked_out = current[0] if current else "HEAD"
    if source in ("HEAD", "@"):
        return checked_out
    branch = source.removeprefix("refs/heads/") or checked_out
    if mode in ("upstream", "tracking"):
        return git_text(folder, "config", f"branch.{branch}.merge", check=False) or branch
    return branch
