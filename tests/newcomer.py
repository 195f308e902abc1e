"""Someone with a small npm project, who follows the manual's own text in a new HOME.

Their PATH has no real agent, and nothing that could change this machine's crontab or systemd.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness import FIXTURES, PROJECT, Repo, when

SYSTEM_PROGRAMS = ("git", "sh", "bash", "env", "cat", "grep", "head", "mkdir", "sed")
SYSTEM_PROGRAMS += ("date",)  # for the standard loops' `when`
AGENT = f"{sys.executable} {PROJECT}/tests/stand_in_agent.py"
STAND_INS = {
    "loopstate": f'exec {sys.executable} -m loopstate "$@"',
    "claude": f'exec {AGENT} claude "$@"',
    "npm": "",
    "notify-send": "",
    "mail": "cat >> ~/mail",
    "crontab": 'if [ "$1" = - ]; then cat > ~/crontab; fi',
    "systemctl": 'echo "$@" >> ~/systemctl',
}
PROJECT_FILES = {
    "package.json": '{"scripts": {"test": "node --test"}}\n',
    "package-lock.json": "{}\n",
    ".gitignore": "node_modules/\n",
    "cart.js": "export function total() {}\nexport function oldTotal() {}\n",
}
RESULT = {"type": "result", "subtype": "success", "session_id": "s", "total_cost_usd": 0.21}
RESULT |= {"result": "Nothing has called oldTotal since the last merge."}
RESULT |= {"usage": {"output_tokens": 31_000}}
FIXER = f"""[ "$LOOPSTATE_WORKTREE" ] || exec {AGENT} claude "$@"
sed -i /oldTotal/d cart.js && git commit -qam "Remove the unused oldTotal function"
echo '{json.dumps(RESULT)}'"""


def section(page, heading):
    """Give the text from that heading to the next, of any level."""
    return re.search(rf"(?ms)^##+ {heading}\n(.*?)(?=^##+ |\Z)", page.read_text())[1]


def blocks(text, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", text)


def assert_session(session, shell):
    """`shell` runs a script, and returns all that it printed. A "…" stands for any text."""
    steps = re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", session)
    script = "".join(f"{command}\necho @@@@\n" for command, _ in steps)
    printed = shell(script).split("@@@@\n")[:-1]
    for (command, shown), output in zip(steps, printed, strict=True):
        pattern = ".*".join(map(re.escape, re.split("(?m)^…\n|…", shown)))
        assert re.fullmatch(pattern, output, re.DOTALL), f"{command} printed:\n{output}"


def _write_program(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


class Newcomer:
    def __init__(self, home, has_a_loop=True):
        self.home = Path(home)
        self.placeholders = {}
        for folder in ("system", ".local/bin"):
            (self.home / folder).mkdir(parents=True)
        for name in SYSTEM_PROGRAMS:
            (self.home / "system" / name).symlink_to(shutil.which(name))
        for name, line in STAND_INS.items():
            _write_program(self.home / ".local/bin" / name, line)
        self.repo = Repo(self.home / "project")
        for name, text in PROJECT_FILES.items():
            self.repo.write(name, text)
        _write_program(self.repo / "cleanup.sh", "claude -p 'Tidy up'")
        if has_a_loop:
            _write_program(self.repo / "triage.sh", "claude -p 'See what is new'")
            shutil.copytree(FIXTURES / "one-loop", self.repo.root, dirs_exist_ok=True)
        self.repo.git("init", "-q")
        self.repo.commit()

    def get_an_agent_that_fixes(self):
        """In a worktree it commits a fix. Elsewhere it asks a question, as the usual one does."""
        _write_program(self.home / ".local/bin/claude", FIXER)

    def bare_environment(self, now):
        """What cron, systemd or a runner would give."""
        names = ("PYTHONPATH", "GIT_CONFIG_GLOBAL", "XDG_CACHE_HOME")
        return {name: os.environ[name] for name in names} | {
            "HOME": str(self.home),
            "PATH": str(self.home / "system"),
            "TZ": "UTC",
            "LOOPSTATE_NOW": when(now),
        }

    def environment(self, now="14:02"):
        return self.bare_environment(now) | {"PATH": f"{self.home}/.local/bin:{self.home}/system"}

    def filled_in(self, text):
        for placeholder, value in self.placeholders.items():
            text = text.replace(placeholder, value)
        return text

    def shell(self, script, now="14:02"):
        return self.run(["bash", "-c", self.filled_in(script)], self.environment(now))

    def run(self, argv, environment, cwd=None):
        result = subprocess.run(
            argv,
            cwd=cwd or self.repo.root,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert result.returncode == 0, result.stdout
        return result.stdout

    def follow(self, text):
        for language, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", text):
            if language == "sh":
                self.shell(f"set -e\n{block}")
            elif language == "console":
                assert_session(block, self.shell)
            elif language == "text":  # typed into Claude Code
                self.run(["claude", block.strip()], self.environment())
            elif language == "markdown":
                self.repo.commit({"LOOP.md": block})
            elif language == "crontab":
                (self.home / "crontab").write_text(self.filled_in(block))
            else:
                self.add_settings(block.replace("---\n", ""))

    def add_settings(self, lines):
        policy = self.repo.read("LOOP.md")
        rest = policy.removeprefix("---\n") if policy.startswith("---") else f"---\n{policy}"
        self.repo.write("LOOP.md", f"---\n{lines}{rest}")

    def let_cron_fire(self, now):
        environment = self.bare_environment(now)
        for line in (self.home / "crontab").read_text().splitlines():
            if re.match(r"\w+=", line):
                name, _, value = line.partition("=")
                environment[name] = value
            elif not line.startswith("#"):
                self.run(["sh", "-c", line.split(maxsplit=5)[5]], environment, cwd=self.home)
