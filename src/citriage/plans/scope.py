"""What a task may change."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress

from citriage.errors import InputError
from citriage.gate import paths
from citriage.gate.inspection import find_changed_tests, find_tricks
from citriage.gate.policy import Policy, matches
from citriage.plans.plan import Task
from citriage.workspace.repository import LINK, SUBMODULE, Repository

# A script that an acceptance command runs is a check if it looks like one; else it is the product.
INTERPRETER = r"(?:python[\d.]*|node|ruby|perl|(?:ba)?sh|source|\.)\s+(?:-\S+\s+)*"
RUNS_A_SCRIPT = re.compile(rf"(?:^|[;&|(])\s*(?:{INTERPRETER})?([\w./-]+)", re.MULTILINE)
LOOKS_LIKE_A_CHECK = re.compile(
    r"check|verif|accept|valid|smoke|assert|audit|test|lint|\.(ba)?sh$", re.IGNORECASE
)
COMMAND_FILES = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile",)}
RUNS_PACKAGE_SCRIPTS = {"npm", "pnpm", "yarn", "bun"}


def is_sensitive(path: str) -> bool:
    """It decides how checks run, so a task may write it only where the plan names that very file."""
    hook = paths.is_start_up_hook(path) or posixpath.basename(path) == "conftest.py"
    return hook or paths.is_ci(path) or (paths.is_settings(path) and not paths.in_source_folder(path))


def refusal(policy: Policy, task: Task, path: str) -> str | None:
    allowed = [posixpath.normpath(pattern) for pattern in task.writes]
    if policy.protects(path):
        return f"{path} is protected"
    if not any(_covers(each, path) for each in allowed):
        return f"{path} is outside what the task may write ({', '.join(task.writes) or 'nothing'})"
    if is_sensitive(path) and path not in allowed:
        return f"{path} decides how checks run, and the task's `writes` do not name it"
    return None


def _covers(allowed: str, path: str) -> bool:
    """As a name first, since `app/[user-id]/` is a real folder, and as a pattern would not even compile."""
    if allowed in (".", path) or path.startswith(f"{allowed}/"):
        return True
    with suppress(InputError):
        return matches((f"/{allowed}",), path)
    return False


def refusals(repository: Repository, policy: Policy, task: Task, base: str, commit: str) -> Iterator[str]:
    programs = {
        posixpath.normpath(word) for _, line in task.acceptance for word in RUNS_A_SCRIPT.findall(line)
    }
    own_checks = {
        path for path in programs if LOOKS_LIKE_A_CHECK.search(path) and not paths.in_source_folder(path)
    }
    own_checks.update(file for program in programs for file in COMMAND_FILES.get(program, ()))
    for change in repository.changes(base, commit):
        if reason := refusal(policy, task, change.path):
            yield reason
        elif change.new_mode in (LINK, SUBMODULE):
            yield f"{change.path} is a link or a submodule, which could lead anywhere"
        elif change.status != "A" and change.path in own_checks:
            yield f"{change.path} is one of the task's own acceptance checks"
        elif programs & RUNS_PACKAGE_SCRIPTS and _alters_scripts(repository, base, commit, change.path):
            yield f"{change.path} has scripts that the task's own acceptance checks run"
    yield from map(str, find_changed_tests(repository, base, commit))
    if task.goal:
        yield from (str(trick) for trick in find_tricks(repository, base, commit) if trick.blocks)


def _alters_scripts(repository: Repository, base: str, commit: str, path: str) -> bool:
    def scripts(at: str) -> dict[str, str]:
        with suppress(ValueError, TypeError, KeyError):
            return dict(json.loads(repository.text(at, path) or "")["scripts"])
        return {}

    return posixpath.basename(path) == "package.json" and not scripts(base).items() <= scripts(commit).items()
