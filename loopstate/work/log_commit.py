"""Commit the run log and the loops' notes to main, here or on the remote, and nothing else."""

from __future__ import annotations

import os
import posixpath
import tempfile
from pathlib import Path

from loopstate.model.errors import Deferred, LoopstateError
from loopstate.model.line_merge import merge
from loopstate.model.names import ARCHIVE_FOLDER
from loopstate.model.record import Record
from loopstate.read.main_branch import main_tip
from loopstate.read.site import own_git_dir
from loopstate.repository import checkout, commit
from loopstate.repository.files import Repository
from loopstate.store.log_lines import ids_in, line_id, without_doubles
from loopstate.system import files, refs
from loopstate.system import git as door
from loopstate.system.git import commit_of, file_at, git, git_text, is_ancestor
from loopstate.work import branches, log_merge, main_tips, project_hooks, pushing

RECORDS_BRANCH = "loop/records"
# The second is for projects whose commit-msg hook wants Conventional Commits.
_MESSAGES = ("Update the run log", "chore: update the run log")
_HOOK_TIMEOUT = 60  # seconds
_TRIES = 8  # while main moves


class LogCommit(Record):
    tip: str  # with the log in it
    is_new: bool
    archives: list[str] = []  # uncommitted files that it took along
    waits_on: str = ""  # the branch that has it, if main has refused it


class ToCommit(Record):
    """What must be in the commit, whether or not the checkout's files have it."""

    lines: list[str]  # of the log
    notes: dict[str, bytes]  # by file: this clone's main's version, with the edits since


def commit_here(repo: Repository, wanted: ToCommit) -> LogCommit:
    branch = _main(repo)
    root, ref = repo.site.root, f"refs/heads/{branch}"
    for _ in range(_TRIES):
        with commit.write_lock(repo):  # or another sync's git would seem to be in the way
            _require_git_at_rest(repo)
            log_before = files.read_bytes(repo.log.path) or b""
        tip = commit_of(root, ref)
        if not tip:
            raise LoopstateError(f"this clone has no branch {branch} of its own. Add --push.")
        # The hook and the signing may be slow, and under the lock every loop would wait for them.
        made = _commit_onto(repo, tip, wanted)
        if not made.is_new:
            return made
        with commit.write_lock(repo):
            _require_git_at_rest(repo)
            has_only_grown = (files.read_bytes(repo.log.path) or b"").startswith(log_before)
            if commit_of(root, ref) != tip or not has_only_grown:
                continue
            obstacle = branches.advance(repo, branch, tip, made.tip, made.archives)
        if obstacle:
            raise Deferred(f"the log is not committed: {obstacle}")
        return made
    raise Deferred(f"the log is not committed, since {branch} keeps moving; sync again")


def _require_git_at_rest(repo: Repository) -> None:
    if _is_git_at_work(repo):
        raise Deferred("git is at work in the checkout; sync again when it has finished")


def _is_git_at_work(repo: Repository) -> bool:
    """Tell whether main must stay where it is. Another branch at rest does not mind its moving."""
    if refs.operation_in(own_git_dir(repo.site.root_top)):
        return True
    return checkout.is_on_main(repo) and not checkout.is_at_rest(repo)


def commit_on_remote(repo: Repository, wanted: ToCommit) -> LogCommit:
    """Commit the log and the notes to main on the remote.

    The commit goes onto the remote's tip, so no unpushed work of a person's goes with it.
    """
    branch = _main(repo)
    why = ""
    tip = ""
    is_protected = False
    for _ in range(_TRIES):
        tip_before, tip = tip, main_tips.fetch(repo, branch)
        if not tip:
            raise LoopstateError(f"the remote has no branch {branch}. Push it first.")
        if tip == tip_before:  # so it was not a moved main that made the push fail
            if is_protected:
                return _commit_aside(repo, tip, wanted)
            break
        made = _commit_onto(repo, tip, wanted)
        if made.is_new:
            failure = pushing.push(repo, repo.site.root_top, made.tip, branch)
            if failure:
                why = str(failure)
                is_protected = b"[remote rejected]" in failure.result.stderr
                continue
        _catch_up(repo, branch, made, wanted)
        return made
    raise LoopstateError(f"cannot push the log to {branch}: {why}\nNo line is lost.")


