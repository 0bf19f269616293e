"""Go's habits."""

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

ROLES = (
    (Role.PUBLISH, r"goreleaser(?! check)|ko (publish|apply)"),
    (Role.REMOTE, r"govulncheck"),
    (Role.NEUTRAL, r"go (version|list|clean|env(?! -w)|tool cover)"),
    (Role.LINT, r"go mod tidy"),
    (Role.INSTALL, r"go (mod|get|install|work|env)"),
    (Role.TEST, r"go test|gotestsum|ginkgo"),
    (Role.BUILD, r"go generate|go build( \S+)* -o"),
    (Role.LINT, r"go (build|vet|fmt)|gofmt|gofumpt|goimports|golangci-lint|staticcheck|golint|revive|gosec"),
)
TOOLS = {
    "golangci-lint": "github.com/golangci/golangci-lint/v2/cmd/golangci-lint",
    "staticcheck": "honnef.co/go/tools/cmd/staticcheck",
}
# Go reads a proxy's layout from its own cache, so `go run tool@version` still resolves with no network.
OFFLINE = {"GOPROXY": "file://${HOME}/go/pkg/mod/cache/download"}


def habit(project: Project) -> Habit | None:
    return Habit([], {"test": "go test ./...", "lint": "go vet ./..."}) if project.has("go.mod") else None


def expand(words: Sequence[str], project: Project) -> str | None:
    command = operands(words[2:], "") if list(words[:2]) in (["go", "run"], ["go", "tool"]) else ()
    return spell([command[0].partition("@")[0], *command[1:]]) if command else None


def fetch(words: Sequence[str], project: Project) -> Fetch | None:
    if words[0] not in ("go", "gotestsum", "ginkgo", *TOOLS):
        return None
    if "run" in words[:2] and (tool := next((word for word in words if "@" in word), None)):
        return Fetch(f"go install {quote(tool)}", OFFLINE)
    vendored = project.has("vendor/modules.txt")
    return Fetch("go mod download") if project.has("go.mod") and not vendored else None


def provide(program: str, version: str | None, project: Project) -> str | None:
    if program not in TOOLS or version is None:
        return None
    module = TOOLS[program].replace("/v2", "") if version.startswith("1.") else TOOLS[program]
    wanted = quote(f"{module}@v{version}" if version else f"{module}@latest")
    # A linter that cannot be fetched fails its own check, and leaves the tests standing.
    return unless_present(program, f'GOBIN="$HOME/.local/bin" go install {wanted} || true')


HABITS = Habits("Go", habit, ROLES, fetch, expand, provide)
