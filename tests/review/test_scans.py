import pytest

from citriage.review import scans
from citriage.review.secrets import find_leaks
from citriage.review.splitting import split
from support.reviews import TOKEN, hearing_of, report_of
from support.shop import FILES, shop

BODY = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC" * 2
KEY = f"-----BEGIN PRIVATE KEY-----\n{BODY}\n-----END PRIVATE KEY-----"


@pytest.mark.parametrize(
    ("path", "text", "severity"),
    [
        ("app.py", f'CLIENT = "{TOKEN}"', "critical"),
        ("tests/test_app.py", f'token = "{TOKEN}"', "critical"),
        ("app.js", f"const id = 'AKIA{'Q7ZX' * 4}';", "critical"),
        ("deploy.pem", KEY, "critical"),
        ("app.py", 'password = "v8Kq2mZr7w"', "major"),
        ("app.py", 'URL = "postgres://app:v8Kq2mZr7w@db.example/shop"', "major"),
        (".env", "DB_PASSWORD=v8Kq2mZr7w", "major"),
        ("app.py", 'password = os.environ["PASSWORD"]', None),
        ("app.py", "token = sha256_of_request", None),
        ("app.py", 'connect(SECRET_KEY=secret_key, RESET_PASSWORD="reset_password")', None),
        ("app.py", 'EDGES = "-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----"', None),
        ("ci.yml", "URL: postgres://postgres:postgres@localhost/test", None),
        ("ci.yml", "API_TOKEN: ${{ secrets.API_TOKEN }}", None),
        ("README.md", f"export API_KEY=your-key-here-123 GH=ghp_{'x' * 36}", None),
        ("tests/test_app.py", 'password = "v8Kq2mZr7w"', None),
        ("site.crt", KEY.replace("PRIVATE KEY", "CERTIFICATE"), None),
    ],
)
def test_what_counts_as_a_secret(path, text, severity):
    for ending in ("\n", "\r\n"):
        content = f"first\n{text}\n".replace("\n", ending).encode()
        found = [(leak.line, leak.severity) for leak in find_leaks(path, content, range(1, 9))]
        assert found == ([(2, severity)] if severity else [])


def test_only_added_secrets_are_reported_and_none_is_repeated(tmp_path):
    old = f'OLD = "{TOKEN[:-1]}x"\n'
    repo = shop(tmp_path, {"src/keys.py": old})
    repo.commit(
        "Keys", {"src/keys.py": f'{old}password = "v8Kq2mZr7w"\nprint("v8Kq2mZr7w")\nNEW = "{TOKEN}"\n'}
    )
    hearing = hearing_of(repo)
    report = report_of(hearing, scans.scan_secrets(hearing))
    assert [(each.line, each.severity) for each in report.findings] == [(4, "critical"), (2, "major")]
    assert report.verdict == "fix first"
    for shown in (
        report.model_dump_json(),
        *split(hearing),
        hearing.safe("B105 'v8Kq2mZr7w'"),
        repr(hearing.leaks),
    ):
        assert "v8Kq2mZr7w" not in shown
        assert TOKEN[:20] not in shown


TESTS = FILES["tests/test_prices.py"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"tests/test_prices.py": TESTS.replace("double(4) == 8", "True")},
            [("tests/test_prices.py:4", "major")],
        ),
        (
            {"tests/test_prices.py": TESTS.partition("def test_half")[0]},
            [("tests/test_prices.py:6 (removed)", "major")],
        ),
        ({"tests/test_prices.py": None, "tests/test_moved.py": TESTS}, []),
        ({"src/main.py": "import sys\n\ndef main():\n    sys.exit(1)  # noqa\n"}, []),
    ],
)
def test_weakened_tests_are_found_and_ordinary_changes_are_not(tmp_path, files, expected):
    repo = shop(tmp_path)
    repo.commit("Change", files)
    assert [(each.place, each.severity) for each in scans.scan_tests(hearing_of(repo)).findings] == expected


def test_a_large_change_is_split_with_each_line_once(tmp_path):
    repo = shop(tmp_path)
    big = "".join(f"value_{number} = {number}\n" for number in range(300))
    repo.commit("Grow", {"src/big.py": big, "src/small.py": "small = 1\n", "uv.lock": "locked\n"})
    parts = split(hearing_of(repo), 2_000)
    rows = [row for part in parts for row in part.split("\n") if row.startswith("+")]
    assert rows == [*(f"+{n + 1}\tvalue_{n} = {n}" for n in range(300)), "+1\tsmall = 1"]
    assert len(parts) == 4
    assert all(len(part) <= 2_000 and part.startswith("=== src/") for part in parts)
