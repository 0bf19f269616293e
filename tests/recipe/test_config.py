import pytest
from hypothesis import given
from hypothesis import strategies as st

from citriage.config import MAX_BYTES, Config, load_config, parse_config
from citriage.errors import InputError
from support.workflows import CI, commands, mirror, recipe_in, script

FULL = b"""setup = ["npm ci"]

[checks]
test = "npm test"
lint = "npm run lint"

[policy]
writable = ["src/"]
protected = []
max_files = 5
"""


@pytest.mark.parametrize("content", [FULL, b"\xef\xbb\xbf" + FULL, FULL.replace(b"\n", b"\r\n\r\n")])
def test_reads_every_key_however_the_file_was_saved(content):
    config = parse_config(content)
    checks = {"test": "npm test", "lint": "npm run lint"}
    assert config == Config(setup=["npm ci"], checks=checks, writable=["src/"], protected=[], max_files=5)
    assert list(config.checks) == ["test", "lint"]


def test_no_file_gives_nothing(tmp_path):
    assert load_config(*mirror(tmp_path, {"a.txt": "a"})) == Config()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"setup = [", "not valid TOML"),
        (b'setup = "npm ci"', "'setup' must be a list of commands"),
        (b'setup = [""]', "'setup' must be a list of commands"),
        (b'[check]\ntest = "x"', "unknown key 'check'; did you mean 'checks'?"),
        (b'[Checks]\ntest = "x"', "did you mean 'checks'?"),
        (b"[checks]", "'checks' must be a table"),
        (b"[checks]\ntest = 3", "'checks.test' must be a command"),
        (b'[checks]\ntest = "x"\nsetup = ["y"]', "setup belongs at the top of the file"),
        (b'[checks]\nset-up = "x"', "give that check another name"),
        ('[checks]\ntest = "npm\xa0test"'.encode(), "not 'npm\\xa0test'"),
        (b"max_files = 2", "max_files belongs under [policy]"),
        (b"[policy]\nmax_files = true", "must be a whole number above 0, not True"),
        (b"[policy]\nmax_files = 0", "must be a whole number above 0"),
        (b'[policy]\nprotected = "src/"', "must be a list of paths"),
        (b"[policy]\ncolour = 1", "the keys here are writable, protected, max_files"),
        (b'"a\\nb" = 1', "unknown key 'a\\nb'"),
        (FULL.decode().encode("utf-16"), "save it as UTF-8"),
        (b"a = " + b"[" * 20_000, "nested too deeply"),
        (b"#" * (MAX_BYTES + 1), "larger than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_one_clear_line(content, message):
    with pytest.raises(InputError) as raised:
        parse_config(content)
    assert message in str(raised.value)
    assert str(raised.value).startswith("citriage.toml") and "\n" not in str(raised.value)


@given(st.integers(0, len(FULL)), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_by_name(position, damage):
    try:
        assert isinstance(parse_config(FULL[:position] + damage + FULL[position + 2 :]), Config)
    except InputError as error:
        assert "citriage.toml" in str(error)


@pytest.mark.parametrize(
    ("config", "setup", "checks"),
    [
        ("[policy]\nmax_files = 1", ["pip install pytest"], ["pytest"]),
        ('setup = ["make deps"]', ["make deps"], ["pytest"]),
        ('[checks]\nunit = "pytest -x"', ["pip install pytest"], ["pytest -x"]),
        ('setup = []\n[checks]\na = "true"\nb = "true"', [], ["true", "true"]),
    ],
)
def test_the_half_that_the_file_leaves_out_is_inferred(tmp_path, config, setup, checks):
    recipe = recipe_in(tmp_path, {"citriage.toml": config, CI: script("pip install pytest\npytest")})
    assert (commands(recipe.setup), commands(recipe.checks)) == (setup, checks)
