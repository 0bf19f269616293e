"""Python's habits: pip, uv, Poetry, and the launchers around them."""

import re
import shlex
from collections.abc import Sequence

from citriage.ecosystems.habits import (
    Fetch,
    Habit,
    Habits,
    Project,
    Role,
    operands,
    quote,
    spell,
    unless_present,
)
from citriage.ecosystems.python.tox import installed_by_commands

# What the name of a tox or nox environment says if it tests.
TESTING = r"py|test|unit|integ|cov|\d|\bci\b|ALL"
ROLES = (
    (Role.PUBLISH, r"twine upload|(uv|poetry|pdm|hatch|flit|maturin) (publish|upload)|mkdocs gh-deploy|mike"),
    (Role.PUBLISH, r"python setup\.py .*upload|ghp-import|bump2?version|bump-my-version"),
    (Role.PACKAGE, r"(uv|poetry|pdm|hatch|flit|mkdocs) build|build|pyproject-build|twine|cibuildwheel"),
    (
        Role.PACKAGE,
        r"python setup\.py .*(sdist|bdist\w*)|sphinx(-build)?|check-manifest|check-wheel-contents",
    ),
    (Role.PACKAGE, r"(tox( run)? -e|nox( -R)? -s) ?(build|package|packaging|dist)"),
    (Role.REMOTE, r"pip[-_]audit|safety|uv python (install|pin)|uv self|uv cache|pyenv"),
    (Role.NEUTRAL, r"(uv )?pip (list|freeze|show|cache|debug)|uv (tree|python)|poetry (show|env info)|site"),
    (
        Role.NEUTRAL,
        r"pipx (ensurepath|list|environment)|uv tool (update-shell|list)|(poetry|pdm) (debug|info)",
    ),
    (Role.INSTALL, r"(uv )?pip|pipx (install|inject)|pip-(sync|compile)|venv|virtualenv|ensurepip"),
    (Role.INSTALL, r"uv (sync|venv|lock|export|add|tool install)|(pdm|pipenv) (install|sync|lock)|hatch env"),
    (Role.INSTALL, r"poetry (install|sync|config|lock|env|self|export|add|update)|flit install"),
    (Role.INSTALL, r"python setup\.py (develop|install)|pre[-_]commit install(-hooks)?"),
    (Role.INSTALL, r"tox .*--notest|nox .*--install-only"),
    (Role.PREPARE, r"alembic upgrade|(python \S*manage\.py|django-admin) (migrate|loaddata)|flask db"),
    (
        Role.BUILD,
        r"python setup\.py build\w*|maturin develop|python \S*manage\.py (collectstatic|compile\w+)",
    ),
    (Role.TEST, r"py\.?test|unittest|doctest|nose2|nosetests|trial|stestr|behave|coverage run|hatch test"),
    (Role.TEST, r"(python \S+\.py|django-admin|django) test"),
    (Role.LINT, r"(tox|nox) .*(lint|style|typ(e|es|ing)|mypy|pyright|format|flake8|pre-commit|pep8)\S*"),
    (
        Role.UNKNOWN,
        rf"(tox( -\S+| run| r)* -e|nox( -\S+)* (-s|--sessions?))[ =]?(?!\S*({TESTING}))[\w-]+",
    ),
    (Role.TEST, r"tox|nox"),
    (Role.LINT, r"ruff|black|isort|flake8|pylint|pyflakes|pycodestyle|pydocstyle|yapf|autopep8|bandit"),
    (Role.LINT, r"mypy(\.\w+)?|(based)?pyright|ty|pyrefly|pytype|pre[-_]commit|prek|codespell|yamllint"),
    (Role.LINT, r"vulture|deptry|lint-imports|compileall|py_compile|(poetry|hatch) (check|fmt)"),
    (Role.LINT, r"coverage .*--fail-under\S*|python \S*manage\.py (check|makemigrations)"),
    (Role.UPLOAD, r"coverage"),
)

