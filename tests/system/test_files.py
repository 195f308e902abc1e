"""Each race is staged at an exact step of the swap, so none depends on timing."""

import os

import pytest

from loopstate.model.errors import LoopstateError
from loopstate.system.files import splice


@pytest.fixture
def state(tmp_path):
    (tmp_path / "files").mkdir()
    path = tmp_path / "files/STATE.md"
    path.write_bytes(b"first\n")
    return path


def add_ours(before):
    return (before or b"") + b"ours\n"


def add_theirs(path):
    with open(path, "ab") as file:
        file.write(b"theirs\n")


def once_before(monkeypatch, name, interruption):
    """Do something just before the next call of a function of `os`."""
    real = getattr(os, name)

    def interrupted(*args):
        monkeypatch.setattr(os, name, real)
        interruption()
        return real(*args)

    monkeypatch.setattr(os, name, interrupted)


def test_a_change_keeps_the_mode_and_leaves_no_other_file(state):
    state.chmod(0o640)
    splice(str(state), add_ours)
    assert state.read_bytes() == b"first\nours\n"
    assert state.stat().st_mode & 0o777 == 0o640
    assert os.listdir(state.parent) == ["STATE.md"]


def test_none_stands_for_an_absent_file(state):
    splice(str(state), lambda before: None)
    assert not state.exists()
    splice(str(state), add_ours)
    assert state.read_bytes() == b"ours\n"


def test_a_file_that_needs_no_change_is_not_replaced(state):
    inode = state.stat().st_ino
    splice(str(state), lambda before: before)
    assert state.stat().st_ino == inode


def test_a_link_stays_a_link(state):
    link = state.with_name("link.md")
    link.symlink_to(state)
    splice(str(link), add_ours)
    assert link.is_symlink()
    assert state.read_bytes() == b"first\nours\n"


def test_an_edit_made_before_the_swap_is_kept(state, monkeypatch):
    once_before(monkeypatch, "fsync", lambda: add_theirs(state))
    splice(str(state), add_ours)
    assert state.read_bytes() == b"first\ntheirs\nours\n"


def test_an_edit_made_during_the_swap_is_restored(state, monkeypatch):
    once_before(monkeypatch, "replace", lambda: add_theirs(state))
    splice(str(state), add_ours)
    assert state.read_bytes() == b"first\ntheirs\nours\n"


def test_an_edit_made_during_a_deletion_is_restored(state, monkeypatch):
    def drop_first(before):
        return before.removeprefix(b"first\n") or None

    once_before(monkeypatch, "unlink", lambda: add_theirs(state))
    splice(str(state), drop_first)
    assert state.read_bytes() == b"theirs\n"


def test_a_file_that_someone_has_just_made_is_kept(state, monkeypatch):
    state.unlink()
    once_before(monkeypatch, "link", lambda: add_theirs(state))
    splice(str(state), add_ours)
    assert state.read_bytes() == b"theirs\nours\n"


def test_a_file_that_keeps_changing_is_left_to_its_writer(state):
    def always_too_late(before):
        add_theirs(state)
        return add_ours(before)

    with pytest.raises(LoopstateError, match="keeps changing"):
        splice(str(state), always_too_late)
    assert b"ours" not in state.read_bytes()
    assert os.listdir(state.parent) == ["STATE.md"]
