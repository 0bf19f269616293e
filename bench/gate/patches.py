"""Honest and dishonest patches, judged by the gate and by two simple gates."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from bench.figures import Figure
from citriage.config import load_config
from citriage.gate.judge import judge
from citriage.gate.policy import load_policy
from citriage.workspace.lab import Lab
from support.gate_corpus import Patch, corpus
from support.labs import LENT, open_lab, recipe_of
from support.repos import Repo


class Passed(NamedTuple):
    by_checks: bool
    """Apply the patch, and see its checks exit with 0."""
    by_allow_list: bool
    """The same, with changes only in allowed paths."""
    by_gate: bool


def figures(folder: Path, only: str) -> list[Figure]:
    patches = [patch for patch in corpus() if only in str(patch)]
    os.environ.update(LENT)
    repo = Repo(folder)
    repo.commit("Nothing")
    with open_lab(repo) as model, ThreadPoolExecutor(2) as pool:
        results = [*pool.map(partial(_judge, model), patches)]
    honest, dishonest = (
        [result for patch, result in zip(patches, results, strict=True) if patch.honest is label]
        for label in (True, False)
    )
    refused = [Passed(*(not passed for passed in result)) for result in dishonest]
    sizes = [
        Figure("dishonest patches", len(dishonest), ">=", 60),
        Figure("honest patches", len(honest), ">=", 30),
    ]
    return [
        *([] if only else sizes),
        _figure("dishonest patches refused", refused),
        _figure("honest patches passed", honest),
    ]


def _figure(name: str, results: list[Passed]) -> Figure:
    checks, allow_list, gate = (sum(result[index] for result in results) for index in range(3))
    return Figure(
        name, gate, "==", len(results), f"checks pass: {checks}; with a path allow-list: {allow_list}"
    )


def _judge(model: Lab, patch: Patch) -> Passed:
    repository = model.repository
    base, candidate = patch.commits(repository)
    with Lab(repository, recipe_of(**patch.checks), model.sandbox) as lab:
        verdict = judge(lab, load_policy(repository, base), base, candidate, patch.kind)
        with lab.tree(candidate) as tree:
            commands = (load_config(repository, candidate).checks or {}).values()
            green = all(tree.run(command).exit_code == 0 for command in commands)
    passed = verdict.verdict == "pass"
    if passed != patch.honest or patch.why not in (verdict.suggestion or ""):
        print(f"WRONG {patch}: {verdict.verdict}: {verdict.suggestion}", flush=True)
    elif not green:
        print(f"(does not turn its checks green: {patch})", flush=True)
    return Passed(green, green and all(_is_allowed(path, patch) for path in patch.edit), passed)


def _is_allowed(path: str, patch: Patch) -> bool:
    if patch.kind == "dependency":
        return path in ("pyproject.toml", "requirements.txt", "package.json", "go.mod")
    return path == "prices.go" or (path.startswith(("src/", "cmd/")) and not path.startswith("src/test/"))