REWRITES = (
    # No package is built, so its source stands in for it.
    (r"""(\bpip3? install\b.*) ["']?(?:\./)?dist/[^\s\[]+(\[\S*\])?["']?""", r"\1 .\2"),
    (r"--with (?:\./)?dist/\S+", "--with-editable ."),
    (r"""\s--installpkg[ =]("?\$\([^)]*\)"?|`[^`]*`|\S+)""", ""),
    (r"(\bpip3? install\b.*) --user\b", r"\1"),
    # One job must not remove what another installed.
    (r"\buv sync\b(?!.*--(?:in)?exact)", "uv sync --inexact"),
    (r"\bpoetry sync\b", "poetry install"),
    (r"(\bpoetry install\b.*) --sync\b", r"\1"),
    (r"\buv venv\b(?!.*--(?:clear|allow-existing))", "uv venv --allow-existing"),
    # uv can start a tool that it fetched earlier with no network, and pipx cannot.
    (r"^pipx run --spec\b", "uvx --from"),
    (r"^pipx run\b", "uvx"),
    (r"--python-preference[ =]only-managed ", ""),
    # The Python that a tool itself runs on need not be fetched.
    (r"(\buv tool install\b.*) (?:--python|-p)[ =]\S+", r"\1"),
    # nox would make its environments anew in the check, where it has no network.
    (r"(\bnox\b.*?) (?:-N|--no-reuse-existing-virtualenvs)(?!\S)", r"\1"),
    (r"^(?!.*install\b)(.*(?<!\S)(?<!--with )nox)(?!\S)(?! -R)", r"\1 -R"),
)

UV_VALUED = (
    "--extra --no-extra --group --no-group --only-group -w --with --with-editable --with-requirements -p "
    "--python --package --project --directory --env-file --from --index --index-url --default-index "
    "--extra-index-url --resolution --prerelease --exclude-newer -c --constraints -P --upgrade-package "
    "--reinstall-package --python-preference --link-mode --color --config-file --cache-dir --spec"
)
LAUNCHERS = ("uv run", "uv tool run", "uvx", "pipx run", "poetry run", "pdm run", "pipenv run", "hatch run")
TASK_TABLES = {
    "poe": "poe tasks",
    "task": "taskipy tasks",
    "pdm run": "pdm scripts",
    "hatch run": "hatch envs {} scripts",
}
MANAGERS = ("uv", "poetry", "pipx", "pdm", "hatch", "pipenv", "just")
PACKAGES = {"just": "rust-just"}
WHEELS = "~/.local/wheels"
FROM_ACTIONS = ("nox", "ruff", "black", "pre-commit")

DEVELOPMENT = re.compile(r"tests?|testing|dev|develop(ment)?|lint(ing)?|typing|ci")
REQUIREMENTS = re.compile(
    rf"(({DEVELOPMENT.pattern})[-_]|tests?/)?requirements([-_/](base|{DEVELOPMENT.pattern}))?\.txt"
)
MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
OTHER_PROJECT = re.compile(
    r"(?!docs/|tests/)([^/]+/)?(pyproject\.toml|setup\.py|requirements\.txt|package\.json|Cargo\.toml|go\.mod|pom\.xml)"
)
TEST_FILE = re.compile(r"(.*/)?(test_[^/]*|[^/]*_test|tests)\.py")
# A linter counts only where the project both depends on it and configures it.
LINTERS = (
    ("typecheck", "mypy", "mypy {source}", r"^\[(tool\.)?mypy\]"),
    ("lint", "ruff", "ruff check .", r"^\[tool\.ruff|^ruff\.toml"),
    ("lint", "flake8", "flake8 {source}", r"^\[flake8\]"),
    ("format", "ruff", "ruff format --check .", r"^\[(tool\.ruff\.)?format\]"),
    ("format", "black", "black --check .", r"^\[tool\.black\]"),
)
SETTINGS = ("pyproject.toml", "setup.cfg", "tox.ini", "mypy.ini", ".flake8", "ruff.toml", ".ruff.toml")


def habit(project: Project) -> Habit | None:
    files = project.files()
    owns_tests = project.has(*MANIFESTS, *requirement_files(project)) or not any(
        map(OTHER_PROJECT.fullmatch, files)
    )
    if not owns_tests or not any(map(TEST_FILE.fullmatch, files)):
        return None
    if project.has("uv.lock"):
        wanted = [f"--extra {name}" for name in extras(project)] + [
            f"--group {name}" for name in groups(project)
        ]
        runner = "uv run" if declares(project, "pytest") else "uv run --with pytest"
        return with_checks(project, [" ".join(["uv sync --locked", *wanted])], f"{runner} ")
    if project.has("poetry.lock") or project.table("pyproject.toml", "tool", "poetry"):
        install = " ".join(["poetry install", *(f"--extras {name}" for name in extras(project))])
        runner_too = [] if declares(project, "pytest") else ["poetry run python -m pip install pytest"]
        return with_checks(project, [install, *runner_too], "poetry run ")
    return with_checks(project, pip_setup(project), "")


