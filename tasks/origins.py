"""Where a triage's failure comes from, and where its result goes: a local repository, or a run on GitHub."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Protocol

from citriage.agents.budget import Cap
from citriage.hosting.targets import hosted_target
from citriage.state.approvals import Ask, Continuation, Decision, Request
from citriage.state.effects import Write
from citriage.state.store import Store
from citriage.triage.case import Case
from citriage.triage.intake import Intake, keep_intake, kept_intake, local_intake
from citriage.triage.report import Report
from citriage.workspace.repository import Repository


class Origin(Protocol):
    repository: Repository
    """This and the next are there once `collect` has given an intake."""
    continuation: Continuation

    def collect(self) -> Intake | Report:
        """A report where there is nothing to run."""

    def spend_caps(self) -> Sequence[Cap]: ...

    def ask(self, request: Request) -> Decision | None: ...

    def deliver(self, case: Case, report: Report, stopped: str | None) -> Report:
        """`stopped` names the cap that stopped the models."""

    def conclude(self, report: Report) -> None:
        """The last step, after the report is filed."""


@contextmanager
def open_origin(store: Store, parameters: dict[str, Any], seek: Ask) -> Iterator[Origin]:
    """`parameters` are the triage flow's."""
    if not (target := hosted_target(parameters["target"])):
        yield Local(store, parameters, seek)
        return
    from .github_origin import GitHubRun  # PyGithub takes half a second to load

    with ExitStack() as held:
        yield GitHubRun(store, target, parameters, seek, held)


class Local:
    __slots__ = ("continuation", "given", "repository", "seek", "store")

    def __init__(self, store: Store, given: dict[str, Any], seek: Ask) -> None:
        self.store, self.given, self.seek = store, given, seek

    def collect(self) -> Intake:
        self.repository, stored = Repository.open(Path(self.given["target"])), self.given["stored"]
        clues = (self.given[name] for name in ("log", "passing", "last_green"))
        intake = kept_intake(self.store, stored) if stored else local_intake(self.repository, *clues)
        again = self.given | {"stored": keep_intake(self.store, intake)}
        self.continuation = Continuation(flow="triage", parameters=again)
        return intake

    def spend_caps(self) -> Sequence[Cap]:
        return ()

    def ask(self, request: Request) -> Decision | None:
        return None if self.given["dry_run"] else self.seek(request)

    def deliver(self, case: Case, report: Report, stopped: str | None) -> Report:
        """The same fixes always give the same branch, so a second run makes no other."""
        if not report.tip:
            return report
        branch = f"citriage/fix-{report.commit[:7]}-{report.tip[:7]}"
        if self.given["dry_run"]:
            return report.but(
                writes=(Write(action=f"create the branch {branch} in {self.repository.origin}"),)
            )
        self.repository.publish(branch, report.tip)
        return report.but(branch=branch)

    def conclude(self, report: Report) -> None:
        pass
