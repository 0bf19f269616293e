"""Where a test's failure comes from, read from its traceback and from the lines that this points at."""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache

from citriage.checks.model import CaseResult, CheckResult
from citriage.workspace.lab import Tree

Source = Callable[[str], list[str]]

LOOK_BACK = 15
"""Lines above an assertion in which to look for the call whose result it checks."""

_FRAME = re.compile(
    r'(?<![\w./@-])([\w./@-]{1,300}\.(?:py|[cm]?[jt]sx?|go|rs|java|kt))(?::|", line )(\d{1,7})'
)
_FOREIGN = re.compile(r"(?:^|/)(?:site-packages|node_modules|\.\.)/")
_TEST_CODE = re.compile(r"(?:^|/)(?:tests?|__tests__|specs?)/|(?:^|/)(?:test_|conftest)|[._](?:test|spec)\.")
_RUST_ASSERTIONS = ("assert!", "assert_eq!", "assert_ne!")
_STRING_OR_COMMENT = re.compile(r""""[^"]*"|'[^']*'|`[^`]*`|\s#\s.*|\s//.*""")
_CALL = re.compile(r"(?<![\w$])([A-Za-z_$][\w$]*)\(")
_TEST_START = re.compile(r"\s*(?:(?:async |pub |public )?(?:def|fn|func|void) |(?:it|test)(?:\.\w+)?\()")
_NOT_UNDER_TEST = re.compile(
    r"""(?:assert|expect|to[A-Z]|is_?(?:ok|err|some|none|instance)|unwrap|to_|as_|(?:not|deep|strict)[A-Z]).*
    |(?:Error|Fatal|Log|Sprint|Print)(?:f|ln)?|(?:Not|Deep)?Equals?|equals?|eql|ok|match|throws|rejects|raises|warns
    |True|False|Nil|NoError|Run|approx|fail|if|for|in|not|and|or|func|function|async|require|import|from|into|new
    |len|list|set|dict|tuple|str|int|float|bool|repr|type|sorted|range|all|any|abs|print|Some|Ok|Err|String""",
    re.VERBOSE,
)


def with_origins(result: CheckResult, tree: Tree) -> CheckResult:
    @cache
    def source(path: str) -> list[str]:
        return (tree.read(path) or b"").decode(errors="replace").split("\n")

    tests = dict(result.tests or {})
    for name in result.failed_tests:
        case = tests[name]
        beside = posixpath.dirname(case.file or "")
        folders = [result.calls[case.call].directory, ".", beside, beside.replace("src/test/", "src/main/")]
        frames = list(_frames(case.message.replace(f"{tree.inside}/", ""), folders, source))
        if not (case.file or "").endswith(".py"):
            frames.reverse()
        tests[name] = case.model_copy(update={"origin": _origin(case, frames, source)})
    return result.model_copy(update={"tests": tests}) if result.failed_tests else result


def _frames(message: str, folders: list[str], source: Source) -> Iterator[tuple[str, int]]:
    """Those that lie in the repository's own files."""
    for written, line in _FRAME.findall(message.replace("file://", "")):
        paths = (posixpath.normpath(posixpath.join(folder, written)) for folder in folders)
        own = (path for path in paths if not path.startswith("/") and not _FOREIGN.search(path))
        if path := next(
            (path for path in own if 0 < int(line) <= len(source(path)) and any(source(path))), None
        ):
            yield path, int(line)


def _origin(case: CaseResult, frames: list[tuple[str, int]], source: Source) -> str:
    """The frames run from the outermost to the innermost."""
    if not frames:
        return ""
    path, line = frames[-1]
    text = source(path)[line - 1].strip()
    in_test = path == case.file or _TEST_CODE.search(path) or text.startswith(_RUST_ASSERTIONS)
    if case.group or not in_test:
        return f"{path}: {text[:200]}"
    subjects = (_subject(source(path)[:line]) for path, line in reversed(frames))
    return next((f"{subject}()" for subject in subjects if subject), f"{path}: {text[:200]}")


def _subject(lines: list[str]) -> str | None:
    for line in reversed(lines[-LOOK_BACK:]):
        starts = _TEST_START.match(line)
        code = _STRING_OR_COMMENT.sub("", line[:500])
        calls = _CALL.findall(code)[1:] if starts else _CALL.findall(code)
        if subject := next((call for call in calls if not _NOT_UNDER_TEST.fullmatch(call)), None):
            return subject
        if starts:
            break
    return None
