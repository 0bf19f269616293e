from citriage.ecosystems.fixers import Fixer, Stage

_BIOME_DROP = ("--unsafe", "--threads=")

FIXERS = (
    Fixer("eslint", "node", Stage.LINT, drop=("--fix-dry-run", "--cache"), add=("--fix",)),
    Fixer("oxlint", "node", Stage.LINT, drop=("--fix-suggestions", "--fix-dangerously"), add=("--fix",)),
    Fixer("stylelint", "node", Stage.LINT, add=("--fix",)),
    Fixer("standard", "node", Stage.LINT, add=("--fix",)),
    Fixer("xo", "node", Stage.LINT, add=("--fix",)),
    Fixer("biome", "node", Stage.LINT, "ci", drop=_BIOME_DROP, add=("--write",), becomes="check"),
    Fixer("biome", "node", Stage.LINT, "check", drop=(*_BIOME_DROP, "--fix"), add=("--write",)),
    Fixer("biome", "node", Stage.LINT, "lint", drop=(*_BIOME_DROP, "--fix"), add=("--write",)),
    Fixer("biome", "node", Stage.FORMAT, "format", drop=("--fix",), add=("--write",)),
    Fixer(
        "prettier", "node", Stage.FORMAT, drop=("--check", "-c", "--list-different", "-l"), add=("--write",)
    ),
)
