"""Where the value of a missing secret may come from."""

from dataclasses import dataclass
from typing import Protocol

from pydantic import SecretStr

from citriage.errors import ServiceError


class Vault(Protocol):
    def describe(self, name: str) -> str:
        """Where the secret is or would be kept, in words for a person."""

    def read(self, name: str) -> SecretStr | None: ...


@dataclass(frozen=True)
class Allowance:
    """The part of a vault that the operator opened to one repository."""

    vault: Vault
    names: frozenset[str]

    def refusal(self, name: str) -> str | None:
        """Why this secret cannot be offered. A name that is not allowed is never even looked up."""
        found = self._look_up(name)
        return found if isinstance(found, str) else None

    def release(self, name: str) -> SecretStr:
        """For the one call that stores it, after approval. Never make it a task's argument or result."""
        found = self._look_up(name)
        if isinstance(found, str):
            raise ServiceError(found)
        return found

    def _look_up(self, name: str) -> SecretStr | str:
        if name.upper() not in self.names:
            return f"the operator has not allowed {name} to be added to this repository"
        try:
            value = self.vault.read(name.upper())
        except ServiceError as fault:  # the hand-over then says so, and the rest of the run is delivered
            return str(fault)
        return value or f"there is no value in {self.vault.describe(name.upper())}"
