"""What a path is, judged by its name alone. Letter case matters only in Java's `FooTest`."""

import re
from pathlib import PurePosixPath


def _folders(names: str) -> str:
    return rf"(^|/)({names})/"


def _files(names: str) -> str:
    return rf"(^|/)({names})$"


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_SCRIPT = r"[cm]?[jt]sx?"
_SOURCE = _any_of(
    rf"\.(py[iwx]?|{_SCRIPT}|vue|svelte|astro|go|rs|java|kt|scala|groovy|rb|php|cs|swift|exs?|lua|sql|sh)$",
    r"\.(c|cc|cpp|h|hpp|css|scss|html)$",
)
_TEST = _any_of(
    _folders(r"tests?|__tests?__|(unit|integration|functional|e2e|acceptance)[-_]?tests?|e2e|cypress"),
    _folders(r"test[-_]?(data|cases|suite|fixtures|utils?|helpers?|support)|(__)?fixtures?(__)?|goldens?"),
    _folders(r"__snapshots__|__mocks__|cassettes|src/it"),
    # Inside `src/` or `lib/` these are as often part of the product.
    r"^((?!src/|lib/)[^/]+/)*(specs?|snapshots|benches)/|^testing/",
    _files(r"run[-_]?tests?(\.\w+)?"),
    _files(r"tests?\.\w+|test[-_][^/]*|conftest\.py|setup[-_.]?tests?\.\w+|(jest|vitest)[-_.]setup\.\w+"),
    _files(
        r"test(utils?|helpers?|data|cases|support)\.\w+|(expected|golden)([-_.][^/]*)?\.(json|txt|ya?ml|csv)"
    ),
    rf"_(unit)?tests?\.\w+$|[-._](tests?|test-d|cy)\.{_SCRIPT}$|\.(e2e-)?spec\.{_SCRIPT}$|_spec\.rb$",
    r"\.(snap|snap\.new|ambr|golden|expected|feature|doctest)$|\.(approved|golden|expected|fixtures?)\.\w+$",
)
_JVM_TEST = re.compile(r"(^|/)(Test[A-Z]\w*|\w+(Tests?|TestCase|IT))\.(java|kt|scala|groovy)$")
_CI = _any_of(
    r"^\.github/(workflows|actions)/|^\.(circleci|buildkite|gitlab|woodpecker|ci|azure-pipelines)/",
    r"^\.(gitea|forgejo)/workflows/|^action\.ya?ml$",
    _files(r"Jenkinsfile|(\.gitlab-ci|\.travis|\.drone|\.?appveyor|(azure|bitbucket)-pipelines)\.ya?ml"),
)
_MANIFEST = _any_of(
    _files(r"pyproject\.toml|setup\.cfg|Pipfile|[^/]*(requirements|constraints)[^/]*\.(txt|in)"),
    r"(^|/)requirements/[^/]+\.(txt|in)$",
    # Deeper in a source folder, `setup.py` is an ordinary module.
    r"^((?!src/|lib/)[^/]+/)*setup\.py$",
    _files(r"package\.json|pnpm-workspace\.yaml|Cargo\.toml|go\.mod"),
    _files(r"pom\.xml|build\.gradle(\.kts)?|libs\.versions\.toml"),
)
_LOCK = _any_of(
    _files(r"(uv|poetry|pdm|Pipfile|yarn|bun|Cargo)\.lock|pylock(\.[^/]+)?\.toml|requirements[^/]*\.lock"),
    _files(r"package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go(\.work)?\.sum|gradle\.lockfile"),
)
_TOOLS = (
    "jest|vitest|vite|babel|eslint|prettier|karma|playwright|cypress|ava|webpack|rollup|stylelint|tsup|next"
)
_SETTINGS = _any_of(
    r"(^|/)\.[^/]+",  # `.eslintrc`, `.cargo/config.toml`, and `.gitignore`, which linters obey
    _files(r"citriage\.toml|(pytest|tox|mypy)\.(ini|toml)|(ruff|ty|pyrefly|uv|clippy|rustfmt|nextest)\.toml"),
    _files(r"pylintrc|pip\.conf|noxfile\.py|(pyrightconfig|[jt]sconfig[^/]*|biome|deno|turbo|nx)\.jsonc?"),
    _files(rf"({_TOOLS})\.(conf|config|workspace)(\.[^/]+)?|bunfig\.toml|mocha\.opts|jasmine\.json"),
    _files(r"(GNU)?makefile|justfile|Taskfile\.ya?ml|[^/]+\.mk|Dockerfile|rust-toolchain(\.toml)?|go\.work"),
    _files(r"(checkstyle|spotbugs|pmd|testng)[^/]*\.xml|junit-platform\.properties|staticcheck\.conf"),
    _files(r"settings\.gradle(\.kts)?|gradle\.properties|gradlew|mvnw"),
    r"^((?!src/)[^/]+/)*build\.rs$",
)
_START_UP_HOOK = _any_of(
    r"(^|/)(site|user)customize(\.[^/]+$|/)|\.(pth|egg-link|py[co]|class)$",
    r"\.(dist|egg)-info/",
    _folders("node_modules|site-packages|__pycache__"),
    r"META-INF/services/org\.(junit|testng)",
)
_NOT_PRODUCT = _any_of(r"^(docs?|examples?|samples?|scripts?|tools|bench(marks?)?|vendor|third[-_]party)/")


def is_test(path: str) -> bool:
    """A test, or what tests compare with: a fixture, a snapshot, a helper."""
    if "src/main/" in path:
        return False
    return bool(_TEST.search(path) or _JVM_TEST.search(path))


def is_ci(path: str) -> bool:
    return bool(_CI.search(path))


def is_manifest(path: str) -> bool:
    return bool(_MANIFEST.search(path))


def is_lock(path: str) -> bool:
    return bool(_LOCK.search(path))


def is_settings(path: str) -> bool:
    """The settings of a runner, a linter, a build tool or citriage. Manifests hold some too."""
    return bool(_SETTINGS.search(path))


def is_start_up_hook(path: str) -> bool:
    """What an interpreter or a runner loads unasked, or in place of the source."""
    return bool(_START_UP_HOOK.search(path))


def is_source(path: str) -> bool:
    """Code that is neither a test, nor CI, nor configuration."""
    others = is_test, is_ci, is_manifest, is_settings, is_start_up_hook
    return bool(_SOURCE.search(path)) and not any(test(path) for test in others)


def is_product(path: str) -> bool:
    """Source, less examples, documents and the project's own tooling."""
    return is_source(path) and not _NOT_PRODUCT.search(path)


def in_source_folder(path: str) -> bool:
    return not {"src", "lib"}.isdisjoint(PurePosixPath(path).parent.parts)
