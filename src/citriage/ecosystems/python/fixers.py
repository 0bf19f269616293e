from citriage.ecosystems.fixers import Fixer, Kind, Stage

_RUFF_DROP = ("--diff", "--no-fix", "--unsafe-fixes", "--statistics", "--add-noqa")
_RUFF_ADD = ("--fix", "--no-unsafe-fixes")

FIXERS = (
    Fixer("pre-commit", Kind.PYTHON, Stage.HOOKS, "run", drop=("--show-diff-on-failure",)),
    Fixer("ruff", Kind.NATIVE | Kind.PYTHON, Stage.LINT, "check", drop=_RUFF_DROP, add=_RUFF_ADD),
    Fixer("ruff", Kind.NATIVE | Kind.PYTHON, Stage.FORMAT, "format", drop=("--check", "--diff")),
    # Before 0.5, `check` could be left out.
    Fixer("ruff", Kind.NATIVE | Kind.PYTHON, Stage.LINT, drop=_RUFF_DROP, add=_RUFF_ADD),
    Fixer("isort", Kind.PYTHON, Stage.IMPORTS, drop=("--check", "--check-only", "-c", "--diff", "--df")),
    Fixer("black", Kind.PYTHON, Stage.FORMAT, drop=("--check", "--diff")),
)
