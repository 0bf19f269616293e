"""Rust's habits."""

from collections.abc import Sequence

from citriage.ecosystems.habits import Fetch, Habit, Habits, Project, Role, option, spell

CARGO = r"cargo( [+-]\S+)*"
ROLES = (
    (Role.PUBLISH, rf"{CARGO} (publish|release|yank|login|owner)|release-plz"),
    (Role.SYSTEM, rf"rustup|cross|{CARGO} .*--target[ =](?!x86_64-unknown-linux-gnu|\$)\S+"),
    (Role.REMOTE, rf"{CARGO} (audit|deny|outdated|semver-checks|binstall)"),
    (Role.PACKAGE, rf"{CARGO} package"),
    (Role.NEUTRAL, rf"{CARGO} (tree|version|metadata|clean)"),
    (Role.LINT, rf"{CARGO} (update .*--locked|test .*--no-run)"),
    (Role.BUILD, rf"{CARGO} build .*--(release|bins?)"),  # for scripts that start the program
    (Role.INSTALL, rf"{CARGO} (fetch|install|update|generate-lockfile)"),
    (Role.TEST, rf"{CARGO}( (hack|miri)( -\S+)*)? (test|t|nextest|llvm-cov|tarpaulin)"),
    (Role.LINT, rf"{CARGO} (build|check|clippy|fmt|doc|hack|machete)|rustfmt"),
)


def habit(project: Project) -> Habit | None:
    if not project.has("Cargo.toml"):
        return None
    checks = {"test": "cargo test --workspace --no-fail-fast"}
    if project.has("clippy.toml", ".clippy.toml"):
        checks["lint"] = "cargo clippy --workspace"
    if project.has("rustfmt.toml", ".rustfmt.toml"):
        checks["format"] = "cargo fmt --all --check"
    return Habit([], checks)


def fetch(words: Sequence[str], project: Project) -> Fetch | None:
    if words[0] != "cargo" or "fmt" in words:
        return None
    manifest = option(words, "--manifest-path") or manifest_below(project)
    locked = ["--locked"] if {"--locked", "--frozen"} & {*words} else []
    command = ["cargo", "fetch", *locked, *(["--manifest-path", manifest] if manifest else [])]
    return Fetch(spell(command), {"CARGO_NET_OFFLINE": "true"})


def manifest_below(project: Project) -> str | None:
    """A task runner may start cargo in a folder that its command does not show."""
    if project.has("Cargo.toml") or project.root.has("Cargo.toml"):
        return None
    return min((path for path in project.files() if path.endswith("/Cargo.toml")), key=len, default=None)


# `+stable` speaks to rustup, which a machine with Rust need not have.
HABITS = Habits("Rust", habit, ROLES, fetch, rewrites=[(r"\bcargo \+stable\b", "cargo")])
