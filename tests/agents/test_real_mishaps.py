"""The real clients when a person types, a process is left running, or the provider refuses."""

import json
import subprocess
import time

import pytest
from harness import collect, until
from model_server import INPUT, Step
from real_clients import CLIENTS, Box

LOOPS = "---\nloops:\n  fixer: {level: L2%s}\ndenylist: [private.txt]\n---\n"
LOOPS_PROMPT = "[loop: fixer] Fix it"
pytestmark = pytest.mark.slow


def clients(*names):
    return pytest.mark.parametrize("box", names, indirect=True)


@pytest.fixture
def box(request, tmp_path):
    (client,) = [client for client in CLIENTS if client.name == request.param]
    box = Box(tmp_path, client)
    yield box
    box.close()


@pytest.fixture
def project(empty):
    empty.now = None
    empty.git("init", "-q")
    empty.commit({"LOOP.md": LOOPS % ""})
    return empty


@pytest.fixture
def hooked(project, box):
    project("init", "--agent", box.client.name)
    project.commit()
    return project


def line_of_run(box, project, *command, **env):
    box.run("loopstate", "run", "fixer", "--", *command, cwd=project.root, **env)
    return project.entries()[-1]


class Talk:
    """A session that takes JSON on its standard input, as a person's typing would reach it."""

    def __init__(self, box, project, *argv):
        self.process = box.start(*argv, cwd=project.root, stdin=subprocess.PIPE)

    def send(self, **row):
        print(json.dumps(row), file=self.process.stdin, flush=True)

    def hear(self, **wanted):
        rows = map(json.loads, self.process.stdout)
        return next(row for row in rows if wanted.items() <= row.items())


class ClaudeTalk(Talk):
    def __init__(self, box, project):
        formats = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        super().__init__(box, project, "claude", "-p", "--allowedTools=Bash,Write,Agent", *formats)

    def say(self, text):
        self.send(type="user", message={"role": "user", "content": text})

    def await_end(self):
        self.hear(type="result")


class CodexTalk(Talk):
    def __init__(self, box, project):
        trusted = f'[projects."{project.root}"]\ntrust_level = "trusted"\n'
        box.write(".codex/config.toml", (box.home / ".codex/config.toml").read_text() + trusted)
        super().__init__(box, project, "codex", "app-server")
        self.send(id=1, method="initialize", params={"clientInfo": {"name": "t", "version": "1"}})
        self.hear(id=1)
        settings = {"sandbox": "workspace-write", "config": {"bypass_hook_trust": True}}
        self.send(id=2, method="thread/start", params=settings)
        self.thread = self.hear(id=2)["result"]["thread"]["id"]

    def say(self, text):
        params = {"threadId": self.thread, "input": [{"type": "text", "text": text}]}
        self.send(id=text, method="turn/start", params=params)

    def await_end(self):
        self.hear(method="turn/completed")


@clients("claude-code", "codex")
def test_a_turn_that_a_person_types_into_is_guarded_and_counted(box, hooked):
    client = box.client
    box.model.play(client.shell("touch busy; sleep 3"), client.write(hooked / "private.txt"))
    talk = {"claude-code": ClaudeTalk, "codex": CodexTalk}[client.name](box, hooked)
    talk.say(LOOPS_PROMPT)
    until((hooked / "busy").exists, 120)
    talk.say("How is it going?")
    talk.await_end()
    (line,) = until(hooked.entries)
    assert "How is it going?" in json.dumps(box.model.requests)
    assert not (hooked / "private.txt").exists()
    assert (line["outcome"], line["tokens_estimate"]) == ("success", 3 * (INPUT + 50))
    box.model.play(client.write(hooked / "private.txt"))
    talk.say("Now help me")
    talk.await_end()
    assert (hooked / "private.txt").exists()


@clients("claude-code")
def test_a_pause_holds_after_clear(box, hooked):
    talk = ClaudeTalk(box, hooked)
    for text in ("/loop 1m run the fixer now", "/clear"):
        talk.say(text)
        talk.await_end()
    hooked("pause")
    box.model.play()
    talk.say("run the fixer now")
    talk.await_end()
    assert box.model.requests == []
    assert hooked.entries()[-1]["reason"] == "paused"


@clients("claude-code")
def test_clear_does_not_free_a_loops_subagent(box, hooked):
    client = box.client
    waits = client.shell("sh ../wait.sh")
    hooked.write("../wait.sh", "touch busy; until test -e cleared; do sleep 0.1; done")
    box.model.play(*client.delegate(), subagent=[waits, client.write(hooked / "private.txt")])
    talk = ClaudeTalk(box, hooked)
    talk.say(LOOPS_PROMPT)
    until((hooked / "busy").exists, 60)
    talk.say("/clear")
    until(hooked.entries)
    hooked.write("cleared", "")
    assert "whose run ended with its session" in collect(talk.process).stdout
    assert not (hooked / "private.txt").exists()


@clients("opencode")
def test_a_message_in_mid_turn_is_known_without_a_turns_id(box, hooked):
    waits = box.client.shell("touch busy; until test -e typed; do sleep 0.1; done")
    box.model.play(waits, box.client.write(hooked / "private.txt"))
    server = box.start("opencode", "serve", "--port", "4999", cwd=hooked.root)
    next(line for line in server.stdout if "listening" in line)
    say = ["opencode", "run", "--attach", "http://127.0.0.1:4999", "--title", "Talk"]
    box.start(*say, LOOPS_PROMPT, cwd=hooked.root)
    until((hooked / "busy").exists, 120)
    box.start(*say, "--continue", "How is it going?", cwd=hooked.root)
    next(line for line in server.stderr if "this turn is fixer's" in line)
    hooked.write("typed", "")
    (line,) = until(hooked.entries)
    assert not (hooked / "private.txt").exists()
    assert (line["outcome"], line["tokens_estimate"]) == ("success", box.model.tokens)


