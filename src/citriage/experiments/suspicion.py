"""Which files and commits a failure points at, judged without running anything."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum
from pathlib import PurePosixPath

from citriage.experiments.lineage import Commit
from citriage.gate.paths import is_lock, is_manifest, is_settings, is_source, is_test

CLUE_CHARACTERS = 50_000

_NAME = re.compile(r"[\w.-]+")
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")
_NAMED_BY_FOLDER = {"__init__", "index", "mod", "lib", "main"}


class Lead(Enum):
    """How a change is tied to the failure. The value is the share of the odds that all such commits get."""

    IN_A_NAMED_FUNCTION = 0.45
    FILE_IN_THE_ERROR = 0.23
    FILE_NAMED_BY_THE_TEST = 0.16
    CODE = 0.13
    OTHER_TEST = 0.02
    INERT = 0.01


class Clues:
    def __init__(self, error: str, tests: Iterable[str]) -> None:
        self._names = set(_NAME.findall(error[-CLUE_CHARACTERS:]))
        self._identifiers = {part for name in self._names for part in name.split(".")}
        self._test_words = _words(" ".join(tests))

    def lead(self, path: str) -> Lead:
        file = PurePosixPath(path)
        if is_test(path):
            return Lead.CODE if file.name in self._names else Lead.OTHER_TEST
        if not is_source(path):
            return Lead.CODE if is_manifest(path) or is_lock(path) or is_settings(path) else Lead.INERT
        if file.name in self._names:
            return Lead.FILE_IN_THE_ERROR
        named = self._in_test_name(file.parent.name if file.stem in _NAMED_BY_FOLDER else file.stem)
        return Lead.FILE_NAMED_BY_THE_TEST if named else Lead.CODE

    def suspicion(self, line: Sequence[Commit]) -> list[float]:
        shares = [self._share(commit) for commit in line]
        each = {share: share / count for share, count in Counter(shares).items()}
        # A weak lead that few commits have must not outweigh a strong one that many have.
        return [min(odds for other, odds in each.items() if other >= share) for share in shares]

    def _share(self, commit: Commit) -> float:
        if any(name in self._identifiers or self._in_test_name(name) for name in commit.functions):
            return Lead.IN_A_NAMED_FUNCTION.value
        return max((self.lead(path).value for path in commit.paths), default=Lead.INERT.value)

    def _in_test_name(self, name: str) -> bool:
        return bool(words := _words(name)) and words <= self._test_words


def _words(text: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in _WORD.findall(text)}
