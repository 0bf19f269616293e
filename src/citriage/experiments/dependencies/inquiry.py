"""One failure, one project, and what its history says about them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from citriage.checks.model import Target
from citriage.ecosystems.packages import Package, Project
from citriage.ecosystems.releases import stable
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.outcomes import Outcome, observe, plain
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
    timeout: float | None = None
    """For each run of the targets, where they hang."""
    _outcomes: dict[str, Outcome] = field(default_factory=dict)
    _releases: dict[str, list[str]] = field(default_factory=dict)

    def outcome_of(self, commit: str) -> Outcome:
        if commit not in self._outcomes:
            with self.lab.tree(commit) as tree:
                self._outcomes[commit] = observe(tree, self.project.recipe, self.targets, self.timeout)
        return self._outcomes[commit]

    def releases(self, name: str) -> list[str]:
        """Oldest first; none that is yanked or a pre-release."""
        if name not in self._releases:
            with self.lab.tree(self.project.commit) as tree:
                self._releases[name] = stable(self.project.releases(tree, name, self.installed))
        return self._releases[name]

    @cached_property
    def lacks_a_toolchain(self) -> bool:
        """Whether set-up may fail here for want of something that CI has."""
        with self.lab.tree(self.project.commit) as tree:
            return bool(tree.notes or self.project.OUR_LACK.search(self.red.output))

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
