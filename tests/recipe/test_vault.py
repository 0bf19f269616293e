import logging
import os
import secrets
import socket
import subprocess
import time

import hvac
import pytest
from prefect.blocks.system import Secret

from citriage.blocks import vault
from citriage.errors import ServiceError
from citriage.vault import Allowance
from support.loopback import Loopback
from support.mishaps import FAULTS

VALUE = "the-value-itself"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real Vault in dev mode, which keeps all in memory."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address, token = f"127.0.0.1:{spare.getsockname()[1]}", secrets.token_hex()
    command = ["vault", "server", "-dev", "-dev-no-store-token", f"-dev-listen-address={address}"]
    home = str(tmp_path_factory.mktemp("vault"))
    env = {"PATH": os.environ["PATH"], "HOME": home, "VAULT_DEV_ROOT_TOKEN_ID": token}
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            fill(hvac.Client(f"http://{address}", token))
            yield {"url": f"http://{address}", "token": token}
        finally:
            process.kill()


def fill(client):
    stored = {"API_TOKEN": VALUE, "OTHER": VALUE, "EMPTY": "", "TABLE": {"a": VALUE}}
    for _ in range(600):
        try:
            return client.secrets.kv.v2.create_or_update_secret("citriage", stored)
        except (OSError, hvac.exceptions.VaultError):
            time.sleep(0.1)
    return pytest.fail("Vault did not start")


@pytest.mark.needs("vault")
def test_only_an_allowed_name_with_a_value_is_offered(server, caplog):
    caplog.set_level(logging.DEBUG)
    allowance = Allowance(vault.HashiCorpVault(**server), frozenset({"API_TOKEN", "EMPTY", "ABSENT"}))
    released = allowance.release("api_token")
    assert (allowance.refusal("API_TOKEN"), released.get_secret_value()) == (None, VALUE)
    assert "has not allowed OTHER" in allowance.refusal("OTHER")
    assert all("there is no value" in allowance.refusal(name) for name in ("EMPTY", "ABSENT"))
    with pytest.raises(ServiceError, match="has not allowed"):
        allowance.release("OTHER")
    shown = f"{released} {released!r} {allowance!r} {caplog.text}"
    assert VALUE not in shown and server["token"] not in shown


@pytest.mark.needs("vault")
def test_a_path_that_holds_nothing_has_no_value(server):
    assert vault.HashiCorpVault(**server, path="nothing").read("API_TOKEN") is None


@pytest.mark.needs("vault")
@pytest.mark.parametrize(
    ("token", "name", "message"),
    [("wrong-token", "API_TOKEN", "Forbidden"), (None, "TABLE", "must hold text")],
)
def test_a_fault_is_not_taken_for_an_absent_secret_and_shows_no_value(server, token, name, message):
    with pytest.raises(ServiceError, match=message) as raised:
        vault.HashiCorpVault(url=server["url"], token=token or server["token"]).read(name)
    assert VALUE not in str(raised.value) and "wrong-token" not in str(raised.value)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_vault_is_a_reason_in_the_hand_over(fault, monkeypatch):
    monkeypatch.setattr(vault, "TIMEOUT_SECONDS", 0.2)
    with Loopback() as faulty:
        faulty.answer = lambda _: FAULTS[fault]()
        allowance = Allowance(vault.HashiCorpVault(url=faulty.url, token="t"), frozenset({"API_TOKEN"}))
        assert allowance.refusal("API_TOKEN").startswith("cannot read secret/citriage from HashiCorp Vault")


def test_secret_blocks_are_the_default_and_are_opened_for_each_repository(prefect):
    Secret(value=VALUE).save("vault-test-token", overwrite=True)
    assert "has not allowed" in vault.open_vault("octo/shop").refusal("VAULT_TEST_TOKEN")
    vault.VaultAccess(allowed={"Octo/Shop": ["vault_test_token", "ABSENT"]}).save("citriage")
    try:
        ours, theirs = vault.open_vault("octo/shop"), vault.open_vault("octo/other")
    finally:
        vault.VaultAccess.delete("citriage")
    assert ours.release("VAULT_TEST_TOKEN").get_secret_value() == VALUE
    assert ours.refusal("ABSENT") == "there is no value in the Prefect Secret block absent"
    assert "has not allowed" in theirs.refusal("VAULT_TEST_TOKEN")
