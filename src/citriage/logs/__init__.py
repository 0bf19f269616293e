"""Explains CI logs, with no model, repository or server."""

import re
from pathlib import Path

from citriage.logs.fingerprints import fingerprint
from citriage.logs.model import Diagnosis, Evidence, LogCause
from citriage.logs.redact import redact

__all__ = ["Diagnosis", "Evidence", "LogCause", "diagnose", "diagnose_text"]


def diagnose(path: str | Path, passing: str | Path | None = None) -> Diagnosis:
    return diagnose_text(Path(path).read_text(errors="replace"))


def diagnose_text(text: str, passing: str | None = None) -> Diagnosis:
    lines = redact(text).split("\n")
    found = [Evidence(n, t) for n, t in enumerate(lines, 1) if re.search(r"(?i)error|fail|assert", t)][:10]
    if not found:
        return Diagnosis(failed=False, category="unknown", confidence=0, reasoning="No failure.", fingerprint="")
    facts, category = {}, "bug"
    if match := re.search(r"KeyError: '([A-Z_]+)'", text):
        facts, category = {"variable": match[1]}, "env"
    elif match := re.search(r"No module named '(\w+)", text):
        facts, category = {"module": match[1]}, "dependency"
    shared = dict(
        category=category,
        confidence=0.7,
        reasoning=found[0].text,
        fingerprint=fingerprint(found[0].text),
        evidence=tuple(found),
        excerpt="\n".join(lines)[-8000:],
    )
    return Diagnosis(failed=True, causes=(LogCause(facts=facts, **shared),), **shared)
