"""Over random histories and git settings, the guard sees what a plain comparison of trees sees.

The trees are dictionaries here, from a path to its mode and content, and git is only told of them.
"""

import os
import random
import subprocess

import pytest
from harness import LONG

from loopstate.guard import git_changes

FILES = ["a", "b c", "d/é", 'd/"q"', "d/e/new\nline", ":(top)x", "*", "-p", "f/g", "f/h", "z"]
SUBMODULE = "sub"
GITMODULES = '[submodule "sub"]\npath = sub\nurl = ./none\nignore = all\n'
SETTINGS = {
    "log.showSignature": "true",
    "log.showRoot": "false",
    "log.follow": "true",
    "log.diffMerges": "off",
    "log.decorate": "full",
    "format.pretty": "oneline",
    "i18n.logOutputEncoding": "UTF-16",
    "color.ui": "always",
    "diff.ignoreSubmodules": "all",
    "submodule.sub.ignore": "all",
    "diff.submodule": "log",
    "diff.renames": "copies",
    "diff.relative": "true",
    "diff.orderFile": "no-such-file",
    "diff.external": "true",
    "diff.autoRefreshIndex": "false",
    "merge.default": "union",
    "core.abbrev": "4",
    "core.quotePath": "true",
    "core.useReplaceRefs": "true",
    "core.ignoreStat": "true",
    "core.splitIndex": "true",
    "core.untrackedCache": "true",
    "status.showUntrackedFiles": "no",
}
SIGNATURE = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n AAAA\n -----END PGP SIGNATURE-----\n"
SEEDS = range(150 if LONG else 4)