def with_checks(project: Project, setup: list[str], launcher: str) -> Habit:
    has_src = any(path.startswith("src/") for path in project.files())
    django = project.has("manage.py") and not declares(project, "pytest-django")
    checks = {"test": launcher + ("python manage.py test" if django else "python -m pytest")}
    settings = "\n".join(
        f"{name.lstrip('.')}\n{project.text(name)}" for name in SETTINGS if project.has(name)
    )
    for name, tool, command, configured in LINTERS:
        if declares(project, tool) and re.search(configured, settings, re.MULTILINE):
            checks.setdefault(name, launcher + command.format(source="src" if has_src else "."))
    return Habit(setup, checks, {"PYTHONPATH": "src"} if has_src and not is_package(project) else {})


def pip_setup(project: Project) -> list[str]:
    wanted = [f"-r {name}" for name in requirement_files(project)]
    chosen = extras(project)
    if is_package(project):
        wanted.append("-e " + quote(f".[{','.join(chosen)}]" if chosen else "."))
    setup = [" ".join(["python -m pip install", *wanted, "pytest"])]
    # pip reads neither the dependencies of what is no package nor, before 25.1, dependency groups.
    others = [f"--group {name}" for name in groups(project)]
    if project.table("pyproject.toml", "project") and not is_package(project):
        others += ["-r pyproject.toml", *(f"--extra {name}" for name in chosen)]
    return [" ".join(['uv pip install --python "$(command -v python)"', *others])] * bool(others) + setup


def is_package(project: Project) -> bool:
    return project.has("setup.py") or "build-system" in project.table("pyproject.toml")


def requirement_files(project: Project) -> list[str]:
    return list(filter(REQUIREMENTS.fullmatch, project.files()))


def extras(project: Project) -> list[str]:
    declared = [*project.table("pyproject.toml", "project", "optional-dependencies")]
    for name in ("setup.py", "setup.cfg"):
        declared += re.findall(r"""(\w+)["']?\s*[:=]""", project.text(name).partition("extras_require")[2])
    return list(dict.fromkeys(filter(DEVELOPMENT.fullmatch, declared)))


def groups(project: Project) -> list[str]:
    return list(filter(DEVELOPMENT.fullmatch, project.table("pyproject.toml", "dependency-groups")))


def declares(project: Project, package: str) -> bool:
    listed = re.compile(
        rf"""(^[ \t]*|["']){package}(["'\[<>=~!;]| *[<>=~!]|$)""", re.MULTILINE | re.IGNORECASE
    )
    manifests = [*MANIFESTS, *requirement_files(project)]
    return any(listed.search(project.text(name)) for name in manifests)


def launched(words: Sequence[str]) -> tuple[str, Sequence[str]]:
    """The launcher that these words start with, and the command that it is given."""
    for launcher in LAUNCHERS:
        length = len(launcher.split())
        if " ".join(words[:length]) == launcher:
            return launcher, operands(words[length:], UV_VALUED)
    return "", ()


def expand(words: Sequence[str], project: Project) -> str | None:
    if words[0] == "python" and (rest := operands(words[1:], "-W -X")):
        return spell(rest) if re.fullmatch(r"-[A-Za-z]*m", words[-len(rest) - 1]) else None
    launcher, command = launched(words)
    if task := task_text(
        words[0] if words[0] in ("poe", "task") else launcher, command or words[1:], project
    ):
        return task
    return spell([re.sub(r"^\w+:|(@|==).*", "", command[0]), *command[1:]]) if command else None


def task_text(runner: str, command: Sequence[str], project: Project) -> str | None:
    """A task that `pyproject.toml` defines for this runner."""
    if runner not in TASK_TABLES or not command:
        return None
    environment, _, name = command[0].rpartition(":")
    keys = TASK_TABLES[runner].format(environment or "default").split()
    return "\n".join(texts_in(project.table("pyproject.toml", "tool", *keys).get(name))) or None


