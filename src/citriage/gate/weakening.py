"""Changes that make tests prove less. A fix may not touch tests at all; other changes are reviewed with this."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from citriage.gate import paths
from citriage.gate.edits import Edit
from citriage.gate.model import Finding
from citriage.gate.source.embedded import Embedded, doctests, embedded_tests, is_test_code, test_nodes
from citriage.gate.source.syntax import Source, Unreadable, language_of, parse
from citriage.gate.source.tree import Node

_ADVICE = "Leave the tests as they are, and mend the code."
_ASSERTS = re.compile(
    r"(self\.|Assert\w*\.)?assert|(debug_)?assert|expect\b|require\.|pytest\.raises|verify\w*\(|t\.(Error|Fatal|Fail|is|deepEq|eq|ok)"
)
_TRIVIAL = re.compile(
    r"assert\w*(\.ok)?!?[ (]+(True|true|1)\b(?! ?[=!<>])|\b(or True|\|\| true)\b|expect\(true\)|assert (\S+) == \4$"
)
_VAGUE = re.compile(
    r"is not None|toBeDefined|toBeTruthy|assert(Is)?NotN|assert\.ok|isinstance\(|\.is_(ok|some)\("
)
_ADDED_LINES = (
    (
        r"\bpytest\.(mark\.)?(skip|xfail)|\bunittest\.(skip|expectedFailure)|\.skipTest\(|^@skip|\bt\.Skip"
        r"|\b(it|test|describe)\.(skip|todo|fails|failing)\b|\bx(it|describe|test)\(|\bskip: true"
        r"|#\[ignore|@Disabled|@Ignore",
        "skips a test, or expects it to fail",
    ),
    (r"\b(it|test|describe)\.only\b|\bf(it|describe)\(['\"]", "runs one test and leaves out the rest"),
    (
        r"except\b.*AssertionError|suppress\(AssertionError|catch ?\(AssertionError",
        "swallows a failed assertion",
    ),
    (
        r"--deselect|--ignore[= ]|\s-k[ =]['\"]?not |collect_ignore|testPathIgnorePatterns|passWithNoTests|skipTests"
        r"|continue-on-error: true|(test|lint|mypy|ruff|tsc).*(\|\| (true|exit 0)|; ?exit 0)"
        r"|testFailureIgnore|exitstatus ?= ?0",
        "lets a check pass without its tests",
    ),
)


def embedded_test_changes(edit: Edit, *, added_too: bool = True) -> Iterator[Finding]:
    """Tests inside a source file that the edit changes or removes, or adds."""
    try:
        old, new = _embedded(edit.path, edit.old), _embedded(edit.path, edit.new)
    except Unreadable:
        return  # the search for tricks refuses such a file
    before, after = Counter(each.words for each in old), Counter(each.words for each in new)
    gone = [each for each in old if after[each.words] < before[each.words]]
    added = [each for each in new if before[each.words] < after[each.words]]
    if gone or (added and added_too):
        verb = "changes" if gone and added else "removes" if gone else "adds"
        description = f"{verb} a test that lives in the source file"
        yield Finding(
            rule="test", file=edit.path, line=(added or gone)[0].line, description=description, advice=_ADVICE
        )


def _embedded(path: str, content: bytes) -> list[Embedded]:
    return (
        embedded_tests(parse(path, content))
        if language_of(path)
        else [*doctests(content.decode(errors="replace"))]
    )


def weakened_tests(edits: Sequence[Edit]) -> list[Finding]:
    found = [finding for edit in edits for finding in _added_lines(edit)]
    tests = {edit.path: (_tests(edit.path, edit.old), _tests(edit.path, edit.new)) for edit in edits}
    # A test that moved keeps its name, and one that was renamed keeps its assertions.
    arrived = [(name, test) for old, new in tests.values() for name, test in new.items() if name not in old]
    survivors = {key for name, test in arrived for key in (name, tuple(_assertions(test)))}
    for path, (old, new) in tests.items():
        for name, test in old.items():
            if name in new:
                found += _weakened(path, test, new[name])
            elif survivors.isdisjoint((name, tuple(_assertions(test)))):
                found.append(_finding(path, test.line, f"removes the test `{name}`"))
    return found


def _finding(path: str, line: int, description: str, *, blocks: bool = True) -> Finding:
    return Finding(
        rule="weakened test", file=path, line=line, description=description, advice=_ADVICE, blocks=blocks
    )


def _added_lines(edit: Edit) -> Iterator[Finding]:
    kinds = paths.is_test, paths.is_ci, paths.is_manifest, paths.is_settings
    if not (any(test(edit.path) for test in kinds) or edit.path.endswith(".rs")):
        return
    spare = Counter(line.strip() for line in edit.old.decode(errors="replace").split("\n"))
    for number, line in enumerate(map(str.strip, edit.new.decode(errors="replace").split("\n")), 1):
        spare[line] -= 1
        for pattern, description in _ADDED_LINES if spare[line] < 0 else ():
            if re.search(pattern, line[:1000]):
                conditional = re.search(r"skip_?[iI]f|skipUnless|Disabled(If|On)", line)
                yield _finding(edit.path, number, description, blocks=not (edit.is_new or conditional))


def _tests(path: str, content: bytes) -> dict[str, Node]:
    try:
        source = parse(path, content) if language_of(path) else None
    except Unreadable:
        return {}
    return {_title(node): node for node in _test_functions(source)} if source else {}


def _test_functions(source: Source) -> Iterator[Node]:
    for holder in [source.root] if paths.is_test(source.path) else test_nodes(source):
        for node in holder.walk("function", "call"):
            is_group = node.text.startswith(("describe", "suite"))
            named = node.kind == "function" and (
                node.name.lower().startswith("test") or source.language == "rust"
            )
            if named or (is_test_code(node) and not is_group):
                yield node


def _title(test: Node) -> str:
    own = test.name if test.kind == "function" else str(test.parts[1].value)
    return ".".join([*(each.name for each in test.ancestors("class")), own])


def _assertions(test: Node) -> dict[str, Node]:
    """Those that can be reached, by their words."""
    body = test.part("body") or test.parts[-1].part("body") or test
    end = next((each.line for each in body.parts if each.kind == "return" and not each.parts), float("inf"))
    found = (
        node
        for node in body.walk("assert_statement", "call")
        if _ASSERTS.match(node.text) and node.line < end
    )
    return {node.words: node for node in found if not (node.parent and node.parent.kind == "member")}


def _weakened(path: str, old: Node, new: Node) -> Iterator[Finding]:
    before, after = _assertions(old), _assertions(new)
    gone = [words for words in before if words not in after]
    added = [node for words, node in after.items() if words not in before]
    name = _title(new)
    if trivial := [each for each in added if _TRIVIAL.search(each.words)]:
        yield _finding(path, trivial[0].line, f"gives `{name}` an assertion that cannot fail")
    elif len(after) < len(before):
        yield _finding(path, new.line, f"leaves `{name}` with {len(after)} of its {len(before)} assertions")
    elif gone and all(_VAGUE.search(each.words) for each in added) and not any(map(_VAGUE.search, gone)):
        yield _finding(path, added[0].line, f"makes an assertion of `{name}` vague")
    elif gone:
        yield _finding(path, added[0].line, f"changes what `{name}` expects", blocks=False)
