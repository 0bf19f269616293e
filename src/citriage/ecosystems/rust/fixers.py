from citriage.ecosystems.fixers import Fixer, Kind, Stage

FIXERS = (
    Fixer(
        "cargo",
        Kind.NATIVE,
        Stage.LINT,
        "clippy",
        drop=("--broken-code", "--allow-staged"),
        add=("--fix", "--allow-dirty", "--allow-no-vcs"),
    ),
    Fixer("cargo", Kind.NATIVE, Stage.FORMAT, "fmt", drop=("--check", "--emit=")),
    Fixer("rustfmt", Kind.NATIVE, Stage.FORMAT, drop=("--check", "--emit=")),
)
