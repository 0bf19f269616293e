"""How often `citriage run` ends in the right outcome, and how fast it names a culprit."""

import argparse
import importlib
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, nullcontext
from pathlib import Path

from bench.figures import Figure, conclude, scratch
from bench.repair.bisect_ratio import time_both
from bench.repair.scenario import SCENARIOS, Scenario, Workshop
from bench.repair.trial import Trial, try_scenario
from support.prefect_server import PrefectServer

BISECT = "bisect-ratio"


def parse_options():
    parser = argparse.ArgumentParser(prog="make bench-repair ARGS=", description=__doc__)
    parser.add_argument("only", nargs="*", help=f"parts of the names of scenarios to run, or {BISECT}")
    parser.add_argument("--list", action="store_true", help="print the names, and stop")
    parser.add_argument(
        "--build-only", action="store_true", help="check that each scenario builds and is red"
    )
    parser.add_argument(
        "--claude", action="store_true", help="use the real Claude, with your ANTHROPIC_API_KEY"
    )
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="scenarios at a time")
    parser.add_argument(
        "--keep", type=Path, help="a folder in which to leave downloads, repositories and logs"
    )
    options = parser.parse_args()
    if options.claude and not os.environ.get("ANTHROPIC_API_KEY"):
        parser.error("--claude needs ANTHROPIC_API_KEY")
    return options


def main():
    options = parse_options()
    scenarios = [each for each in all_scenarios() if is_chosen(each.name, options.only)]
    if options.list:
        return print(*(each.name for each in scenarios), BISECT, sep="\n")
    if not scenarios and not is_chosen(BISECT, options.only):
        sys.exit("No scenario has such a name; --list shows them.")
    claude = real_claude() if options.claude else {}
    with scratch() as folder:
        offer_uv(folder / "bin")
        root, downloads = fresh_folders(options.keep.resolve() if options.keep else folder)
        figures = outcome_figures(run_all(scenarios, root, downloads, claude, options)) if scenarios else []
        if is_chosen(BISECT, options.only) and not options.build_only:
            figures.append(bisect_figure(Workshop(root / BISECT, downloads, ExitStack())))
    return conclude(figures)


def all_scenarios() -> list[Scenario]:
    for file in sorted(Path(__file__).parent.glob("*_scenarios.py")):
        importlib.import_module(f"{__package__}.{file.stem}")
    return SCENARIOS


def is_chosen(name: str, parts: list[str]) -> bool:
    return not parts or any(part in name for part in parts)


def real_claude() -> dict[str, str]:
    """Taken before `scratch` drops the user's settings."""
    address = os.environ.get("ANTHROPIC_BASE_URL", "https://api.anthropic.com")
    return {"ANTHROPIC_API_KEY": os.environ["ANTHROPIC_API_KEY"], "ANTHROPIC_BASE_URL": address}


def offer_uv(folder: Path):
    """Only uv: the rest of our own environment would hide what a scenario fails to install."""
    folder.mkdir()
    shutil.copy(Path(sys.executable).with_name("uv"), folder)
    os.environ["PATH"] += f"{os.pathsep}{folder}"


def fresh_folders(folder: Path) -> tuple[Path, Path]:
    shutil.rmtree(folder / "repair-scenarios", ignore_errors=True)
    (folder / "repair-downloads").mkdir(parents=True, exist_ok=True)
    return folder / "repair-scenarios", folder / "repair-downloads"


def run_all(scenarios, root: Path, downloads: Path, env, options) -> list[Trial]:
    def run(scenario):
        trial = try_scenario(scenario, root, downloads, env, run=not options.build_only)
        verdict = "MISS " if trial.judgement.faults else "right"
        print(
            f"{verdict} {trial.seconds:4.0f} s  {scenario.name}",
            *trial.judgement.faults,
            sep="\n    ",
            flush=True,
        )
        return trial

    with nullcontext() if options.build_only else PrefectServer(), ThreadPoolExecutor(options.jobs) as pool:
        return list(pool.map(run, scenarios))


def outcome_figures(trials: list[Trial]) -> list[Figure]:
    judgements = [trial.judgement for trial in trials]
    right = sum(not judgement.faults for judgement in judgements)
    print(f"Spent on models: ${sum(trial.spend_usd for trial in trials):.2f}")
    return [
        Figure(f"right outcomes, % ({right} of {len(trials)})", 100 * right / len(trials), ">=", 90),
        Figure("false fixes", sum(judgement.false_fix for judgement in judgements), "==", 0),
        Figure("bugs called flaky", sum(judgement.bug_called_flaky for judgement in judgements), "==", 0),
    ]


def bisect_figure(shop: Workshop) -> Figure:
    git, ours = time_both(shop)
    return Figure(
        f"times as fast at naming the culprit ({ours:.1f} s)",
        git / ours,
        ">=",
        4,
        f"git bisect run: {git:.1f} s",
    )


main()
