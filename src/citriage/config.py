"""Reads a repository's `citriage.toml`."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

from citriage.checks.model import SETUP
from citriage.errors import InputError
from citriage.frozen import Frozen
from citriage.toml_text import parse_toml
from citriage.workspace.repository import Repository

FILE = "citriage.toml"
MAX_BYTES = 100_000


class Config(Frozen):
    """Each field is None where the file does not give it."""

    setup: tuple[str, ...] | None = None
    checks: dict[str, str] | None = None
    writable: tuple[str, ...] | None = None
    protected: tuple[str, ...] | None = None
    max_files: int | None = None


def is_text(value: object) -> bool:
    # A no-break space, pasted from a web page, would join two words of a command.
    return isinstance(value, str) and bool(value.strip()) and not {"\0", "\xa0"} & {*value}


def is_texts(value: object) -> bool:
    return isinstance(value, list) and all(map(is_text, value))


Rule = tuple[Callable[[Any], bool], str]
COMMAND: Rule = is_text, 'a command, such as "pytest"'
PATHS: Rule = is_texts, 'a list of paths, such as ["src/"]'
TOP: dict[str, Rule] = {
    "setup": (is_texts, 'a list of commands, such as ["npm ci"]'),
    "checks": (lambda value: isinstance(value, dict) and bool(value), 'a table of name = "command"'),
    "policy": (lambda value: isinstance(value, dict), "a table"),
}
POLICY: dict[str, Rule] = {
    "writable": PATHS,
    "protected": PATHS,
    "max_files": (lambda value: type(value) is int and value > 0, "a whole number above 0"),
}
PLACES = dict.fromkeys(TOP, "at the top of the file") | dict.fromkeys(POLICY, "under [policy]")


def load_config(repository: Repository, commit: str) -> Config:
    content = repository.read(commit, FILE)
    return Config() if content is None else parse_config(content)


def parse_config(content: bytes) -> Config:
    top = read_toml(content)
    enforce(TOP, top, "")
    policy, checks = top.get("policy", {}), top.get("checks", {})
    enforce(POLICY, policy, "policy.")
    # A key typed below [checks] lands in that table; only a string there can be meant as a check.
    named = [name for name, value in checks.items() if name not in PLACES or isinstance(value, str)]
    enforce(dict.fromkeys(named, COMMAND), checks, "checks.")
    if SETUP in checks:
        raise InputError(f"{FILE}: reports use the name {SETUP!r} for `setup`; give that check another name")
    return Config(setup=top.get("setup"), checks=checks or None, **policy)


def read_toml(content: bytes) -> dict[str, Any]:
    if len(content) > MAX_BYTES:
        raise InputError(f"{FILE} is larger than {MAX_BYTES:,} bytes")
    try:
        return parse_toml(content.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"{FILE} is not UTF-8 (byte {error.start}); save it as UTF-8") from error
    except RecursionError as error:
        raise InputError(f"{FILE} is nested too deeply") from error
    except ValueError as error:
        raise InputError(f"{FILE} is not valid TOML: {error}") from error


def enforce(rules: Mapping[str, Rule], table: Mapping[str, object], prefix: str) -> None:
    for key, value in table.items():
        if key not in rules:
            raise InputError(f"{FILE}: unknown key {prefix + key!r}; {advice(key, rules)}")
        holds, expected = rules[key]
        if not holds(value):
            raise InputError(f"{FILE}: {prefix + key!r} must be {expected}, not {value!r:.60}")


def advice(key: str, rules: Mapping[str, Rule]) -> str:
    if key in PLACES:
        return f"{key} belongs {PLACES[key]}"
    if close := get_close_matches(key.lower(), rules, n=1):
        return f"did you mean {close[0]!r}?"
    return f"the keys here are {', '.join(rules)}"
