"""tree-sitter, with a bound on its recovery from errors, which takes time with the square of the length."""

import time

from tree_sitter import Node, Parser, Point

from citriage.errors import InputError

LEAST_SECONDS, SECONDS_A_BYTE = 1, 4e-6
"""Of this thread's processor time: many times what real code needs, with room for a garbage collection."""
CHUNK = 512

_refused: set[int] = set()
"""So that no step of the gate accepts a text that another has given up on."""


class TooManyErrors(InputError):
    def __str__(self) -> str:
        return "a source text has too many syntax errors to be read"


def parse_tree(parser: Parser, content: bytes) -> Node:
    deadline, identity = time.thread_time() + LEAST_SECONDS + SECONDS_A_BYTE * len(content), hash(content)
    is_parsing = True

    def read(offset: int, _: Point) -> bytes:
        if is_parsing and time.thread_time() > deadline:
            _refused.add(identity)
        return b"" if identity in _refused else content[offset : offset + CHUNK]

    root = parser.parse(read).root_node
    is_parsing = False  # a node reads its text through the same function
    if identity in _refused:
        raise TooManyErrors
    return root
