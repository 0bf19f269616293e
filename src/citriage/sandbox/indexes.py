"""The operator's package indexes, proxy and certificates, as a sandbox may see them."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment

from citriage.sandbox.egress import Egress, Endpoint
from citriage.sandbox.grants import Grant
from citriage.sandbox.index_files import PIP_KEYS, UV_KEYS, configured_proxy, settings_files

VARIABLES = re.compile(
    "|".join(
        [
            *(f"PIP_{key.replace('-', '_')}" for key in PIP_KEYS),
            *(f"UV_{key.replace('-', '_')}" for key in UV_KEYS),
            "UV_(CONSTRAINT|BUILD_CONSTRAINT|HTTP_TIMEOUT|INSECURE_HOST|EXCLUDE_NEWER)",
            r"POETRY_(REPOSITORIES_\w+_URL|CERTIFICATES_\w+(?<!CLIENT)_CERT)",
            "npm_config_(registry|cafile|strict_ssl|audit|fetch_[a-z_]+)",
            "(YARN|COREPACK_NPM|BUN_CONFIG)_REGISTRY|YARN_NPM_REGISTRY_SERVER",
            r"CARGO_(REGISTRIES_\w+_(INDEX|PROTOCOL)|HTTP_CAINFO)|RUSTUP_(DIST_SERVER|UPDATE_ROOT|AUTO_INSTALL)",
            "GO(PROXY|SUMDB|NOSUMDB|NOPROXY|PRIVATE|INSECURE)",
            "SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|GIT_SSL_CAINFO",
        ]
    ),
    re.IGNORECASE,
)
WEB_ADDRESS = re.compile(r"https?://[^\s\"'<>,|]+")
LOGIN = re.compile(r"(?<=://)([^\s/]*)@([^\s/:\"'<]+)")
LOCAL_PATH = re.compile(r"(?:file://|(?<![^\s=\"'>]))(/[^/\s\"'<>,][^\s\"'<>,]*)")
SECRET = re.compile(
    r"(?:_auth\w*\s*=\s*|_password\s*=\s*| password |<password>|://[^\s/:@]*:(?=[^\s/]*@))([^\s<@]+)"
)


@dataclass(frozen=True)
class IndexSettings:
    variables: Mapping[str, str] = field(repr=False)
    files: Mapping[str, str] = field(repr=False)
    """By their path in the home folder."""
    grant: Grant

    @classmethod
    def read(cls, grant: Grant) -> "IndexSettings":
        """With no credential but those that the grant names."""
        ambient = {
            name: _scrubbed(value, grant) for name, value in os.environ.items() if VARIABLES.fullmatch(name)
        }
        granted = {name: os.environ[name] for name in grant.variables if name in os.environ}
        files = {path: _scrubbed(text, grant) for path, text in settings_files(grant).items()}
        return cls(ambient | granted, files, grant)

    def addresses(self) -> list[str]:
        return list(dict.fromkeys(url for text in self._texts() for url in WEB_ADDRESS.findall(text)))

    def egress(self) -> Egress:
        urls = [*self.addresses(), *(f"https://{host}" for host in self.grant.hosts)]
        return Egress(frozenset(endpoint for url in urls for endpoint in _endpoint(url)), _proxies())

    def local_paths(self) -> list[Path]:
        """Folders of packages, constraint files and certificates."""
        paths = [Path(unquote(path)) for text in self._texts() for path in LOCAL_PATH.findall(text)]
        # The pages of an index on disk link to files that lie beside it.
        return [path.parent if path.name == "simple" else path for path in paths if os.access(path, os.R_OK)]

    def secrets(self) -> list[str]:
        granted = [self.variables[name] for name in self.grant.variables if name in self.variables]
        return [secret for secret in (*granted, *SECRET.findall("\n".join(self._texts()))) if len(secret) > 3]

    def _texts(self) -> list[str]:
        return [*self.variables.values(), *self.files.values()]


def index_addresses() -> list[str]:
    """The URLs of the operator's own indexes, which have no place in a lock file."""
    return IndexSettings.read(Grant()).addresses()


def _proxies() -> dict[str, str]:
    ambient = getproxies_environment()  # every `*_proxy`, so `pip` and `npm_config_https` too
    other = next(
        (ambient[name] for name in ("all", "pip", "npm_config_https", "npm_config") if name in ambient), None
    )
    fallback = other or configured_proxy()
    wanted = (
        dict.fromkeys(("http", "https"), fallback) if fallback and not fallback.startswith("socks") else {}
    )
    return wanted | {scheme: ambient[scheme] for scheme in ("http", "https", "no") if scheme in ambient}


def _scrubbed(text: str, grant: Grant) -> str:
    return LOGIN.sub(lambda login: login[0] if grant.covers(login[2]) else login[2], text)


def _endpoint(url: str) -> Iterator[Endpoint]:
    try:
        parts = urlsplit(url)
        yield parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError:  # no client could use it either
        return
