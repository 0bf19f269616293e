"""JUnit XML, as Surefire, Gradle and bun write it. A report comes from code under test, so it is untrusted."""

import math
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from citriage.checks.model import CaseResult, Outcome


def parse_junit(content: str | bytes) -> Element | None:
    """None for a document that is cut short, is malformed or declares entities."""
    try:
        root: Element = ElementTree.fromstring(content, forbid_dtd=True)
    except (ParseError, ValueError, LookupError):
        return None
    return root


def junit_cases(root: Element) -> Iterator[tuple[Element, CaseResult]]:
    for element in root.iter("testcase"):
        problems = [child for child in element if child.tag in ("failure", "error")]
        passed: Outcome = "passed" if element.find("skipped") is None else "skipped"
        message = "\n".join(problem.text or problem.get("message", "") for problem in problems)
        outcome: Outcome = "failed" if problems else passed
        yield element, CaseResult(outcome=outcome, message=message, seconds=_seconds(element))


def _seconds(element: Element) -> float:
    try:
        seconds = float(element.get("time", "0").replace(",", ""))
    except ValueError:
        return 0
    return seconds if math.isfinite(seconds) else 0
