"""Two users of one repository that has `core.sharedRepository=group`."""

import os
import shutil
import subprocess
import sys
import tempfile

import pytest
from harness import FIXTURES, Repo, collect

GROUP, OTHER_USER = 4242, 65534
# The other user may not be able to read Python's own files, so all of loopstate is loaded first.
AS_THE_OTHER = f"""
import importlib, os, pkgutil, sys, loopstate
from loopstate.cli.main import main
for module in pkgutil.walk_packages(loopstate.__path__, "loopstate."):
    if module.name != "loopstate.__main__":
        importlib.import_module(module.name)
main(["check", "ci-sweeper", "--dry-run", "-q"])
os.setgid({GROUP})
os.setuid({OTHER_USER})
sys.exit(main(sys.argv[1:]))
"""


@pytest.mark.slow
@pytest.mark.skipif(os.geteuid() != 0, reason="only root can be two users")
@pytest.mark.parametrize("root_mode", [0o2775, pytest.param(0o755, marks=pytest.mark.slow)])
def test_a_second_user_can_do_all_that_the_first_can(root_mode):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(shutil.copytree(FIXTURES / "five-loops", folder, dirs_exist_ok=True))
        os.chown(folder, 0, GROUP)
        os.chmod(folder, 0o2775)
        repo.git("init", "-q", "--shared=group")
        repo.write(".git/others-config", "[safe]\ndirectory = *\n")
        repo.commit()
        os.chmod(folder, root_mode)

        def other(*args):
            argv = [sys.executable, "-c", AS_THE_OTHER, *args, "--now", "2026-06-09T14:02Z"]
            env = os.environ | {"LOOPSTATE_NO_CACHE": "1"}
            env["GIT_CONFIG_GLOBAL"] = f"{folder}/.git/others-config"
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            return collect(subprocess.Popen(argv, cwd=folder, env=env, text=True, **pipes))

        repo.lease("ci-sweeper", "--target", "x")
        repo("pause", "post-merge")
        repo("once", "key", "--", "true")
        assert other("check", "pr-babysitter", "--target", "x").returncode == 2
        assert other("check", "pr-babysitter", "--target", "y").returncode == 0
        assert other("finish", "pr-babysitter", "--lease", "2").returncode == 0
        assert other("pause", "daily-triage").returncode == 0
        assert repo.verdict("daily-triage") == "skip paused"
        assert [each["outcome"] for each in repo.entries()] == ["skipped", "success", "skipped"]
