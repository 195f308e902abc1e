"""Give new loops an agent, a prompt, and the settings that let them work in this project."""

from __future__ import annotations

from pathlib import Path

from loopstate.github.address import NotOnGitHub, find_address
from loopstate.github.gh import Gh
from loopstate.model.caps import Unit
from loopstate.model.errors import LoopstateError
from loopstate.model.names import CI_SWEEPER, CLAIMS_FILE, PATTERNS, POLICY_FILE
from loopstate.model.policy import Loop
from loopstate.model.record import Record
from loopstate.model.terms import AgentName, Level
from loopstate.repository.files import Repository
from loopstate.setup import toolchains
from loopstate.setup.front_matter import as_list, as_text, with_settings
from loopstate.setup.scaffold import Scaffold, render
from loopstate.setup.toolchains import Toolchain
from loopstate.system.files import read_bytes
from loopstate.system.git import git

PROMPT_FOLDER = "loop-prompts"
SHARED_DAILY_USD = 20
OWN_DAILY_USD = 5  # in files that have other loops, which a shared cap would bind too
_NEED_GITHUB = (CI_SWEEPER, "pr-babysitter", "issue-triage")
_GH_SECONDS = 10


class ProjectMeans(Record):
    """What a project offers its loops."""

    toolchain: Toolchain
    is_on_github: bool
    has_workflows: bool

    @classmethod
    def of(cls, repo: Repository) -> ProjectMeans:
        workflows = Path(repo.site.top or repo.site.root, ".github", "workflows")
        toolchain = toolchains.find(Path(repo.site.root))
        return cls(toolchain, _is_on_github(repo), any(workflows.glob("*.y*ml")))

    def lack_for(self, pattern: str) -> str:
        """Say why a standard loop cannot work here. That is "" if it can."""
        if pattern in _NEED_GITHUB and not self.is_on_github:
            return "no remote is on GitHub"
        if pattern == CI_SWEEPER and not self.has_workflows:
            return "there is no workflow in .github/workflows"
        if pattern == "dependency-sweeper" and not self.toolchain.updating:
            return "no lock file of a known package manager pins a dependency"
        return ""


def _is_on_github(repo: Repository) -> bool:
    if "github" in repo.policy.places:
        return repo.policy.github
    try:
        return bool(find_address(Gh(repo.site.root, _GH_SECONDS), repo.policy.remote))
    except NotOnGitHub:
        return False


class OwnLoop(Record):
    id: str
    prompt: str  # its text, or the path of a file that has it
    cadence: str
    level: Level

    def as_loop(self) -> Loop:
        return Loop(self.id, self.id, prompt=self.prompt, level=self.level)

    @property
    def prompt_path(self) -> str:
        return self.as_loop().prompt_file or f"{PROMPT_FOLDER}/{self.id}.md"

    def require_room(self, repo: Repository) -> None:
        """Refuse it, before anything is written, if it would clash with what is there."""
        known = repo.policy.loops.get(repo.policy.resolve(self.id))
        if known:
            raise LoopstateError(
                f"{known.id} is a loop already ({known.place()}). Edit it, or choose another name."
            )
        if self.as_loop().notes_file == CLAIMS_FILE:
            raise LoopstateError(f"{CLAIMS_FILE} is loopstate's own, so choose another name")
        stored = read_bytes(repo.site.path(self.prompt_path))
        if self.as_loop().prompt_file:
            if not stored or self.prompt_path.startswith("../"):
                raise LoopstateError(f"{self.prompt} is empty, or is no file in {repo.site.root}")
        elif stored is not None and stored.decode(errors="replace").strip() != self.prompt:
            raise LoopstateError(
                f"{self.prompt_path} has another text. To use it, give --prompt {self.prompt_path}"
            )


class AgentLoops:
    def __init__(self, scaffold: Scaffold, agent: AgentName) -> None:
        self._scaffold = scaffold
        self._policy = scaffold.repo.policy  # as it was before `init`
        self._agent = agent
        self.around = ProjectMeans.of(scaffold.repo)
        self.chosen: dict[str, str] = {}  # each setting that was written, for a person to read
        self.has_added = False

    def add_patterns(self, loops: list[Loop]) -> None:
        settings = ""
        for loop in loops:
            path = f"{PROMPT_FOLDER}/{loop.id}.md"
            self._scaffold.write(path, render(f"prompts/{loop.id}.md", around=self.around))
            settings += self._settings(loop.id, path, PATTERNS[loop.id].level, own=None)
        if settings:
            self._write(settings)

    def add_own(self, own: OwnLoop) -> None:
        self._scaffold.write(own.prompt_path, own.prompt + "\n")
        self._write(self._settings(own.id, own.prompt_path, own.level, own))

    def _settings(self, id: str, prompt: str, level: Level, own: OwnLoop | None) -> str:
        allow = []
        if id == "dependency-sweeper" and not own:
            allow += self.around.toolchain.updating
        if level > Level.L1:
            allow += self.around.toolchain.checks
        if allow:
            self.chosen[f"loops.{id}.allow"] = ", ".join(allow)
        daily_usd = None
        if self._policy.loops and not self._has_shared_dollar_cap:
            daily_usd = OWN_DAILY_USD
            self.chosen[f"loops.{id}.daily_usd"] = str(daily_usd)
        return render(
            "agent-loop.yml",
            id=id,
            agent=self._agent,
            prompt=as_text(prompt),
            allow=as_list(allow) if allow else "",
            daily_usd=daily_usd,
            own=own and {"cadence": as_text(own.cadence), "level": own.level},
            around=self.around,
        )

    @property
    def _has_shared_dollar_cap(self) -> bool:
        return any(cap.unit == Unit.USD for cap in self._policy.shared_caps)

    def _write(self, loops: str) -> None:
        toolchain = self.around.toolchain
        wanted = {"setup": toolchain.setup, "verify": toolchain.verify}
        if not self._policy.loops and not self._has_shared_dollar_cap:
            wanted["daily_usd"] = str(SHARED_DAILY_USD)
        if not self._policy.loops and self.around.is_on_github and self.around.has_workflows:
            wanted["github"] = "true"  # or loops would make fixes that a red main fails
        new = {key: text for key, text in wanted.items() if text and key not in self._policy.places}
        top = "".join(f"{key}: {as_text(text)}\n" for key, text in new.items())
        name = self._scaffold.repo.reader.spelled(POLICY_FILE)
        self._scaffold.change(name, lambda data: with_settings(data, top, loops))
        self.chosen = new | self.chosen
        self.has_added = True
        if "setup" in new or "verify" in new:
            self._ignore(toolchain.leaves)

    def _ignore(self, patterns: list[str]) -> None:
        """Keep what the install and the tests make from being taken for a run's fix."""
        site = self._scaffold.repo.site
        lines = ""
        for pattern in patterns:
            example = pattern.replace("*", "x")
            if git(site.root, "check-ignore", "-q", "--", example, check=False).returncode:
                lines += f"{pattern}\n"
        if lines:
            self._scaffold.write(".gitignore", lines, addition=lines)
            # A worktree has main's .gitignore, which lacks them until it is committed.
            self._scaffold.exclude_in_this_clone(lines)
