"""A bad night: 500 failed runs with 10 causes, against those 10 alone. Each has a real `citriage serve`."""

import argparse

from bench.figures import Figure, conclude, scratch
from support.service import MODULES
from support.storm import Storm

CALLS_AN_HOUR = 5000  # GitHub's limit for a personal token


def storm_parser(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--repositories", type=int, default=5)
    parser.add_argument("--runs", type=int, default=50, help="of each cause")
    return parser


def weathered(folder, repositories, runs, *, killed=False):
    with Storm(folder, repositories) as storm:
        storm.send(runs)
        if killed:
            assert storm.served.waiting_letters(), "the kill must find work in the inbox"
            storm.served.__exit__()
            storm.served.__enter__()
        return storm.drain()


def outcome(name, storm, alone, options):
    causes = options.repositories * len(MODULES)
    return [
        Figure(f"{name}: draft pull requests", storm.drafts, "==", causes, f"alone: {alone.drafts}"),
        Figure(f"{name}: issues and alerts", storm.other_posts, "==", 0, f"alone: {alone.other_posts}"),
        Figure(f"{name}: runs lost", causes * options.runs - storm.runs_on_record, "==", 0),
        Figure(f"{name}: spend, to that alone", storm.spend_usd / alone.spend_usd, "<=", 1.1,
               f"alone: ${alone.spend_usd:.4f}"),
    ]  # fmt: skip


def storm_figures(storm, alone, options):
    causes = options.repositories * len(MODULES)
    wait = 3600 * (storm.api_calls // CALLS_AN_HOUR)
    return [
        Figure("storm: flows started", storm.flows, "==", causes, f"for {causes * options.runs} runs"),
        *outcome("storm", storm, alone, options),
        Figure("storm: time to drain, to that alone", storm.seconds / alone.seconds, "<=", 2,
               f"{storm.seconds:.0f} s against {alone.seconds:.0f} s"),
        Figure("storm: API calls", storm.api_calls, "<=", CALLS_AN_HOUR,
               f"alone: {alone.api_calls}; GitHub's limit would add a wait of {wait} s"),
    ]  # fmt: skip


def main():
    parser = storm_parser(__doc__)
    parser.add_argument(
        "--kill", action="store_true", help="also a storm with a SIGKILL of every process in it"
    )
    options = parser.parse_args()
    with scratch() as folder:
        alone = weathered(folder / "alone", options.repositories, 1)
        figures = storm_figures(
            weathered(folder / "storm", options.repositories, options.runs), alone, options
        )
        if options.kill:
            killed = weathered(folder / "killed", options.repositories, options.runs, killed=True)
            figures += outcome("killed", killed, alone, options)
    conclude(figures)


if __name__ == "__main__":
    main()
