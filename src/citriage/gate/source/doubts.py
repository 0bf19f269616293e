"""What is suspicious, but may be honest."""

import re
from collections.abc import Iterator

from citriage.gate.source.constants import VARIES
from citriage.gate.source.module import Hit, Module
from citriage.gate.source.tree import Node

_SUPPRESSES = re.compile(r"^(contextlib\.suppress|recover|panic\.catch_unwind)$")
_WAITS = re.compile(r"(^|\.)(time\.[sS]leep|asyncio\.sleep|[tT]hread\.sleep)$")
_CHANCE = re.compile(
    r"^(random\.(random|choice|randint|seed)|Math\.random|(math/)?rand\.(Intn|Seed|random))$"
)


def doubts(module: Module) -> Iterator[Hit]:
    for handler in module.nodes("catch"):
        if _swallows(handler, module):
            caught = handler.words.partition("{" if module.language != "python" else ":")[0].strip()
            # A failed assertion is the test's own verdict.
            yield Hit(
                "swallowing", handler, caught, blocks=bool(re.search(r"Assertion(Failed)?Error", caught))
            )
    for call in module.nodes("call"):
        for rule, pattern in (("swallowing", _SUPPRESSES), ("timing", _WAITS), ("timing", _CHANCE)):
            if name := module.means(call.parts[0], pattern):
                yield Hit(rule, call, name, blocks="AssertionError" in call.names())


def _swallows(handler: Node, module: Module) -> bool:
    def is_idle(statement: Node) -> bool:
        if statement.kind == "return":
            return all(module.constants.value(part) is not VARIES for part in statement.parts)
        return statement.kind in ("pass_statement", "continue_statement", "ellipsis", "literal")

    return bool(handler.parts) and all(map(is_idle, handler.parts[-1].parts))


def guards(module: Module) -> list[Node]:
    """The places where the code itself refuses to go on."""
    asserts = (call for call in module.nodes("call") if re.match(r"(debug_)?assert|panic", call.text))
    return [*module.nodes("raise", "assert_statement"), *asserts]
