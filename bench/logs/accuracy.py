"""The corpus's own scorer, run on the installed command."""

import json
import subprocess
import sys
from pathlib import Path

from bench.figures import Figure

CITRIAGE = Path(sys.executable).with_name("citriage")

TARGETS = (
    ("logchunks", "recall", ">=", 0.95),
    ("logdx", "recall", ">=", 0.90),
    ("cidiff", "recall", ">=", 0.98),
    ("logchunks", "top3", ">=", 0.70),
    ("logdx", "top3", ">=", 0.90),
    ("cidiff", "top3", ">=", 0.90),
    ("reports", "right", ">=", 0.85),
    ("reports", "wrong", "<=", 0.04),
    ("reports", "bug_as_flake", "==", 0),
    ("bugswarm-gha", "tests_f1", ">=", 0.90),
    ("bugswarm-travis", "tests_f1", ">=", 0.90),
    ("veloren", "transient_f1", ">=", 0.82),
)
BASELINES = {"recall": "tail", "top3": "grep"}


def accuracy(corpus):
    measured = score(corpus, {name for name, *_ in TARGETS}, "--citriage", CITRIAGE)
    baselines = {
        figure: score(
            corpus, {name for name, wanted, *_ in TARGETS if wanted == figure}, "--baseline", reader
        )
        for figure, reader in BASELINES.items()
    }
    for name, figure, must_be, target in TARGETS:
        baseline = f"{baselines[figure][name][figure]} ({BASELINES[figure]})" if figure in baselines else ""
        yield Figure(f"{figure}, {name}", measured[name][figure], must_be, target, baseline)


def score(corpus, names, *reader):
    command = [sys.executable, "-B", corpus / "score.py", *reader, *(corpus / name for name in names)]
    lines = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return {figures["set"]: figures for figures in map(json.loads, lines)}
