import logging

from loopstate import Gate

DEBUG = {"LOOPSTATE_DEBUG": "1"}


def test_it_names_the_files_the_calls_and_the_row_that_decided(repo, gh):
    repo.settings("github: true")
    repo.git("remote", "add", "origin", "https://github.localhost/us/app")
    repo("pause")
    result = repo("check", "ci-sweeper", "--json", code=2, env=DEBUG)
    assert "read LOOP.md in" in result.stderr and "loop-run-log.md" in result.stderr
    assert " ms  gh " in result.stderr and " ms  git " in result.stderr
    assert "ci-sweeper: the row `paused` decides skip" in result.stderr
    assert "debug" not in result.stdout + repo("check", "ci-sweeper", code=2).stderr


def test_it_shows_no_secret(repo, tmp_path):
    repo.settings(f"store: git\nremote: file://me:hunter22@{tmp_path}/absent")
    said = repo("check", "ci-sweeper", code=1, env=DEBUG).stderr
    assert " fetch " in said and "hunter22" not in said


def test_a_program_gets_the_lines_through_logging(repo, caplog, monkeypatch):
    monkeypatch.setenv("LOOPSTATE_DEBUG", "1")
    repo.use_real_clock()
    Gate(repo.root).check("ci-sweeper", dry_run=True)
    assert ("loopstate", logging.DEBUG, "ci-sweeper: no row refuses") in caplog.record_tuples