@clients("claude-code", "codex")
def test_a_pause_holds_inside_a_wrapper(box, hooked):
    wrapped = {
        "claude-code": f'Run this.\n<scheduled-task name="a">\n{LOOPS_PROMPT}\n</scheduled-task>',
        "codex": f"Automation: A\nAutomation ID: a\nLast run: never\n\n{LOOPS_PROMPT}",
    }
    hooked("pause")
    box.run(*box.client.ask(wrapped[box.client.name]), cwd=hooked.root)
    assert box.model.requests == []
    assert hooked.entries()[-1]["reason"] == "paused"


@clients("claude-code", "copilot")
def test_an_agent_that_leaves_a_process_running_ends_with_its_result(box, hooked):
    tail = box.client.shell("tail -f /dev/null")
    in_background = {"claude-code": {"run_in_background": True}, "copilot": {"mode": "async"}}
    tail.arguments |= in_background[box.client.name]
    box.model.play(tail)
    line = line_of_run(box, hooked, *box.client.ask("Go"))
    assert (line["outcome"], line["tokens_source"]) == ("success", "measured")
    assert line["tokens_estimate"] == box.model.tokens


@clients("claude-code")
def test_a_request_that_is_never_answered_is_a_hang(box, project):
    project.commit({"LOOP.md": LOOPS % ", agent: claude-code, prompt: Go, hang_timeout: 10s"})
    box.model.play(Step(hangs=True))
    box.run("loopstate", "run", "fixer", cwd=project.root)
    (line,) = project.entries()
    assert (line["outcome"], line["reason"]) == ("failed", "hung")


@clients("codex", "opencode")
def test_a_caller_may_hold_standard_input_open(box, project):
    command = ["loopstate", "run", "fixer", "--", *box.client.ask("Go")]
    process = box.start(*command, cwd=project.root, stdin=subprocess.PIPE)
    process.wait(120)
    assert collect(process).returncode == 0 and box.model.requests


@clients("claude-code")
@pytest.mark.parametrize("format", ["text", "stream-json"])
@pytest.mark.parametrize(("status", "cause"), [(429, "outage"), (401, "account")])
def test_a_subscribers_errors(box, project, format, status, cause):
    del box.env["ANTHROPIC_API_KEY"]
    reset = {"anthropic-ratelimit-unified-reset": str(int(time.time()) + 3600)}
    box.model.play(Step(status=status, headers=reset))
    command = ["claude", "-p", "Go", "--verbose", "--output-format", format]
    assert line_of_run(box, project, *command, CLAUDE_CODE_OAUTH_TOKEN="dummy")["cause"] == cause


@clients("codex")
@pytest.mark.parametrize("flags", [[], ["--json"]])
@pytest.mark.parametrize(
    "kind", ["workspace_owner_credits_depleted", "workspace_member_usage_limit_reached"]
)
def test_codexs_account_faults_are_told_at_once(box, project, flags, kind):
    headers = {"x-codex-rate-limit-reached-type": kind}
    refusal = Step(status=429, error=("usage_limit_reached", ""), headers=headers)
    box.model.play(box.client.shell("true"), refusal)
    assert line_of_run(box, project, "codex", "exec", *flags, "Go")["cause"] == "account"
    assert "no credit" in project("inbox", code=None).stdout


@clients("claude-code")
def test_the_one_hour_cache_costs_what_the_client_says(box, hooked):
    box.model.play(Step(cached_for_an_hour=200))
    printed = box.run(*box.client.ask(LOOPS_PROMPT), cwd=hooked.root).stdout
    (line,) = until(hooked.entries)
    own_price = json.loads(printed.splitlines()[-1])["total_cost_usd"]
    assert line["cost_usd"] == pytest.approx(own_price)
    assert line["tokens_estimate"] == INPUT + 50
    assert line["usage"] == {"input": 700, "output": 50, "cache_creation": 300, "cache_read": 400}


@clients("claude-code", "codex")
def test_a_week_that_is_nearly_used_up_defers_the_next_run(box, project):
    reset = str(int(time.time()) + 2 * 86400)
    claude = {"status": "allowed_warning", "reset": reset, "representative-claim": "seven_day"}
    claude |= {"7d-utilization": "0.96", "7d-reset": reset, "7d-surpassed-threshold": "0.75"}
    codex = {"used-percent": "96.0", "window-minutes": "10080", "reset-at": reset}
    headers = {f"anthropic-ratelimit-unified-{key}": value for key, value in claude.items()}
    headers |= {f"x-codex-primary-{key}": value for key, value in codex.items()}
    box.model.play(Step(headers=headers))
    box.env.pop("ANTHROPIC_API_KEY", None)
    line_of_run(box, project, *box.client.ask("Go"), CLAUDE_CODE_OAUTH_TOKEN="dummy")
    status = json.loads(box.run("loopstate", "status", "--json", cwd=project.root).stdout)
    (quota,) = status["quota"]
    assert (quota["window"], quota["used"], quota["defers"]) == ("weekly", 96, True)