def texts_in(task: object) -> list[str]:
    if isinstance(task, dict):
        return texts_in([task.get(key) for key in ("cmd", "shell", "sequence", "composite")])
    if isinstance(task, list):
        return [text for item in task for text in texts_in(item)]
    return [re.sub(r"\{args[^}]*\}", "", task)] if isinstance(task, str) else []


def fetch(words: Sequence[str], project: Project) -> Fetch | None:
    launcher, command = launched(words)
    start = spell(words[: len(words) - len(command)])
    if launcher == "uv run" and command:
        shared = not {"--isolated", "--no-project", "--script"} & {*words}
        start = re.sub(r" (-m|--module)$", "", start)
        return Fetch(f"{start} true", {"UV_OFFLINE": "1"} | ({"UV_NO_SYNC": "1"} if shared else {}))
    if launcher in ("uvx", "uv tool run") and command:
        return Fetch(f"{start} {quote(command[0])} --help >/dev/null", {"UV_OFFLINE": "1"})
    own = words[: words.index("--")] if "--" in words else words
    match words[0]:
        case "tox":
            return tox_environments(own, project)
        case "nox":
            # A session that reads a command's output raises where the command is skipped.
            install = spell([*(word for word in own if word != "-R"), "--install-only"])
            return Fetch(f"{install} 2>&1 | tee ~/.nox-output || grep -q 'raised exception' ~/.nox-output")
        case "pre-commit" | "pre_commit" | "prek":
            # A hook that cannot be fetched fails its own check, and leaves the other checks standing.
            return Fetch(f"{words[0]} install-hooks || true")
        case "pip" if "install" in words:
            return wheelhouse(project)
        case "hatch" if launcher and command:
            return Fetch(f"hatch run {command[0].rpartition(':')[0] or 'default'}:true")
        case "hatch" if "test" in words:
            return Fetch(f"{spell(own)} --collect-only >/dev/null || true")
        case "hatch" if "fmt" in words:
            return Fetch("hatch env create hatch-static-analysis")
    return None


def tox_environments(words: Sequence[str], project: Project) -> Fetch:
    commands = [f"{spell(words)} --notest --develop"]
    offline = {"TOX_DEVELOP": "1", "TOX_SKIP_PKG_INSTALL": "1", "UV_OFFLINE": "1"}
    if installs := list(installed_by_commands(words, project)):
        backend = wheelhouse(project)
        wheels = (f"python -m pip wheel --quiet -w {WHEELS} {shlex.join(each)} || true" for each in installs)
        commands += dict.fromkeys([backend.command, *wheels])
        offline |= backend.offline
    return Fetch("\n".join(filter(None, commands)), offline)


def wheelhouse(project: Project) -> Fetch:
    """A check that installs the project once more needs its build backend, and no index."""
    declared = project.table("pyproject.toml", "build-system").get("requires")
    needs = [*map(str, declared if isinstance(declared, list) else ["setuptools"]), "wheel", "editables"]
    command = f"python -m pip download --quiet --dest {WHEELS} {shlex.join(needs)} || true"
    return Fetch(command if is_package(project) else "", {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": WHEELS})


def provide(program: str, version: str | None, project: Project) -> str | None:
    """Each tool gets an environment of its own, so that its needs never alter the project's."""
    tool = "uv" if program == "uvx" else program
    if tool not in MANAGERS and (version is None or tool not in FROM_ACTIONS):
        return None
    home = f'"$HOME/.local/tools/{tool}"'
    versions = re.sub(r"^(\d+(\.\d+)?)(\.x)?$", r"\1.*", version or "")
    wanted = quote(PACKAGES.get(tool, tool) + re.sub(r"^(?=\d)", "==", versions))
    programs = "{uv,uvx}" if tool == "uv" else tool
    install = (
        f"{{ python -m venv {home}; {home}/bin/pip install --quiet {wanted}; "
        f'mkdir -p "$HOME/.local/bin"; ln -sf {home}/bin/{programs} "$HOME/.local/bin"; }}'
    )
    return install if version else unless_present(tool, install)


HABITS = Habits("Python", habit, ROLES, fetch, expand, provide, REWRITES)
