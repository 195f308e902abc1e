import fnmatch

from loopstate.agents import run_sessions
from loopstate.agents.adapter import all_adapters


def test_a_runs_files_go_and_leave_no_pattern_in_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    for folder in ("sessions/2026/06/09", ".gemini/tmp/project/chats"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "sessions-other").touch()
    patterns = []
    for run in ("one", "two"):
        (tmp_path / f"sessions-{run}").touch()
        (tmp_path / f"sessions-{run}.calls").touch()
        for adapter in all_adapters().values():
            adapter.transcripts(run, "", 0)
        run_sessions.remove(run_sessions.path_for(str(tmp_path), run))
        patterns.append(fnmatch._compile_pattern.cache_info().currsize)
    assert [path.name for path in tmp_path.glob("sessions-*")] == ["sessions-other"]
    assert patterns[0] == patterns[1]
