"""Takes secrets out of text. Redacting twice changes nothing more, and the line count is kept."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from citriage.logs.patterns import linear, matcher

MASK = b"[redacted]"

_NOT_A_VALUE = re.compile(
    rb"(?i)[$%{<\[(*]|(?:\.{0,2}|~)/[\w.-]+/|"
    rb"(?:true|false|none|null|nil|undefined|unset|missing|required|empty|read|write|string)\W*$"
)
_CODE = re.compile(rb"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]\w*)+[,;)]*$|[A-Z]+(?:_[A-Z]+)+[,;)]*$")


def _is_value(text: bytes) -> bool:
    """Not a placeholder, a path or an earlier mask."""
    return not _NOT_A_VALUE.match(text)


def _is_literal(text: bytes) -> bool:
    return _is_value(text) and not _CODE.match(text)


def _looks_random(text: bytes) -> bool:
    return _is_literal(text) and bool(re.search(rb"\d", text) and re.search(rb"[A-Za-z]", text))


def _is_mixed(text: bytes) -> bool:
    return text != text.lower() and text != text.upper()


def _is_credential(text: bytes) -> bool:
    return _looks_random(text) or (_is_literal(text) and _is_mixed(text[1:]))


class Secret(NamedTuple):
    pattern: str
    """Its one group is what gets masked."""
    applies: Callable[[bytes], bool] = bool


_TOKENS = (
    r"gh[pousr]_[A-Za-z0-9][\w.-]{18,}\w",  # an App's token holds a JWT, dots and all
    r"github_pat_\w{20,}",
    r"gl(?:pat|ptt|rt|dt|cbt|oas|ft|soat)-[\w.-]{18,}\w",
    r"sk-(?:ant|proj|svcacct|admin|or)-[\w-]{8,}",
    r"sk-[A-Za-z0-9]{32,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{10,}",
    r"whsec_[A-Za-z0-9+/]{16,}",
    r"x(?:ox[abeoprs]|app)-[A-Za-z0-9-]{10,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",
    r"AIza[\w-]{35}",
    r"(?:ya29\.|GOCSPX-)[\w.-]{20,}",
    r"(?:npm|hf|pnu|pnb)_[A-Za-z0-9]{30,}",
    r"pypi-Ag[\w-]{30,}",
    r"(?:rubygems|do[opr]_v1|shp(?:at|ca|pa|ss)|sq[apu])_[a-f0-9]{32,}",
    r"(?:dckr_pat|sntry[su]|lin_api|glsa|glc)_[\w=+/-]{20,}",
    r"hv[sbr]\.[\w-]{20,}",
    r"SG\.[\w-]{16,}\.[\w-]{16,}",
    r"AGE-SECRET-KEY-1[A-Z0-9]{40,}",
    r"eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*",
)
_KEY_NAME = r"(?:api|access|account|private|secret|signing|encryption|license)[_-]?key"
_NAME = rf"(?:secret|token|passw(?:or)?d|passphrase|credentials?|_auth|{_KEY_NAME})"
_KEY_EDGE = r"[A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----"
_STAMP = r"(?:(?:[^\t\n]*\t[^\t\n]*\t)?\d{4}-[\d-]+T[\d:.]+Z)?"

# A key's lines may each carry a runner's prefix, and its end may have been cut off.
_KEYS = (
    Secret(rf"-----BEGIN{_KEY_EDGE}((?s:.)*?)-----END{_KEY_EDGE}"),
    Secret(rf"-----BEGIN{_KEY_EDGE}((?:(?:\s|\\[nr])+{_STAMP}[ \t]*[A-Za-z0-9+/=]{{16,}})+)"),
)
SECRETS = (
    *_KEYS,
    Secret(rf"(?m)^{_STAMP}[ \t]*([A-Za-z0-9+/]{{64}}|[A-Za-z0-9+/]{{70}})\r?$", _is_mixed),
    # A colour code ends in `m`, and a URL escape in a digit or capital, so neither leaves a word boundary.
    Secret(rf"(?:\b|_|\[[\d;]*m|%[0-9A-F]{{2}}|\\[nt])({'|'.join(_TOKENS)})"),
    Secret(
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})"
    ),
    Secret(r"://[^\s/:@\"'<>]*:([^\s/\"'<>]+)@", lambda text: not text.startswith((b"${", b"***"))),
    Secret(r"://([\w-]{20,})(?::[^\s/@]*)?@", _looks_random),
    Secret(
        r"(?i)authorization[\"']?\]?[ \t]*[:=]>?[ \t]*b?[\"']?(?:basic|bearer|token|bot|negotiate)[ \t]+([^\s\"',]+)",
        _is_value,
    ),
    Secret(
        r"(?i)(?:authorization|x-api-key|x-[\w-]*token|private-token)[\"']?:[ \t]*[\"']?([^\s\"',]{12,})",
        _is_credential,
    ),
    Secret(r"(?i)\bbearer[ \t]+([\w.~+/=-]{12,})", _looks_random),
    Secret(r"(?i)\b(?:set-)?cookie:[ \t]*[\w.-]+=([^\r\n\"']{8,})", _is_value),
    Secret(
        r"(?i)[?&](?:sig|[\w-]*(?:signature|token|secret|password|credential)|(?:api_?)?key)=([^\s&\"'<>]{8,})",
        _is_value,
    ),
    Secret(
        r"(?i)--(?:[\w-]+-)?(?:password|token|secret|api-key)[= ][\"']?([^\s\"'-][^\s\"']{5,})", _looks_random
    ),
    Secret(
        r"(?:curl [^\n]*(?:-u|--user) +[\"']?[^\s:]+:|(?:login [^\n]*|sshpass )-p +[\"']?)([^\s\"']+)",
        _is_value,
    ),
    Secret(
        r"(?:SECRET|TOKEN|PASSW(?:OR)?D|PASSPHRASE|_PASS|_KEY|APIKEY)(?:_BASE)?=[\"']?([^\s\"'=][^\s\"']{3,})",
        _is_literal,
    ),
    Secret(
        r"(?m)(?:SECRET|TOKEN|PASSW(?:OR)?D|PASSPHRASE|_PASS|_KEY|APIKEY): ([^\s\"']{6,})\r?$", _is_literal
    ),
    Secret(
        r"(?i)(?:passw(?:or)?d|passphrase|secret|api[_-]?key)[\"']?[ \t]*(?::|=>?)[ \t]*[\"']([^\s\"']{6,})[\"']",
        _is_literal,
    ),
    Secret(r"[A-Z](?:_KEY|_TOKEN|_PASS|_PAT)[\"']: ?[\"']([^\s\"']{8,})[\"']", _is_literal),
    Secret(r"(?i)(?:passw(?:or)?d|;pwd)(?:=|: )([^\s\"';&,]{6,})", _looks_random),
    Secret(rf"(?i){_NAME}[\"']?[ \t]*(?::|=>?)[ \t]*[\"']?([\w.~+/=-]{{12,}}[(\[]?)", _looks_random),
)


def redact(text: str) -> str:
    return redact_bytes(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")


def redact_bytes(data: bytes) -> bytes:
    for index in sorted(_present()(data) or ()):
        data = _mask(data, SECRETS[index])
    return data


def redact_keys(data: bytes) -> bytes:
    """Only what spans lines, and so cannot be told once a few lines are picked out."""
    for secret in _KEYS if b"PRIVATE KEY" in data else ():
        data = _mask(data, secret)
    return data


@cache
def _present() -> Callable[[bytes], list[int] | None]:
    return matcher(secret.pattern for secret in SECRETS)


def _mask(data: bytes, secret: Secret) -> bytes:
    pieces, done = [], 0
    for match in linear(secret.pattern).finditer(data):
        start, end = match.span(1)
        if secret.applies(data[start:end]):
            pieces += [data[done:start], re.sub(rb"[^\r\n]+", MASK, data[start:end])]
            done = end
    return b"".join([*pieces, data[done:]])
