from citriage.ecosystems.fixers import Fixer, Stage

FIXERS = (
    Fixer("goimports", "native", Stage.IMPORTS, drop=("-l", "-d"), add=("-w",)),
    Fixer("gofmt", "native", Stage.FORMAT, drop=("-l", "-d"), add=("-w",)),
    Fixer("gofumpt", "native", Stage.FORMAT, drop=("-l", "-d"), add=("-w",)),
    Fixer("go", "native", Stage.FORMAT, "fmt", drop=("-n",)),
    Fixer("golangci-lint", "native", Stage.FORMAT, "fmt", drop=("--diff", "-d", "--diff-colored")),
    Fixer("golangci-lint", "native", Stage.LINT, "run", add=("--fix",)),
)
