"""Finds the credentials that the operator saved in Prefect."""

from typing import TypeVar, cast

from prefect.blocks.core import Block
from prefect.client.orchestration import get_client
from prefect.exceptions import ObjectNotFound

B = TypeVar("B", bound=Block)

BLOCK_NAME = "citriage"


def saved_block(kind: type[B], name: str = BLOCK_NAME) -> B | None:
    try:
        return cast(B, kind.load(name))
    except ValueError:  # how Prefect says that there is no such block
        return None


def is_saved(type_slug: str) -> bool:
    """Without fetching its secrets."""
    with get_client(sync_client=True) as client:
        try:
            client.read_block_document_by_name(BLOCK_NAME, type_slug, include_secrets=False)
        except ObjectNotFound:
            return False
    return True
