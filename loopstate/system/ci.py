"""Whether this process is part of a CI job, whose checkout and processes go when it ends."""

from __future__ import annotations

import os

from loopstate.system.files import real_path

_GITHUB = "GITHUB_ACTIONS"
_SERVICES = {  # the variable that marks a job, and the one that has its folder
    _GITHUB: "GITHUB_WORKSPACE",
    "GITLAB_CI": "CI_PROJECT_DIR",
    "BUILDKITE": "BUILDKITE_BUILD_CHECKOUT_PATH",
    "CIRCLECI": "CIRCLE_WORKING_DIRECTORY",
    "TF_BUILD": "PIPELINE_WORKSPACE",
    "BITBUCKET_BUILD_NUMBER": "BITBUCKET_CLONE_DIR",
}


def is_in_a_job() -> bool:
    return any(os.environ.get(sign) for sign in _SERVICES)


def is_on_github() -> bool:
    return bool(os.environ.get(_GITHUB))


def is_the_jobs_checkout(folder: str) -> bool:
    """Say whether a folder is in the CI job's own checkout.

    A repository that a job makes elsewhere, as for its own tests, is not.
    """
    for sign, variable in _SERVICES.items():
        if os.environ.get(sign):
            workspace = real_path(os.path.expanduser(os.environ.get(variable) or folder))
            return f"{folder}/".startswith(f"{workspace}/")
    return False
