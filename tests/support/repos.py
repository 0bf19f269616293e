"""Real git repositories for tests and benchmarks."""

import os
import subprocess
from pathlib import Path
from textwrap import dedent

IDENTITY = ["-c", "user.name=citriage tests", "-c", "user.email=tests@citriage.invalid"]


class Repo:
    def __init__(self, path: Path, files=None):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--initial-branch=main")
        if files:
            self.commit("Start", files)

    def git(self, *arguments):
        environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        call = ["git", *IDENTITY, *arguments]
        done = subprocess.run(call, cwd=self.path, env=environment, check=True, capture_output=True)
        return done.stdout.decode()

    def write(self, files):
        """Text is dedented, bytes are written as they are, and None deletes the file."""
        for name, content in files.items():
            file = self.path / name
            if content is None:
                file.unlink()
                continue
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())

    def commit(self, message, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.head

    def patch(self, files):
        """The patch that writing these files would make; the repository stays as it was."""
        self.write(files)
        self.git("add", "--all")
        patch = self.git("diff", "--cached", "--binary")
        self.git("reset", "--quiet", "--hard")
        return patch

    @property
    def head(self):
        return self.git("rev-parse", "HEAD").strip()
