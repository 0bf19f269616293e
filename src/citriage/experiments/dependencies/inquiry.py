"""One failure, one project, and what its history says about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from citriage.checks.model import Target
from citriage.ecosystems.packages import Package, Project
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.trials import Outcome, plain
from citriage.workspace.lab import Lab

REMEMBERED_CHANGES = 20


@dataclass(frozen=True)
class Inquiry:
    lab: Lab
    project: Project
    targets: Sequence[Target]
    red: Outcome
    installed: Sequence[Package]
    classed_as_dependency: bool
    last_green: str | None
    passing_log: str | None
    keep: frozenset[str]
    outcomes: dict[str, Outcome] = field(default_factory=dict)
    """Of the earlier commits tried so far."""

    @cached_property
    def manifest_changes(self) -> list[str]:
        """The latest commits that changed manifests or locks, newest first; since the last green one, if known."""
        project = self.project
        paths = [f":(literal){path}" for path in (*project.manifests, *project.locks)]
        span = f"{self.last_green}..{project.commit}" if self.last_green else project.commit
        options = ["--first-parent", "--min-parents=1", f"--max-count={REMEMBERED_CHANGES}"]
        return project.repository.git("rev-list", *options, span, "--", *paths).split() if paths else []

    @cached_property
    def earlier(self) -> list[Project]:
        """The project before each of those changes."""
        parents = (
            self.project.repository.git("rev-parse", f"{each}^").strip() for each in self.manifest_changes
        )
        return [self.project.at(parent) for parent in parents]

    @cached_property
    def before(self) -> Project | None:
        """The project when it last had other manifests and, as far as is known, worked."""
        if not self.earlier:
            return None
        return self.project.at(self.last_green) if self.last_green else self.earlier[0]

    @cached_property
    def installed_before(self) -> list[Package]:
        if self.before is None:
            return []
        with self.lab.tree(self.before.commit) as tree:
            return [] if tree.setup_failure else self.before.installed(tree)

    @cached_property
    def logged(self) -> list[Package]:
        """What CI's green run installed."""
        return list(self.project.logged(plain(self.passing_log or "")))


def kept_study(culprit: str | None, summary: str) -> DependencyStudy:
    ending = "This change exists to make that bump, so it stays, and the code must adapt."
    return DependencyStudy(culprit=culprit, summary=f"{summary} {ending}", kept=True)
