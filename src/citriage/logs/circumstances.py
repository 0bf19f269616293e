"""What else a log shows about a failure. The same words mean different things in different circumstances."""

import re
from collections.abc import Callable
from datetime import datetime

from citriage.logs.failures import Failure
from citriage.logs.log import Log
from citriage.logs.patterns import as_text, linear

_LIBRARY = re.compile(rb"(?:(?:site|dist)-packages|node_modules|/gems|/pkg/mod)[/\\]((?:@[\w.-]+/)?[\w-]+)")
_RUNTIME = re.compile(rb"<frozen |node:|lib/python[\d.]+/(?!site-|dist-)|<anonymous>\)")
_EMPTY_SECRET = re.compile(
    rb"(?i)\s+([\w-]*(?:token|key|secret|pass(?:word|phrase)?|credentials?|user(?:name)?|url|uri|dsn|json|_id)):\s*$"
)
_BUMP = (
    r"(?m)^Secret source: Dependabot|checkout .*-B (?:dependabot|renovate)/"
    r"|^HEAD is now at \w+ (?:\w+\(deps[\w-]*\)|Bump \S+ from |Update dependency )"
)
_INSTANT = re.compile(rb"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:\.\d{1,6})?")
_ENVIRONMENT = re.compile(rb"environ|<frozen os>|\bos\.py|\bENV\b|\benv\b")
_CLOCK = re.compile(rb"(?i)\bnow\b|time\.time\(|currentTime")


def library(log: Log, failure: Failure) -> str | None:
    """The installed package in whose code the error was raised, if it was not the project's own."""
    above = range(failure.focus - 1, max(failure.span.start, failure.focus - 60) - 1, -1)
    below = range(failure.focus + 1, min(failure.span.stop, failure.focus + 12))
    # pytest names the place last; Python's own frames come before the error, and other languages' after it.
    places = [
        at for at in below if re.match(rb"at |from |# \S+:in |\S+\.py:\d+: \w+$", log.bare[at])
    ] or above
    for index in places:
        shape = log.shapes[index]
        if shape and shape.role == "frame" and not _RUNTIME.search(log.bare[index]):
            found = _LIBRARY.search(log.bare[index])
            return as_text(found[1]) if found else None
    return None


def empty_variable(log: Log, failure: Failure) -> str | None:
    """A secret or an address that the step's own header shows with no value."""
    header = log.lines[failure.step.step.start : failure.step.step.output]
    return next((as_text(found[1]) for line in header if (found := _EMPTY_SECRET.match(line))), None)


def installed(log: Log, failure: Failure) -> str | None:
    """A package that this job installed, and whose name the error gives as the owner of what is missing."""
    owner = re.search(r"(?:module|named|from) '(\w+)", failure.message)
    if not owner or not owner[1].isascii():
        return None
    name = owner[1].replace("_", "[_-]")
    return (
        owner[1]
        if linear(rf"(?im)^ *(?:Collecting {name}\b|Downloading {name}-\d|\+ {name}==[\d.]+$)").search(
            log.text
        )
        else None
    )


def traced(log: Log, failure: Failure) -> str | None:
    frames = (
        shape for shape in log.shapes[failure.span.start : failure.focus] if shape and shape.role == "frame"
    )
    return next((shape.id for shape in frames), None)


def reads_environment(log: Log, failure: Failure) -> str | None:
    lines = log.bare[max(failure.span.start, failure.focus - 15) : failure.focus + 3]
    return next((as_text(found[0]) for line in lines if (found := _ENVIRONMENT.search(line))), None)


def in_test(_: Log, failure: Failure) -> str | None:
    return failure.test.name if failure.test else None


def is_dependency_update(log: Log) -> bool:
    return bool(linear(_BUMP).search(log.text[: 1 << 18]))


def clocks_differ(log: Log, failure: Failure) -> bool:
    """Whether a test that reads the clock compared two instants less than a second apart."""
    said = b"\n".join(log.short(index) for index in failure.telling[:6])
    stamps = list(dict.fromkeys(_INSTANT.findall(said)))
    if len(stamps) != 2 or not any(_CLOCK.search(log.bare[index]) for index in failure.span):
        return False
    try:
        first, second = (datetime.fromisoformat(stamp.decode()) for stamp in stamps)
    except ValueError:
        return False
    return 0 < abs((first - second).total_seconds()) <= 1


CIRCUMSTANCES: dict[str, tuple[Callable[[Log, Failure], str | None], str | None]] = {
    "test": (in_test, None),
    "traced": (traced, None),
    "environment": (reads_environment, None),
    "library": (library, "package"),
    "installed": (installed, "package"),
    "empty-variable": (empty_variable, "variable"),
}
"""By the name that clues use: how to tell, and which fact the answer is."""
