"""What else a log shows about a failure. The same words mean different things in different circumstances."""

import re
from collections.abc import Callable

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
_INSTANT = re.compile(
    rb"(?P<hour>\d\d):(?P<minute>\d\d):(?P<second>\d\d(?:\.\d+)?)|\b(?P<epoch>[12]\d{9}(?:\d{3})?)\b"
)
_TRAILING_FRAME = re.compile(rb"at |from |# \S+:in |\S+\.py:\d+: \w+$")
_DOWNLOADED = re.compile(rb"\n(?:Collecting | \+ (?=\S+==\S+\n))([\w.-]+)")  # by pip, or by uv
_LOADING = re.compile(rb"<(?:module|class|top|anonymous> \()")
_CLOCK = re.compile(rb"(?i)\b(?:utc)?now\b|new Date\(\)|time\.time\(|currentTime")


def library(log: Log, failure: Failure) -> str | None:
    """The installed package in whose code the error was raised, if it was not the project's own."""
    found = _LIBRARY.search(_innermost_frame(log, failure))
    return as_text(found[1]) if found else None


def library_source(log: Log, failure: Failure) -> str | None:
    """The same, where the package failed as it was loaded, before the project could misuse it."""
    if "SyntaxError" in failure.message:  # Node and Python name the file above its line and a caret
        above = log.bare.of(range(failure.focus - 1, failure.focus - 6, -1))
        found = next(
            filter(None, (_LIBRARY.search(line) for line in above if not line.startswith(b"at "))), None
        )
        return as_text(found[1]) if found else None
    return library(log, failure) if _LOADING.search(_innermost_frame(log, failure)) else None


def _innermost_frame(log: Log, failure: Failure) -> bytes:
    above = range(failure.focus - 1, max(failure.span.start, failure.focus - 60) - 1, -1)
    below = range(failure.focus + 1, min(failure.span.stop, failure.focus + 12))
    # pytest names the place last; Python's own frames come before the error, and other languages' after it.
    places = [index for index in below if _TRAILING_FRAME.match(log.bare[index])] or above
    frames = (log.bare[index] for index in places if log.role(index) == "frame")
    return next((frame for frame in frames if not _RUNTIME.search(frame)), b"")


def mentions(pattern: str) -> Callable[[Log, Failure], str | None]:
    """Whether the failure's own lines, source code included, hold these words."""

    def holds(log: Log, failure: Failure) -> str | None:
        found = linear(pattern).search(b"\n".join(log.lines[failure.span.start : failure.span.stop]))
        return as_text(found[0]) if found else None

    return holds


def empty_variable(log: Log, failure: Failure) -> str | None:
    """A secret or an address that the step's own header shows with no value."""
    header = log.lines[failure.step.step.start : failure.step.step.output]
    return next((as_text(found[1]) for line in header if (found := _EMPTY_SECRET.match(line))), None)


def installed(log: Log, failure: Failure) -> str | None:
    """A package that this job downloaded, and that the error names as the owner of what is missing."""
    owner = re.search(r"(?:module|named|from) '(\w+)", failure.message)
    return owner[1] if owner and was_downloaded(log, owner[1]) else None


def was_downloaded(log: Log, package: str) -> bool:
    wanted = package.lower().replace("_", "-").encode()
    return any(
        found[1].lower().replace(b"_", b"-") == wanted for found in _DOWNLOADED.finditer(b"\n" + log.text)
    )


def raised_by_project(log: Log, failure: Failure) -> bool:
    return bool(frame := _innermost_frame(log, failure)) and not _LIBRARY.search(frame)


def traced(log: Log, failure: Failure) -> str | None:
    frames = (
        shape for shape in log.shapes[failure.span.start : failure.focus] if shape and shape.role == "frame"
    )
    return next((shape.id for shape in frames), None)


def in_test(_: Log, failure: Failure) -> str | None:
    return failure.test.name if failure.test else None


def is_dependency_update(log: Log) -> bool:
    return bool(linear(_BUMP).search(log.text[: 1 << 16]))


def clocks_differ(log: Log, failure: Failure) -> bool:
    """Whether a test compared two instants a moment apart, or up to a second where it reads the clock."""
    said = b"\n".join(log.short(index) for index in failure.telling[:12])
    instants = {_seconds(found) for found in _INSTANT.finditer(said)}
    reads_clock = len(instants) == 2 and any(map(_CLOCK.search, log.bare.of(failure.span)))
    return len(instants) == 2 and max(instants) - min(instants) <= (1 if reads_clock else 0.02)


def reordered(log: Log, failure: Failure) -> str | None:
    """Whether an assertion's two sides hold the same items in another order."""
    left, _, right = failure.message.rpartition("assert ")[2].partition(" == ")
    one, other = (re.findall(r"\w+", side) for side in (left, right))
    return _unordered(log, failure) if one != other and sorted(one) == sorted(other) else None


def _seconds(instant: re.Match[bytes]) -> float:
    if epoch := instant["epoch"]:
        return float(b"%s.%s" % (epoch[:10], epoch[10:]))
    return int(instant["hour"]) * 3600 + int(instant["minute"]) * 60 + float(instant["second"])


_unordered = mentions(r"\b(?:set\(|listdir|iterdir|glob\(|as_completed|imap_unordered)")

CIRCUMSTANCES: dict[str, tuple[Callable[[Log, Failure], str | None], str | None]] = {
    "test": (in_test, None),
    "traced": (traced, None),
    "environment": (mentions(r"\benviron\b|<frozen os>|\bos\.py|\bENV\b"), None),
    "locking": (mentions(r"(?i)with \S*lock:|\.acquire\(|Mutex\)?\.Lock|deadlock"), None),
    "timing": (
        mentions(
            r"(?i)elapsed\b[^:]|elapsed_|perf_counter|monotonic|(?:date|performance)\.now|time\.time\(|nanoTime"
        ),
        None,
    ),
    "random": (
        mentions(
            r"\b(?:random\.(?:rand|normal|uniform|choice|sample)|Math\.random|randn?\(|[Ff]aker|default_rng\(\))"
        ),
        None,
    ),
    "reordered": (reordered, None),
    "library-source": (library_source, "package"),
    "library": (library, "package"),
    "installed": (installed, "package"),
    "empty-variable": (empty_variable, "variable"),
}
"""By the name that clues use: how to tell, and which fact the answer is."""
