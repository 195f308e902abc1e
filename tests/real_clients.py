"""The agents' real clients, shut in: no network but loopback, a new HOME, and a dummy key.

That HOME trusts no folder and allows nothing. Only `ask`, a person's own command line, does.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading

import pytest
from harness import NPM, PROJECT, collect
from model_server import SUBTASK, ModelServer, Step

# Runs in the new namespace: it turns loopback on, hands out a socket there, and waits.
HOLDER = """
import fcntl, socket, struct, sys
listener = socket.socket()
fcntl.ioctl(listener, 0x8914, struct.pack("16sH22x", b"lo", 0x41))
listener.bind(("127.0.0.1", 0))
listener.listen(64)
channel = socket.socket(fileno=0)
socket.send_fds(channel, [b"."], [listener.fileno()])
channel.recv(1)
"""
KEY = "dummy-key"


def missing(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(what)


class Box:
    """A network namespace with the scripted model in it, and a HOME and a PATH of its own."""

    def __init__(self, folder, client):
        self.client = client
        self.home = folder / "home"
        self.bin = folder / "bin"
        for path in (self.home, self.bin, folder / "tmp"):
            path.mkdir()
        self._link_programs()
        self._open_namespace()
        self.env = {
            "HOME": str(self.home),
            "TMPDIR": str(folder / "tmp"),
            "PATH": f"{self.bin}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(PROJECT),
            "XDG_CACHE_HOME": str(self.home / ".cache"),
        }
        self.write(".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        self.env |= client.settle_in(self)
        self._started = []

    def _link_programs(self):
        for client in CLIENTS:
            found = sorted(NPM.glob(client.installed_at))
            if not found:
                missing(f"run .ci/tools to install {client.name}")
            (self.bin / client.program).symlink_to(found[0])
        (self.bin / "node").symlink_to(shutil.which("node"))
        (self.bin / "loopstate").write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -m loopstate "$@"\n'
        )
        (self.bin / "loopstate").chmod(0o755)

    def _open_namespace(self):
        self._channel, theirs = socket.socketpair()
        with theirs:
            if not shutil.which("unshare") or os.geteuid():
                missing("a network namespace needs root and unshare")
            self._holder = subprocess.Popen(
                ["unshare", "-n", sys.executable, "-c", HOLDER], stdin=theirs
            )
        _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        if not descriptors:
            missing("this machine gives no network namespace")
        self.model = ModelServer(socket.socket(fileno=descriptors[0]))
        threading.Thread(target=self.model.serve_forever, args=(0.02,), daemon=True).start()

    def write(self, name, content):
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(content if isinstance(content, str) else json.dumps(content))

    def start(self, *argv, cwd, stdin=subprocess.DEVNULL, **env):
        variables = [f"{name}={value}" for name, value in (self.env | env).items()]
        inside = ["nsenter", f"--net=/proc/{self._holder.pid}/ns/net", "env", "-i", *variables]
        process = subprocess.Popen(
            [*inside, *map(str, argv)],
            cwd=cwd,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )
        self._started.append(process)
        return process

    def run(self, *argv, cwd, **env):
        return collect(self.start(*argv, cwd=cwd, **env))

    def close(self):
        for process in self._started:
            if process.poll() is None:
                os.killpg(process.pid, 9)
                process.wait()
        self.model.closing.set()
        self.model.shutdown()
        self.model.server_close()
        self._channel.close()
        self._holder.wait()


class Client:
    def call(self, tool, line, **arguments):
        """A call of loopstate itself, in the way that is open to this agent."""
        return self.shell(line)

    def rewrite(self, path, first_line):
        """The steps that put the line "new" in a file that is there."""
        return [self.write(path)]


class ClaudeCode(Client):
    name, program = "claude-code", "claude"
    installed_at = "@anthropic-ai/claude-code-*/claude"
    other_model = "claude-haiku-4-5"

    def settle_in(self, box):
        off = (
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
            "DISABLE_TELEMETRY",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_AUTOUPDATER",
        )
        return dict.fromkeys(off, "1") | {
            "ANTHROPIC_BASE_URL": box.model.url,
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_MODEL": "claude-sonnet-4-5",
            "CLAUDE_CODE_MAX_RETRIES": "0",
        }

    def ask(self, prompt):
        allowed = "--allowedTools=Bash,Write,Agent"
        return ["claude", "-p", prompt, allowed, "--output-format", "stream-json", "--verbose"]

    def write(self, path):
        return Step("Write", {"file_path": str(path), "content": "new\n"})

    def rewrite(self, path, first_line):
        return [Step("Read", {"file_path": str(path)}), self.write(path)]

    def shell(self, line, output=50):
        return Step("Bash", {"command": line}, output)

    def delegate(self):
        task = {"description": "Help", "prompt": SUBTASK, "subagent_type": "general-purpose"}
        return [Step("Agent", task)]


class Codex(Client):
    name, program = "codex", "codex"
    installed_at = "@openai/codex/bin/codex.js"
    other_model = "gpt-5.4"

    def settle_in(self, box):
        settings = f"""
            model = "gpt-5.5"
            model_provider = "scripted"
            check_for_update_on_startup = false
            web_search = "disabled"
            analytics.enabled = false
            feedback.enabled = false
            otel = {{exporter = "none", metrics_exporter = "none"}}
            features = {{apps = false, plugins = false}}
            [model_providers.scripted]
            name = "scripted"
            base_url = "{box.model.url}/v1"
            env_key = "OPENAI_API_KEY"
            wire_api = "responses"
            request_max_retries = 0
            stream_max_retries = 0
        """
        box.write(".codex/config.toml", settings)
        return {"OPENAI_API_KEY": KEY}

    def ask(self, prompt):
        """The only hooks here are those that the test installed."""
        trusting = ["--trust", "--dangerously-bypass-hook-trust"]
        sandbox = ["--sandbox", "workspace-write", "--add-dir", ".git"]
        return ["codex", "exec", "--json", *trusting, *sandbox, prompt]

    def write(self, path):
        return Step("apply_patch", f"*** Begin Patch\n*** Add File: {path}\n+new\n*** End Patch")

    def shell(self, line, output=50):
        return Step("exec_command", {"cmd": line, "login": False}, output)

    def delegate(self):
        spawn = Step("spawn_agent", {"message": SUBTASK}, namespace="multi_agent_v1")
        is_done = "grep -qr '\"task_complet[e]\"' ~/.codex/sessions"
        wait = self.shell(f"until {is_done}; do sleep 0.05; done")
        wait.arguments["yield_time_ms"] = 100_000
        return [spawn, wait]

    def call(self, tool, line, **arguments):
        return Step(tool, arguments, namespace="mcp__loopstate")


class Gemini(Client):
    name, program = "gemini", "gemini"
    installed_at = "@google/gemini-cli/bundle/gemini.js"
    other_model = "gemini-3.1-pro-preview"

    def settle_in(self, box):
        settings = {
            "general": {
                "enableAutoUpdate": False,
                "enableAutoUpdateNotification": False,
                "maxAttempts": 1,
            },
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-pro"},
        }
        box.write(".gemini/settings.json", settings)
        return {
            "GOOGLE_GEMINI_BASE_URL": box.model.url,
            "GEMINI_API_KEY": KEY,
            "GEMINI_TELEMETRY_ENABLED": "false",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }

    def ask(self, prompt):
        allowed = "--allowed-tools=run_shell_command,write_file,invoke_agent"
        trusting = ["env", "GEMINI_CLI_TRUST_WORKSPACE=true"]  # --skip-trust loads no hook
        return [*trusting, "gemini", allowed, "-o", "stream-json", "-p", prompt]

    def write(self, path):
        return Step("write_file", {"file_path": str(path), "content": "new\n"})

    def shell(self, line, output=50):
        return Step("run_shell_command", {"command": line}, output)

    def delegate(self):
        return [Step("invoke_agent", {"agent_name": "generalist", "prompt": SUBTASK})]


class Copilot(Client):
    name, program = "copilot", "copilot"
    installed_at = "@github/copilot-*/copilot"
    other_model = "gpt-4o"

    def settle_in(self, box):
        return {
            "COPILOT_PROVIDER_BASE_URL": f"{box.model.url}/v1",
            "COPILOT_PROVIDER_API_KEY": KEY,
            "COPILOT_MODEL": "gpt-4.1",
            "COPILOT_OFFLINE": "true",
            "COPILOT_AUTO_UPDATE": "false",
        }

    def ask(self, prompt):
        allowed = ["--trust-folder", "--allow-tool", "write", "--allow-tool", "shell"]
        return ["copilot", *allowed, "--output-format", "json", "-p", prompt]

    def write(self, path):
        return Step("create", {"path": str(path), "file_text": "new\n"})

    def rewrite(self, path, first_line):
        return [Step("edit", {"path": str(path), "old_str": first_line, "new_str": "new"})]

    def shell(self, line, output=50):
        return Step("bash", {"command": line, "description": "Run"}, output)

    def delegate(self):
        task = {"name": "help", "description": "Help", "agent_type": "general-purpose"}
        return [Step("task", task | {"prompt": SUBTASK})]

    def call(self, tool, line, **arguments):
        return Step(f"loopstate-{tool}", arguments)


class OpenCode(Client):
    name, program = "opencode", "opencode"
    installed_at = "opencode-*-*/bin/opencode"
    other_model = "scripted/other"

    def settle_in(self, box):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{box.model.url}/v1", "apiKey": KEY},
            "models": {name: {"cost": {"input": 2, "output": 10}} for name in ("model", "other")},
        }
        settings = {"provider": {"scripted": provider}, "model": "scripted/model"}
        box.write(".config/opencode/opencode.json", settings)
        off = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        return {f"OPENCODE_DISABLE_{name}": "true" for name in off} | {"npm_config_offline": "true"}

    def ask(self, prompt):
        return ["opencode", "run", "--format", "json", prompt]

    def write(self, path):
        return Step("write", {"filePath": str(path), "content": "new\n"})

    def shell(self, line, output=50):
        return Step("bash", {"command": line, "description": "Run"}, output)

    def delegate(self):
        return [
            Step("task", {"description": "Help", "prompt": SUBTASK, "subagent_type": "general"})
        ]


CLIENTS = [ClaudeCode(), Codex(), Gemini(), Copilot(), OpenCode()]