def _commit_aside(repo: Repository, main: str, wanted: ToCommit) -> LogCommit:
    """Commit to the records' branch, for a person to merge.

    Each commit is main with the newest records, so it merges cleanly however the last one did.
    """
    root, name = repo.site.root, repo.log.name
    before = main_tips.fetch(repo, RECORDS_BRANCH)
    log = (before and file_at(root, before, name)) or b""
    # The ledger forgets old lines, so those that still wait on the branch are carried over.
    waiting = [each for each in log_merge.entries(log) if ids_in(each.encode(errors="replace"))]
    wanted = wanted.but(lines=list(dict.fromkeys(waiting + wanted.lines)))
    tree, _ = _tree_onto(repo, main, wanted)
    if before and tree == _tree_of(repo, before):
        return LogCommit(before, is_new=False, waits_on=RECORDS_BRANCH)
    tip = _new_commit(repo, [each for each in dict.fromkeys((before, main)) if each], tree)
    failure = pushing.push(repo, repo.site.root_top, tip, RECORDS_BRANCH)
    if failure:
        raise LoopstateError(
            f"cannot push the log to main, nor to {RECORDS_BRANCH}: {failure}\nNo line is lost."
        )
    return LogCommit(tip, is_new=True, waits_on=RECORDS_BRANCH)


def _main(repo: Repository) -> str:
    main = main_tip(repo.site, repo.policy)
    if not main:
        raise LoopstateError(
            "there is no main branch to commit the log to. Make a first commit, "
            "or set `main_branch` in LOOP.md."
        )
    return main.name


def is_for_git(repo: Repository, name: str) -> bool:
    """Tell whether a file may be committed: git does not ignore it, and it is no link."""
    return not os.path.islink(repo.site.path(name)) and not checkout.is_ignored(repo, name)


def _commit_onto(repo: Repository, tip: str, wanted: ToCommit) -> LogCommit:
    tree, archives = _tree_onto(repo, tip, wanted)
    if tree == _tree_of(repo, tip):
        return LogCommit(tip, is_new=False)
    return LogCommit(_new_commit(repo, [tip], tree), is_new=True, archives=archives)


def _tree_of(repo: Repository, commit: str) -> str:
    return git_text(repo.site.root, "rev-parse", f"{commit}^{{tree}}")


def _tree_onto(repo: Repository, tip: str, wanted: ToCommit) -> tuple[str, list[str]]:
    """Write a commit's tree with the log and the notes in it, and list the archives it took."""
    contents = _notes_onto(repo, tip, wanted.notes)
    archives: list[str] = []
    if is_for_git(repo, repo.log.name):
        log, archives = _log_onto(repo, tip, wanted.lines)
        if log:
            contents[repo.log.name] = log
    for name in archives:
        contents[name] = files.read_bytes(repo.site.path(name)) or b""
    return _tree_with(repo, tip, contents), archives


def _notes_onto(repo: Repository, tip: str, notes: dict[str, bytes]) -> dict[str, bytes]:
    root = repo.site.root
    main = main_tip(repo.site, repo.policy)
    fork = main and git_text(root, "merge-base", main.commit, tip, check=False)
    contents = {}
    for name, data in notes.items():
        at_fork = file_at(root, fork, name) if fork else None
        contents[name] = merge(at_fork or b"", file_at(root, tip, name) or b"", data)
    return contents


def _log_onto(repo: Repository, tip: str, lines: list[str]) -> tuple[bytes, list[str]]:
    """Give the log as the commit is to have it, and the archives that go with it."""
    root, name = repo.site.root, repo.log.name
    committed = file_at(root, tip, name) or b""
    fork = git_text(root, "merge-base", "HEAD", tip, check=False)
    at_fork = (fork and file_at(root, fork, name)) or b""
    is_on_main = checkout.is_on_main(repo)  # another branch's entries are none of main's
    working = (is_on_main and files.read_bytes(repo.log.path)) or at_fork
    archives = []
    if is_on_main and log_merge.same_lines(committed, at_fork):
        log = working  # with whatever `log --archive` or a person has changed
        archives = [each.name for each in repo.logs()[:-1]]
    else:
        gained = set(log_merge.entries(at_fork)) | set(log_merge.entries(committed))
        new_entries = [each for each in log_merge.entries(working) if each not in gained]
        log = log_merge.extended(committed, new_entries)
    present = set(ids_in(log))
    for archive in repo.logs()[-3:-1]:
        present.update(ids_in(files.read_bytes(archive.path) or b""))
    log = log_merge.extended(log, sorted(line for line in lines if line_id(line) not in present))
    return without_doubles(log), archives


