"""The spellings of pull requests, branches and claimed paths."""

from __future__ import annotations

import re

from loopstate import globs
from loopstate.model.claims import Claim, repository_of
from loopstate.model.errors import LoopstateError
from loopstate.system.startup import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

MAX_CLAIMS = 2000
_NUMBER = (
    r"(?i)https?://(?P<place>\S{1,200}?)"
    r"/(?:pulls?|issues|merge_requests|pull-requests)/(?P<in_url>\d{1,9})[^\s)>,]*"
    r"|(?<![\w/-])(?:pr|pull request|pull|issue|mr)[ _/:-]{0,2}[#＃!]? ?"
    r"(?P<named>\d{1,9})(?![\w/-])"
    r"|(?:(?<![\w.-])(?P<repository>[\w.-]{1,99}+/[\w.-]{1,99})|(?<![&\w]))"
    r"[#＃](?P<marked>\d{1,9})(?!\w)"
)
_WORD_AND_ITS_PLACE = (
    r"(?i)(?P<lead>#\W{0,4}\(|\bbranch:? )?"
    r"`?(?P<word>(?:[\w.*@+/\\-]|\{[^{}\s]*\}|\[[^][\s]+\](?!\())+)`?"
    r"(?P<tail>\)| \(#)?"
)
_BRANCH_FOLDERS = (
    "fix/", "feat/", "feature/", "bugfix/", "hotfix/", "chore/", "release/", "refactor/", "loop/",
    "dependabot/", "renovate/", "deps/", "claude/", "codex/", "cursor/", "origin/", "refs/",
)  # fmt: skip
_NOTHING = (
    r"(?i)[\W_]*(?:$|(?:none|null|nil|nothing|n/a|idle|no|false|empty|tbd|todo|cleared|released|unknown|not)(?![^\W_]|[/-]|_\w)"
    r"|无|暂无|なし)|[<{$].*[>}]$|\[[a-z ]+\]$|(?:branch|pr|target)[-_ ](?:or|name|id|number)\b"
    r"|(?:pr )?(?:#x+|#n+|xxx+)$"
)


def target(text: str) -> str:
    """Spell a single target in one way."""
    text = text.strip()
    if text.removeprefix("#").isdecimal() and len(text) < 12:
        return f"#{int(text.removeprefix('#'))}"
    # Most targets are branches, and are spared the compiling of the pattern.
    may_be_number = (text[-1:].isdigit() and ("/" not in text or "#" in text)) or "://" in text
    match = None
    if may_be_number:
        match = re.fullmatch(_NUMBER, text)
    if match:
        return _with_repository(match)
    for prefix in ("refs/heads/", "refs/remotes/", "remotes/", "origin/"):
        text = text.removeprefix(prefix)
    return text


def _number(match: re.Match[str]) -> str:
    return f"#{int(match['in_url'] or match['named'] or match['marked'])}"


def _with_repository(match: re.Match[str]) -> str:
    """Spell a number as `OWNER/REPO#N`, if the text says in which repository the number is."""
    path = match["repository"] or (match["place"] or "").partition("/")[2]
    if not path or (match["repository"] and path.startswith(_BRANCH_FOLDERS)):
        return _number(match)
    from loopstate.read.remotes import repository_name

    name = repository_name(path)
    if not re.fullmatch(r"[\w.-]{1,99}/[\w.-]{1,99}", name):
        return _number(match)
    return name + _number(match)


def is_nothing(text: str) -> bool:
    return re.match(_NOTHING, text.strip()) is not None and "*" not in text.strip("*")


def is_path(word: str) -> bool:
    if word.startswith(_BRANCH_FOLDERS) or "://" in word:
        return False
    name = word.rpartition("/")[2]
    return not name or word[0] == "." or "*" in word or globs.names_a_file(name)


def mentions(text: str) -> Claim:
    """Return the numbers, branches and paths that a line of prose names unmistakably."""
    found = Claim(targets=[_with_repository(match) for match in re.finditer(_NUMBER, text)])
    rest = text
    if found.targets:
        rest = re.sub(_NUMBER, "#", rest)
    if "://" in rest:
        rest = re.sub(r"\b\w++://\S+", " ", rest)
    for match in re.finditer(_WORD_AND_ITS_PLACE, rest):
        lead, tail = match["lead"] or "", match["tail"]
        if not lead and not tail and match["word"].isalnum():  # as most words of a sentence are
            continue
        word = unbold(match["word"].rstrip("."))
        is_in_brackets_after_number = lead.startswith("#") and tail is not None
        is_where_a_branch_stands = is_in_brackets_after_number or lead[:1] in ("b", "B")
        if not re.search(r"[^\W\d]", word) or word.lower() in ("n/a", "e.g", "i.e", "and/or"):
            continue
        if is_path(word):
            found.paths.append(globs.normalise(word))
            if lead and "*" not in word:  # where a branch stands, it may be one: ana/next.js
                found.targets.append(word)
        elif "/" in word or tail == " (#" or is_where_a_branch_stands:
            found.targets.append(target(word))
    return found


