"""The credentials for Claude."""

import os

from prefect.blocks.core import Block
from pydantic import Field, SecretStr

from citriage.agents.model import Model

from .saved import saved_block


class AnthropicCredentials(Block):
    """The key with which citriage calls Claude."""

    _block_type_name = "citriage Anthropic Credentials"

    api_key: SecretStr
    base_url: str | None = Field(None, description="Leave empty for Anthropic's own API.")


def find_credentials() -> AnthropicCredentials | None:
    """From the environment, or else from the saved block."""
    if key := os.environ.get("ANTHROPIC_API_KEY"):
        return AnthropicCredentials(api_key=SecretStr(key), base_url=None)
    return saved_block(AnthropicCredentials)


def open_model() -> Model | None:
    """None where there is no key."""
    if (credentials := find_credentials()) is None:
        return None
    from citriage.agents.claude import Claude  # the SDK takes a second to load

    return Claude(credentials.api_key.get_secret_value(), credentials.base_url)
