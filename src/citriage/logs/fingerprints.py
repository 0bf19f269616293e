"""A key for an error that stays the same from run to run and from machine to machine."""

import hashlib
import re

LONGEST = 2_000  # characters that count; the start of a message says what it is

# In order: what varies between two runs of one failure, and what stands in for it.
VARYING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?:\x1b|\^\[)\[[0-9;?]*[A-Za-z]|##\[\w+\]", ""),
        (r"\d{4}-\d\d-\d\d[T ][\d:.,]+(?:Z|[+-]\d\d:?\d\d)?", ""),
        (r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? +(?:\d+ )?[A-Z][a-z]{2}\b", ""),
        (r"(?i)\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b0x[0-9a-f]+", "0"),
        (r"\b(https?://[^/\s]+)[^\s'\")]*", r"\1"),
        (r"\blocalhost\b|\[?::1\]?(?=:\d)|\b\d+(?:\.\d+){3}\b", "host"),
        (r"(?:file://)?(?:\b[A-Z]:)?(?<![\w.@~+-])(?:[\w.@~+-]*+[/\\]++(?=[\w.@~+-]))++", ""),
        (r"\b(?:tmp|temp)[-_.]?\w{6,}", "tmp"),
        (r"(?i)\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\b(?=(?:[a-z]*\d+[a-z]){2})[a-z0-9]{12,}\b", "0"),
        (r"\b(?:\d+h ?)?(?:\d+m ?)?\d+(?:\.\d+)? ?(?:[nµum]?s|secs?|seconds?|min|minutes?)\b", "0"),
        # Digits that end a capital name, as in TS2322 or E501, are a rule's code and stay.
        (r"(?<![A-Z\d])\d+(?:[.:,]\d+)*", "0"),
        (r"\s+", " "),
    )
]


def fingerprint(text: str) -> str:
    """Of an error message, with its times, folders, ids, addresses and numbers taken out."""
    return digest(template(text))


def combined(fingerprints: list[str]) -> str:
    """Of several causes, in any order."""
    return fingerprints[0] if len(fingerprints) == 1 else digest(" ".join(sorted(fingerprints)))


def digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()[:16]


def template(text: str) -> str:
    text = text[:LONGEST]
    for pattern, replacement in VARYING:
        text = pattern.sub(replacement, text)
    return text.strip()
