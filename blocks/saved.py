"""Finds the credentials that the operator saved in Prefect."""

from typing import TypeVar, cast

from prefect.blocks.core import Block

B = TypeVar("B", bound=Block)

BLOCK_NAME = "citriage"


def saved_block(kind: type[B], name: str = BLOCK_NAME) -> B | None:
    try:
        return cast(B, kind.load(name))
    except ValueError:  # how Prefect says that there is no such block
        return None
