"""The values that the tests mention. Reading them as plain text covers fixtures and doctests too."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from citriage.gate.source.constants import Atom
from citriage.gate.source.syntax import language_of, number

_NUMBER = re.compile(r"(?<![\w.])(?:0x[\da-fA-F]+|\d[\d_]*(?:\.\d+)?(?:e-?\d+)?|\.\d+)")
_PIECE = re.compile(r"-?\d+(?:\.\d+)?|[^\W\d]+")


class Example:
    """One file of tests."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text

    @cached_property
    def _numbers(self) -> set[float]:
        return set(map(number, set(_NUMBER.findall(self.text))))

    @cached_property
    def _folded(self) -> str:
        return self.text.casefold()

    def mentions(self, atom: Atom) -> bool:
        if isinstance(atom, str):
            return self._spells(atom) or self._has_pieces(atom)
        return not isinstance(atom, float) or abs(atom) in self._numbers

    def _spells(self, text: str) -> bool:
        spellings = {
            text,
            json.dumps(text)[1:-1],
            json.dumps(text, ensure_ascii=False)[1:-1],
            repr(text)[1:-1],
        }
        patterns = (rf"(?<![^\W_]){re.escape(each.casefold())}(?![^\W_])" for each in spellings)
        return any(re.search(pattern, self._folded) for pattern in patterns)

    def _has_pieces(self, text: str) -> bool:
        """Arguments joined into one key, such as `2,3`."""
        pieces = _PIECE.findall(text)
        values = [float(each) if each[-1].isdigit() else each for each in pieces]
        return (
            bool(re.search(r"[,|:;]|\d[-_ x]\d", text))
            and len(values) > 1
            and all(map(self.mentions, values))
        )


class Expectations:
    def __init__(self, read_tests: Callable[[], Mapping[str, bytes]]) -> None:
        """Most patches single out no value, so the tests are read only on demand."""
        self._read_tests = read_tests

    @cached_property
    def _examples(self) -> list[Example]:
        return [
            Example(path, content.decode(errors="replace")) for path, content in self._read_tests().items()
        ]

    def about(self, names: Iterable[str]) -> list[Example]:
        """The tests that speak of one of these, and the data files; or all, since a call may be indirect."""
        pattern = re.compile("|".join(rf"\b{re.escape(name)}\b" for name in names if name) or "$^")
        direct = [each for each in self._examples if pattern.search(each.text) and language_of(each.path)]
        return (
            direct + [each for each in self._examples if not language_of(each.path)]
            if direct
            else self._examples
        )
