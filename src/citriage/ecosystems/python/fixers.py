from citriage.ecosystems.fixers import Fixer, Stage

FIXERS = (
    Fixer("pre-commit", "python", Stage.HOOKS, "run", drop=("--show-diff-on-failure",)),
    Fixer(
        "ruff",
        "native",
        Stage.LINT,
        "check",
        drop=("--diff", "--no-fix", "--unsafe-fixes", "--statistics", "--add-noqa", "--watch"),
        add=("--fix", "--no-unsafe-fixes"),
    ),
    Fixer("ruff", "native", Stage.FORMAT, "format", drop=("--check", "--diff")),
    Fixer("isort", "python", Stage.IMPORTS, drop=("--check", "--check-only", "-c", "--diff", "--df")),
    Fixer("black", "python", Stage.FORMAT, drop=("--check", "--diff")),
)
