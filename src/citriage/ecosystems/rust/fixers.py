from citriage.ecosystems.fixers import Fixer, Stage

FIXERS = (
    Fixer(
        "cargo",
        "native",
        Stage.LINT,
        "clippy",
        drop=("--broken-code", "--allow-staged"),
        add=("--fix", "--allow-dirty", "--allow-no-vcs"),
    ),
    Fixer("cargo", "native", Stage.FORMAT, "fmt", drop=("--check", "--emit=")),
    Fixer("rustfmt", "native", Stage.FORMAT, drop=("--check", "--emit=")),
)
