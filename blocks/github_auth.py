"""Who citriage is on GitHub: the owner of a token, or an App."""

import threading
from datetime import UTC, datetime, timedelta
from functools import cached_property

from github import Auth
from jwt import PyJWTError

from citriage.errors import InputError
from citriage.hosting.host import Refused

from .github_api import Api

RENEW_BEFORE = timedelta(minutes=10)


class TokenIdentity(Auth.Token):
    granted: dict[str, str] | None = None
    """A token does not tell its permissions."""

    def __init__(self, address: str, token: str) -> None:
        if not (token.isascii() and token.isprintable()) or " " in token:
            raise InputError("GitHub's token holds a character that no token has, such as a space")
        super().__init__(token)
        self._address = address

    @cached_property
    def login(self) -> str | None:
        """None for the token of a workflow or an App, which may not ask."""
        try:
            return str(Api(self._address, self).get("/user")["login"])
        except Refused as refusal:
            if refusal.status != 403:
                raise
            return None


class AppIdentity(Auth.Auth):
    """The App's installation on one account. Its token lasts an hour, and is renewed in time."""

    token_type = "token"
    _masked_token = "token (removed)"

    def __init__(self, address: str, app_id: str, private_key: str, repository: str) -> None:
        app = Auth.AppAuth(app_id, private_key)
        try:
            app.create_jwt()
        except (PyJWTError, ValueError, TypeError):
            raise InputError("the GitHub App's private key is not an RSA key in PEM form") from None
        self._app, self._repository = Api(address, app), repository
        self._renewing = threading.Lock()
        self._token, self._expires = "", datetime.now(UTC)
        self.granted: dict[str, str] | None = None

    @property
    def token(self) -> str:
        with self._renewing:
            if self._expires - datetime.now(UTC) < RENEW_BEFORE:
                _, grant = self._app.exchange(
                    "POST", f"/app/installations/{self._installation}/access_tokens"
                )
                self._token, self.granted = grant["token"], grant.get("permissions")
                self._expires = datetime.fromisoformat(grant["expires_at"])
            return self._token

    @cached_property
    def login(self) -> str | None:
        return f"{self._app.get('/app')['slug']}[bot]"

    @cached_property
    def _installation(self) -> int:
        try:
            return int(self._app.get(f"/repos/{self._repository}/installation")["id"])
        except Refused as refusal:
            if refusal.status != 404:
                raise
            raise InputError(f"the GitHub App is not installed on {self._repository}") from refusal


Identity = TokenIdentity | AppIdentity
