"""Names the variable or secret whose absence explains a failure, and says whose fault that is."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Literal

from citriage.ecosystems.habits import Project
from citriage.experiments.spelling import is_typo, nearest
from citriage.frozen import Frozen
from citriage.logs import diagnose_text
from citriage.recipe.model import Recipe
from citriage.recipe.references import Reference
from citriage.recipe.settings import Setting, settings_of
from citriage.recipe.workflows import workflow_paths
from citriage.repairs.model import Proposal
from citriage.triage.cause import Cause
from citriage.workspace.repository import GitError, Repository

Case = Literal["misspelt", "unset", "absent", "withheld"]
SOUNDS_SECRET = re.compile(r"TOKEN|SECRET|PASSW|CREDENTIAL|(^|_)KEY($|_)", re.IGNORECASE)
READS_ENVIRONMENT = re.compile(r"environ|getenv|\benv\b", re.IGNORECASE)
KINDS = {"secrets": "secret", "vars": "configuration variable"}


class MissingVariable(Frozen):
    name: str
    """As the failing code reads it."""
    case: Case
    """misspelt: the workflow has it under a wrong spelling. unset: no workflow gives it to this check.
    absent: the workflow reads it from a secret or setting that CI lacks.
    withheld: only the sandbox is known to lack it, which is no failure of the repository's."""
    workflow: str | None = None
    line: int | None = None
    near_miss: str | None = None
    is_secret: bool = False
    source: str | None = None
    """The secret or configuration variable that the workflow fills it from."""
    summary: str
    next_steps: tuple[str, ...]
    proposal: Proposal | None = None


def find_missing_variable(
    repository: Repository,
    commit: str,
    recipe: Recipe,
    cause: Cause,
    known: Collection[str] = (),
    *,
    failed_in_ci: bool = False,
) -> MissingVariable | None:
    """`known` holds the names of the repository's secrets and variables; empty where they cannot be listed.

    `failed_in_ci` says that CI's log shows this cause too. A cause with no targets was seen only there.
    """
    project = Project.of(repository, commit)
    settings = settings_of(project)
    filled = [*recipe.withheld, *(setting.name for setting in settings if setting.reads)]
    if (name := next(names_in(cause, filled), None)) is None:
        return None
    search = Search(
        project, name, settings, frozenset(map(str.upper, known)), failed_in_ci or not cause.targets
    )
    checks = [check for check in recipe.checks if any(check.name == target.check for target in cause.targets)]
    if not search.is_variable(cause):
        return None
    if checks and all(check.env.get(name) for check in checks):
        return None
    return (
        search.misspelt_key()
        or search.from_settings()
        or search.withheld(recipe)
        or search.unset([check.command for check in checks or recipe.checks])
    )


def names_in(cause: Cause, filled: list[str]) -> Iterator[str]:
    evidence = "\n".join(line.text for line in cause.evidence)
    for text in filter(None, (evidence, cause.excerpt)):
        yield from (
            found.facts["variable"] for found in diagnose_text(text).causes if "variable" in found.facts
        )
    words = set(re.findall(r"\w+", evidence))
    yield from (name for name in filled if name in words and name.isupper())


