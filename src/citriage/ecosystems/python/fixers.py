from citriage.ecosystems.fixers import Fixer, Stage

_RUFF_DROP = ("--diff", "--no-fix", "--unsafe-fixes", "--statistics", "--add-noqa")
_RUFF_ADD = ("--fix", "--no-unsafe-fixes")

FIXERS = (
    Fixer("pre-commit", "python", Stage.HOOKS, "run", drop=("--show-diff-on-failure",)),
    Fixer("ruff", "native", Stage.LINT, "check", drop=_RUFF_DROP, add=_RUFF_ADD),
    Fixer("ruff", "native", Stage.FORMAT, "format", drop=("--check", "--diff")),
    # Before 0.5, `check` could be left out.
    Fixer("ruff", "native", Stage.LINT, drop=_RUFF_DROP, add=_RUFF_ADD),
    Fixer("isort", "python", Stage.IMPORTS, drop=("--check", "--check-only", "-c", "--diff", "--df")),
    Fixer("black", "python", Stage.FORMAT, drop=("--check", "--diff")),
)
