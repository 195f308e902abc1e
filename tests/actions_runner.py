"""As much of GitHub Actions as our workflows use: triggers, expressions, and a job's steps."""

import re
import subprocess
from pathlib import Path

import yaml

PROJECT = Path(__file__).parent.parent
REPOSITORY = "us/app"
_TOKEN = r"'[^']*'|&&|\|\||[=!]=|!|[a-z]+\(\)|[A-Za-z_][\w.-]*"
_OPERATORS = {"&&": "and", "||": "or", "!": "not", "always()": "True", "cancelled()": "False"}


def load(path):
    return yaml.load(Path(path).read_text(), yaml.BaseLoader)


def evaluate(expression, contexts):
    def as_python(match):
        word = match[0]
        if word in _OPERATORS or not word[0].isalpha():
            return f" {_OPERATORS.get(word, word)} "
        value = contexts
        for key in word.split("."):
            value = value.get(key, "") if isinstance(value, dict) else ""
        return repr(value)

    expression = expression.strip().removeprefix("${{").removesuffix("}}")
    return eval(f"({re.sub(_TOKEN, as_python, expression)})")


def filled(values, contexts):
    def text(match):
        value = evaluate(match[0], contexts)
        return str(value).lower() if isinstance(value, bool) else value

    return {name: re.sub(r"\$\{\{.*?\}\}", text, value) for name, value in values.items()}


def event(name, **payload):
    return {"event_name": name, "event": payload, "repository": REPOSITORY, "token": "dummy"}


def push(branch="main", by="ada@example.com", paths=("a.txt",)):
    return event("push", head_commit={"committer": {"email": by}}, branch=branch, paths=paths)


def run_ended(name, conclusion, branch="main", by="ada@example.com", repository=REPOSITORY):
    run = {"name": name, "conclusion": conclusion, "head_branch": branch}
    run |= {"head_repository": {"full_name": repository}}
    return event("workflow_run", workflow_run=run | {"head_commit": {"committer": {"email": by}}})


def reviewed(role="MEMBER", repository=REPOSITORY):
    pull = {"head": {"repo": {"full_name": repository}}, "draft": False}
    return event("pull_request_review", pull_request=pull, review={"author_association": role})


def _matches(patterns, *texts):
    marks = {"**": ".*", "*": "[^/]*", "+": "+", "?": "?"}
    for pattern in patterns:
        pieces = re.findall(r"\\.|\*\*|.", pattern)
        regex = "".join(marks.get(piece) or re.escape(piece[-1]) for piece in pieces)
        if any(re.fullmatch(regex, text) for text in texts):
            return True
    return False


def starts_a_job(workflow, github):
    if github["event_name"] not in workflow["on"]:
        return False
    filters, payload = workflow["on"][github["event_name"]], github["event"]
    if github["event_name"] in ("push", "workflow_run"):
        run = payload.get("workflow_run", {})
        branch = run.get("head_branch") or payload["branch"]
        if not (
            _matches(filters.get("branches", ["**"]), branch)
            and not _matches(filters.get("branches-ignore", []), branch)
            and _matches(filters.get("workflows", ["**"]), run.get("name", ""))
            and _matches(filters.get("paths", ["**"]), *payload.get("paths", [""]))
        ):
            return False
    (job,) = workflow["jobs"].values()
    return bool(evaluate(job.get("if", "always()"), {"github": github}))


class Job:
    """One job, in a new folder. `shell(step, argv, cwd, variables)` gives a step's exit code."""

    def __init__(self, folder, remote, shell, python, temp=None, secrets=None):
        self.workspace = folder / "workspace"
        self.temp = temp or folder / "temp"
        for path in (self.workspace, self.temp):
            path.mkdir(parents=True, exist_ok=True)
        self._folder, self._remote, self._shell, self._python = folder, remote, shell, python
        self._secrets = secrets or {}
        self.action = PROJECT  # the folder of ours
        self.failed = False
        self.outputs = []  # of each use of our action
        self.artifacts = {}
        self._files = {name: folder / name for name in ("GITHUB_STEP_SUMMARY", "GITHUB_ENV")}
        self._files["GITHUB_PATH"] = folder / "GITHUB_PATH"
        for file in self._files.values():
            file.write_text("")

    @property
    def summary(self):
        return self._files["GITHUB_STEP_SUMMARY"].read_text()

    def run(self, workflow, github):
        (job,) = workflow["jobs"].values()
        contexts = {"github": github, "secrets": self._secrets, "runner": {"temp": str(self.temp)}}
        self.failed = not self._steps(job["steps"], contexts, {})
        return self

    def _steps(self, steps, contexts, variables):
        is_well = True
        contexts = contexts | {"steps": {}}
        for step in steps:
            if evaluate(step["if"], contexts) if "if" in step else is_well:
                outputs = {}
                own = variables | filled(step.get("env", {}), contexts)
                is_well &= self._step(step, contexts, own, outputs)
                contexts["steps"][step.get("id")] = {"outputs": outputs}
        if "gate" in contexts["steps"]:
            self.outputs.append(contexts["steps"]["gate"]["outputs"])
        return is_well

    def _step(self, step, contexts, variables, outputs):
        if "run" in step:
            return self._script(step, variables, outputs)
        inputs = filled(step.get("with", {}), contexts)
        action = step["uses"].partition("@")[0]
        if action == "actions/checkout":
            depth = [] if inputs.get("fetch-depth") == "0" else ["--depth=1", "--no-tags"]
            clone = [
                "clone",
                "-q",
                *depth,
                "-b",
                inputs.get("ref", "main"),
                self._remote,
                self.workspace,
            ]
            subprocess.run(["git", *clone], check=True)
            every_branch = ["remote.origin.fetch", "+refs/heads/*:refs/remotes/origin/*"]
            subprocess.run(["git", "-C", self.workspace, "config", *every_branch], check=True)
        elif action == "actions/setup-python":
            outputs["python-path"] = self._python
        elif action == "actions/upload-artifact":
            self.artifacts[inputs["name"]] = Path(inputs["path"])
        else:
            ours = load(self.action / "action.yml")
            assert inputs.keys() <= ours["inputs"].keys()
            inputs = {name: each["default"] for name, each in ours["inputs"].items()} | inputs
            return self._steps(ours["runs"]["steps"], contexts | {"inputs": inputs}, variables)
        return True

    def _script(self, step, variables, outputs):
        assert "${{" not in step["run"]
        written = self._folder / "GITHUB_OUTPUT"
        written.write_text("")
        runners = {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": self.workspace, "CI": "true"}
        runners |= {"RUNNER_TEMP": self.temp, "GITHUB_ACTION_PATH": self.action}
        runners |= self._files | {"GITHUB_OUTPUT": written} | _pairs(self._files["GITHUB_ENV"])
        variables = {name: str(value) for name, value in (runners | variables).items()}
        path = "".join(f"{each}:" for each in self._files["GITHUB_PATH"].read_text().split())
        script = f'PATH="{path}$PATH"\n{step["run"]}'
        argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
        code = self._shell(step, argv, self.workspace, variables)
        outputs.update(_pairs(written))
        return code == 0


def _pairs(file):
    return dict(line.split("=", 1) for line in file.read_text().splitlines())
