"""Runs the dependency specialist as the flow does, and judges its patch by the gate."""

from dataclasses import dataclass

from citriage.checks.causes import find_causes
from citriage.checks.running import run_checks
from citriage.experiments.versions import DependencyStudy, study_dependencies
from citriage.gate.judge import judge_change
from citriage.gate.policy import load_policy
from support.labs import open_lab


@dataclass
class Studied:
    study: DependencyStudy
    files: dict[str, str]
    """What the best proposal makes of each file that it changes."""


def study(repo, recipe, *, last_green=None, passing_log=None, keep=(), lend=True):
    with open_lab(repo, recipe, lend=lend) as lab:
        repository, head = lab.repository, repo.head
        with lab.tree(head) as tree:
            cause, *_ = find_causes(run_checks(tree, recipe.checks))
        found = study_dependencies(
            lab, head, cause, last_green=last_green, passing_log=passing_log, keep=keep
        )
        if not found or not found.proposals:
            return found and Studied(found, {})
        fixed = repository.apply(head, found.proposals[0].patch)
        verdict = judge_change(repository, load_policy(repository, head), head, fixed, "dependency")
        assert verdict.verdict == "pass", verdict
        return Studied(
            found, {each.path: repository.text(fixed, each.path) for each in repository.changes(head, fixed)}
        )
