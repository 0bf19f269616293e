"""Fixes that have passed the gate: reused by a later run on the same failure, and drawn by `audit`."""

from collections.abc import Iterator
from datetime import UTC, datetime

from citriage.frozen import Frozen, digest
from citriage.gate.model import GATE_VERSION
from citriage.recipe.model import Recipe
from citriage.state.index import Index
from citriage.state.store import Store
from citriage.triage.finding import Finding
from citriage.triage.intake import Intake


class Proof(Frozen):
    origin: str
    """The repository's path or address."""
    recipe: Recipe
    finding: Finding
    """Its `accepted` holds the base commit and the patch."""
    at: datetime


def keep_proof(store: Store, intake: Intake, finding: Finding) -> None:
    attempt = finding.attempt
    key = _key(intake, attempt.base, finding.failure.fingerprint)
    # The checks' output is large, and a reused fix is proved again anyway.
    lean = finding.but(accepted=attempt.but(verdict=attempt.verdict.but(after=None)))
    store.write(key, Proof(origin=intake.origin, recipe=intake.recipe, finding=lean, at=datetime.now(UTC)))
    Index(store, "proofs").add(key)


def find_proof(store: Store, intake: Intake, commit: str, fingerprint: str) -> Finding | None:
    proof = store.read(_key(intake, commit, fingerprint), Proof)
    return proof.finding if proof else None


def recent_proofs(store: Store) -> Iterator[Proof]:
    return filter(None, (store.read(key, Proof) for key in Index(store, "proofs").newest_first()))


def _key(intake: Intake, commit: str, fingerprint: str) -> str:
    rules = intake.policy, intake.recipe, intake.keep, GATE_VERSION
    return f"proofs/{digest(intake.origin, commit, fingerprint, *rules)}"