def unbold(word: str) -> str:
    """Strip the bold marks from a word. `**main**` is bold, but `**/secrets/**` is a glob."""
    bold = len(word) > 4 and word.startswith("**") and word.endswith("**") and word[2] not in "/*"
    if bold:
        return word[2:-2]
    return word


def written(value: str) -> Claim:
    """Read what the value of an `acting_on` claims."""
    claim = Claim()
    value = re.sub(r"(?i)~~[^~]*~~|\((?:was|last|previous|earlier)[^()]*\)", "", value).strip()
    value = re.sub(r"<(\w+://[^<>]*)>", r"\1", value)
    if value.startswith("[") and value.endswith("]"):
        value = value[1:-1]
    if is_nothing(value):
        return claim
    named = mentions(value)
    # A remark such as "(since 14:02, CI red)" holds commas and words that claim nothing.
    bare = re.split(r" [—–-]{1,2} |[—–]| since ", re.sub(r"[(（][^()]*[)）]", "", value))[0]
    for part in globs.split_commas(re.sub(r"[;，、]| and | \+ ", ",", bare)):
        part = unbold(part.strip(" `\"'.")).strip("`")
        if part and not is_nothing(part) and not mentions(part).things:
            if part.split()[0].lower() in ("main", "master"):
                part = part.split()[0]
            if len(part.split()) <= 4:
                claim.targets.append(target(part))
    claim.targets = list(dict.fromkeys(claim.targets + named.targets))
    claim.paths = list(dict.fromkeys(named.paths))
    return claim


def asked(holder: str, targets: Iterable[str], paths: Iterable[str], root: str) -> Claim:
    """Return the claim that a caller's `--target` and `--paths` values make."""
    claim = Claim(holder)
    for text in targets:
        parsed = Claim()
        if " " in text.strip() or "," in text:
            parsed = written(text)
        name = target(text)
        if not name.strip("#") or not name.isprintable() or len(name) > globs.MAX_LENGTH:
            raise LoopstateError(
                f"{text[:60]!r} is not a target. "
                "Give a branch, or a number such as '#318' in quotes."
            )
        claim.targets += parsed.targets
        if not parsed.things:
            claim.targets.append(name)
        claim.paths += parsed.paths
        if not parsed.paths and is_path(name) and not repository_of(name):
            claim.paths.append(relative(name, root))
    for text in paths:
        parts = [
            part.strip() for part in globs.split_commas(text.replace("\n", ",")) if part.strip()
        ]
        if not parts:
            raise LoopstateError("--paths is empty. Give a glob such as 'src/**', or leave it out.")
        claim.paths += [relative(part, root) for part in parts]
    claim.targets = list(dict.fromkeys(_without_own_repository(claim.targets, root)))
    claim.paths = list(dict.fromkeys(claim.paths))
    if len(claim.things) > MAX_CLAIMS:
        raise LoopstateError(
            f"over {MAX_CLAIMS} claims in one request; claim their folders instead"
        )
    return claim


def _without_own_repository(targets: list[str], root: str) -> list[str]:
    """Drop the clone's own repository from its numbers.

    A number of the clone's one repository needs no more than `#N`.
    """
    if not root or not any(repository_of(each) for each in targets):
        return targets
    from loopstate.read.remotes import own_repositories

    own = own_repositories(root)
    found = []
    for each in targets:
        if own == [repository_of(each)]:
            each = each.removeprefix(own[0])
        found.append(each)
    return found


def relative(glob: str, root: str) -> str:
    path = globs.normalise((glob + "/").removeprefix(root + "/")) or "**"
    if path.split("/")[0] == ".." or not path.isprintable():
        raise LoopstateError(f"{glob!r} is no path inside {root}. Paths start at that folder.")
    globs.expand_braces(path)  # refuse an oversized glob before anything stores it
    return path
