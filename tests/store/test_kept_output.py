import os
import resource
import stat
from pathlib import Path

from loopstate.store import kept_output
from loopstate.store.kept_output import MIB, KeptOutput, Part


def keep(state, lease, data, part=Part.COMMAND, failed=False):
    with KeptOutput(str(state), lease) as kept:
        kept.writer(part).tee(len)(data)
        if failed:
            kept.mark_failed()
    return kept


def whole(kept, part=Part.COMMAND):
    return b"".join(piece.data for piece in kept.pieces(part))


def leases(kept):
    return {int(name.partition(".")[0]) for name in os.listdir(kept.folder)}


def test_the_start_and_the_end_are_kept(tmp_path):
    data = b"".join(b"%015d\n" % number for number in range(600_000))
    kept = keep(tmp_path, 1, data)
    place = 0
    for piece in kept.pieces(Part.COMMAND):
        place += piece.left_out
        assert data.startswith(piece.data, place)
        place += len(piece.data)
    assert place == len(data)
    assert whole(kept).startswith(data[:MIB])
    assert whole(kept).endswith(data[-2 * MIB :])
    assert len(whole(kept)) <= 4 * MIB


def test_a_later_writer_appends_within_the_same_bound(tmp_path):
    for letter in b"abcdefgh":
        kept = keep(tmp_path, 1, bytes([letter]) * 300_000, Part.VERIFY)
    text = whole(kept, Part.VERIFY)
    assert (text[:1], text[-300_000:]) == (b"a", b"h" * 300_000)
    assert len(text) <= MIB


def test_one_stream_does_not_break_into_a_line_of_the_other(tmp_path):
    passed = []
    with KeptOutput(str(tmp_path), 1) as kept:
        writer = kept.writer(Part.COMMAND)
        out, err = writer.tee(passed.append), writer.tee(passed.append)
        out(b'{"a":')
        err(b"warning\n")
        assert whole(kept) == b'{"a":'
        out(b"1}\nunfinished")
        err(b"last")
    assert whole(kept).splitlines()[0] == b'{"a":1}'
    assert sorted(whole(kept).splitlines()[1:]) == [b"last", b"unfinished", b"warning"]
    assert passed == [b'{"a":', b"warning\n", b"1}\nunfinished", b"last"]


def test_it_is_private_in_a_folder_that_a_group_shares(tmp_path):
    tmp_path.chmod(0o2775)
    umask = os.umask(0o002)
    try:
        kept = keep(tmp_path, 1, b"secret", failed=True)
    finally:
        os.umask(umask)
    assert stat.S_IMODE(os.stat(kept.folder).st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in Path(kept.folder).iterdir()} == {0o600}


def test_the_total_is_bounded_and_a_live_run_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(kept_output, "MAX_TOTAL", 15 * MIB)
    with KeptOutput(str(tmp_path), 1) as live:
        live.writer(Part.COMMAND).tee(len)(b"still here")
        for lease in range(2, 20):
            keep(tmp_path, lease, b"x" * MIB)
            assert sum(file.stat().st_size for file in Path(live.folder).iterdir()) <= 15 * MIB
        assert live.is_live
    assert not live.is_live
    assert {1, 19} <= leases(live) < {1, *range(14, 20)}


def test_a_failure_outlasts_newer_runs_that_went_well(tmp_path, monkeypatch):
    monkeypatch.setattr(kept_output, "MAX_RUNS", 3)
    for lease, hours in ((1, 9), (2, 3), (3, 2)):
        kept = keep(tmp_path, lease, b"x", failed=lease == 1)
        for file in Path(kept.folder).glob(f"{lease}.*"):
            at = file.stat().st_mtime - hours * 3600
            os.utime(file, (at, at))
    assert leases(keep(tmp_path, 4, b"x")) == {1, 3, 4}


def test_a_disk_that_takes_no_more_raises_nothing(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
    try:
        kept = keep(tmp_path, 1, b"x" * 1000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (whole(kept), kept.was_cut) == (b"x" * 100, True)


def test_nothing_is_written_through_a_link_in_the_folders_place(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    os.symlink(tmp_path / "elsewhere", KeptOutput(str(tmp_path), 1).folder)
    keep(tmp_path, 1, b"secret", failed=True)
    assert not os.listdir(tmp_path / "elsewhere")
