import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.logs import diagnose_text
from citriage.logs.redact import redact

# Put together here, so that no scanner takes this file for a leak.
BODY = "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
KEY_LINE = (BODY * 2)[:64]
BEGIN, END = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))

LEAKS = [
    f"using ghp_{BODY}",
    f"using ghs_12345_eyJhbGciOi.{BODY}-x_y.{BODY}",
    f"\x1b[1mgithub_pat_{BODY}\x1b[0m",
    f"key sk-ant-api03-{BODY}",
    f"slack xoxb-1234-{BODY}",
    f"//registry.example/:_authToken={BODY}",
    f"fatal: unable to access 'https://bot:{BODY}@git.example/shop'",
    f"postgres://shop:p@{BODY}@db.example/shop",
    f"https://{BODY}@git.example/shop",
    f"Authorization: Basic {BODY}==",
    f"{{'Authorization': 'Bearer {BODY}'}}",
    f"x-api-key: {BODY}",
    f"Cookie: session={BODY}",
    f"GET /blob?sv=1&sig={BODY}",
    f"AWS_SECRET_ACCESS_KEY={BODY}",
    f"  DB_PASSWORD: {BODY}",
    f"environ({{'SIGNING_KEY': '{BODY}', 'DEPLOY_KEY': '{BODY}'}})",
    f'{{"client_secret": "{BODY}"}}',
    f"curl -u bot:{BODY} https://api.example",
    f"deploy --token {BODY}",
    f"{BEGIN}\n{KEY_LINE}\n{BODY}\n{END}",
    f'"{BEGIN}\\n{BODY}\\n{END}\\n"',
    f"{BEGIN}\n2026-01-01T00:00:00.1Z {KEY_LINE}\n2026-01-01T00:00:00.1Z {BODY}",
]
HARMLESS = [
    "SyntaxError: Unexpected token: punc",
    "KeyError: 'GITHUB_TOKEN'",
    "  GITHUB_TOKEN: ***",
    "API_KEY=${{ secrets.API_KEY }}",
    "token = tokenizer.next_token2(stream)",
    "password=settings.DB_PASSWORD,",
    "HEAD is now at 3f786850e387550fdab836ed7e6dc881de23001b",
    "sha256 " + "9f86d081884c7d65" * 4,
    "git@git.example:shop/cart.git http://localhost:8080/a@b",
    "id-token: write",
    "tests/test_auth.py::test_token_expires_after_3600 FAILED",
]


@pytest.mark.parametrize("leak", LEAKS)
def test_a_secret_is_masked(leak):
    assert BODY[:12] not in redact(leak)
    assert "[redacted]" in redact(leak)


@pytest.mark.parametrize("line", HARMLESS)
def test_what_is_no_secret_stays(line):
    assert redact(line) == line


@given(st.lists(st.sampled_from([*LEAKS, *HARMLESS, "\n", "\r\n", " ", "\udc80"]) | st.text(max_size=5)))
def test_redacting_keeps_the_lines_and_twice_changes_nothing_more(pieces):
    text = " ".join(pieces)
    assert redact(redact(text)) == redact(text)
    assert redact(text).count("\n") == text.count("\n")


@pytest.mark.parametrize("padding", [0, 150, 460, 1180])
def test_no_field_of_a_diagnosis_holds_a_secret_or_half_of_one(padding):
    for leak in LEAKS:
        said = f"{'x' * padding} {leak} {'y' * 1500}"
        log = (
            f"##[group]Run deploy {said}\n##[endgroup]\nFAILED deploys {said}\nError: {said}\n##[error]Failed"
        )
        assert BODY[:8] not in repr(diagnose_text(log)), leak
