"""A specialist's attempts at one failure."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock

from citriage.agents.skeptic import with_second_opinion
from citriage.checks.model import CheckRun, Target
from citriage.errors import StateError
from citriage.frozen import digest
from citriage.gate.comparison import Shortfall
from citriage.gate.judge import judge
from citriage.gate.model import Verdict
from citriage.gate.proof import NO_LUCK, advice_on
from citriage.gate.side_effects import spared_by
from citriage.gate.wording import listed
from citriage.logs.redact import redact
from citriage.repairs.model import Proposal
from citriage.sandbox import Cancelled
from citriage.text import sentences
from citriage.triage import handover
from citriage.triage.classifying import SHOWN, as_flake, as_logged
from citriage.triage.finding import Attempt, Finding
from citriage.triage.inquiry import Inquiry
from citriage.triage.memory import patch_identity
from citriage.triage.report import Failure
from citriage.workspace.repository import PatchError


class Trial:
    __slots__ = ("attempts", "failure", "inquiry", "targets")

    def __init__(self, inquiry: Inquiry, failure: Failure, targets: tuple[Target, ...]) -> None:
        self.inquiry, self.failure, self.targets = inquiry, failure, targets
        self.attempts: list[Attempt] = []

    @property
    def name(self) -> str:
        return self.inquiry.name

    @property
    def rounds(self) -> int:
        return 1 + self.inquiry.case.rules.max_retries

    @property
    def accepted(self) -> Attempt | None:
        return next((attempt for attempt in self.attempts if not attempt.refused), None)

    def note(self, sentence: str) -> None:
        self.failure = self.failure.but(summary=sentences(self.failure.summary, redact(sentence)))

    def submit(
        self, proposal: Proposal, after: CheckRun | None = None, *, second_opinion: bool = True
    ) -> bool:
        """Puts a patch to the gate, with any run of all the checks on it. False where another is worth trying."""
        inquiry = self.inquiry
        verdict = self._known_refusal(proposal) or self._judged(proposal, after, second_opinion)
        self.attempts.append(Attempt(base=inquiry.stage.commit, proposal=proposal, verdict=verdict))
        inquiry.case.log.note(self.name, fix=proposal.title, gate=verdict.verdict)
        if self.attempts[-1].refused and self._acts_by_chance(proposal, verdict):
            self._reconsider(verdict.flaky)
        return not self.attempts[-1].refused or self.failure.outcome == "flaky"

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Failures with one culprit tend to have one cure. So they take turns, and each tries those found before."""
        culprit = self.failure.culprit or self.inquiry.key
        lock, cures = self.inquiry.stage.shared.setdefault(culprit, (Lock(), []))
        with lock:
            for cure in cures:
                if (
                    not self.accepted
                    and cure.verdict.after
                    and cure.verdict.after.state(self.targets) == "green"
                ):
                    self.submit(cure.proposal, cure.verdict.after, second_opinion=False)
            yield
            cures += [self.accepted] if self.accepted else []

    def conclude(self) -> Finding:
        """The accepted patch, or else the hand-over."""
        refusals = tuple(attempt.as_refusal() for attempt in self.attempts if attempt.refused)
        failure = self.failure.but(refusals=refusals)
        if accepted := self.accepted:
            outcome = "fixed" if accepted.verdict.verdict == "pass" else "awaiting_approval"
            step = handover.AFTER_A_FIX.get(accepted.proposal.method, handover.AFTER_ANY_FIX)
            failure = failure.but(outcome=outcome, fix=accepted.as_fix(), next_steps=(step,))
        elif failure.outcome != "flaky":
            failure = failure.with_outcome("escalated", *handover.next_steps(self.inquiry, failure))
        is_open = failure.outcome == "escalated" and not (failure.culprit or failure.excused)
        is_repairable = self.inquiry.reproduced and failure.category not in ("env", "infra")
        unexplained_on = self.inquiry.stage.commit if is_open and is_repairable else None
        return Finding(
            failure=failure, targets=self.targets, accepted=accepted, unexplained_on=unexplained_on
        )

    def _acts_by_chance(self, proposal: Proposal, verdict: Verdict) -> bool:
        """The targets passed and then failed: at the gate, or first in the experiment that made the patch."""
        if verdict.after and verdict.after.state(self.targets) == "red":
            return proposal.method in ("revert", "pin", "lock")
        return any(check.name == NO_LUCK and not check.passed for check in verdict.checks)

    def _reconsider(self, passed: Sequence[str]) -> None:
        self.inquiry.look_again(passed)
        if flake := as_flake(self.inquiry, as_logged(self.inquiry)):
            tests = self.inquiry.flakes().flaky
            flake = flake.but(confidence=SHOWN, flaky=tests)
            self.failure = flake.with_outcome("flaky", f"See it fail: {tests[0].command}")

    def _against_the_revert(self, verdict: Verdict) -> Verdict:
        """What still fails was only uncovered if it fails with the narrow revert too."""
        if verdict.verdict != "pass" or not verdict.after or verdict.after.green:
            return verdict
        narrowed = self.inquiry.narrowed() if self.failure.category == "bug" else None
        if not (narrowed and narrowed.after):
            return verdict
        caused = list(spared_by(narrowed.after, self.inquiry.stage.checks, verdict.after))
        if not caused:
            return verdict
        detail = f"{listed(caused)} fails anew with the patch, and passes with a revert of the culprit"
        advice = advice_on(Shortfall(caused[0], "fails because of the patch"), verdict.after)
        return verdict.then(Verdict.refuse("nothing else broken", detail, advice))

    def _known_refusal(self, proposal: Proposal) -> Verdict | None:
        identity = patch_identity(proposal.patch)
        if rejection := self.inquiry.case.memory.rejection(proposal.patch):
            return Verdict.refuse(
                "not rejected", rejection, f"A person has rejected this very patch: {rejection}"
            )
        for earlier in self.attempts:
            if patch_identity(earlier.proposal.patch) == identity:
                advice = f"This very patch was refused before; try another. {earlier.verdict.suggestion}"
                return Verdict.refuse("new", "the same patch again", advice)
        return None

    def _judged(self, proposal: Proposal, after: CheckRun | None, second_opinion: bool) -> Verdict:
        inquiry, stage, case = self.inquiry, self.inquiry.stage, self.inquiry.case

        def put_to_gate() -> Verdict:
            try:
                candidate = case.lab.repository.apply(stage.commit, proposal.patch, proposal.title)
            except PatchError as error:
                return Verdict.refuse("applies", str(error), f"No usable change was made: {error}.")
            lab, policy, before = case.lab, case.intake.policy, stage.checks
            verdict = judge(
                lab,
                policy,
                stage.commit,
                candidate,
                proposal.kind,
                before=before,
                after=after,
                targets=self.targets,
            )
            if case.agents and proposal.method == "model" and second_opinion:
                return with_second_opinion(case.agents, self._against_the_revert(verdict), proposal.patch)
            return verdict

        return inquiry.step(
            f"gate-{digest(proposal.patch, self.targets)}",
            f"at the gate: {proposal.title}",
            Verdict,
            put_to_gate,
        )


@contextmanager
def contained(trial: Trial) -> Iterator[None]:
    """A fault in one path escalates that failure, and leaves the other paths to finish."""
    try:
        yield
    except (Cancelled, StateError):
        raise
    except Exception as error:
        trial.failure = trial.failure.but(confidence=0)
        trial.note(f"citriage could not go on with it: {type(error).__name__}: {error}")
