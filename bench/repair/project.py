"""A repository with a workflow, and the verbs that give it a history."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.repair.judging import run_script
from bench.repair.scenario import Case, Expect
from bench.repair.sources import workflow
from support.editing import EditableRepo

IGNORED = ".venv/\n__pycache__/\n*.egg-info/\nbuild/\nnode_modules/\ntarget/\n"
MAX_RUNS_FOR_A_LOG = 60


class Project(EditableRepo):
    def __init__(
        self, path: Path, steps: Sequence[str | dict], files: Mapping[str, str], *, busy: Sequence[str], **job
    ):
        """`busy` matches the source files that unrelated commits change."""
        super().__init__(path)
        self.commands = [step for step in steps if isinstance(step, str)]
        self.prelude: list[str] = []
        """What the judge must do in place of CI's actions and services."""
        self._busy, self._notes = busy, 0
        self.commit("Import the project", {".gitignore": IGNORED, **workflow(*steps, **job), **files})

    def lock(self, command: str):
        """Commits what the ecosystem's tool writes, as part of the first commit."""
        subprocess.run(command, shell=True, cwd=self.path, check=True, capture_output=True, text=True)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--amend", "--no-edit")
        return self

    def work(self, count: int = 1) -> str:
        """Harmless commits to the source, so that file names alone never give the culprit away."""
        files = sorted(file for pattern in self._busy for file in self.path.glob(pattern))
        for _ in range(count):
            self._notes += 1
            file = files[self._notes % len(files)]
            comment = "#" if file.suffix == ".py" else "//"
            gap = "\n\n" if file.suffix == ".py" else "\n"
            file.write_text(f"{file.read_text()}{gap}{comment} Note {self._notes}.\n")
            self.commit(f"Annotate {file.name}")
        return self.head

    def bug(self, path: str, old: str, new: str, message: str = "Simplify") -> str:
        """A breaking commit among harmless ones."""
        self.work(3)
        culprit = self.replace(path, old, new).commit(message)
        self.work(4)
        return culprit

    def case(self, *failures: Expect, **details) -> Case:
        return Case(self, **{"verify": self.script, "failures": failures} | details)

    def flaky_case(self, says: str = "") -> Case:
        """With the log of a real failing run, since the test may well pass when citriage runs it."""
        self.work(2)
        clone, log = self.path.with_name("failing-run"), self.path.with_name("ci.log")
        self.git("clone", "--quiet", ".", str(clone))
        *setup, check = self.prelude + self.commands
        until_red = (
            f'for run in $(seq {MAX_RUNS_FOR_A_LOG}); do ({check}) >"{log}" 2>&1 || exit 0; done; exit 1'
        )
        run_script("\n".join([*setup, until_red]), clone, {}).check_returncode()
        log.write_text(as_github_logs(check, log.read_text()))
        return self.case(Expect("flake", "flaky", says=says), status="green", arguments=["--log", str(log)])

    @property
    def script(self) -> str:
        return "\n".join(self.prelude + self.commands)


def as_github_logs(command: str, output: str) -> str:
    return f"##[group]Run {command}\n{command}\n##[endgroup]\n{output}##[error]Process completed with exit code 1.\n"
