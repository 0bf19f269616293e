"""The operator's file: which repositories citriage works on, and how far it may go in each."""

import os
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, ValidationError

from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.home import home
from citriage.hosting.targets import SHORT
from citriage.toml_text import parse_toml

Mode = Literal["observe", "comment", "fix"]
MODES: tuple[Mode, ...] = get_args(Mode)
SourceName = Literal["repository", "history", "github", "slack"]
SOURCES: tuple[SourceName, ...] = get_args(SourceName)
FILE_VARIABLE = "CITRIAGE_OPERATOR_FILE"
MAX_BYTES = 2**20
PROBLEMS = {
    "extra_forbidden": "there is no such setting",
    "tuple_type": "it must be a list",
    "model_type": "it must be a table",
}

Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]
Count = Annotated[int, Field(ge=0, strict=True)]


class Unlisted(InputError):
    """The operator has not listed this repository."""


class Daily(Frozen):
    """Caps for one day, from midnight UTC."""

    spend_usd: Dollars = 20
    pull_requests: Count = 5


class Total(Daily):
    spend_usd: Dollars = 100
    pull_requests: Count = 25


class Asking(Frozen):
    """What `citriage ask` may search."""

    sources: tuple[SourceName, ...] = SOURCES
    slack_channels: tuple[str, ...] = ()
    web: Annotated[bool, Field(strict=True)] = False
    """Whether `--deep` may use Anthropic's search and fetch tools."""
    web_domains: tuple[str, ...] = ()
    """With none, any."""


class Settings(Frozen):
    """For one repository."""

    mode: Mode = "observe"
    """`observe` writes nothing; `comment` adds comments, issues and alerts; `fix` adds the rest."""
    branches: tuple[str, ...] = ()
    """Patterns for the shared branches. With none, the default branch."""
    pull_requests: bool = True
    """Whether to work on pull requests into those branches."""
    review: bool = False
    """Whether a webhook for a pull request starts a review of it."""
    workflows: tuple[str, ...] = ("*",)
    """Patterns for a workflow's name or file name."""
    red_hours: Annotated[float, Field(ge=0)] = 4
    """How long the default branch may stay red, while its fix waits, before that is escalated."""
    daily: Daily = Daily()
    ask: Asking = Asking()

    def allows(self, mode: Mode) -> bool:
        return MODES.index(self.mode) >= MODES.index(mode)

    def covers_branch(self, branch: str, default_branch: str) -> bool:
        return _matches(self.branches, branch) if self.branches else branch == default_branch

    def covers_workflow(self, name: str, path: str) -> bool:
        patterns = tuple(pattern.casefold() for pattern in self.workflows)
        return _matches(patterns, name.casefold(), path.casefold(), Path(path).name.casefold())


class Slack(Frozen):
    alerts: str = "#dev-alerts"
    health: str = "#ci-health"
    approvers: tuple[str, ...] = ()
    """The member ids of those whose buttons count."""


class Operator(Frozen):
    defaults: Settings = Settings()
    repositories: dict[str, Settings] = {}
    """By `owner/name` in lower case, with the defaults filled in."""
    daily: Total = Total()
    """For all repositories together."""
    slack: Slack = Slack()

    def settings(self, repository: str) -> Settings:
        if (found := self.repositories.get(repository.lower())) is None:
            raise Unlisted(f"{repository[:150]!r} is not listed in {operator_file()}")
        return found


def operator_file() -> Path:
    return Path(os.environ.get(FILE_VARIABLE) or home() / "operator.toml").expanduser().absolute()


def pin_operator_file() -> None:
    """Call before the current folder changes."""
    if os.environ.get(FILE_VARIABLE):
        os.environ[FILE_VARIABLE] = str(operator_file())


def has_operator_file() -> bool:
    """A file that is named but missing counts, so that a typing error lifts no limit."""
    return bool(os.environ.get(FILE_VARIABLE)) or operator_file().exists()


def load_operator() -> Operator:
    path = operator_file()
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MiB")
        table = parse_toml(path.read_text(encoding="utf-8-sig"))
        return Operator.model_validate(table | {"repositories": _with_defaults(table)})
    except OSError as error:
        raise InputError(f"the operator file {path} cannot be read: {error.strerror}") from error
    except ValidationError as error:
        first = error.errors()[0]
        problem = PROBLEMS.get(first["type"], first["msg"])
        raise InputError(f"{path}: {'.'.join(map(str, first['loc']))}: {problem}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from error


def operator_for(repository: str, mode: Mode | None = None) -> Operator:
    """With no file, naming a mode lists the repository for this call. With one, it can only lower the mode."""
    operator = (
        Operator(repositories={repository.lower(): Settings(mode=mode, branches=("*",))}) if mode else None
    )
    if operator and not has_operator_file():
        return operator
    operator = load_operator()
    settings = operator.settings(repository)
    if mode and not settings.allows(mode):
        raise InputError(f"{operator_file()} allows {repository} the mode {settings.mode}, not {mode}")
    lowered = settings.but(mode=mode or settings.mode)
    return operator.but(repositories={repository.lower(): lowered})


def _with_defaults(table: dict[str, Any]) -> dict[str, Any]:
    listed, merged = table.get("repositories", {}), {}
    if not isinstance(listed, dict):
        raise ValueError('list each repository as a table: [repositories."OWNER/REPO"]')
    for name, own in listed.items():
        if not SHORT.fullmatch(name):
            raise ValueError(f'{name!r} is not a repository: write [repositories."OWNER/REPO"]')
        if name.lower() in merged:
            raise ValueError(f"{name} is listed twice")
        merged[name.lower()] = _overlaid(table.get("defaults", {}), own)
    return merged


def _overlaid(shared: Any, own: Any) -> Any:
    if not (isinstance(shared, dict) and isinstance(own, dict)):
        return own
    return shared | {name: _overlaid(shared.get(name), value) for name, value in own.items()}


def _matches(patterns: tuple[str, ...], *names: str) -> bool:
    """As in a workflow's own filters, `!` excludes and the last pattern that matches decides."""
    for pattern in reversed(patterns):
        if any(fnmatchcase(name, pattern.removeprefix("!")) for name in names):
            return not pattern.startswith("!")
    return bool(patterns) and patterns[0].startswith("!")
