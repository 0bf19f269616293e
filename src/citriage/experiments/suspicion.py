"""Which files and commits a failure points at, judged without running anything."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum
from pathlib import PurePosixPath

from citriage.experiments.lineage import Commit
from citriage.gate.paths import is_lock, is_manifest, is_settings, is_source, is_test

_FILE_NAME = re.compile(r"[\w.-]+\.\w+(?:/[\w.-]+)*|[\w.-]+(?:/[\w.-]+)+")
_WORD = re.compile(r"[A-Z]?[a-z0-9]+|[A-Z]+")
_NAMED_BY_FOLDER = {"__init__", "index", "mod", "lib", "main"}
CLUE_CHARACTERS = 50_000


class Lead(Enum):
    """How a file is tied to the failure. The value is the share of the odds that such commits get together."""

    IN_THE_ERROR = 0.5
    NAMED_BY_THE_TEST = 0.3
    CODE = 0.17
    OTHER_TEST = 0.02
    INERT = 0.01


class Clues:
    def __init__(self, error: str, tests: Iterable[str]) -> None:
        self._places = {place for place in error[-CLUE_CHARACTERS:].split() if len(place) < 300}
        self._files = {PurePosixPath(name).name for name in _FILE_NAME.findall(" ".join(self._places))}
        self._words = _words(" ".join(tests))

    def lead(self, path: str) -> Lead:
        file = PurePosixPath(path)
        if is_test(path):
            return Lead.CODE if file.name in self._files else Lead.OTHER_TEST
        if not is_source(path):
            return Lead.CODE if is_manifest(path) or is_lock(path) or is_settings(path) else Lead.INERT
        if file.name in self._files:
            return Lead.IN_THE_ERROR
        words = _words(file.parent.name if file.stem in _NAMED_BY_FOLDER else file.stem)
        return Lead.NAMED_BY_THE_TEST if words and words <= self._words else Lead.CODE

    def suspicion(self, line: Sequence[Commit]) -> list[float]:
        shares = [
            max((self.lead(path).value for path in each.paths), default=Lead.INERT.value) for each in line
        ]
        sharers = Counter(shares)
        # A weak lead that few commits have must not outweigh a strong one that many have.
        each = {share: share / count for share, count in sharers.items()}
        return [min(odds for other, odds in each.items() if other >= share) for share in shares]


def _words(text: str) -> set[str]:
    return {word.lower() for word in _WORD.findall(text)}