def _new_commit(repo: Repository, parents: list[str], tree: str) -> str:
    root = repo.site.root
    signs = project_hooks.signs_commits(root)
    signing = "-S" if signs else "--no-gpg-sign"
    lineage = [word for parent in parents for word in ("-p", parent)]
    make = (*door.identity(root), "commit-tree", *lineage, signing, tree)
    timeout = project_hooks.SIGNING_TIMEOUT
    result = git(root, *make, input=_message(repo), check=not signs, timeout=timeout)
    if result.returncode:
        raise LoopstateError(
            f"git could not sign the log's commit: {door.complaint(result)}\n"
            "Unlock the signing key, and sync again. No line is lost."
        )
    return result.stdout.decode().strip()


def _message(repo: Repository) -> bytes:
    """Return the commit's message, as the project's commit-msg hook leaves it."""
    site = repo.site
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "COMMIT_EDITMSG")
        for message in _MESSAGES:
            file.write_text(f"{message}\n")
            hook = project_hooks.run(
                site, site.root_top, "commit-msg", str(file), timeout=_HOOK_TIMEOUT
            )
            if hook.returncode == 0:
                return file.read_bytes()
    raise LoopstateError(
        f"the project's commit-msg hook refused the log's commit: {door.complaint(hook)}\n"
        f"Let it accept {_MESSAGES[0]!r}. No line is lost."
    )


def _tree_with(repo: Repository, tip: str, contents: dict[str, bytes]) -> str:
    """Write the tree of a commit with these files changed.

    It is built in an index of its own, so nothing that a person has staged gets in.
    """
    top = repo.site.root_top
    with tempfile.TemporaryDirectory() as folder:
        index = {"GIT_INDEX_FILE": f"{folder}/index"}
        git(top, "read-tree", tip, env=index)
        for name, data in contents.items():
            path = posixpath.join(repo.site.prefix, name)
            blob = git(top, "hash-object", "-w", "--stdin", f"--path={path}", input=data).stdout
            entry = f"100644,{blob.decode().strip()},{path}"
            git(top, "update-index", "--add", "--cacheinfo", entry, env=index)
        return git(top, "write-tree", env=index).stdout.decode().strip()


def _catch_up(repo: Repository, branch: str, pushed: LogCommit, wanted: ToCommit) -> None:
    """Move this clone's main to the pushed commit, or its own log would stand in a pull's way."""
    root, ref = repo.site.root, f"refs/heads/{branch}"
    with commit.write_lock(repo):
        local = commit_of(root, ref)
        if not local or is_ancestor(root, pushed.tip, local):
            return
        obstacle = _obstacle_to_moving(repo, local, pushed.tip, wanted)
        if not obstacle:
            # Its own commits hold only log lines and notes, which the pushed commit has too.
            fork = git_text(root, "merge-base", local, pushed.tip)
            git(root, "update-ref", ref, fork, local)
            in_the_way = branches.advance(repo, branch, fork, pushed.tip, pushed.archives)
            if in_the_way:
                obstacle = str(in_the_way)
                git(root, "update-ref", ref, local, fork)
    if obstacle:
        repo.warn(f"the remote has the log, but {branch} here has not moved: {obstacle}")


def _obstacle_to_moving(repo: Repository, local: str, pushed: str, wanted: ToCommit) -> str | None:
    if _is_git_at_work(repo):
        return "git is at work in the checkout"
    ours = [repo.log.name, ARCHIVE_FOLDER, *wanted.notes]
    others = [":/", *(f":(exclude,literal){name}" for name in ours)]
    own = git(
        repo.site.root, "rev-list", "-1", "--full-history", f"{pushed}..{local}", "--", *others
    )
    return "it has commits of its own" if own.stdout else None
