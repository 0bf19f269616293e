from citriage.ecosystems.fixers import Fixer, Kind, Stage

FIXERS = (
    Fixer("goimports", Kind.NATIVE, Stage.IMPORTS, drop=("-l", "-d"), add=("-w",)),
    Fixer("gofmt", Kind.NATIVE, Stage.FORMAT, drop=("-l", "-d"), add=("-w",)),
    Fixer("gofumpt", Kind.NATIVE, Stage.FORMAT, drop=("-l", "-d"), add=("-w",)),
    Fixer("go", Kind.NATIVE, Stage.FORMAT, "fmt", drop=("-n",)),
    Fixer("golangci-lint", Kind.NATIVE, Stage.FORMAT, "fmt", drop=("--diff", "-d", "--diff-colored")),
    Fixer("golangci-lint", Kind.NATIVE, Stage.LINT, "run", add=("--fix",)),
)
