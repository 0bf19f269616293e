"""Finds the secrets that a change adds. Redaction masks whatever may be one; this reports what is likely to be."""

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

from citriage.gate import paths
from citriage.logs.patterns import linear
from citriage.logs.redact import MASK, SECRETS, redact_bytes
from citriage.review.model import Finding, Severity

NAME = "secret scan"

_KEY_BODY = re.compile(rb"[A-Za-z0-9+/]{16,}")
_BASE64_LINE = re.compile(rb"[A-Za-z0-9+/]{64,70}")
_BLANKED = re.compile(rb"(?i)x{8}|0{16}")
_PLACEHOLDER = re.compile(
    rb"(?i)(?<![a-z])(example|sample|dummy|fake|test|changeme|change[-_]me|placeholder|your|todo)(?![a-z])|[{}<>]"
)
_QUOTED = re.compile(rb"[\"'`]")


@dataclass(frozen=True)
class Leak:
    path: str
    line: int
    what: str
    severity: Severity
    value: str = field(repr=False)

    def as_finding(self) -> Finding:
        description = (
            f"Adds {self.what}. Take it out of the code and its history, and replace it with a new one."
        )
        return Finding(
            file=self.path, line=self.line, severity=self.severity, description=description, reviewers=(NAME,)
        )


def find_leaks(path: str, content: bytes, added: Collection[int]) -> list[Leak]:
    """The worst one of each added line."""
    if redact_bytes(content) == content:
        return []
    ends = [found.start() for found in re.finditer(rb"\n", content)]
    leaks: dict[int, Leak] = {}
    for start, end in _spans(content):
        first, last = (bisect_left(ends, offset) + 1 for offset in (start, end - 1))
        line = next((line for line in range(first, last + 1) if line in added), None)
        lead = content[max(ends[first - 2] if first > 1 else 0, start - 200) : start]
        kind = line and _kind(path, lead, content[start:end])
        if line and kind and (line not in leaks or kind[1] == "critical"):
            leaks[line] = Leak(path, line, *kind, content[start:end].decode(errors="replace"))
    return sorted(leaks.values(), key=lambda leak: leak.line)


def masker(leaks: Iterable[Leak]) -> Callable[[bytes], bytes]:
    """Masks the values that only their surroundings give away, wherever else they stand."""
    values = sorted({leak.value for leak in leaks if leak.severity == "major"}, key=len, reverse=True)
    if not values:
        return bytes
    return partial(linear("|".join(map(re.escape, values))).sub, MASK)


def _spans(content: bytes) -> Iterator[tuple[int, int]]:
    for secret in SECRETS:
        spans = (match.span(1) for match in linear(secret.pattern).finditer(content))
        yield from ((start, end) for start, end in spans if secret.applies(content[start:end]))


def _kind(path: str, lead: bytes, value: bytes) -> tuple[str, Severity] | None:
    """`lead` is what stands before the value on its line."""
    if b"PRIVATE KEY" in lead[-30:]:
        return ("a private key", "critical") if _KEY_BODY.search(value) else None
    if _BLANKED.search(value) or (_BASE64_LINE.fullmatch(value) and not lead.strip()):
        return None  # a line of base64 is as often a certificate's or a picture's
    if redact_bytes(b"=" + value) != b"=" + value or lead.endswith((b"/services/", b"/webhooks/")):
        return "an access token, by its issuer's own format", "critical"
    if _is_made_up(path, value) or (paths.is_source(path) and not _is_text(path, lead)):
        return None
    return "what looks like a password or a key", "major"


def _is_made_up(path: str, value: bytes) -> bool:
    is_varied = len(value) >= 8 and re.search(rb"\d", value) and re.search(rb"[A-Za-z]", value)
    return not is_varied or bool(_PLACEHOLDER.search(value)) or paths.is_test(path) or paths.is_lock(path)


def _is_text(path: str, lead: bytes) -> bool:
    """In code, a value outside quotes is a name."""
    return path.endswith(".sh") or len(_QUOTED.findall(lead)) % 2 == 1
