"""Measures the fixer's first request, as the real SDK sends it to a stand-in that declines to fix."""

import json
import statistics
from collections.abc import Callable, Mapping

from bench.figures import Figure
from support.claude import ScriptedClaude, answer

SAMPLE = ("-real-", "pnpm-monorepo", "inline-test", "go-regression", "maven-regression")
"""Parts of the names of the scenarios to measure: the real projects, and each ecosystem."""
BYTES_A_TOKEN = 3
"""Only the service can count tokens. This errs on the high side for code and English."""


def prompt_figure(run_sample: Callable[[Mapping[str, str]], object]) -> Figure:
    """`run_sample` runs the scenarios with these variables set."""
    declined = answer(result="cannot_fix", title="", explanation="")
    with ScriptedClaude(Repair=lambda _: declined) as claude:
        run_sample(claude.env)
    sizes = [
        len(json.dumps(request, ensure_ascii=False).encode()) / BYTES_A_TOKEN
        for request in claude.asked("Repair")
    ]
    name = f"fixer's first request, estimated tokens, median of {len(sizes)}"
    return Figure(
        name, statistics.median(sizes or [float("inf")]), "<", 6000, f"largest: {max(sizes, default=0):.0f}"
    )
