"""A review as SARIF 2.1.0, for code scanning and editors."""

import re
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from citriage.review.model import Finding, ReviewReport

LEVELS = {"critical": "error", "major": "error", "minor": "warning"}


def as_sarif(report: ReviewReport) -> dict[str, Any]:
    reviewers = dict.fromkeys(finding.reviewers[0] for finding in report.findings)
    rules = [{"id": _rule(name), "shortDescription": _message(f"Found by the {name}")} for name in reviewers]
    absences = [
        {"level": "error" if each.state == "failed" else "note", "message": _message(text)}
        for each in report.reviewers
        if each.state != "ran" and (text := f"{each.name}: {each.state}: {each.detail}")
    ]
    run = {
        "tool": {"driver": {"name": "citriage", "version": version("citriage"), "rules": rules}},
        "invocations": [{"executionSuccessful": not report.failures, "toolExecutionNotifications": absences}],
        "results": [_result(finding) for finding in report.findings],
        "properties": {"verdict": report.verdict},
    }
    return {"version": "2.1.0", "runs": [run]}


def _result(finding: Finding) -> dict[str, Any]:
    # Removed code has no line in the file as it now is.
    line, lead = (1, f"At the former line {finding.line}: ") if finding.removed else (finding.line, "")
    place = {"artifactLocation": {"uri": quote(finding.file)}, "region": {"startLine": line}}
    return {
        "ruleId": _rule(finding.reviewers[0]),
        "level": LEVELS[finding.severity],
        "message": _message(lead + finding.description),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"citriage/v1": finding.fingerprint},
        "properties": {"severity": finding.severity, "proven": finding.proven},
    }


def _rule(reviewer: str) -> str:
    return re.sub(r"\W+", "-", reviewer)


def _message(text: str) -> dict[str, str]:
    """In SARIF, `[text](target)` is a link and `{0}` a placeholder."""
    return {"text": re.sub(r"[{}]", r"\g<0>\g<0>", re.sub(r"[\\\[\]]", r"\\\g<0>", text))}
