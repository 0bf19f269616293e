"""Prints each figure beside its baseline and its target."""

import operator
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NoReturn

from rich.console import Console
from rich.table import Table
from rich.text import Text

from support.isolation import isolate

COMPARE = {">=": operator.ge, "<=": operator.le, "<": operator.lt, "==": operator.eq}


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    must_be: Literal[">=", "<=", "<", "=="]
    target: float
    baseline: str = ""

    @property
    def met(self) -> bool:
        return COMPARE[self.must_be](self.value, self.target)


@contextmanager
def scratch() -> Iterator[Path]:
    """A temporary folder that holds all state, with every client aimed at loopback."""
    with tempfile.TemporaryDirectory(prefix="citriage-bench-", ignore_cleanup_errors=True) as folder:
        isolate(Path(folder))
        yield Path(folder)


def conclude(figures: list[Figure]) -> NoReturn:
    table = Table("figure", "measured", "target", "baseline", "", box=None)
    for figure in figures:
        cells = figure.name, f"{figure.value:.4g}", f"{figure.must_be} {figure.target:g}", figure.baseline
        table.add_row(*map(Text, cells), "[green]met" if figure.met else "[red]MISSED")
    Console(width=140).print(table)
    sys.exit(0 if all(figure.met for figure in figures) else 1)
