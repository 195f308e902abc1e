"""A real git change, as the guard judges it. What a merge only carries is left out."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from loopstate.decide.change_rules import Change, RemovedPause
from loopstate.globs.denylist import denies
from loopstate.guard import history, submodule_changes, uncommitted
from loopstate.guard.disk_changes import Tree
from loopstate.guard.history import parents_of, touched_by
from loopstate.model.errors import LoopstateError
from loopstate.read.committed import CommittedFiles
from loopstate.read.project import read_project
from loopstate.read.sources import ChangedFiles
from loopstate.repository import committed_pauses, held_pauses
from loopstate.repository.files import Repository
from loopstate.system import trees
from loopstate.system.files import read_bytes
from loopstate.system.git import commit_of, file_at, git_text
from loopstate.system.trees import Differences

_LOCAL = "refs/heads/"
_REMOTE = "refs/remotes/"

NewContent = Callable[[str], bytes | None]


def of_uncommitted(repo: Repository, staged: bool) -> Change:
    """Describe the change in the index or, besides it, in all of the working tree.

    That includes its untracked files.
    """
    top = _top(repo)
    head = commit_of(top, "HEAD")
    index = uncommitted.own_index()
    # What is staged goes into the next commit, even if the file has been restored since.
    in_index = uncommitted.staged(top, head, index)
    paths = uncommitted.own_paths(top, head, in_index)
    links = _new_links(in_index)
    if not staged:
        for path in _unstaged(repo, index):
            paths.add(path)
            links.pop(path, None)  # its target is read from the disk
    change = _as_change(repo, paths, links)

    def new_content(path: str) -> bytes | None:
        if staged:
            return file_at(repo.site.here, "", path, env=index)
        return read_bytes(f"{repo.site.here}/{path}")

    if head:
        change.removed_pauses = between(repo, head, change.paths, new_content)
    return change


def _unstaged(repo: Repository, index: dict[str, str]) -> set[str]:
    top = _top(repo)
    paths = {*uncommitted.edited(top, index), *uncommitted.untracked(top, index)}
    paths |= submodule_changes.unpinned(top)
    # Builds leave untracked files in a submodule, where the project's .gitignore does not reach.
    for path in submodule_changes.untracked(top):
        if denies(repo.policy.denylist, path.removeprefix(f"{repo.site.prefix}/")):
            paths.add(path)
    return paths


def of_commits(repo: Repository, base: str, tip: str = "HEAD") -> Change:
    """Describe the change by the commits that `tip` has and `base` has not."""
    top = _top(repo)
    start, end = commit_of(top, base), commit_of(top, tip)
    forks = git_text(top, "merge-base", "--all", start, end, check=False).split()
    if not forks:
        raise LoopstateError(
            f"git finds no commit that {base} and {tip} share. Fetch it, or check its name. "
            "In a shallow clone, run `git fetch --unshallow`."
        )
    changed: Differences = {}
    for fork in forks:
        changed |= trees.between(top, fork, end)
    paths = history.with_those_beneath(top, set(changed), changed)
    if git_text(top, "rev-list", "--merges", "-1", end, "--not", start, "--"):
        # What main has already is only carried. A side branch of the loop's own making is not.
        own = parents_of(top, "--first-parent", end, "--not", start)
        own |= parents_of(top, end, "--not", start, *trunks(top, repo.policy.main_names))
        paths &= touched_by(top, own)
    change = _as_change(repo, paths, _new_links(changed))
    _add_removed_pauses(repo, change, forks, end)
    return change


def of_push(
    repo: Repository, tips: dict[str, str], old_tips: dict[str, str] | None = None
) -> Change:
    """Describe every file that the commits about to be published or dropped touch.

    `tips` has the commit that each of the remote's refs is to get, and `old_tips` the one that it
    has. Zeros stand for none. Without `old_tips`, nothing is taken to be dropped.
    """
    whole = Change(branches=[ref.removeprefix(_LOCAL) for ref in tips], pushed=True)
    whole.moves_remote_main = not repo.policy.main_names.isdisjoint(
        map(str.casefold, whole.branches)
    )
    for ref, tip in tips.items():
        part = _of_pushed_ref(repo, ref, (old_tips or {}).get(ref, ""), tip)
        whole.paths = list(dict.fromkeys(whole.paths + part.paths))
        whole.leads_to |= part.leads_to
        whole.removed_pauses += part.removed_pauses
    return whole


def last_fetched(repo: Repository, refs: Iterable[str]) -> dict[str, str]:
    """Return the `old_tips` of a push, for a caller that git has not told them."""
    branches = f"{_REMOTE}{repo.policy.remote}/"
    return {ref: commit_of(_top(repo), branches + ref.removeprefix(_LOCAL)) for ref in refs}


def _of_pushed_ref(repo: Repository, ref: str, old_tip: str, tip: str) -> Change:
    top = _top(repo)
    is_main = ref.removeprefix(_LOCAL).casefold() in repo.policy.main_names
    old = ""
    if old_tip.strip("0") and ref.startswith(_LOCAL):
        old = commit_of(top, old_tip)
        if not old and (is_main or tip.strip("0")):
            raise LoopstateError(
                f"this push would overwrite commits of {ref.removeprefix(_LOCAL)} that are not in "
                "this clone, so it cannot be judged. Run `git fetch` first."
            )
    if not tip.strip("0"):  # the ref is to be deleted
        return _of_whole_tree(repo, old) if is_main and old else Change()
    commit = commit_of(top, tip)
    if commit:
        return _of_pushed_commit(repo, old, commit, is_main)
    kind = git_text(top, "cat-file", "-t", "--", f"{tip}^{{}}")  # a tag may name any object
    return _of_whole_tree(repo, tip) if kind == "tree" else Change()


def _of_pushed_commit(repo: Repository, old: str, tip: str, is_main: bool) -> Change:
    """Describe what a push changes on one ref. `old` is "" for a new ref."""
    top = _top(repo)
    main = trunks(top, repo.policy.main_names)
    known = [old] if old else []
    if is_main:  # that a commit is on some other branch of the remote does not clear it for main
        known += [ref for ref in main if ref.startswith(_REMOTE)]
    elif main or known:
        known += ["--remotes", *main]
    new_commits = parents_of(top, tip, "--not", *(known or ["--remotes"]))
    paths = touched_by(top, new_commits)
    starts = {parent for each in new_commits.values() for parent in each} - new_commits.keys()
    if old:
        dropped = parents_of(top, old, "--not", tip, *([] if is_main else main))
        if dropped:
            paths |= touched_by(top, dropped) & history.differing(top, old, tip)
            starts.add(old)
    if not paths:
        return Change()
    change = _as_change(repo, paths, trees.links(top, tip))
    _add_removed_pauses(repo, change, sorted(starts), tip)
    return change


def _of_whole_tree(repo: Repository, tree: str) -> Change:
    top = _top(repo)
    files = trees.between(top, trees.empty(top), tree)
    return _as_change(repo, files, _new_links(files))


def trunks(top: str, main: set[str]) -> list[str]:
    """List the refs of the main branch, here and on the remotes."""
    patterns = []
    for name in main:
        patterns += [f"{_LOCAL}{name}", f"{_REMOTE}*/{name}"]
    listed = git_text(top, "for-each-ref", "--ignore-case", "--format=%(refname)", *patterns)
    found = []
    for ref in listed.split():  # a pattern also matches the refs beneath it, such as master/fix
        if ref.startswith(_REMOTE) or ref.removeprefix(_LOCAL).casefold() in main:
            found.append(ref)
    return found


def _top(repo: Repository) -> str:
    if not repo.site.top:
        raise LoopstateError(
            f"{repo.site.here} is not in a git repository. Name the change with --paths."
        )
    return repo.site.top


def _new_links(changed: Differences) -> dict[str, str]:
    links = {}
    for path, difference in changed.items():
        if difference.new.mode == trees.LINK_MODE:
            links[path] = difference.new.object
    return links


def _as_change(repo: Repository, paths: Iterable[str], links: dict[str, str]) -> Change:
    """Describe a change of these paths.

    `links` has the blob with the target of each path that is now a link.
    """
    targets: dict[str, str | None] = dict.fromkeys(sorted(paths))
    for path in targets.keys() & links.keys():
        targets[path] = git_text(_top(repo), "cat-file", "blob", links[path])
    return Tree(repo.site).change(targets)


def _add_removed_pauses(repo: Repository, change: Change, starts: list[str], tip: str) -> None:
    """Add the pauses that a change removes.

    `starts` are the commits that the change builds on or replaces.
    """
    for start in starts:
        change.removed_pauses += between(
            repo, start, change.paths, lambda path: file_at(repo.site.here, tip, path)
        )


def between(repo: Repository, commit: str, paths: list[str], new: NewContent) -> list[RemovedPause]:
    """List the pauses that a change removes.

    `paths` are those that change after the commit, and `new` gives their new content.
    """
    if not paths:
        return []
    before = CommittedFiles(repo.site, commit, role="history")
    changed = set(paths)
    touched = [line for line in read_project(before, before).pauses if line.place.path in changed]
    if not touched:
        return []
    loop_files = changed & {*before.paths, *(line.place.path for line in touched)}
    after = ChangedFiles(before, {path: new(path) for path in loop_files}, "the change")
    still_paused = {line.loop for line in read_project(after, before).pauses}
    removed = []
    for line in touched:
        if line.loop not in still_paused:
            ids = [committed_pauses.dismissal(repo, line, commit), held_pauses.id_in(before, line)]
            removed.append(RemovedPause(line.loop, line.place, [id for id in ids if id]))
    return removed
