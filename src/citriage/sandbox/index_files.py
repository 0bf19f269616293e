"""Reads each package manager's own settings, and keeps those that say where packages come from.

Every reader returns the text of the same file for the sandbox's home. Keys are allowed by name, so a
secret under a key that we do not know stays behind.
"""

import configparser
import netrc
import os
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from xml.etree.ElementTree import Element, tostring

import tomlkit
from defusedxml import ElementTree

from citriage.errors import InputError
from citriage.sandbox.grants import Grant

PIP_KEYS = (
    *("index-url", "extra-index-url", "no-index", "find-links", "constraint", "build-constraint"),
    *("cert", "trusted-host", "timeout", "default-timeout", "retries"),
)
UV_KEYS = (
    *("index", "index-url", "extra-index-url", "default-index", "no-index", "find-links", "index-strategy"),
    *("native-tls", "system-certs", "allow-insecure-host", "python-install-mirror"),
)
NPM_KEYS = (
    r"(@[\w.-]+:)?registry|omit-lockfile-registry-resolved|cafile|ca(\[\])?|strict-ssl|fetch-[a-z-]+"
    r"|audit|nodedir|disturl"
)
PROXY = re.compile(r"^ *(?:https?-)?proxy *= *[\"']?([^\s\"']*[.:][^\s\"']+)", re.MULTILINE)


def settings_files(grant: Grant) -> dict[str, str]:
    """By their path in the home folder."""
    made = {}
    for target, (keep, sources) in _sources().items():
        with _reading(sources) as texts:
            made[target] = keep(texts, grant)
    return {target: text for target, text in (made | {".netrc": _netrc(grant)}).items() if text}


def configured_proxy() -> str | None:
    """One that the operator named to pip, npm, cargo or Maven alone."""
    for target, (_, sources) in _sources().items():
        with _reading(sources) as texts:
            for text in reversed(texts):
                if (
                    proxy := _maven_proxy(text)
                    if target.endswith(".xml")
                    else next(iter(PROXY.findall(text)), None)
                ):
                    return proxy
    return None


@contextmanager
def _reading(sources: list[Path]) -> Iterator[list[str]]:
    present = [source for source in sources if os.access(source, os.R_OK) and source.is_file()]
    try:
        yield [source.read_text(encoding="utf-8-sig") for source in present]
    except (ValueError, SyntaxError, configparser.Error):
        # The parser's own message might quote a password.
        raise InputError(f"cannot read the settings in {' or '.join(map(str, present))}") from None


def _sources() -> Mapping[str, tuple[Callable[[list[str], Grant], str], list[Path]]]:
    """Later files override earlier ones."""
    home = Path.home()
    config = _named("XDG_CONFIG_HOME", home / ".config")
    pip = [
        Path("/etc/xdg/pip/pip.conf"),
        Path("/etc/pip.conf"),
        home / ".pip/pip.conf",
        config / "pip/pip.conf",
    ]
    pip += [home / "Library/Application Support/pip/pip.conf", _named("PIP_CONFIG_FILE", "/")]
    npm = [Path(prefix, "etc/npmrc") for prefix in ("/", "/usr", "/usr/local")]
    npm.append(_named("NPM_CONFIG_USERCONFIG", _named("npm_config_userconfig", home / ".npmrc")))
    cargo = _named("CARGO_HOME", home / ".cargo")
    return {
        ".config/pip/pip.conf": (_pip, [] if pip[-1] == Path(os.devnull) else pip),
        ".config/uv/uv.toml": (
            _uv,
            [Path("/etc/uv/uv.toml"), _named("UV_CONFIG_FILE", config / "uv/uv.toml")],
        ),
        ".npmrc": (_npm, npm),
        ".yarnrc.yml": (
            _lines(r"(npmRegistryServer|httpsCaFilePath|enableStrictSsl):"),
            [home / ".yarnrc.yml"],
        ),
        ".cargo/config.toml": (_cargo, [cargo / "config", cargo / "config.toml"]),
        ".config/go/env": (_lines(r"GO(PROXY|SUMDB|NOSUMDB|NOPROXY|PRIVATE|INSECURE)="), [config / "go/env"]),
        ".m2/settings.xml": (_maven, [Path("/etc/maven/settings.xml"), home / ".m2/settings.xml"]),
    }


def _named(variable: str, default: Path | str) -> Path:
    return Path(os.environ.get(variable) or default)


