"""What `citriage run` adds on a green repository, beside an empty Prefect flow and the checks themselves."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from statistics import median

from bench.figures import Figure, conclude, scratch
from support.prefect_server import PrefectServer, citriage
from support.repos import Repo

ROUNDS = 3
SETUP = "python3 -m venv .venv && .venv/bin/pip install --quiet pytest"
CHECK = ".venv/bin/pytest --quiet"
EMPTY_FLOW = "from prefect import flow\n\n@flow\ndef empty():\n    pass\n\nempty()"
SIZES = {"20 files, 100 tests": 10, "1,000 files, 5,000 tests": 500}

_clones = count()


def project(folder: Path, modules: int, setup: str = SETUP, check: str = CHECK) -> Repo:
    files = {"citriage.toml": f'setup = {json.dumps([setup] if setup else [])}\n[checks]\ntest = "{check}"\n'}
    files["pytest.ini"] = "[pytest]\npythonpath = src\n"
    for module in range(modules):
        files[f"src/part{module}.py"] = f"def add(x):\n    return x + {module}\n"
        tests = (f"def test_{n}():\n    assert add({n}) == {n + module}\n" for n in range(10))
        files[f"tests/test_part{module}.py"] = "\n".join([f"from part{module} import add\n", *tests])
    return Repo(folder / f"project-{modules}", files)


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def own_checks(repo: Repo) -> float:
    clone = repo.path.with_name(f"clone-{next(_clones)}")
    repo.git("clone", "--quiet", ".", str(clone))
    call = ["bash", "-c", f"{SETUP} && {CHECK}"]
    return seconds(lambda: subprocess.run(call, cwd=clone, check=True, capture_output=True))


def empty_flow(folder: Path, **settings: str) -> None:
    environment = os.environ | settings | {"PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180"}
    subprocess.run(
        [sys.executable, "-c", EMPTY_FLOW], cwd=folder, env=environment, check=True, capture_output=True
    )


def triage(repo: Repo) -> None:
    done = citriage("run", repo.path, "--json")
    if done.returncode or done.json["status"] != "green":
        raise SystemExit(f"the run was not green: {done.stderr}")


def compare(name: str, repo: Repo, folder: Path) -> Figure:
    rounds = [
        (seconds(lambda: empty_flow(folder)), own_checks(repo), seconds(lambda: triage(repo)))
        for _ in range(ROUNDS)
    ]
    flow, checks, ours = map(median, zip(*rounds, strict=True))
    baseline = f"{ours:.1f} s against {flow:.1f} s (empty flow) + {checks:.1f} s (checks)"
    return Figure(name, ours / (flow + checks), "<=", 1.25, baseline)


def main() -> None:
    with scratch() as folder:
        repos = {size: project(folder, modules) for size, modules in SIZES.items()}
        empty_flow(folder)  # makes Prefect's database, which neither side should pay for
        figures = [compare(f"embedded server, {size}", repo, folder) for size, repo in repos.items()]
        with PrefectServer():
            figures += [compare(f"running server, {size}", repo, folder) for size, repo in repos.items()]
    conclude(figures)


if __name__ == "__main__":
    main()
