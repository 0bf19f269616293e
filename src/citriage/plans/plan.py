"""A plan: typed tasks, and the rules that every plan must keep."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import tomlkit
from pydantic import Field, ValidationError

from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.toml_text import parse_toml

MAX_TASKS = 5_000
MAX_FILE_BYTES = 8 * 2**20
TASK_ID = re.compile(r"[A-Za-z0-9][\w.-]{0,79}", re.ASCII)
MAX_SECONDS = 86_400
NOT_A_PATH = re.compile(r"^/|(^|/)\.\.(/|$)|\\(/|\s*$)|[\0\n\r]")
TABLES = {"task": "tasks", "contract": "contracts"}


class Contract(Frozen):
    """What the tasks that must fit together all hold to."""

    name: str
    terms: str


class Task(Frozen):
    id: str
    needs: tuple[str, ...] = ()
    goal: str = ""
    """What an agent should achieve. Empty for a plain command."""
    run: str = ""
    """A plain command, in place of a goal."""
    writes: tuple[str, ...] = ()
    """The files and folders that it may change, from the repository's root."""
    contract: str = ""
    """The name of the contract that it shares, if any."""
    premises: tuple[str, ...] = ()
    """Commands that must pass before the work."""
    checks: tuple[str, ...] = ()
    """Commands that show that it compiles and that its unit tests pass."""
    behaviour: tuple[str, ...] = ()
    """Commands that really run it."""
    audit: tuple[str, ...] = ()
    """Commands that show that its audit trail or stored state is right."""
    # Left out where it is 0, so that the keys of plans that were stored without it stay the same.
    seconds: float = Field(0, exclude_if=lambda seconds: not seconds)
    """Roughly how long it takes, if that is known. It changes only the order in which tasks start."""

    @property
    def acceptance(self) -> list[tuple[str, str]]:
        """Each command with its level of evidence, in the order run."""
        levels = {"checks": self.checks, "behaviour": self.behaviour, "audit": self.audit}
        return [(level, command) for level, commands in levels.items() for command in commands]

    @property
    def commands(self) -> list[str]:
        return list(filter(None, [*self.premises, self.run, *(command for _, command in self.acceptance)]))


class Plan(Frozen):
    contracts: tuple[Contract, ...] = ()
    tasks: tuple[Task, ...]

    def terms(self, task: Task) -> str:
        return next((contract.terms for contract in self.contracts if contract.name == task.contract), "")

    def waves(self) -> list[list[str]]:
        """Each task stands in the first wave after all that it needs. Raises `CycleError`."""
        place = {task.id: number for number, task in enumerate(self.tasks)}
        sorter = TopologicalSorter({task.id: task.needs for task in self.tasks})
        sorter.prepare()
        waves = []
        while sorter.is_active():
            waves.append(sorted(sorter.get_ready(), key=place.__getitem__))
            sorter.done(*waves[-1])
        return waves

    def as_toml(self) -> str:
        written = self.model_dump(mode="json", exclude_defaults=True)
        return tomlkit.dumps({table: written[field] for table, field in TABLES.items() if field in written})


def checked(plan: Plan) -> Plan:
    if fault := next(_faults(plan), None):
        raise InputError(fault)
    try:
        plan.waves()
    except CycleError as error:
        raise InputError(f"the tasks need each other in a cycle: {' -> '.join(error.args[1])}") from None
    return plan


KEYS = (*Task.model_fields, *Contract.model_fields)


def read_plan(path: Path) -> Plan:
    text = read_users_file(path)
    try:
        tables = parse_toml(text)
        if unknown := tables.keys() - TABLES.keys():
            raise InputError(f"unknown key {min(unknown)!r}: a plan has [[task]] and [[contract]] tables")
        return checked(Plan.model_validate({field: tables.get(table, []) for table, field in TABLES.items()}))
    except ValidationError as error:
        fault = error.errors()[0]
        table, *place = (part + 1 if isinstance(part, int) else part for part in fault["loc"])
        problem = {"extra_forbidden": "unknown key", "tuple_type": "must be a list"}.get(
            fault["type"], fault["msg"]
        )
        if close := problem == "unknown key" and get_close_matches(str(place[-1]).lower(), KEYS, n=1):
            problem += f"; did you mean {close[0]!r}?"
        raise InputError(f"{path}: {' '.join(map(str, [str(table)[:-1], *place]))}: {problem}") from error
    except (ValueError, RecursionError, InputError) as error:
        raise InputError(f"{path}: {error}") from error


def read_users_file(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:  # it may be a pipe, which has no size
            text = file.read(MAX_FILE_BYTES + 1)
        if len(text.encode()) > MAX_FILE_BYTES:
            raise InputError(f"{path}: larger than {MAX_FILE_BYTES // 2**20} MiB")
        return text
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it as UTF-8") from error


def _faults(plan: Plan) -> Iterator[str]:
    if not 0 < len(plan.tasks) <= MAX_TASKS:
        yield f"a plan has from 1 to {MAX_TASKS:,} tasks, not {len(plan.tasks):,}"
    ids = Counter(task.id for task in plan.tasks)
    contracts = Counter(contract.name for contract in plan.contracts)
    yield from (f"two contracts have the name {name!r}" for name, count in contracts.items() if count > 1)
    for task in plan.tasks:
        if not TASK_ID.fullmatch(task.id):
            yield f"the id {task.id!r} must be up to 80 letters, digits, dots, dashes and underscores"
        if ids[task.id] > 1:
            yield f"two tasks have the id {task.id!r}"
        yield from (
            f"task {task.id} needs the unknown task {need!r}" for need in task.needs if need not in ids
        )
        if task.contract and task.contract not in contracts:
            yield f"task {task.id} names the unknown contract {task.contract!r}"
        if bool(task.goal.strip()) == bool(task.run.strip()):
            yield f"task {task.id} must have either `run` or `goal`"
        if not task.acceptance or not all(command.strip() for _, command in task.acceptance):
            yield f"task {task.id} has no check, or an empty one, so nothing could prove it"
        if any("\0" in command for command in task.commands):
            yield f"task {task.id} has a NUL character in a command"
        if outside := [path for path in task.writes if not _is_inside(path)]:
            yield f"task {task.id} writes {outside[0]!r}, which is not a path inside the repository"
        if not 0 <= task.seconds <= MAX_SECONDS:
            yield f"task {task.id}: seconds must be from 0 to {MAX_SECONDS:,}"


def _is_inside(path: str) -> bool:
    """An empty one would mean the whole repository, and one that ends in a backslash is no pattern."""
    return bool(path.strip()) and not NOT_A_PATH.search(path)
