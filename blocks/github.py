"""The credentials for GitHub or GitHub Enterprise: a token, or an App."""

import os
from functools import lru_cache
from pathlib import Path
from urllib.parse import urlsplit

from prefect.blocks.core import Block
from pydantic import Field, SecretStr

from citriage.errors import InputError
from citriage.hosting.host import Host
from citriage.state.effects import Pace
from citriage.state.store import Store

from .github_auth import AppIdentity, Identity, TokenIdentity
from .github_host import GitHubHost
from .saved import saved_block

PUBLIC_API = "https://api.github.com"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
WRITE_LIMITS = {60.0: 60, 3600.0: 400}  # GitHub's own are 80 a minute and 500 an hour


class GitHubCredentials(Block):
    """How citriage signs in to GitHub: with a token, or as an App."""

    _block_type_name = "citriage GitHub Credentials"
    _block_type_slug = "citriage-github-credentials"

    token: SecretStr | None = Field(
        default=None, description="A personal access token. Leave empty for an App."
    )
    app_id: str | None = Field(default=None, description="The App's id, or its client id.")
    private_key: SecretStr | None = Field(default=None, description="The App's private key, in PEM form.")
    api_url: str = Field(default=PUBLIC_API, description="For GitHub Enterprise Server: https://HOST/api/v3")


def open_host(store: Store, repository: str, named_host: str | None = None) -> Host:
    """With credentials from the environment, or else from the saved block."""
    credentials = _from_environment() or saved_block(GitHubCredentials)
    if credentials is None:
        raise InputError(
            f"{repository} is not a folder, and GitHub needs credentials: "
            "set GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY"
        )
    address = _checked(credentials.api_url, named_host)
    pace = Pace(store, address, WRITE_LIMITS)
    return GitHubHost(address, repository, _identity(credentials, address, repository), pace.wait_turn)


def _from_environment() -> GitHubCredentials | None:
    names = {"token": "GITHUB_TOKEN", "app_id": "GITHUB_APP_ID", "private_key": "GITHUB_APP_PRIVATE_KEY"}
    given = {field: value for field, name in names.items() if (value := os.environ.get(name, "").strip())}
    address = os.environ.get("GITHUB_API_URL") or PUBLIC_API
    return GitHubCredentials.model_validate(given | {"api_url": address}) if given else None


def _checked(address: str, named_host: str | None) -> str:
    parts = urlsplit(address.strip())
    host = parts.hostname or ""
    if (
        not host
        or parts.username
        or parts.scheme not in (("https", "http") if host in LOOPBACK else ("https",))
    ):
        raise InputError("the address of GitHub's API must be https://HOST or https://HOST/api/v3")
    if named_host and host not in (named_host, f"api.{named_host}", *LOOPBACK):
        raise InputError(f"the credentials are for {host}, not {named_host}: set GITHUB_API_URL")
    return address.strip().rstrip("/")


def _identity(credentials: GitHubCredentials, address: str, repository: str) -> Identity:
    """An App comes first, since a workflow has a token whether it wants one or not."""
    if credentials.app_id and credentials.private_key:
        installations = _installations(address, credentials.app_id, credentials.private_key)
        owner = repository.lower().partition("/")[0]
        if owner not in installations:
            key = _pem(credentials.private_key.get_secret_value())
            installations[owner] = AppIdentity(address, credentials.app_id, key, repository)
        return installations[owner]
    if credentials.app_id or credentials.private_key or not credentials.token:
        raise InputError("GitHub's credentials need a token, or both an App's id and its private key")
    return TokenIdentity(address, credentials.token.get_secret_value().strip())


@lru_cache(maxsize=4)
def _installations(address: str, app_id: str, private_key: SecretStr) -> dict[str, AppIdentity]:
    """By account, so that a poll of many repositories asks for one token."""
    return {}


def _pem(key: str) -> str:
    """The key itself, also with its line ends escaped as in an env file, or the path of its file."""
    if "-----BEGIN" in key:
        return key.replace("\\n", "\n")
    try:
        return Path(key).expanduser().read_text(encoding="utf-8-sig")
    except (OSError, ValueError):
        raise InputError(
            "the GitHub App's private key is neither PEM text nor a file that can be read"
        ) from None
