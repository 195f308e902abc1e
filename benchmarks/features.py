"""Each feature through each interface, with a small input and with a large one."""

import contextlib
import json
import os
import shutil
import statistics
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from repositories import Workshop
from sessions import AGENTS, Agent
from timing import LOOPSTATE, call

from loopstate import Gate
from loopstate.model.clock import DAY

MOST_ROUNDS = 3  # so that the whole table takes under two minutes
_SMALL_TRANSCRIPT = 50_000  # bytes
_LARGE_TRANSCRIPT = 50_000_000
_MCP_CALLS = {
    "check": {"loop": "ci-sweeper"},
    "claim": {"paths": ["src/auth/**"]},
    "guard": {"paths": ["src/auth/login.ts"]},
    "status": {},
    "inbox_add": {"text": "Rotate the key"},
    "finish": {"outcome": "success", "tokens": 9000},
}


class Stopwatch:
    def __init__(self) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)

    @contextlib.contextmanager
    def timing(self, row: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[row].append(time.perf_counter() - start)

    def command(self, row: str, root: Path, *args: str, stdin: str = "") -> str:
        with self.timing(row):
            return call(root, LOOPSTATE, *args, stdin=stdin)

    def median_ms(self, row: str) -> float:
        return 1000 * statistics.median(self.seconds[row])


Round = Callable[[Stopwatch], None]


@dataclass
class Feature:
    name: str
    sizes: str  # the small one, and the large one
    prepare: Callable[[Workshop, bool], Round]  # with true for the large one


def print_table(workshop: Workshop, rounds: int, only: str) -> None:
    for variable in ("COPILOT_HOME", "CODEX_HOME"):
        os.environ[variable] = str(workshop.folder / "agent")
    rounds = min(rounds, MOST_ROUNDS)
    print(f"This table takes medians of {rounds} rounds.\n")
    print("| Feature | Small, and large | Small, ms | Large, ms | Ratio |")
    print("|---|---|--:|--:|--:|")
    for feature in _features():
        if only in feature.name:
            _print_rows(feature, workshop, rounds)
    print()


def _print_rows(feature: Feature, workshop: Workshop, rounds: int) -> None:
    small, large = Stopwatch(), Stopwatch()
    small_round = feature.prepare(workshop, False)
    large_round = feature.prepare(workshop, True)
    for _ in range(rounds):
        small_round(small)
        large_round(large)
    for row in small.seconds:
        small_ms, large_ms = small.median_ms(row), large.median_ms(row)
        figures = f"{small_ms:.0f} | {large_ms:.0f} | {large_ms / small_ms:.1f}"
        print(f"| {feature.name}: {row} | {feature.sizes} | {figures} |", flush=True)


def _features() -> Iterator[Feature]:
    for agent in AGENTS:
        yield Feature(f"`hook {agent.name}`", "50 KB and 50 MB", partial(_hooks, agent))
    capped = partial(_hooks, AGENTS[0], front=_settings("max_usd_per_run: 1000"))
    yield Feature(f"`hook {AGENTS[0].name}`, under a cap in dollars", "50 KB and 50 MB", capped)
    yield Feature("A person's session", "5 and 200 loops", _persons_hooks)
    yield Feature("MCP", "5 and 200 loops", _mcp)
    yield Feature("Loops", "5 and 200 loops", _many_loops)
    yield Feature("Pre-flight", "10 and 1,000 candidates", _preflight)
    yield Feature("Inbox", "0 and 1,000 items", _inbox)
    yield Feature("Runs", "10 and 5,000 files", _runs)


class Stage:
    """A repository that has a ledger and a warm cache, and can be put back as it was."""

    def __init__(self, root: Path) -> None:
        call(root, LOOPSTATE, "run", "daily-triage", "--manual", "--", "true")
        self.root = root
        self._copy = shutil.copytree(root, f"{root}-copy")

    def reset(self) -> None:
        shutil.rmtree(self.root)
        shutil.copytree(self._copy, self.root)
        time.sleep(0.1)  # a decision waits that long for a git that has just written its index


def _repository(workshop: Workshop, **shape: Any) -> Path:
    return workshop.repository(f"feature-{time.monotonic_ns()}", **shape)


def _hooks(agent: Agent, workshop: Workshop, is_large: bool, front: str = "") -> Round:
    """The transcript has that size when a hooked run begins. In one row that run writes it."""
    stage = Stage(_repository(workshop, front=front))
    size = _LARGE_TRANSCRIPT if is_large else _SMALL_TRANSCRIPT
    past = agent.rows(size, seconds_from_now=-DAY)
    short_turn = agent.rows(_SMALL_TRANSCRIPT, seconds_from_now=DAY)
    long_turn = agent.rows(size, seconds_from_now=DAY)
    agent.transcript.parent.mkdir(parents=True, exist_ok=True)

    def play(watch: Stopwatch) -> None:
        def send(event: str, remark: str = "") -> None:
            stdin = agent.event(event, stage.root)
            watch.command(event + remark, stage.root, "hook", agent.name, stdin=stdin)

        agent.transcript.write_bytes(past)
        for ending in agent.endings:
            stage.reset()
            os.truncate(agent.transcript, len(past))
            send(agent.prompt)
            _append(agent.transcript, short_turn)
            if ending == agent.endings[0]:
                send(agent.tool)
                _append(agent.transcript, long_turn)
                send(agent.tool, ", with all of it new")
            send(ending)
            log = (stage.root / "loop-run-log.md").read_text()
            assert '"usage"' in log, f"{agent.name}'s {ending} logged no spend"

    return play


def _persons_hooks(workshop: Workshop, is_large: bool) -> Round:
    root = Stage(_repository(workshop, loops=200 if is_large else 5)).root
    agent = AGENTS[0]

    def play(watch: Stopwatch) -> None:
        for event in (agent.prompt, agent.tool, agent.endings[0]):
            stdin = agent.event(event, root, prompt="Why does the build fail?")
            watch.command(event, root, "hook", agent.name, stdin=stdin)

    return play


def _append(path: Path, data: bytes) -> None:
    with path.open("ab") as file:
        file.write(data)


def _mcp(workshop: Workshop, is_large: bool) -> Round:
    stage = Stage(_repository(workshop, loops=200 if is_large else 5))
    client = {"name": "benchmark", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}

    def play(watch: Stopwatch) -> None:
        stage.reset()
        with watch.timing("start"):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            server = subprocess.Popen([LOOPSTATE, "mcp"], cwd=stage.root, text=True, **pipes)
            _request(server, "initialize", hello)
        with server:
            _tell(server, {"method": "notifications/initialized"})
            for tool, arguments in _MCP_CALLS.items():
                with watch.timing(f"`{tool}`"):
                    _request(server, "tools/call", {"name": tool, "arguments": arguments})

    return play


def _tell(server: subprocess.Popen[str], message: dict[str, object]) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)


