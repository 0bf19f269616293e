"""Tells a failure that a patch caused from one that it only uncovered, in a check that is red either way."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from citriage.checks.model import CaseResult, CheckResult, CheckRun
from citriage.gate.comparison import Shortfall, Subject, failures, passed
from citriage.gate.edits import Edit
from citriage.logs.fingerprints import template

_PATH = r"(?<![\w./@-])[\w./@-]{1,300}\.[a-z]{1,4}"
_PLACE = re.compile(rf'(?P<path>{_PATH})(?::\[?|\(|", line )(?P<line>\d{{1,7}})')
_UNDER_A_HEADING = re.compile(r" +(?P<line>\d{1,7}):\d+ +error ")  # as ESLint lists them
_UNKNOWN_OR_UNUSED = re.compile(
    r"""(?:name|named|attribute|member|find(?:\ \w+)?|import:)\ ['"`]([\w.]+)
    |undefined:\ ([\w.]+)
    |(?<![\w.])([\w.]+)['"`]?\ (?:is\ not\ (?:defined|a\ function)|imported\ (?:but|and)|is\ defined\ but)""",
    re.VERBOSE | re.IGNORECASE,
)
_ERROR = re.compile(r"\b[A-Z]\w{0,60}(?:Error|Exception)\b")
_WORD = re.compile(r"\w+")


class _Complaint(NamedTuple):
    path: str
    line: int
    text: str
    """With no numbers, so that it stays the same when lines move."""


def side_effects(before: CheckRun, after: CheckRun, edits: Sequence[Edit]) -> Iterator[Shortfall]:
    """New errors that lie on a line of the patch, miss a name that it changed, or only add to the old ones."""
    patch = _Patch(edits)
    for new in after.red:
        old = before.result(new.name)
        for subject in failures(new):
            if _is_caused(subject, old, new, patch):
                yield Shortfall(subject, "fails because of the patch")


def spared_by(control: CheckRun, before: CheckRun, after: CheckRun) -> Iterator[Subject]:
    """New failures that another patch for the same cause, whose run is `control`, does not have."""
    for new in after.red:
        old, other = before.result(new.name), control.result(new.name)
        for subject in failures(new):
            if other and passed(subject, other) and not (old and _fails_alike(subject, old, new)):
                yield subject


class _Patch:
    def __init__(self, edits: Sequence[Edit]) -> None:
        self._lines = {edit.path: _lines(edit.new) for edit in edits}
        self._written: dict[str, Counter[str]] = {}
        self._names: set[str] = set()
        for edit in edits:
            old, new = Counter(_lines(edit.old)), Counter(self._lines[edit.path])
            self._written[edit.path] = new - old
            self._names |= {*_WORD.findall(" ".join(new - old))} ^ {*_WORD.findall(" ".join(old - new))}

    def wrote(self, path: str, text: str) -> bool:
        return text in self._written.get(path, ())

    def wrote_line(self, shown: str, number: int) -> bool:
        """A tool shows a path from its own folder, or from the machine's root."""
        shown = f"/{shown.removeprefix('./')}"
        return any(
            (f"/{path}".endswith(shown) or shown.endswith(f"/{path}"))
            and any(self.wrote(path, text) for text in lines[number - 1 : number])
            for path, lines in self._lines.items()
        )

    def changed_a_name_in(self, error: str) -> bool:
        names = ("".join(found) for found in _UNKNOWN_OR_UNUSED.findall(error))
        return any(name.rpartition(".")[2] in self._names for name in names)


def _is_caused(subject: Subject, old: CheckResult | None, new: CheckResult, patch: _Patch) -> bool:
    if old and _fails_alike(subject, old, new):
        return False
    case, was = _case(subject, new), old and _case(subject, old)
    if case:
        path, _, line = case.origin.partition(": ")
        known = was.message if was else ""
        errors = "\n".join(each for each in case.message.split("\n") if each not in known)
        if patch.wrote(path, line) or patch.changed_a_name_in(errors):
            return True
        if not case.group:
            return False
    earlier, later = _complaints(_text(subject, old) if old else ""), _complaints(_text(subject, new))
    if case and case.origin.partition(": ")[0].endswith(".py"):
        later = later[-1:]  # the outer frames of a traceback only lead to the error
    return _adds_a_complaint(earlier, later, patch)


def _adds_a_complaint(earlier: Sequence[_Complaint], later: Sequence[_Complaint], patch: _Patch) -> bool:
    old, new = _count(earlier), _count(later)
    added = new - old
    if added and old and not old - new:
        return True  # nothing was mended here, so nothing was uncovered
    return any(
        patch.wrote_line(each.path, each.line) or patch.changed_a_name_in(each.text)
        for each in later
        if each.text in added
    )


def _fails_alike(subject: Subject, old: CheckResult, new: CheckResult) -> bool:
    """Or with only some of the errors that it had."""
    if passed(subject, old) is not False:
        return False
    was, now = _case(subject, old), _case(subject, new)
    if was and now and (was.origin != now.origin or not now.group):
        return was.origin == now.origin and {*_ERROR.findall(now.message)} <= {*_ERROR.findall(was.message)}
    earlier, later = _text(subject, old), _text(subject, new)
    if complaints := _complaints(later):
        return _count(complaints) <= _count(_complaints(earlier))
    return {*map(template, later.split("\n"))} <= {*map(template, earlier.split("\n"))}


def _count(complaints: Sequence[_Complaint]) -> Counter[str]:
    return Counter(each.text for each in complaints)


def _case(subject: Subject, result: CheckResult) -> CaseResult | None:
    return (result.tests or {}).get(subject.test or "")


def _text(subject: Subject, result: CheckResult) -> str:
    case = _case(subject, result)
    return case.message if case else "" if subject.test else result.output


def _complaints(output: str) -> list[_Complaint]:
    found, heading, previous = [], "", ""
    for line in output.split("\n"):
        # Ruff and rustc put the error on the line above its place.
        text = f"{previous} {line.strip()}" if line.lstrip().startswith("-->") else line
        if re.fullmatch(_PATH, line):
            heading = line
        elif "warning" not in text.lower() and (place := _PLACE.search(line) or _UNDER_A_HEADING.match(line)):
            path = place.groupdict().get("path", heading)
            found.append(_Complaint(path, int(place["line"]), template(text)))
        previous = line
    return found


def _lines(content: bytes) -> list[str]:
    """As a failure's origin quotes them."""
    return [line.strip()[:200] for line in content.decode("utf-8-sig", "replace").split("\n")]
