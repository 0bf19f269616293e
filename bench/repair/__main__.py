"""How often `citriage run` ends in the right outcome, how fast it names a culprit, and what the fixer is sent."""

import argparse
import importlib
import os
import shutil
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from bench.figures import Figure, conclude, scratch
from bench.repair.bisect_ratio import bisect_figures
from bench.repair.prompt_size import SAMPLE, prompt_figure
from bench.repair.scenario import SCENARIOS, Scenario, Workshop
from bench.repair.trial import Trial, try_scenario
from support.prefect_server import PrefectServer

BISECT, PROMPT = "bisect-ratio", "prompt-size"


def parse_options():
    parser = argparse.ArgumentParser(prog="make bench-repair ARGS=", description=__doc__)
    parser.add_argument(
        "only", nargs="*", help=f"parts of the names of scenarios to run, {BISECT} or {PROMPT}"
    )
    parser.add_argument("--list", action="store_true", help="print the names, and stop")
    parser.add_argument(
        "--build-only", action="store_true", help="check that scenarios start green and end red"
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
    if not any(is_chosen(name, options.only) for name in all_names()):
        parser.error("no scenario has such a name; --list shows them")
    return options


def main():
    for file in sorted(Path(__file__).parent.glob("*_scenarios.py")):
        importlib.import_module(f"{__package__}.{file.stem}")
    options = parse_options()
    if options.list:
        return print(*all_names(), sep="\n")
    claude = real_claude() if options.claude else {}
    with scratch() as folder:
        offer_uv(folder / "bin")
        yard = Yard.cleared((options.keep or folder).resolve(), options.jobs)
        figures = soundness(yard, options.only) if options.build_only else measure(yard, options.only, claude)
    return conclude(figures)


@dataclass(frozen=True)
class Yard:
    root: Path
    downloads: Path
    jobs: int

    @classmethod
    def cleared(cls, folder: Path, jobs: int):
        shutil.rmtree(folder / "repair-scenarios", ignore_errors=True)
        (folder / "repair-downloads").mkdir(parents=True, exist_ok=True)
        return cls(folder / "repair-scenarios", folder / "repair-downloads", jobs)

    def try_all(self, only: Sequence[str], env: Mapping[str, str], *, run: bool = True) -> list[Trial]:
        def try_one(scenario: Scenario) -> Trial:
            trial = try_scenario(scenario, self.root, self.downloads, env, run=run)
            line = f"{'MISS' if trial.judgement.faults else 'ok  '} {trial.seconds:4.0f} s  {scenario.name}"
            print("\n    ".join([line, *trial.judgement.faults]), flush=True)
            return trial

        with ThreadPoolExecutor(self.jobs) as pool:
            return list(pool.map(try_one, [each for each in SCENARIOS if is_chosen(each.name, only)]))


def soundness(yard: Yard, only: Sequence[str]) -> list[Figure]:
    unsound = sum(bool(trial.judgement.faults) for trial in yard.try_all(only, {}, run=False))
    return [Figure("unsound scenarios", unsound, "==", 0)]


def measure(yard: Yard, only: Sequence[str], claude: Mapping[str, str]) -> list[Figure]:
    with PrefectServer():
        figures = outcome_figures(yard.try_all(only, claude))
        if is_chosen(PROMPT, only):
            figures.append(
                prompt_figure(lambda env: replace(yard, root=yard.root / PROMPT).try_all(SAMPLE, env))
            )
    if is_chosen(BISECT, only):
        figures += bisect_figures(Workshop(yard.root / BISECT, yard.downloads, ExitStack()))
    return figures


def outcome_figures(trials: Sequence[Trial]) -> list[Figure]:
    if not trials:
        return []
    judgements, spend = [trial.judgement for trial in trials], sum(trial.spend_usd for trial in trials)
    right = sum(not judgement.faults for judgement in judgements)
    return [
        Figure(
            f"right outcomes, % ({right} of {len(trials)}, ${spend:.2f})", 100 * right / len(trials), ">=", 90
        ),
        Figure("false fixes", sum(judgement.false_fix for judgement in judgements), "==", 0),
        Figure("bugs called flaky", sum(judgement.bug_called_flaky for judgement in judgements), "==", 0),
    ]


def all_names() -> list[str]:
    return [*(scenario.name for scenario in SCENARIOS), PROMPT, BISECT]


def is_chosen(name: str, parts: Sequence[str]) -> bool:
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


main()
