"""The values that the tests mention. Reading them as plain text covers fixtures and doctests too."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property

from citriage.gate.source.constants import Atom
from citriage.gate.source.literals import number
from citriage.gate.source.syntax import language_of

_NUMBER = re.compile(r"(?<![\w.])(?:0x[\da-fA-F]+|\d[\d_]*(?:\.\d+)?(?:e-?\d+)?|\.\d+)")
_ARGUMENT = re.compile(r"""(?<!\bit)(?<!\btest)\(["'`]([^"'`]{1,200})["'`]""")
_PIECE = re.compile(r"-?\d+(?:\.\d+)?|(?!x\d)[^\W\d]+")


class Example:
    """One file of tests."""

    def __init__(self, path: str, text: str, shared: "Example | None" = None) -> None:
        self.path, self.text, self.shared = path, text, shared
        self._texts: dict[str, bool] = {}

    @cached_property
    def _numbers(self) -> set[float]:
        return set(map(number, set(_NUMBER.findall(self.text))))

    @cached_property
    def _folded(self) -> str:
        return self.text.casefold()

    @cached_property
    def _worded(self) -> str:
        return _worded(self.text)

    def mentions(self, atom: Atom) -> bool:
        if self.shared and self.shared.mentions(atom):
            return True
        if isinstance(atom, str):
            if atom not in self._texts:
                self._texts[atom] = self._spells(atom) or self._has_pieces(atom)
            return self._texts[atom]
        return not isinstance(atom, float) or abs(atom) in self._numbers

    def rewords(self, text: str) -> bool:
        """Whether one line quotes this phrase, and an argument of a call that spells it another way."""
        phrase = _worded(text)
        lines = self.text.split("\n") if len(phrase.split()) > 1 and text in self.text else ()
        arguments = (found for line in lines if text in line for found in _ARGUMENT.findall(line))
        return any(argument != text and _worded(argument) == phrase for argument in arguments)

    def _spells(self, text: str) -> bool:
        spellings = {
            text,
            json.dumps(text)[1:-1],
            json.dumps(text, ensure_ascii=False)[1:-1],
            repr(text)[1:-1],
        }
        present = (each for each in map(str.casefold, spellings) if each in self._folded)
        patterns = (rf"(?<![^\W_]){re.escape(each)}(?![^\W_])" for each in present)
        return any(re.search(pattern, self._folded) for pattern in patterns) or self._has_phrase(text)

    def _has_phrase(self, text: str) -> bool:
        """An input on its way to becoming the answer: `earl-grey tea`, of `Earl Grey Tea`."""
        return " " in text.strip() and len(phrase := _worded(text)) > 8 and phrase in self._worded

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
    def __init__(self, examples: Callable[[], list[Example]]) -> None:
        self._examples = cache(examples)

    @classmethod
    def of(cls, read_tests: Callable[[], Mapping[str, bytes]]) -> "Expectations":
        """Most patches single out no value, so the tests are read only on demand."""
        return cls(lambda: _examples(read_tests()))

    def with_inline(self, path: str, tests: str) -> "Expectations":
        return Expectations(lambda: [*self._examples(), Example(path, tests)]) if tests else self

    def about(self, names: Sequence[str]) -> list[Example]:
        """The tests that speak of one of these, and the data files; or all, since a call may be indirect."""
        examples = self._examples()
        direct = [
            each for each in examples if language_of(each.path) and any(name in each.text for name in names)
        ]
        return direct + [each for each in examples if not language_of(each.path)] if direct else examples


def _worded(text: str) -> str:
    return re.sub(r"[\W_]+", " ", f" {text} ".casefold())


def _examples(files: Mapping[str, bytes]) -> list[Example]:
    """A test's input may come from a fixture in `conftest.py`."""
    texts = {path: content.decode(errors="replace") for path, content in files.items()}
    shared = Example("", "\n".join(text for path, text in texts.items() if path.endswith("conftest.py")))
    return [Example(path, text, shared) for path, text in texts.items()]
