"""A commit that only moves a line of the log has not deleted it."""

LOG = "loop-run-log.md"


def test_a_line_that_a_commit_moved_still_comes_back_when_it_is_lost(repo):
    empty_log = repo.read(LOG)
    repo.cycle("ci-sweeper", "--tokens", "7k")
    repo.cycle("pr-babysitter", "--tokens", "2k")
    repo.commit()
    *start, first, second = repo.read(LOG).splitlines(keepends=True)
    repo.commit({LOG: "".join([*start, second, first])})
    repo.write(LOG, empty_log)
    assert repo.json("audit")["tokens"] == 9000
    repo("sync")
    assert sorted(each["pattern"] for each in repo.entries()) == ["ci-sweeper", "pr-babysitter"]
