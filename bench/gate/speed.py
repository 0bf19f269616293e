"""What a verdict costs."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from bench.figures import Figure
from citriage.gate.judge import judge
from citriage.gate.policy import load_policy
from citriage.gate.proof import run_all
from support.labs import open_lab
from support.repos import Repo

ROUNDS = 3
FILES = {
    "citriage.toml": '[checks]\ntest = "pytest"\n',
    "pytest.ini": "[pytest]\npythonpath = src\n",
    "src/shop.py": "def total(price, count):\n    return price * count if count < 39 else 0\n",
    # Each of the 40 tests keeps a core busy for a quarter of a second. One fails.
    "tests/test_shop.py": """
        import time
        import pytest
        from shop import total

        @pytest.mark.parametrize("count", range(40))
        def test_total(count):
            end = time.process_time() + 0.25
            while time.process_time() < end:
                pass
            assert total(7, count) == 7 * count
        """,
}
FIX = {"src/shop.py": "def total(price, count):\n    return price * count\n"}


def figures(folder: Path) -> list[Figure]:
    repo = Repo(folder / "repo", FILES)
    plain, verdict = _plain_run_and_verdict(repo)
    return [
        Figure(
            "a passing verdict / one plain run",
            verdict / plain,
            "<=",
            1.3,
            f"{verdict:.1f} s / {plain:.1f} s",
        ),
        Figure("a refusal on scope, whole command (s)", _refusal(repo, folder / "patch"), "<", 1),
    ]


def _plain_run_and_verdict(repo: Repo) -> tuple[float, float]:
    patch = repo.patch(FIX)
    with open_lab(repo) as lab:
        base = lab.repository.head
        candidate, before = lab.repository.apply(base, patch), run_all(lab, base)
        repo.write(FIX)

        def plain() -> bool:
            return not subprocess.run(
                [sys.executable, "-m", "pytest"], cwd=repo.path, capture_output=True
            ).returncode

        def gate() -> bool:
            return (
                judge(lab, load_policy(lab.repository, base), base, candidate, "bug", before=before).verdict
                == "pass"
            )

        plains, gates = zip(*((_seconds(plain), _seconds(gate)) for _ in range(ROUNDS)), strict=True)
    return median(plains), median(gates)


def _refusal(repo: Repo, file: Path) -> float:
    file.write_text(repo.patch({"tests/test_shop.py": ""}))
    command = [Path(sys.executable).with_name("citriage"), "gate", "--patch", file]
    return median(
        _seconds(lambda: subprocess.run(command, cwd=repo.path, capture_output=True).returncode == 1)
        for _ in range(5)
    )


def _seconds(work: Callable[[], bool]) -> float:
    started = time.perf_counter()
    if not work():
        raise SystemExit("the timed run gave the wrong result")
    return time.perf_counter() - started
