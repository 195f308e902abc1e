"""The real `gh`, shut in: no network but loopback, a new HOME, and a dummy token."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import threading

from github_server import GitHubServer
from harness import program
from real_clients import HOLDER, missing

HOST = "github.localhost"
# Of the caller's variables, these alone reach gh, so that tests see what loopstate hands on.
_HANDED_ON = (
    "GH_REPO",
    "GH_FORCE_TTY",
    "CLICOLOR_FORCE",
    "NO_COLOR",
    "GH_DEBUG",
    "GH_NO_UPDATE_NOTIFIER",
)


class RealGh:
    """The only `gh` on PATH is a script that starts the real one in the namespace."""

    def __init__(self, folder, monkeypatch):
        real = program("gh")
        self._open_namespace()
        self.home = folder / "home"
        self.bin = folder / "bin"
        self.home.mkdir(parents=True)
        self.bin.mkdir()
        (self.bin / "git").symlink_to(shutil.which("git"))
        inside = [
            program("nsenter"),
            f"--net=/proc/{self._holder.pid}/ns/net",
            *(program("env"), "-i", f"HOME={self.home}", f"PATH={self.bin}"),
            *(f"GH_HOST={HOST}", "GH_TOKEN=dummy", "GH_ENTERPRISE_TOKEN=dummy"),
            f"HTTP_PROXY=http://127.0.0.1:{self.server.server_address[1]}",
        ]
        handed_on = " ".join(f'${{{name}:+"{name}=${name}"}}' for name in _HANDED_ON)
        self.program("gh", f'exec {shlex.join(inside)} {handed_on} {shlex.quote(real)} "$@"')
        monkeypatch.setenv("PATH", str(self.bin))
        monkeypatch.setenv("HOME", str(self.home))
        monkeypatch.setenv("GH_HOST", HOST)

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def _open_namespace(self):
        if not shutil.which("unshare") or os.geteuid():
            missing("a network namespace needs root and unshare")
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._holder = subprocess.Popen(
                ["unshare", "-n", sys.executable, "-c", HOLDER], stdin=theirs
            )
        _, descriptors, _, _ = socket.recv_fds(self._channel, 1, 1)
        if not descriptors:
            missing("this machine gives no network namespace")
        self.server = GitHubServer(socket.socket(fileno=descriptors[0]))
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.server.shutdown()
        self.server.server_close()
        self._channel.close()
        self._holder.wait()