def _request(server: subprocess.Popen[str], method: str, params: object) -> None:
    _tell(server, {"id": time.monotonic_ns(), "method": method, "params": params})
    reply = json.loads(server.stdout.readline())
    assert not reply["result"].get("isError"), reply


def _many_loops(workshop: Workshop, is_large: bool) -> Round:
    root = _repository(workshop, loops=200 if is_large else 5, front=_settings("command: 'true'"))
    call(root, LOOPSTATE, "run", "ci-sweeper")  # so that nothing is due
    call(root, LOOPSTATE, "tick")

    def play(watch: Stopwatch) -> None:
        watch.command("`explain`", root, "explain")
        watch.command("an idle `tick`", root, "tick")

    return play


def _settings(of_ci_sweeper: str) -> str:
    return f"loops:\n  ci-sweeper: {{{of_ci_sweeper}}}\n"


def _preflight(workshop: Workshop, is_large: bool) -> Round:
    front = _settings("command: 'true', when: {command: cat offers}")
    root = _repository(workshop, front=front)
    count = 1000 if is_large else 10
    (root / "offers").write_text("".join(f"#{5000 + n}\tcommit-{n}\n" for n in range(count)))
    call(root, LOOPSTATE, "tick", "--now", time.strftime("%F", time.gmtime(time.time() - 2 * DAY)))
    stage = Stage(root)

    def play(watch: Stopwatch) -> None:
        stage.reset()
        assert "#50" in watch.command("`check`", root, "check", "ci-sweeper")
        stage.reset()
        watch.command("`tick`, with its run", root, "tick")
        assert "#50" in (root / "loop-run-log.md").read_text()
        stage.reset()
        with watch.timing("`Gate.check`"):
            assert Gate(root).check("ci-sweeper").target

    return play


def _inbox(workshop: Workshop, is_large: bool) -> Round:
    root = _repository(workshop)
    notes = [f"- [ ] Decide whether to keep feature {n}\n" for n in range(1000 if is_large else 0)]
    _append(root / "STATE.md", "".join(notes).encode())
    stage = Stage(root)

    def play(watch: Stopwatch) -> None:
        stage.reset()
        assert watch.command("`inbox`", root, "inbox").count("Decide whether") == len(notes)
        watch.command("`check`", root, "check", "ci-sweeper")

    return play


def _runs(workshop: Workshop, is_large: bool) -> Round:
    root = _repository(workshop, files=5000 if is_large else 10)
    time.sleep(2 if is_large else 0)  # a folder's listing is remembered only once it has rested
    run = ("run", "ci-sweeper", "--manual")
    call(root, LOOPSTATE, *run, "--", "true")

    def play(watch: Stopwatch) -> None:
        watch.command("`run -- true`", root, *run, "--", "true")
        watch.command("`run --worktree -- true`", root, *run, "--worktree", "--", "true")

    return play
