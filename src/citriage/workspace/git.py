"""Calls git so that no hook, file monitor or ambient variable has a say."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from citriage.errors import CitriageError, InputError

TIMEOUT_SECONDS = 1800
SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "core.protectHFS": "true",
    "core.protectNTFS": "true",
    # Our own commits hang on no branch, so only the sweep may collect garbage.
    "gc.auto": "0",
    "maintenance.auto": "false",
    "protocol.ext.allow": "never",
    "submodule.recurse": "false",
}
FIXED = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_AUTHOR_NAME": "citriage",
    "GIT_AUTHOR_EMAIL": "citriage@citriage.invalid",
    "GIT_COMMITTER_NAME": "citriage",
    "GIT_COMMITTER_EMAIL": "citriage@citriage.invalid",
}
WITHOUT_USERS_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,
}
TRANSPORT_VARIABLES = ("GIT_SSL_", "GIT_SSH", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_EXEC_PATH")


class GitError(CitriageError):
    """git ended with an error; the message is git's own."""


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Passed in the environment, so that a token never shows in the list of processes."""
    as_user: bool = False
    """Obey the user's own settings, which name their proxy and the folders that they trust."""

    def __call__(self, *arguments: str | Path, input: bytes | None = None) -> bytes:
        done = self.attempt(*arguments, input=input)
        if done.returncode:
            raise GitError(f"git {arguments[0]}: {complaint(done)}")
        return done.stdout

    def line(self, *arguments: str | Path, input: bytes | None = None) -> str:
        return os.fsdecode(self(*arguments, input=input)).removesuffix("\n")

    def ask(self, *arguments: str | Path) -> str | None:
        """The answer, or None where git has none."""
        done = self.attempt(*arguments)
        return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")

    def attempt(
        self, *arguments: str | Path, input: bytes | None = None
    ) -> subprocess.CompletedProcess[bytes]:
        call, environment = ["git", "-C", self.folder, *arguments], self._environment()
        try:
            return subprocess.run(
                call, input=input or b"", env=environment, capture_output=True, timeout=TIMEOUT_SECONDS
            )
        except FileNotFoundError as error:
            raise InputError("git is not installed, or not on PATH") from error
        except subprocess.TimeoutExpired as error:
            raise GitError(f"git {arguments[0]} did not end in {TIMEOUT_SECONDS} seconds") from error

    def with_env(self, **variables: str) -> "Git":
        return replace(self, env={**self.env, **variables})

    def _environment(self) -> dict[str, str]:
        ambient = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("GIT_") or name.startswith(TRANSPORT_VARIABLES)
        }
        isolation = {} if self.as_user else WITHOUT_USERS_SETTINGS
        return {**ambient, **FIXED, **isolation, **as_variables({**SETTINGS, **self.settings}), **self.env}


def as_variables(settings: Mapping[str, str]) -> dict[str, str]:
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (name, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """What git said on standard error, as one line."""
    lines = done.stderr.decode(errors="replace").splitlines()
    said = [line.removeprefix("fatal: ").removeprefix("error: ").strip() for line in lines]
    return "; ".join(line for line in said if line and not line.startswith("hint:"))[:600]


def fields(output: bytes) -> list[str]:
    """The items that a command prints with `-z`."""
    return os.fsdecode(output).split("\0")[:-1]
