"""A write to the git store costs about the same, however many records there are."""

import os
import time

import pytest

from loopstate.store import remote
from loopstate.store.records import OPERATIONS

REF = "refs/loopstate/ledger"


def fill(store, first, last):
    def put_all(records):
        for number in range(first, last):
            records.put(f"{OPERATIONS}{number:032x}", number)

    store.update(put_all)


def size_of_next_write(server, store, number):
    before = server.bare.git("rev-parse", REF)
    fill(store, number, number + 1)
    listed = server.bare.git("rev-list", "--objects", "--no-object-names", f"{before}..{REF}")
    return sum(int(server.bare.git("cat-file", "-s", name)) for name in listed.split())


def test_one_more_record_among_thousands(server):
    store = server.clone("clone").open().choose_store().open()
    fill(store, 0, 500)
    among_few = size_of_next_write(server, store, 500)
    fill(store, 501, 5000)
    assert size_of_next_write(server, store, 5000) < min(2 * among_few, 5000)
    assert len(store.read(lambda records: records.names(OPERATIONS))) == 5001


def test_a_large_ledger_starts_its_history_again_less_often(server, monkeypatch):
    monkeypatch.setattr(remote, "MAX_HISTORY", 2)
    store = server.clone("clone").open().choose_store().open()
    fill(store, 0, 1000)
    lengths = []
    for number in range(1000, 1004):
        fill(store, number, number + 1)
        lengths.append(int(server.bare.git("rev-list", "--count", REF)))
    assert lengths == [2, 3, 4, 1]
    assert len(store.read(lambda records: records.names(OPERATIONS))) == 1004


@pytest.mark.slow
def test_old_histories_are_pruned_in_every_clone_and_a_persons_objects_are_not(server, monkeypatch):
    monkeypatch.setattr(remote, "MAX_HISTORY", 4)
    clones = [server.clone(name) for name in ("writer", "reader")]
    writer, reader = [clone.open().choose_store().open() for clone in clones]
    clones[0].write("draft", "what a person has lost, and may yet want back")
    dangling = clones[0].git("hash-object", "-w", "draft")
    last_year = time.time() - 365 * 86400
    os.utime(clones[0] / f".git/objects/{dangling[:2]}/{dangling[2:]}", (last_year, last_year))
    counts = []
    for number in range(28):
        writer.update(lambda records, number=number: records.put("once/key", number))
        assert reader.read(lambda records: records.get("once/key")) == number
        if number % 4 == 3:
            counts.append([int(clone.git("count-objects").split()[0]) for clone in clones])
    assert counts[-1] == counts[2]
    assert clones[0].git("cat-file", "-t", dangling) == "blob"
    for clone in clones:
        clone.git("fsck", "--full")
