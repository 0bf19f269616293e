from citriage.ecosystems.fixers import Fixer, Kind, Stage

_BIOME_DROP = ("--unsafe", "--threads=")

FIXERS = (
    Fixer("eslint", Kind.NODE, Stage.LINT, drop=("--fix-dry-run", "--cache"), add=("--fix",)),
    Fixer("oxlint", Kind.NODE, Stage.LINT, drop=("--fix-suggestions", "--fix-dangerously"), add=("--fix",)),
    Fixer("stylelint", Kind.NODE, Stage.LINT, add=("--fix",)),
    Fixer("standard", Kind.NODE, Stage.LINT, add=("--fix",)),
    Fixer("next", Kind.NODE, Stage.LINT, "lint", add=("--fix",)),
    Fixer("xo", Kind.NODE, Stage.LINT, add=("--fix",)),
    Fixer("biome", Kind.NODE, Stage.LINT, "ci", drop=_BIOME_DROP, add=("--write",), becomes="check"),
    Fixer("biome", Kind.NODE, Stage.LINT, "check", drop=(*_BIOME_DROP, "--fix"), add=("--write",)),
    Fixer("biome", Kind.NODE, Stage.LINT, "lint", drop=(*_BIOME_DROP, "--fix"), add=("--write",)),
    Fixer("biome", Kind.NODE, Stage.FORMAT, "format", drop=("--fix",), add=("--write",)),
    Fixer(
        "prettier",
        Kind.NODE,
        Stage.FORMAT,
        drop=("--check", "-c", "--list-different", "-l"),
        add=("--write",),
    ),
)
