"""The action, the exported workflows, and plain calls on a CI runner."""

import os
import re
import shutil
import subprocess

import yaml
from harness import PROJECT, program

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())


def run_action(repo, tmp_path, **given):
    """Run each shell step as a runner would. Returns the exit code, outputs and summary."""
    inputs = {name: spec.get("default", "") for name, spec in ACTION["inputs"].items()} | given
    files = {
        name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY", "GITHUB_PATH")
    }
    for file in files.values():
        file.write_text("")
    env = (
        os.environ
        | {"RUNNER_TEMP": str(tmp_path), "GITHUB_ACTION_PATH": str(PROJECT), "PYTHONPATH": ""}
        | files
    )
    code = 0
    for step in (step for step in ACTION["runs"]["steps"] if "run" in step):
        assert "${{" not in step["run"]
        own = {
            k: re.sub(r"\$\{\{ inputs\.(\S+) \}\}", lambda m: inputs[m[1]], v)
            for k, v in step.get("env", {}).items()
        }
        own = {k: shutil.which("python3") if "python-path" in v else v for k, v in own.items()}
        path = ":".join([*files["GITHUB_PATH"].read_text().split(), env["PATH"]])
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        code = (
            code or subprocess.run(shell, cwd=repo.root, env=env | own | {"PATH": path}).returncode
        )
    outputs = dict(line.split("=", 1) for line in files["GITHUB_OUTPUT"].read_text().splitlines())
    return code, outputs, files["GITHUB_STEP_SUMMARY"].read_text()


def test_the_actions_steps(server, tmp_path):
    one, two = server.clone("one"), server.clone("two")
    target = "<b>$(touch${IFS}owned)`x`"
    code, outputs, _ = run_action(
        one, tmp_path, loop="ci-sweeper", target=f"#318\n{target}", manual="true"
    )
    assert (code, outputs["decision"], outputs["reason"], outputs["lease"]) == (0, "run", "ok", "1")
    code, outputs, summary = run_action(
        two, tmp_path, loop="pr-babysitter", target=target, manual="true"
    )
    assert (code, outputs["decision"], outputs["lease"]) == (0, "skip", "") and "\\<b\\>" in summary
    assert (
        run_action(two, tmp_path, command="finish", loop="ci-sweeper", lease="1", outcome="no-op")[
            0
        ]
        == 0
    )
    code, outputs, summary = run_action(
        two, tmp_path, command="run", loop="daily-triage", run="echo ::x; exit 5"
    )
    assert (code, outputs["decision"]) == (1, "run") and "failed" in summary
    assert run_action(two, tmp_path, loop="nobody")[0] == 1 and not list(tmp_path.glob("*/owned"))
    assert run_action(one, tmp_path, command="sync")[0] == 0 and len(one.entries()) == 3
    _, outputs, _ = run_action(one, tmp_path, loop="pr-babysitter", pick="7\n8", manual="true")
    assert outputs["target"] == "#7"


def test_actionlint_accepts_the_action_and_the_workflows(repo):
    repo.settings(
        "store: git\ngithub: true\ntimezone: Europe/Berlin\nloops: {daily-triage: {command: "
        "x}, ci-sweeper: {command: y}, fast: {cadence: 2m, command: z}}"
    )
    repo.write(".github/actions/loopstate/action.yml", (PROJECT / "action.yml").read_text())
    assert len(repo("export", "github").stdout.splitlines()) == 4
    result = subprocess.run([program("actionlint")], cwd=repo.root, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "")
    assert 'cron: "0 6,7 * * *"' in repo.read(".github/workflows/loopstate-daily-triage.yml")
    repo.append(".github/workflows/loopstate-fast.yml", "# mine\n")
    assert "differs" in repo("export", "github", code=1).stderr
