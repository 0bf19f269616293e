"""The ecosystems whose runners and fixers are known."""

from importlib import import_module

from citriage.ecosystems.fixers import Fixer
from citriage.ecosystems.testing import Runners

RUNNERS: dict[str, Runners] = {
    name: import_module(f"citriage.ecosystems.{name}.testing").RUNNERS
    for name in ("python", "node", "go", "rust", "java")
}
FIXERS: list[Fixer] = [
    fixer
    for name in ("python", "node", "go", "rust")
    for fixer in import_module(f"citriage.ecosystems.{name}.fixers").FIXERS
]