class History:
    def __init__(self, repo, seed):
        self.repo = repo
        self.random = random.Random(seed)
        self.hash = self.random.choice(["sha1", "sha256"])
        init = ["init", "-q", f"--object-format={self.hash}"]
        if seed % 2 or repo.git(*init, "--ref-format=reftable", check=False).returncode:
            repo.git(*init)
        self.trees = {}
        self.blobs = {}
        self.fixed = {".gitmodules": ("100644", GITMODULES), "LOOP.md": ("100644", "# Loops\n")}
        start = {path: self.value(path) for path in [*self.random.sample(FILES, 6), SUBMODULE]}
        self.main = self.commit(start | self.fixed)
        repo.git("update-ref", "refs/heads/main", self.main)
        repo.git("update-ref", "refs/remotes/origin/main", self.main)
        repo.git("reset", "-q", "--hard")

    def feed(self, text, *args):
        env = os.environ | {"GIT_INDEX_FILE": str(self.repo / "../index")}
        command = ["git", "-C", self.repo.root, *args]
        return subprocess.check_output(command, input=text, env=env, text=True).strip()

    def value(self, path):
        if path == SUBMODULE:
            return "160000", self.random.randbytes(20 if self.hash == "sha1" else 32).hex()
        mode = self.random.choice(["100644", "100644", "100755", "120000"])
        return mode, self.random.choice(["one", "two", "three", "four"])

    def edited(self, tree, paths):
        """The tree, with each of the paths different."""
        new = dict(tree)
        for path in paths:
            while new.get(path) == tree.get(path):
                new[path] = self.value(path)
            if path in tree and self.random.random() < 0.3:
                del new[path]
        return new

    def commit(self, tree, *parents):
        rows = ""
        for path, (mode, content) in tree.items():
            if mode != "160000" and content not in self.blobs:
                self.blobs[content] = self.feed(content, "hash-object", "-w", "--stdin")
            rows += f"{mode} {self.blobs.get(content, content)}\t{path}\0"
        (self.repo / "../index").unlink(missing_ok=True)
        self.feed(rows, "update-index", "-z", "--index-info")
        text = f"tree {self.feed('', 'write-tree')}\n"
        text += "".join(f"parent {parent}\n" for parent in parents)
        for role in ("author", "committer"):
            text += f"{role} T <t@example.com> {1_700_000_000 + len(self.trees)} +0000\n"
        commit = self.feed(f"{text}{SIGNATURE}\nx\n", "hash-object", "-w", "-tcommit", "--stdin")
        self.trees[commit] = tree
        return commit

    def some(self, count):
        return self.random.sample([*FILES, SUBMODULE], count)

    def choose_settings(self):
        for name in self.random.sample(sorted(SETTINGS), len(SETTINGS) * 2 // 3):
            section, *middle, key = name.split(".")
            header = " ".join([section, *(f'"{part}"' for part in middle)])
            self.repo.append(".git/config", f"[{header}]\n{key} = {SETTINGS[name]}\n")

    def disguise(self, commit):
        """Have git show it as a commit that changes nothing, or as one with no history."""
        if self.random.random() < 0.5:
            self.repo.git("replace", commit, self.commit(self.trees[self.main], self.main))
        else:
            self.repo.write(".git/info/grafts", f"{commit}\n")


def differing(one, other):
    return {path for path in one.keys() | other.keys() if one.get(path) != other.get(path)}


def overlaid(tree, other, paths):
    kept = {path: value for path, value in tree.items() if path not in paths}
    return kept | {path: other[path] for path in paths if path in other}


@pytest.mark.parametrize("seed", SEEDS)
def test_commits_and_pushes(empty, seed):
    history = History(empty, seed)
    start, trees, pick = history.main, history.trees, history.random
    paths = history.some(10)
    by_a_person, by_the_loop = paths[:2], paths[2:4]
    main = history.commit(history.edited(trees[start], by_a_person), start)
    first = history.commit(history.edited(trees[start], by_the_loop), start)
    parents, merged = [first, main], overlaid(trees[first], trees[main], by_a_person)
    touched = set(by_the_loop)
    if pick.random() < 0.6:  # an octopus
        parents.append(history.commit(history.edited(trees[start], paths[4:6]), start))
        merged = overlaid(merged, trees[parents[-1]], paths[4:6])
        touched.update(paths[4:6])
    if pick.random() < 0.5:  # an unrelated history
        parents.append(history.commit({"other/root": ("100644", "one")}))
        merged |= trees[parents[-1]]
        touched.add("other/root")
    slipped_in = pick.sample(paths, pick.randrange(3))
    pick.shuffle(parents)
    merge = history.commit(history.edited(merged, slipped_in), *parents)
    last = history.commit(history.edited(trees[merge], [paths[9]]), merge)
    tip = history.commit(trees[merge], last)  # which undoes the last
    touched.update(slipped_in)
    for ref in ("refs/heads/main", "refs/remotes/origin/main"):
        empty.git("update-ref", ref, main)
    empty.git("tag", "-am", "Tag", "v1", tip)
    history.disguise(pick.choice([first, merge, tip]))
    history.choose_settings()
    repo = empty.open()

    def pushed(ref, new, old="0"):
        return set(git_changes.of_push(repo, {ref: new}, {ref: old}).paths)

    assert set(git_changes.of_commits(repo, main, tip).paths) == differing(trees[main], trees[tip])
    touched.add(paths[9])
    assert pushed("refs/heads/work", tip) == pushed("refs/tags/v1", "v1") == touched
    empty.git("update-ref", "refs/remotes/origin/work", tip)
    assert pushed("refs/heads/copy", tip) == pushed("refs/heads/work", "0", tip) == set()
    assert pushed("refs/heads/main", tip, main) == touched
    assert pushed("refs/heads/main", start, main) == set(by_a_person)
    behind = git_changes.of_push(repo, {"refs/heads/main": first})  # as `land` asks, to merge it
    assert set(behind.paths) == set(by_the_loop)
    assert pushed("refs/heads/work", main, tip) == differing(trees[main], trees[tip])
    assert pushed("refs/heads/main", "0", main) == set(trees[main])
    assert pushed("refs/tags/tree", f"{first}^{{tree}}") == set(trees[first])


@pytest.mark.parametrize("seed", SEEDS)
def test_the_index_and_the_working_tree(empty, seed):
    history = History(empty, seed)
    head = history.trees[history.main]
    index = history.edited(head, history.some(4))
    empty.git("read-tree", "--reset", "-u", history.commit(index))
    history.choose_settings()
    edited = history.random.sample(FILES, 4)
    disk = history.edited(index, edited)
    for path in sorted(index.keys() & set(FILES)):
        mark = history.random.choice(["--assume-unchanged", "--skip-worktree", "--add"])
        empty.git("update-index", mark, "--", path)
    for path in FILES:  # those that are written again as they were have not changed
        (empty / path).unlink(missing_ok=True)
        if path in disk:
            mode, content = disk[path]
            (empty / path).parent.mkdir(parents=True, exist_ok=True)
            if mode == "120000":
                (empty / path).symlink_to(content)
            else:
                empty.write(path, content)
                (empty / path).chmod(int(mode, 8) & 0o777)
    repo = empty.open()
    before = (empty / ".git/index").read_bytes(), sorted(os.listdir(empty / ".git"))
    assert set(git_changes.of_uncommitted(repo, staged=True).paths) == differing(head, index)
    everything = differing(head, index) | set(edited)
    assert set(git_changes.of_uncommitted(repo, staged=False).paths) == everything
    assert before == ((empty / ".git/index").read_bytes(), sorted(os.listdir(empty / ".git")))


def uncommitted(repo, staged=False):
    return git_changes.of_uncommitted(repo.open(), staged).paths


def test_two_edits_of_one_file_are_carried_only_if_they_merge_cleanly(repo):
    repo.commit({"clean": "1\n2\n3\n4\n5\n", "conflict": "1\n", "driven": "1\n"})
    work = repo.worktree("work")
    work.commit({"clean": "a\n2\n3\n4\n5\n", "conflict": "a\n", "driven": "a\n"})
    work.git("update-ref", "refs/remotes/origin/work", "HEAD")
    repo.commit({"clean": "1\n2\n3\n4\nb\n", "conflict": "b\n", "driven": "b\n"})
    repo.write(".git/info/attributes", "driven merge=ours\n")
    repo.git("config", "merge.ours.driver", "true")
    assert work.git("merge", "main", check=False).returncode == 1
    assert uncommitted(work) == uncommitted(work, staged=True) == ["conflict", "driven"]
    work.commit({"conflict": "a\n"})
    change = git_changes.of_push(work.open(), {"refs/heads/work": "HEAD"})
    assert change.paths == ["conflict", "driven"]


@pytest.mark.parametrize("kind", ["--depth=1", "--filter=blob:none", "--sparse"])
def test_a_clone_that_lacks_commits_or_files(repo, kind):
    repo.commit({"far/a": "a", "far/b": "b"})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", kind, f"file://{repo.root}", "../clone")
    clone = type(repo)(repo / "../clone")
    clone.git("checkout", "-qb", "work")
    assert uncommitted(clone) == []
    clone.write("far/a", "changed")
    assert uncommitted(clone) == ["far/a"]
    clone.git("add", "--sparse", "far/a")
    clone.git("commit", "-qm", "Change")
    assert git_changes.of_commits(clone.open(), "origin/main").paths == ["far/a"]
    assert git_changes.of_push(clone.open(), {"refs/heads/work": "HEAD"}).paths == ["far/a"]


def test_an_edit_in_a_submodule_that_git_is_told_to_ignore(repo):
    repo.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", repo.root, "sub")
    repo.git("config", "-f", ".gitmodules", "submodule.sub.ignore", "all")
    repo.commit()
    repo.write("sub/built", "")
    assert uncommitted(repo) == []
    repo.append("sub/STATE.md", "x")
    assert uncommitted(repo) == ["sub/STATE.md"]
    repo.git("-C", "sub", "commit", "-qam", "Change")
    assert uncommitted(repo) == ["sub", "sub/STATE.md"]


def test_a_branch_beneath_mains_name_is_not_main(repo):
    repo.git("branch", "master/fix")
    assert git_changes.trunks(str(repo.root), {"main", "master"}) == ["refs/heads/main"]
