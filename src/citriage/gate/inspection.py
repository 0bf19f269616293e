"""What can be told about a change by reading it. Each function takes a base and a later commit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from citriage.gate import paths
from citriage.gate.edits import Edit, read_edits
from citriage.gate.model import Finding
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.tricks import tricks_in
from citriage.gate.weakening import embedded_test_changes, weakened_tests
from citriage.workspace.repository import Repository

EARLIER_VERSIONS = 20


def find_tricks(repository: Repository, base: str, commit: str) -> list[Finding]:
    """Tricks that the change adds to source code, and doubts, which do not block."""
    changed = read_edits(repository, base, commit)
    return judge_edits(repository, base, [edit for edit in changed if paths.is_source(edit.path)])


def find_weakened_tests(repository: Repository, base: str, commit: str) -> list[Finding]:
    """Tests that the change removes, skips or blunts."""
    return weakened_tests(read_edits(repository, base, commit))


def find_changed_tests(repository: Repository, base: str, commit: str) -> list[Finding]:
    """Every change to a test that was there, wherever it lives. New tests are no finding."""
    return [finding for edit in read_edits(repository, base, commit) for finding in _changed_tests(edit)]


def _changed_tests(edit: Edit) -> Iterator[Finding]:
    if not paths.is_test(edit.path):
        yield from embedded_test_changes(edit, added_too=False)
    elif not edit.is_new:
        yield Finding(rule="test", file=edit.path, description="is an existing test, or belongs to one")


def judge_edits(repository: Repository, base: str, edits: Sequence[Edit]) -> list[Finding]:
    tests = Expectations.of(lambda: repository.read_many(base, filter(paths.is_test, repository.files(base))))
    findings = tricks_in(edits, tests)
    doubted = {each.file for each in findings if each.blocks or each.rule == "silencer"}
    for edit in edits:
        if edit.path in doubted and (earlier := _reverted_to(repository, base, edit)):
            new = {_place(each) for each in tricks_in([replace(edit, old=earlier, is_new=False)], tests)}
            restored = {each for each in findings if each.file == edit.path and _place(each) not in new}
            findings = [_excused(each) if each in restored else each for each in findings]
    return sorted(findings, key=lambda each: not each.blocks)


def _reverted_to(repository: Repository, base: str, edit: Edit) -> bytes | None:
    """An earlier version of the file that held every line that the edit adds."""
    added = _lines(edit.new) - _lines(edit.old)
    commits = repository.git("rev-list", f"-{EARLIER_VERSIONS}", base, "--", f":(literal){edit.path}").split()
    versions = (repository.read(commit, edit.path) or b"" for commit in commits)
    return next((each for each in versions if each != edit.old and added <= _lines(each)), None)


def _lines(content: bytes) -> set[bytes]:
    return {line.strip() for line in content.splitlines()}


def _place(finding: Finding) -> tuple[str, int]:
    return finding.rule, finding.line


def _excused(finding: Finding) -> Finding:
    description = f"{finding.description}, as an earlier version of the file did"
    return finding.but(rule="restored", description=description, blocks=False)


def hidden_fixtures(repository: Repository, base: str, edits: Sequence[Edit]) -> Iterator[Finding]:
    """A data file that only tests name is a fixture, wherever it lies."""
    data = [edit.path for edit in edits if not paths.is_source(edit.path)]
    if not data:
        return
    code = [path for path in repository.files(base) if paths.is_test(path) or paths.is_source(path)]
    contents = repository.read_many(base, code)
    for path in data:
        readers = [each for each, text in contents.items() if PurePosixPath(path).name.encode() in text]
        if readers and all(map(paths.is_test, readers)):
            description = f"is a fixture: only tests, such as {readers[0]}, name it"
            yield Finding(rule="test", file=path, description=description, advice="Mend the code instead.")
