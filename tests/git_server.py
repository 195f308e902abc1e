"""A real `git daemon` on loopback, and clones of what it serves."""

import os
import signal
import socket
import subprocess
from contextlib import suppress

from harness import Repo, until

PROTECT_MAIN = '[ "$1" != refs/heads/main ] || { echo "main is protected" >&2; exit 1; }'


class Server:
    def __init__(self, source):
        self.folder, self._now = source.root.parent, source.now
        source.git("clone", "-q", "--bare", ".", self.folder / "remote.git")
        self.bare = Repo(self.folder / "remote.git")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"git://127.0.0.1:{self.port}/remote.git"
        self.start()

    def start(self):
        options = ["--listen=127.0.0.1", f"--port={self.port}", f"--base-path={self.folder}"]
        options += ["--export-all", "--enable=receive-pack", "--reuseaddr", "--max-connections=0"]
        self.process = subprocess.Popen(
            ["git", "daemon", *options], start_new_session=True, stderr=subprocess.DEVNULL
        )
        until(lambda: self.bare.git("ls-remote", self.url, check=False).returncode == 0)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def clone(self, name):
        self.bare.git("clone", "-q", self.url, self.folder / name)
        clone = Repo(self.folder / name)
        clone.now = self._now
        return clone

    def hook(self, name, script):
        self.bare.write(f"hooks/{name}", f"#!/bin/sh\n{script}\n")
        (self.bare / f"hooks/{name}").chmod(0o755)
