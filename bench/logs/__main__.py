"""How well, how fast and in how little memory `citriage diagnose` reads logs."""

import argparse
from pathlib import Path

from bench.figures import conclude, scratch
from bench.logs.accuracy import accuracy
from bench.logs.speed import huge_logs, start_up, throughput

PARTS = ("accuracy", "throughput", "start-up", "huge")

parser = argparse.ArgumentParser(prog="make bench-logs", description=__doc__)
parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
parser.add_argument("--corpus", type=Path, default=Path(__file__).parents[3] / "shared" / "corpus")
options = parser.parse_args()
if {"accuracy", "throughput"} & set(options.only) and not (options.corpus / "score.py").exists():
    parser.error(f"there is no corpus in {options.corpus}; give --corpus, or --only start-up huge")

with scratch() as folder:
    measures = {
        "accuracy": lambda: accuracy(options.corpus),
        "throughput": lambda: throughput(options.corpus, folder),
        "start-up": lambda: start_up(folder),
        "huge": lambda: huge_logs(folder),
    }
    figures = [figure for part in options.only for figure in measures[part]()]
conclude(figures)
