"""The constant rows of a file's lookup tables."""

from collections import defaultdict

from citriage.gate.source.constants import Value
from citriage.gate.source.module import Module
from citriage.gate.source.pins import fixed_among, meant
from citriage.gate.source.scopes import assigned, target_of
from citriage.gate.source.tree import Node

Row = tuple[Value, Value]

_STORES = ("put", "insert", "set", "setdefault", "Store")


def table_name(table: Node) -> str:
    """One with no name goes by its function's."""
    named = table.parts[-1] if table.kind == "member" else table
    return str(named.value or (table.enclosing("function") or table).name)


def _is_a_field(statement: Node) -> bool:
    holder = statement.enclosing("class", "function")
    return holder is not None and holder.kind == "class"


class Tables:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._filled: dict[str, list[Row]] = defaultdict(list)
        for node in module.nodes("assign", "call"):
            self._note(node, target_of(node) if node.kind == "assign" else node.parts[0])

    def rows(self, table: Node) -> list[Row]:
        """As the table is written, and as statements elsewhere fill it."""
        if table.kind == "call" and table.parts[0].kind == "member" and table.words.endswith(".items()"):
            table = table.parts[0].parts[0]
        filled = self._filled[table_name(table)] if table.kind in ("name", "member") else []
        return [*dict.fromkeys(self._written(table) + filled)]

    def items(self, table: Node) -> tuple[Value, ...]:
        items = meant(table, self._module)
        return items if isinstance(items, tuple) else ()

    def _note(self, statement: Node, target: Node) -> None:
        if target.kind == "index":
            self._store(target.parts[0], [target.parts[1], statement.parts[-1]])
        elif target.kind == "member" and target.parts[-1].value in _STORES:
            self._store(target.parts[0], statement.parts[1:])
        elif (value := assigned(statement)) and (target.kind == "member" or _is_a_field(statement)):
            self._filled[table_name(target)] += self._written(value)

    def _store(self, table: Node, key_and_value: list[Node]) -> None:
        if len(row := fixed_among(key_and_value, self._module)) == 2:
            self._filled[table_name(table)].append((row[0], row[1]))

    def _written(self, table: Node) -> list[Row]:
        items = self.items(table)
        written = (self._module.scopes.expressions(table) or [table])[0] if table.kind == "name" else table
        if written.kind == "call" and "Map.of(" in written.text[:40]:
            return [*zip(items[::2], items[1::2], strict=False)]
        rows = [item for item in items if isinstance(item, tuple) and len(item) > 1]
        return [(row[0] if len(row) == 2 else row[:-1], row[-1]) for row in rows]
