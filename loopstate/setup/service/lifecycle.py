"""List a repository and start the service, say how that is, and take both away again."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys

from loopstate.agents.adapter import adapter_for
from loopstate.machine import folders, settings, settings_file
from loopstate.model.errors import LoopstateError
from loopstate.model.machine import MachineSettings
from loopstate.model.names import NOTIFY_VARIABLE
from loopstate.model.policy import Policy
from loopstate.model.record import Record
from loopstate.model.site import Site
from loopstate.read.site import find_site
from loopstate.repository.files import Repository
from loopstate.setup.schedulers import entries
from loopstate.setup.service import units, variables
from loopstate.store.witness import Witness
from loopstate.system import desktop, files, side_command
from loopstate.system.clock import Clock
from loopstate.system.file_locks import Flock
from loopstate.system.polling import tries

_TIME_TO_ANSWER = 30  # seconds, for `--version`
_TIME_TO_START = 4
_FROM_THE_LOGIN = ("HOME", "USER", "LOGNAME", "TMPDIR")  # which systemd and launchd give it too
_ADD_AGAIN = "and run `loopstate service add` again"


class ServiceState(Record):
    installed: bool
    running: bool
    manager: str
    unit: str
    log: str
    variables: str  # the file
    settings: str
    repositories: list[str]
    secrets: list[str]  # the names of those in the file
    to_do: list[str] = []


def log_path() -> str:
    return f"{folders.state()}/service.log"


def sign_of_life() -> Flock:
    """Return the lock that the service holds for as long as it lives."""
    return Flock(folders.state(), "service.lock")


def _is_running() -> bool:
    return os.path.exists(sign_of_life().path) and not sign_of_life().abandoned()


def _state(to_do: list[str]) -> ServiceState:
    unit = units.of_this_system()
    return ServiceState(
        installed=os.path.exists(unit.path),
        running=_is_running(),
        manager=unit.name,
        unit=unit.path,
        log=log_path(),
        variables=variables.path(),
        settings=folders.settings_file(),
        repositories=settings.load().repositories,
        secrets=variables.secret_names(),
        to_do=to_do,
    )


def _sound_settings() -> MachineSettings:
    machine = settings.load()
    if machine.complaint:
        raise LoopstateError(machine.complaint)
    return machine


def add(repo: Repository, starts: bool) -> ServiceState:
    entries.require_exportable(repo)
    site = repo.site
    root = site.folder_in(site.main_top) if site.main_top else site.root
    if not settings.listed_as(site, _sound_settings()):
        settings_file.add(folders.settings_file(), root, repo.policy.timezone)
    if not starts:
        return _state([])
    earlier = variables.read()
    path = entries.lasting_path(os.get_exec_path() + earlier.get("PATH", "").split(":"))
    environment = earlier | variables.needed_by(repo.policy) | {"PATH": path}
    try:
        _require_own_start(environment)
        variables.write(environment)
        _install(path, earlier.get("PATH", ""))
    except LoopstateError as error:
        raise LoopstateError(
            f"{root} is listed, but the service is not started: {error}.\n"
            f"Mend that, {_ADD_AGAIN}. Without a service, keep `loopstate daemon --all` running."
        ) from None
    to_do = entries.what_may_vanish() + _obstacles([repo.policy], environment)
    if not any(loop.can_be_started and loop.falls_due for loop in repo.policy.loops.values()):
        to_do.append("no loop here has a cadence and an agent. Run `loopstate init --agent NAME`.")
    for _ in tries(_TIME_TO_START, pause=0.1):  # so that `status` then has the next runs
        if _is_running() and _is_taken_on(repo):
            break
    if not _is_running():
        to_do.append(
            "it has shown no sign of life yet. See `loopstate service status` in a minute."
        )
    return _state(to_do)


def _is_taken_on(repo: Repository) -> bool:
    due = {loop.id for loop in repo.policy.loops.values() if loop.can_be_started and loop.falls_due}
    return due <= Witness(repo.site).ledger().scheduled.keys()


def _unit_variables(path: str) -> dict[str, str]:
    """Give the variables that it needs before it can read its own file. None is a secret."""
    found = {
        "PATH": path,
        "XDG_CONFIG_HOME": folders.config_home(),
        "XDG_STATE_HOME": folders.state_home(),
    }
    source = files.real_path(os.path.join(folders.__file__, "../../.."))
    if source in map(files.real_path, os.environ.get("PYTHONPATH", "").split(os.pathsep)):
        found["PYTHONPATH"] = source  # it is run from a checkout
    return found


def _install(path: str, earlier_path: str) -> None:
    """Write the unit, and start it. A new PATH needs no restart, which would stop its runs."""
    unit = units.of_this_system()
    command = [*entries.own_command(), "service", "run"]
    before = files.read_bytes(unit.path)
    files.make_folder(os.path.dirname(unit.path), inside=None)
    files.splice(unit.path, lambda _: unit.content(command, _unit_variables(path)))
    try:
        unit.reload()
        if before != unit.content(command, _unit_variables(earlier_path)) or not unit.is_active():
            unit.start()
    except LoopstateError:
        if before is None:
            files.remove(unit.path)
        raise


def _failure_to_start(command: list[str], environment: dict[str, str]) -> str:
    """Ask a program for its version, with nothing but what the service will have."""
    login = {name: os.environ[name] for name in _FROM_THE_LOGIN if name in os.environ}
    path = environment.get("PATH", "")
    if not shutil.which(command[0], path=path):
        return "is not on its PATH"
    own = login | _unit_variables(path) | environment
    return side_command.failure_of([*command, "--version"], os.sep, _TIME_TO_ANSWER, env=own)


def _require_own_start(environment: dict[str, str]) -> None:
    command = entries.own_command()
    failure = _failure_to_start(command, environment)
    if failure or entries.is_fleeting(sys.executable):
        raise LoopstateError(
            f"{command[0]} {failure or 'will not last'} outside this shell. "
            "Install it for good, as with `pipx install` or `uv tool install`"
        )


def _obstacles(policies: list[Policy], environment: dict[str, str]) -> list[str]:
    """List what would keep the service from starting these loops, or from telling a person."""
    programs = ["git"]
    for policy in policies:
        programs += [adapter_for(agent).PROGRAM for agent in variables.agents_of(policy)]
        programs += ["gh"] if policy.github else []
    found = []
    for program in dict.fromkeys(programs):
        failure = _failure_to_start([program], environment)
        if failure:
            found.append(
                f"for the service, `{program} --version` {failure}. Install {program}, or add what "
                f"it needs to {variables.path()}, {_ADD_AGAIN}."
            )
    has_a_way = environment.get(NOTIFY_VARIABLE) or settings.load().notify
    has_desktop = shutil.which(desktop.program(), path=environment.get("PATH", ""))
    if not has_a_way and not has_desktop and not all(policy.notify for policy in policies):
        found.append(
            f"nothing can notify you. Install {desktop.program()} {_ADD_AGAIN}, "
            f"or set `notify` in {folders.settings_file()}."
        )
    return found


def status() -> ServiceState:
    state = _state([])
    machine = settings.load()
    if machine.complaint:
        state.to_do.append(machine.complaint)
    policies = []
    for root in machine.repositories:
        try:
            policies.append(Repository(find_site(root), Clock()).policy)
        except (LoopstateError, OSError):
            state.to_do.append(f"{root} does not open. `service remove --root` takes it off.")
    if state.installed:
        try:
            state.to_do += _obstacles(policies, variables.read())
        except LoopstateError as error:
            state.to_do.append(str(error))
    if not state.running:
        state.to_do.append("run `loopstate service add` in a repository, to start the service.")
    return state


def listed_root(site: Site | str) -> str:
    """Find a repository in the list. A path alone stands for one that is gone."""
    machine = _sound_settings()
    if isinstance(site, Site):
        return settings.listed_as(site, machine)
    return site if site in machine.repositories else ""


def remove(root: str) -> ServiceState:
    """Take a repository off the list. With the last one go the service and its secrets."""
    unit = units.of_this_system()
    if set(_sound_settings().repositories) <= {root}:
        if os.path.exists(unit.path):
            unit.stop()
            files.remove(unit.path)
            with contextlib.suppress(LoopstateError):
                unit.reload()
        files.remove(variables.path())
    if root:
        settings_file.remove(folders.settings_file(), root)
    return _state([])