def _pip(texts: list[str], _: Grant) -> str:
    parser = configparser.RawConfigParser(strict=False)
    for text in texts:
        parser.read_string(text)
    sections = [parser[name] for name in ("global", "install") if name in parser]
    settings = {key.replace("_", "-"): value for section in sections for key, value in section.items()}
    lines = [f"{key} = {' '.join(value.split())}\n" for key, value in settings.items() if key in PIP_KEYS]
    return "".join(["[global]\n", *lines]) if lines else ""


def _uv(texts: list[str], _: Grant) -> str:
    settings = _merged(texts)
    pip = _only(settings.get("pip", {}), UV_KEYS)
    return tomlkit.dumps(_only(settings, UV_KEYS) | ({"pip": pip} if pip else {}))


def _npm(texts: list[str], grant: Grant) -> str:
    def is_kept(key: str) -> bool:
        return (
            grant.covers(urlsplit(key).hostname)
            if key.startswith("//")
            else bool(re.fullmatch(NPM_KEYS, key))
        )

    lines = [line.strip() for text in texts for line in text.splitlines()]
    return "".join(
        f"{os.path.expandvars(line)}\n" for line in lines if is_kept(line.partition("=")[0].strip())
    )


def _cargo(texts: list[str], _: Grant) -> str:
    settings = _merged(texts)
    registries = {
        name: _only(table, ("index", "protocol")) for name, table in settings.get("registries", {}).items()
    }
    http = _only(settings.get("http", {}), ("cainfo", "timeout", "check-revoke"))
    kept = {"source": settings.get("source"), "registries": registries, "http": http}
    return tomlkit.dumps({name: table for name, table in kept.items() if table})


def _maven(texts: list[str], grant: Grant) -> str:
    roots = [ElementTree.fromstring(text) for text in reversed(texts)]
    for element in (element for root in roots for element in root.iter()):
        element.tag = element.tag.rpartition("}")[2]

    def found(path: str) -> Iterator[Element]:
        return (element for root in roots for element in root.iterfind(path))

    granted = {
        site.findtext("id")
        for site in found(".//*[url]")
        if grant.covers(urlsplit(site.findtext("url", "")).hostname)
    }
    profile_parts = ("id", "activation", "repositories", "pluginRepositories")
    sections = {
        "mirrors": [mirror for mirror in found("mirrors/mirror") if mirror.findtext("blocked") != "true"],
        "servers": [server for server in found("servers/server") if server.findtext("id") in granted],
        "profiles": [
            _element("profile", [part for part in profile if part.tag in profile_parts])
            for profile in found("profiles/profile")
        ],
        "activeProfiles": list(found("activeProfiles/activeProfile")),
    }
    parts = [_element(name, children) for name, children in sections.items() if children] + list(
        found("offline")
    )[:1]
    return tostring(_element("settings", parts), encoding="unicode") if parts else ""


def _maven_proxy(text: str) -> str | None:
    for proxy in ElementTree.fromstring(text).iterfind("{*}proxies/{*}proxy"):
        user, secret, host, port = (
            proxy.findtext(f"{{*}}{part}", "") for part in ("username", "password", "host", "port")
        )
        if proxy.findtext("{*}active") != "false":
            return f"http://{f'{quote(user)}:{quote(secret)}@' if user else ''}{host}:{port or 8080}"
    return None


def _netrc(grant: Grant) -> str:
    file = _named("NETRC", Path.home() / ".netrc")
    try:
        logins = netrc.netrc(file).hosts if grant.hosts and file.is_file() else {}
    except netrc.NetrcParseError as error:
        raise InputError(f"cannot read line {error.lineno} of {file}") from error
    granted = {host: login for host, login in logins.items() if grant.covers(host)}
    return "".join(
        f"machine {host} login {user} password {secret}\n" for host, (user, _, secret) in granted.items()
    )


def _lines(start: str) -> Callable[[list[str], Grant], str]:
    return lambda texts, _: "".join(
        f"{line}\n" for text in texts for line in text.splitlines() if re.match(start, line)
    )


def _merged(texts: list[str]) -> dict[str, Any]:
    return {key: value for text in texts for key, value in tomllib.loads(text).items()}


def _only(table: Mapping[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key in keys}


def _element(tag: str, children: list[Element]) -> Element:
    element = Element(tag)
    element.extend(children)
    return element
