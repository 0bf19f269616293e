"""Draws recently passed fixes, breaks each fixed line, and sees whether the tests notice."""

import random
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import partial
from itertools import islice

from citriage.audit.mutants import Mutant, mutants_of
from citriage.checks.model import CheckRun, Target
from citriage.checks.running import run_checks, run_targets
from citriage.frozen import Frozen
from citriage.gate.comparison import compare
from citriage.gate.edits import read_edits
from citriage.gate.judge import judge_change
from citriage.gate.policy import load_policy
from citriage.gate.repeats import only_analyses
from citriage.logs.redact import redact
from citriage.recipe.model import Recipe
from citriage.triage.proofs import Proof
from citriage.workspace.lab import Lab, Tree
from citriage.workspace.lanes import Lanes
from citriage.workspace.repository import Repository

RECENT = 50
MOST_MUTANTS = 20


class Audited(Frozen):
    origin: str
    at: datetime
    title: str
    diff: str
    """For a person to read."""
    noticed: int = 0
    unnoticed: tuple[Mutant, ...] = ()
    """Broken lines with which every test still passed."""
    problem: str | None = None
    """Why it could not be audited, or why the gate would no longer pass it."""

    @property
    def sound(self) -> bool:
        return not (self.unnoticed or self.problem)


def draw(proofs: Iterable[Proof], count: int, seed: int | None = None) -> list[Proof]:
    recent = [*islice((proof for proof in proofs if proof.finding.attempt.verdict.verdict == "pass"), RECENT)]
    return random.Random(seed).sample(recent, min(count, len(recent)))


def unaudited(proof: Proof) -> Audited:
    proposal = proof.finding.attempt.proposal
    return Audited(origin=proof.origin, at=proof.at, title=proposal.title, diff=redact(proposal.patch))


def audit(lab: Lab, proof: Proof) -> Audited:
    fix = proof.finding.attempt
    repository, report = lab.repository, unaudited(proof)
    fixed = repository.apply(fix.base, fix.proposal.patch)
    today = judge_change(repository, load_policy(repository, fix.base), fix.base, fixed, fix.proposal.kind)
    if today.verdict == "fail":
        return report.but(problem=f"the gate now refuses it: {today.suggestion}")
    # Layout and versions have no line to break.
    edits = read_edits(repository, fix.base, fixed) if fix.proposal.kind == "bug" else []
    mutants = [*islice((mutant for edit in edits for mutant in mutants_of(edit)), MOST_MUTANTS)]
    return _try_mutants(lab, fixed, proof.finding.targets, mutants, report) if mutants else report


def _try_mutants(
    lab: Lab, fixed: str, targets: Sequence[Target], mutants: list[Mutant], report: Audited
) -> Audited:
    with lab.tree(fixed) as tree:
        lanes = Lanes(lab, tree)
        sound = lanes.run(partial(run_checks, checks=lab.recipe.checks), fixed)
        named = [target for target in targets if target.tests]
        if tree.setup_failure or sound.state(named) != "green":
            return report.but(problem="its own tests no longer pass, so breaking it would show nothing")
        commits = (_committed(lab.repository, fixed, mutant) for mutant in mutants)
        noticed = lanes.map(partial(_is_noticed, lab.recipe, sound, named), commits)
        missed = [mutant for mutant, seen in zip(mutants, noticed, strict=True) if not seen]
    shown = (each.but(fixed=redact(each.fixed), broken=redact(each.broken)) for each in missed)
    return report.but(noticed=len(mutants) - len(missed), unnoticed=tuple(shown))


def _committed(repository: Repository, fixed: str, mutant: Mutant) -> str:
    content = mutant.applied_to(repository.read(fixed, mutant.file) or b"")
    return repository.commit_files(fixed, {mutant.file: content}, "Break a line")


def _is_noticed(recipe: Recipe, sound: CheckRun, targets: Sequence[Target], tree: Tree) -> bool:
    if targets and run_targets(tree, recipe, targets).state(targets) != "green":
        return True
    # A linter that dislikes the broken line says nothing of the tests.
    broken = run_checks(tree, [check for check in recipe.checks if not only_analyses(check)])
    return bool(compare(sound, broken, targets=()))
