"""The vault that missing secrets may be added from: Prefect's Secret blocks, or HashiCorp Vault."""

import hvac
from prefect.blocks.core import Block
from prefect.blocks.system import Secret
from pydantic import Field, SecretStr

from citriage.errors import ServiceError
from citriage.vault import Allowance

from .saved import saved_block

TIMEOUT_SECONDS = 15


class SecretBlocks:
    """`API_TOKEN` is the Secret block `api-token`, since a block's name has no capitals or underscores."""

    def describe(self, name: str) -> str:
        return f"the Prefect Secret block {block_name(name)}"

    def read(self, name: str) -> SecretStr | None:
        block = saved_block(Secret, block_name(name))
        return as_secret(block.get(), self.describe(name)) if block else None


class HashiCorpVault(Block):
    """One secret of a version 2 key-value engine, whose keys are the names of CI's secrets."""

    _block_type_name = "citriage HashiCorp Vault"

    url: str
    token: SecretStr
    mount: str = "secret"
    path: str = "citriage"
    namespace: str | None = None

    def describe(self, name: str) -> str:
        return f"the key {name} of {self.mount}/{self.path} in HashiCorp Vault"

    def read(self, name: str) -> SecretStr | None:
        token = self.token.get_secret_value()
        client = hvac.Client(self.url, token, namespace=self.namespace, timeout=TIMEOUT_SECONDS)
        try:
            reply = client.secrets.kv.v2.read_secret_version(
                self.path, mount_point=self.mount, raise_on_deleted_version=True
            )
            value = reply["data"]["data"].get(name)
        except hvac.exceptions.InvalidPath:
            return None
        except (hvac.exceptions.VaultError, OSError, LookupError, TypeError) as error:
            # Only the kind of error is told: its text can quote the token or the reply.
            place = f"{self.mount}/{self.path} from HashiCorp Vault at {self.url}"
            raise ServiceError(f"cannot read {place}: {type(error).__name__}") from None
        finally:
            client.adapter.close()
        return as_secret(value, self.describe(name))


class VaultAccess(Block):
    """The secrets that citriage may offer to add, for each repository."""

    _block_type_name = "citriage Vault Access"

    allowed: dict[str, list[str]] = Field(examples=[{"octo/shop": ["API_TOKEN"]}])


def open_vault(repository: str) -> Allowance:
    """For `OWNER/REPO`. Nothing is allowed until a `VaultAccess` block is saved."""
    access = saved_block(VaultAccess)
    rows = access.allowed.items() if access else ()
    names = frozenset(
        name.upper() for key, names in rows if key.lower() == repository.lower() for name in names
    )
    return Allowance(saved_block(HashiCorpVault) or SecretBlocks(), names)


def block_name(name: str) -> str:
    return name.lower().replace("_", "-")


def as_secret(value: object, place: str) -> SecretStr | None:
    if value is not None and type(value) not in (str, int):
        raise ServiceError(f"{place} must hold text, not a {type(value).__name__}")
    return None if value in (None, "") else SecretStr(str(value))
