"""Expands a job's `strategy.matrix` as GitHub does."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

from citriage.recipe.expressions import UNKNOWN, Partial, as_text

MAX_ENTRIES = 256  # GitHub's own limit
MAX_COMBINATIONS = 2_000  # before `exclude`
MAX_COMPARISONS = 50_000  # of a combination with a row of `exclude`


@dataclass(frozen=True)
class Entry:
    values: dict[str, Any]
    axes: tuple[str, ...] = ()
    """The keys that come from the matrix's own lists. Empty for an entry that `include` added."""

    def labels(self) -> list[str]:
        """What may follow the job's name in brackets: the axes' values, or every value."""
        shown = [self.values[key] for key in self.axes], list(self.values.values())
        return [label for values in shown if (label := ", ".join(leaves(values)))]


def leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    elif value is not UNKNOWN and as_text(value):
        yield as_text(value)


def expand_matrix(matrix: Any) -> list[Entry]:
    if not isinstance(matrix, dict):
        return [Entry({} if matrix is None else Partial({}))]
    axes = {
        key: values if isinstance(values, list) else [values]
        for key, values in matrix.items()
        if key not in ("include", "exclude")
    }
    include, exclude = (rows(matrix.get(key)) for key in ("include", "exclude"))
    refuse_over(MAX_COMPARISONS, prod(map(len, axes.values())) * (len(exclude) + 1))
    refuse_over(MAX_COMBINATIONS, prod(map(len, axes.values())))
    refuse_over(MAX_ENTRIES, max(len(include), len(exclude)))
    combinations = (
        [dict(zip(axes, values, strict=True)) for values in product(*axes.values())] if axes else []
    )
    kept = [values for values in combinations if not any(fits(row, values) for row in exclude)]
    refuse_over(MAX_ENTRIES, len(kept))
    entries = [Entry(values, tuple(axes)) for values in kept]
    added = [Entry(row) for row in include if not extend(entries, row)]
    refuse_over(MAX_ENTRIES, len(entries + added))
    return entries + added or [Entry(Partial({}))]


def rows(value: Any) -> list[dict[str, Any]]:
    return [row for row in value if isinstance(row, dict)] if isinstance(value, list) else []


def refuse_over(limit: int, count: int) -> None:
    if count > limit:
        raise ValueError(f"its matrix has more than {MAX_ENTRIES} entries")


def fits(part: Any, whole: Any) -> bool:
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(key in whole and fits(value, whole[key]) for key, value in part.items())
    return as_text(part) == as_text(whole)


def extend(entries: list[Entry], row: dict[str, Any]) -> bool:
    """Adds an `include` row to each entry in which it changes no axis."""
    matching = [
        entry
        for entry in entries
        if all(fits(row[key], entry.values[key]) for key in entry.axes if key in row)
    ]
    for entry in matching:
        entry.values.update({key: value for key, value in row.items() if key not in entry.axes})
    return bool(matching)
