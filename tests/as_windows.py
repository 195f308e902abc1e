"""Run loopstate, or `-c CODE`, in a Python that is as like Windows's as Linux allows.

Its paths stay those of POSIX.
"""

import importlib
import os
import signal
import sys
import time
import warnings

MODULES = ("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty")
ATTRIBUTES = {
    "os": [
        "O_CLOEXEC",
        "O_DIRECTORY",
        "O_NOFOLLOW",
        "O_NONBLOCK",
        "POSIX_SPAWN_OPEN",
        "WNOHANG",
        "chown",
        "fchmod",
        "fchown",
        "fork",
        "getegid",
        "geteuid",
        "getgid",
        "getpgid",
        "getuid",
        "killpg",
        "mkfifo",
        "posix_spawn",
        "posix_spawnp",
        "pread",
        "pwrite",
        "set_blocking",
        "setsid",
        "statvfs",
        "uname",
    ],
    "signal": [
        "SIGALRM",
        "SIGBUS",
        "SIGCHLD",
        "SIGCONT",
        "SIGHUP",
        "SIGKILL",
        "SIGPIPE",
        "SIGQUIT",
        "SIGSTOP",
        "SIGUSR1",
        "SIGXFSZ",
        "alarm",
    ],
    "time": ["tzset"],
}
# They choose their ways as they load, and must keep those that work here.
LOADED_FIRST = ("psutil", "rich.console", "shutil", "subprocess", "tempfile", "zoneinfo")


def refusing_open_files(replace):
    def checked(source, target):
        opened = {os.path.realpath(f"/dev/fd/{fd}") for fd in os.listdir("/dev/fd")}
        if not opened.isdisjoint((source, target)):
            raise PermissionError(13, "Access is denied", source)
        replace(source, target)

    return checked


def send_ctrl_c(pid, number):
    raise AssertionError("on Windows, even signal 0 interrupts a process")


def become_windows():
    for name in LOADED_FIRST:
        importlib.import_module(name)
    sys.modules["zoneinfo"].reset_tzpath([])
    sys.modules.update(dict.fromkeys(MODULES))
    for module in (os, signal, time):
        for name in ATTRIBUTES[module.__name__]:
            delattr(module, name)
    os.replace = refusing_open_files(os.replace)
    os.kill = send_ctrl_c
    sys.stdout.reconfigure(encoding="cp1252", newline="\r\n")
    warnings.filterwarnings("error", category=EncodingWarning, module="loopstate")
    sys.platform = "win32"


if __name__ == "__main__":
    become_windows()
    if sys.argv[1] == "-c":
        exec(sys.argv[2])
    else:
        importlib.import_module("loopstate.__main__")
