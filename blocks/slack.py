"""The credentials for Slack."""

import os

from prefect.blocks.core import Block
from pydantic import Field, SecretStr

from citriage.chat.channel import Channel
from citriage.chat.model import Chat
from citriage.state.effects import Effects

from .saved import saved_block

PUBLIC_API = "https://slack.com/api/"
VARIABLES = {
    "bot_token": "SLACK_BOT_TOKEN",
    "app_token": "SLACK_APP_TOKEN",
    "signing_secret": "SLACK_SIGNING_SECRET",
    "api_url": "SLACK_API_URL",
}


class SlackCredentials(Block):
    """The Slack app with which citriage posts, and hears clicks on its buttons."""

    _block_type_name = "citriage Slack Credentials"
    _block_type_slug = "citriage-slack-credentials"

    bot_token: SecretStr = Field(description="The bot's token, which starts with xoxb-.")
    app_token: SecretStr | None = Field(
        default=None, description="For clicks by Socket Mode; starts with xapp-."
    )
    signing_secret: SecretStr | None = Field(default=None, description="For clicks sent to the receiver.")
    api_url: str = Field(default=PUBLIC_API, description="The base address of Slack's API.")


def find_credentials() -> SlackCredentials | None:
    """From the environment, or else from the saved block."""
    given = {field: value for field, name in VARIABLES.items() if (value := os.environ.get(name, "").strip())}
    return SlackCredentials.model_validate(given) if "bot_token" in given else saved_block(SlackCredentials)


def open_chat() -> Chat | None:
    if (credentials := find_credentials()) is None:
        return None
    from .slack_chat import SlackChat  # most runs have nothing to say, and need not load the SDK

    return SlackChat(credentials.bot_token.get_secret_value(), credentials.api_url)


def open_channel(name: str, effects: Effects) -> Channel:
    return Channel(name, effects, open_chat)