@dataclass(frozen=True)
class Search:
    project: Project
    name: str
    settings: list[Setting]
    known: frozenset[str]
    failed_in_ci: bool

    def answer(self, case: Case, summary: str, next_step: str, **details: object) -> MissingVariable:
        usual = {"name": self.name, "is_secret": bool(SOUNDS_SECRET.search(self.name))}
        return MissingVariable.model_validate(
            usual | details | {"case": case, "summary": summary, "next_steps": [next_step]}
        )

    def is_variable(self, cause: Cause) -> bool:
        """Python words a missing variable and any other missing key alike."""
        text = "\n".join([cause.excerpt, *(line.text for line in cause.evidence)])
        in_workflow = any(self.name == one.name or is_typo(self.name, one.name) for one in self.settings)
        if in_workflow or f"KeyError: '{self.name}'" not in text:
            return True
        return any(map(READS_ENVIRONMENT.search, [text, *self.mentions(self.name).values()]))

    def misspelt_key(self) -> MissingVariable | None:
        typos = [
            one for one in self.settings if is_typo(self.name, one.name) and self.name not in one.siblings
        ]
        if not typos or self.is_read(typos[0].name):
            return None
        first, wrong = typos[0], typos[0].name
        places = [(one.workflow, one.line, one.column) for one in typos if one.name == wrong]
        return self.answer(
            "misspelt",
            f"The code reads {self.name}, but {first.workflow}:{first.line} sets {wrong}, which nothing reads.",
            f"Rename {wrong} to {self.name} in {first.workflow}.",
            near_miss=wrong,
            proposal=self.respelling(places, wrong, self.name),
            **where(first),
        )

    def is_read(self, name: str) -> bool:
        """Whether the commit mentions it anywhere but where a workflow sets it."""
        return bool(
            self.mentions(name).keys()
            - {(one.workflow, one.line) for one in self.settings if one.name == name}
        )

    def mentions(self, name: str) -> dict[tuple[str, int], str]:
        try:
            found = self.project.repository.git("grep", "-InwFz", "-e", name, self.project.commit)
        except GitError:  # how git says that it found nothing
            return {}
        rows = re.findall(r"^\w+:([^\0]+)\0(\d+)\0(.*)", found, re.MULTILINE)
        return {(path, int(line)): text for path, line, text in rows}

    def from_settings(self) -> MissingVariable | None:
        filled = [(one, one.reads[0]) for one in self.settings if one.name == self.name and one.reads]
        if not filled:
            return None
        setting, read = next((pair for pair in filled if not self.exists(pair[1])), filled[0])
        source = f"the {KINDS[read.kind]} {read.name}"
        fills = f"{setting.workflow}:{setting.line} fills {self.name} from {source}"
        others = [other.name for one in self.settings for other in one.reads]
        near = (
            None
            if self.exists(read)
            else nearest(read.name.upper(), self.known or map(str.upper, [self.name, *others]))
        )
        details = where(setting) | {"near_miss": near}
        if self.known and near and is_typo(read.name, near):
            proposal = self.respelling([(setting.workflow, read.line, read.column)], read.name, near)
            summary = f"{fills}, which does not exist, while {near} does."
            return self.answer(
                "misspelt", summary, f"Change {read.name} to {near}.", proposal=proposal, **details
            )
        hint = f" {near} is spelt nearly the same." if near else ""
        if self.failed_in_ci or (self.known and not self.exists(read)):
            state, remedy = (
                ("was empty in CI", "Give a value to")
                if self.exists(read) or not self.known
                else ("does not exist", "Add")
            )
            advice = f"{remedy} {source} in the repository's settings. Runs from forks get no secrets."
            return self.answer("absent", f"{fills}, which {state}.{hint}", advice, **details)
        return self.only_here(f"{fills}.{hint}", **details)

    def exists(self, reference: Reference) -> bool:
        return reference.name.upper() in {*self.known, "GITHUB_TOKEN"}

    def withheld(self, recipe: Recipe) -> MissingVariable | None:
        by_runner = self.name.startswith(("GITHUB_", "RUNNER_")) and self.name != "GITHUB_TOKEN"
        if self.failed_in_ci or not (self.name in recipe.withheld or by_runner):
            return None
        return self.only_here(
            f"{self.name} gets its value in a run on GitHub.", **self.first_line([self.name])
        )

    def only_here(self, why: str, **details: object) -> MissingVariable:
        summary = (
            f"{why} The sandbox is given no such values, so this failure says nothing about the repository."
        )
        advice = (
            f"Let the tests that need {self.name} skip where it is unset, or leave them out in citriage.toml."
        )
        return self.answer("withheld", summary, advice, **details)

    def unset(self, commands: list[str]) -> MissingVariable:
        elsewhere = next((one for one in self.settings if one.name == self.name), None)
        near = nearest(self.name, [*(one.name for one in self.settings), *self.known])
        place = self.first_line([command.strip().splitlines()[-1] for command in commands])
        step = f"the step at {place['workflow']}:{place['line']}" if place else "the failing check"
        summary = f"{self.name} is not set for {step}."
        if elsewhere:
            summary += (
                f" {elsewhere.workflow}:{elsewhere.line} sets it, but not for that step, or to nothing."
            )
        elif near:
            summary += f" {near} is spelt nearly the same."
        value = (
            f" from the secret or variable {self.name}, which exists"
            if self.name.upper() in self.known
            else ""
        )
        advice = f"Set {self.name} for {step}{value}, or give it a default in the code."
        return self.answer("unset", summary, advice, near_miss=near, **place)

    def first_line(self, texts: list[str]) -> dict[str, object]:
        patterns = [re.compile(rf"(?<![\w-]){re.escape(text)}(?![\w-])") for text in texts]
        places = [
            ("install" in line or "name:" in line, path, number)
            for path in workflow_paths(self.project)
            for number, line in enumerate(self.project.text(path).split("\n"), 1)
            if any(pattern.search(line) for pattern in patterns) and not line.lstrip().startswith("#")
        ]
        return dict(zip(("workflow", "line"), min(places)[1:], strict=True)) if places else {}

    def respelling(self, places: list[tuple[str, int, int]], wrong: str, right: str) -> Proposal:
        """Changes those letters, and no other byte."""
        repository, commit = self.project.repository, self.project.commit
        files = {path: repository.read(commit, path) or b"" for path, _, _ in places}
        for path, line, column in sorted(places, reverse=True):
            files[path] = respelt(files[path], line, column, wrong, right)
        title = f"Spell {right} right in the workflow"
        patch = repository.diff(commit, repository.commit_files(commit, files, title))
        explanation = f"The workflow says {wrong} where {right} is meant. Only a run on GitHub can prove it."
        return Proposal(kind="bug", method="workflow", patch=patch, title=title, explanation=explanation)


def respelt(content: bytes, line: int, column: int, wrong: str, right: str) -> bytes:
    lines = content.decode(errors="surrogateescape").split("\n")
    text = lines[line - 1]
    lines[line - 1] = text[:column] + text[column:].replace(wrong, right, 1)
    return "\n".join(lines).encode(errors="surrogateescape")


def where(setting: Setting) -> dict[str, object]:
    place: dict[str, object] = {"workflow": setting.workflow, "line": setting.line}
    read = next(iter(setting.reads), None)
    return place | {"source": read.name, "is_secret": read.kind == "secrets"} if read else place
