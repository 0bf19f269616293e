"""How a call that only checks becomes the call that fixes, with the same version, settings and paths."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Flag, IntEnum, auto


class Stage(IntEnum):
    """Fixers run in this order, since each leaves work for the next."""

    HOOKS = 0
    LINT = 1
    IMPORTS = 2
    FORMAT = 3


class Kind(Flag):
    """How a fixer's calls are caught: by a stand-in for its file, or from inside its interpreter."""

    NATIVE = auto()
    PYTHON = auto()
    NODE = auto()


@dataclass(frozen=True)
class Fixer:
    program: str
    kind: Kind
    stage: Stage
    subcommand: str | None = None
    drop: tuple[str, ...] = ()
    """Flags that only report, or that allow unsafe fixes. One that ends in `=` takes a value."""
    add: tuple[str, ...] = ()
    becomes: str | None = None
    """The subcommand that fixes, where it is another."""

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.program, self.becomes or self.subcommand)))

    def fixing(self, arguments: Sequence[str]) -> list[str] | None:
        """The arguments that fix what these check. None for a call that is not this fixer's."""
        own = list(arguments[: arguments.index("--")] if "--" in arguments else arguments)
        if self.subcommand and self.subcommand not in own:
            return None
        start = own.index(self.subcommand) + 1 if self.subcommand else 0
        head = [*own[: start - 1], self.becomes] if self.becomes else own[:start]
        return [*head, *self.add, *self._kept(arguments[start:])]

    def _kept(self, arguments: Sequence[str]) -> list[str]:
        kept = []
        remaining = iter(arguments)
        for argument in remaining:
            flag, equals, _ = argument.partition("=")
            if f"{flag}=" in self.drop:
                if not equals:
                    next(remaining, None)
            elif flag not in self.drop + self.add:
                kept.append(argument)
        return kept
