"""What earlier runs on a repository have taught."""

from collections import Counter
from datetime import UTC, datetime
from typing import TypeVar

from citriage.frozen import Frozen, digest
from citriage.logs.redact import redact
from citriage.state.store import Store
from citriage.text import counted
from citriage.triage.report import Failure

T = TypeVar("T")

KEPT = 50
"""Of each kind of lesson; what is known of each single failure and patch is kept apart, whole."""
WATCHED_FROM = 2


class Sighting(Frozen):
    commits: tuple[str, ...] = ()
    """The latest that it was seen on."""
    last_seen: datetime
    fixed_by: str | None = None
    rejected: tuple[str, ...] = ()


class FlakeRate(Frozen):
    failures: int = 0
    runs: int = 0


class Lessons(Frozen):
    flaky: dict[str, FlakeRate] = {}
    breaks: dict[str, int] = {}
    """How many distinct failures each file has had to be mended for."""
    fixes: dict[str, str] = {}
    """By the failure's name."""
    rejections: tuple[str, ...] = ()

    @property
    def watched(self) -> dict[str, int]:
        return {path: count for path, count in Counter(self.breaks).most_common() if count >= WATCHED_FROM}

    def sentences(self) -> list[str]:
        return [
            *(f"Rejected: {rejection}" for rejection in self.rejections),
            *(
                f"Flaky: {test} failed {rate.failures} of {rate.runs} runs."
                for test, rate in self.flaky.items()
            ),
            *(f"Watch {path}: it has broken {count} times." for path, count in self.watched.items()),
            *(f"{name} was fixed by: {title}" for name, title in self.fixes.items()),
        ]


class Memory:
    def __init__(self, store: Store, repository_key: str) -> None:
        self._store = store
        self._folder = f"memory/{repository_key}"

    def lessons(self) -> Lessons:
        return self._store.read(f"{self._folder}/lessons", Lessons) or Lessons()

    def sighting(self, fingerprint: str) -> Sighting | None:
        return self._store.read(self._sighting_key(fingerprint), Sighting)

    def advice(self, fingerprint: str) -> list[str]:
        """The lessons that bear on one failure, for the fixer."""
        lines = [f"{path} has broken {count} times." for path, count in self.lessons().watched.items()][:5]
        if seen := self.sighting(fingerprint):
            lines.append(f"This failure was seen on {counted(len(seen.commits), 'commit')} before.")
            lines += [f"It was once fixed by: {seen.fixed_by}"] if seen.fixed_by else []
            lines += [f"A person rejected a fix for it: {rejection}" for rejection in seen.rejected[-3:]]
        return lines

    def learn(self, failure: Failure, commit: str, mended_files: list[str]) -> None:
        """A second run on the same commit teaches nothing new."""
        fixed_by = failure.fix.title if failure.fix and failure.outcome == "fixed" else None
        key = self._sighting_key(failure.fingerprint)
        with self._store.lock(key):
            seen = self._store.read(key, Sighting) or Sighting(last_seen=datetime.now(UTC))
            if commit in seen.commits and (seen.fixed_by or not fixed_by):
                return
            commits = tuple(dict.fromkeys([*seen.commits, commit]))[-KEPT:]
            now = datetime.now(UTC)
            self._store.write(
                key, seen.but(commits=commits, last_seen=now, fixed_by=fixed_by or seen.fixed_by)
            )
        self._store.update(
            f"{self._folder}/lessons",
            Lessons,
            lambda old: _taught(old or Lessons(), failure, fixed_by, mended_files),
        )

    def reject(self, patch: str, fingerprint: str, account: str) -> None:
        """`account` says which fix it was, who turned it down and why."""
        account = redact(account)
        self._store.write(self._rejection_key(patch), account)

        def in_sighting(seen: Sighting | None) -> Sighting:
            seen = seen or Sighting(last_seen=datetime.now(UTC))
            return seen.but(rejected=_latest_of(seen.rejected, account))

        def in_lessons(lessons: Lessons | None) -> Lessons:
            lessons = lessons or Lessons()
            return lessons.but(rejections=_latest_of(lessons.rejections, account))

        self._store.update(self._sighting_key(fingerprint), Sighting, in_sighting)
        self._store.update(f"{self._folder}/lessons", Lessons, in_lessons)

    def rejection(self, patch: str) -> str | None:
        return self._store.read(self._rejection_key(patch), str)

    def _sighting_key(self, fingerprint: str) -> str:
        return f"{self._folder}/failures/{digest(fingerprint)}"

    def _rejection_key(self, patch: str) -> str:
        return f"{self._folder}/rejected/{patch_identity(patch)}"


def patch_identity(patch: str) -> str:
    """Equal for the same change to the same files, however the lines around it have moved."""
    return digest([line for line in patch.split("\n") if not line.startswith((" ", "@@", "index "))])


def _taught(lessons: Lessons, failure: Failure, fixed_by: str | None, mended_files: list[str]) -> Lessons:
    def added(name: str, failures: int, runs: int) -> FlakeRate:
        old = lessons.flaky.get(name, FlakeRate())
        return FlakeRate(failures=old.failures + failures, runs=old.runs + runs)

    flaky = {test.name: added(test.name, test.failures, test.runs) for test in failure.flaky}
    return lessons.but(
        flaky=_refreshed(lessons.flaky, flaky),
        breaks=_refreshed(lessons.breaks, {path: lessons.breaks.get(path, 0) + 1 for path in mended_files}),
        fixes=_refreshed(lessons.fixes, {failure.name: fixed_by} if fixed_by else {}),
    )


def _refreshed(old: dict[str, T], new: dict[str, T]) -> dict[str, T]:
    """What has not been touched for the longest is dropped first."""
    return dict([*((key, value) for key, value in old.items() if key not in new), *new.items()][-KEPT:])


def _latest_of(accounts: tuple[str, ...], account: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*accounts, account]))[-KEPT:]
