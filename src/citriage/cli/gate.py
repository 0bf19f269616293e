"""`citriage gate`: judges any patch by the gate that the flow uses."""

import argparse
import os
import sys
from pathlib import Path
from typing import get_args

from citriage.cli.checkout import open_checkout
from citriage.cli.consent import add_sandbox_option, sandbox_for
from citriage.cli.options import add_json_option
from citriage.errors import InputError
from citriage.gate.model import Kind, Verdict
from citriage.gate.policy import Policy, load_policy
from citriage.gate.scope import judge_scope
from citriage.logs.redact import redact
from citriage.text import printable
from citriage.workspace.patches import MAX_PATCH_BYTES
from citriage.workspace.repository import Repository


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("path", nargs="?", default=".", type=Path, metavar="PATH", help="a local repository (%(default)s)")
    add("--patch", required=True, metavar="FILE", help="a patch against HEAD; - for standard input")
    add("--kind", choices=get_args(Kind), default="bug", help="chooses what it may touch (%(default)s)")
    add("--offline", action="store_true", help="ask no second model, even with a key")
    add_json_option(parser)
    add_sandbox_option(parser)


def main(options: argparse.Namespace) -> int:
    patch = _read_patch(options.patch)
    repository = open_checkout(options.path)
    candidate = repository.apply(repository.head, patch)
    policy = load_policy(repository, repository.head)
    verdict = judge_scope(repository, policy, repository.head, candidate, options.kind)
    if verdict.verdict != "fail":
        verdict = _judge_in_full(repository, policy, candidate, options)
    if os.environ.get("ANTHROPIC_API_KEY") and not options.offline and verdict.verdict != "fail":
        verdict = _with_second_opinion(verdict, repository.diff(repository.head, candidate))
    print(
        verdict.model_dump_json(exclude={"after", "flaky"}, ensure_ascii=True)
        if options.json
        else _shown(verdict)
    )
    return 0 if verdict.verdict == "pass" else 1


def _read_patch(name: str) -> bytes:
    try:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as stream:
            return stream.read(MAX_PATCH_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the patch {name!r}: {error.strerror}") from error


def _judge_in_full(
    repository: Repository, policy: Policy, candidate: str, options: argparse.Namespace
) -> Verdict:
    # Loaded late, so that a refusal on scope need not wait for them.
    from citriage.sandbox.toolbox import survey_in_background

    survey_in_background()
    from citriage.gate.judge import judge, judge_change
    from citriage.recipe.finding import find_recipe
    from citriage.workspace.lab import Lab

    verdict = judge_change(repository, policy, repository.head, candidate, options.kind)
    if verdict.verdict != "pass":
        return verdict
    recipe = find_recipe(repository, repository.head)
    with Lab(repository, recipe, sandbox_for(recipe, options)) as lab:
        print(
            printable(f"Running the checks of {recipe.origin}, without the patch and with it"),
            file=sys.stderr,
        )
        verdict = judge(lab, policy, repository.head, candidate, options.kind)
    left_out = (redact(f"`{each.name}` was not run: {each.reason}") for each in recipe.not_run)
    return verdict.but(warnings=(*verdict.warnings, *left_out))


def _with_second_opinion(verdict: Verdict, patch: str) -> Verdict:
    from citriage.agents.skeptic import with_second_opinion
    from citriage.agents.standalone import standalone_agents

    agents = standalone_agents()
    return with_second_opinion(agents, verdict, patch) if agents else verdict


def _shown(verdict: Verdict) -> str:
    lines = [f"{'ok ' if check.passed else 'NO '} {check.name}: {check.detail}" for check in verdict.checks]
    lines += [f"warning: {warning}" for warning in verdict.warnings]
    lines += ["", f"Verdict: {verdict.verdict}", *filter(None, [verdict.suggestion])]
    return printable("\n".join(lines))
