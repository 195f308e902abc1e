"""Take Linux's own means from every Python that has this folder on its path: see `--as-macos`.

The keeper gets no `prctl` and no /proc, and other processes hide their environment, as Apple's do.
"""

import importlib.machinery
import os
import sys
import types

AS_A_MAC = types.SimpleNamespace(**vars(sys) | {"platform": "darwin"})


def without_environments(processes):
    def environ(process):
        raise processes.psutil.AccessDenied(process.pid)

    processes.psutil.Process.environ = environ
    processes.sys = AS_A_MAC


def without_adoption(child):
    child._ADOPTS = False
    child.keeper.__file__ = os.path.join(os.path.dirname(__file__), "mac_keeper.py")
    os.environ["REAL_KEEPER"] = child.keeper.__spec__.origin


def with_launchd(module):
    module.ON_MACOS = "WITH_LAUNCHD" in os.environ


CHANGES = {
    "loopstate.system.processes": without_environments,
    "loopstate.system.child": without_adoption,
    "loopstate.system.desktop": with_launchd,
    "loopstate.setup.service.units": with_launchd,
}
exec_module = importlib.machinery.SourceFileLoader.exec_module


def exec_and_change(loader, module):
    exec_module(loader, module)
    if module.__name__ in CHANGES:
        CHANGES[module.__name__](module)


importlib.machinery.SourceFileLoader.exec_module = exec_and_change
