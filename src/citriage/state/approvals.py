"""Requests for a person's yes, and their answers. The stored decision rules, however it was given."""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Literal

from citriage.errors import InputError
from citriage.frozen import Frozen, digest
from citriage.state.store import Store

Answer = Literal["approve", "reject", "amend"]
WAITING = "indexes/approvals"


class Continuation(Frozen):
    """The flow that carries on where the waiting process has gone."""

    flow: str
    """The name of its file in `flows/`, and of the function there."""
    parameters: dict[str, Any]


class Request(Frozen):
    action: str
    target: str
    impact: str
    rollback: str
    evidence: tuple[str, ...] = ()
    base: str
    """The commit that the change applies to."""
    change: str
    """The exact patch, plan or other change that a yes allows."""
    expires: datetime
    continuation: Continuation

    @property
    def id(self) -> str:
        return digest(self.action, self.target, self.base, self.change)[:10]

    def facts(self) -> dict[str, str]:
        """What every place that asks must state, beside the change itself."""
        return {
            "Action": self.action,
            "Target": self.target,
            "Impact": self.impact,
            "Rollback": self.rollback,
            "Evidence": "\n".join(self.evidence),
            "Expires": f"{self.expires:%F %R} UTC; no answer is a no",
        }


class Decision(Frozen):
    answer: Answer | Literal["expired"]
    note: str = ""
    approver: str
    at: datetime


Ask = Callable[[Request], Decision | None]
"""Gives None where there is no answer yet."""


class Approval(Frozen):
    request: Request
    decision: Decision | None = None
    paused_run: str | None = None
    """The Prefect flow run whose form asks for it."""

    @property
    def outcome(self) -> Decision | None:
        """None while it still waits. Expiry is a no."""
        if self.decision is None and datetime.now(UTC) >= self.request.expires:
            return Decision(answer="expired", approver="nobody", at=self.request.expires)
        return self.decision


class Approvals:
    __slots__ = ("_store",)  # so that Prefect stores no part of it as a parameter

    def __init__(self, store: Store) -> None:
        self._store = store

    def ask(self, request: Request) -> Approval:
        """Asking again changes nothing, unless it is a later request for one that expired unanswered."""

        def keep_or_renew(known: Approval | None) -> Approval:
            lapsed = (
                known and not known.decision and known.outcome and request.expires > known.request.expires
            )
            return known if known and not lapsed else Approval(request=request)

        self._store.update(WAITING, list[str], lambda ids: list(dict.fromkeys([*(ids or []), request.id])))
        return self._store.update(_key(request.id), Approval, keep_or_renew)

    def get(self, request_id: str) -> Approval:
        approval = self._store.read(_key(request_id), Approval) if request_id.isalnum() else None
        if approval is None:
            raise InputError(
                f"no approval has the id {request_id!r}: `citriage status` lists those that wait"
            )
        return approval

    def decide(self, request_id: str, answer: Answer, approver: str, note: str = "") -> Approval:
        """The first answer stands. Giving the same one again is harmless."""
        if answer == "amend" and not note.strip():
            raise InputError("an amendment needs a note that says what to change")
        with self._store.lock(_key(request_id)):
            approval = self.get(request_id)
            if outcome := approval.outcome:
                if outcome.answer != answer:
                    standing = f"`{outcome.answer}` has stood since {outcome.at:%F %R} UTC"
                    raise InputError(f"approval {request_id} takes no other answer: {standing}")
                return approval
            decision = Decision(answer=answer, note=note, approver=approver, at=datetime.now(UTC))
            return self._revise(approval, decision=decision)

    def note_pause(self, request_id: str, flow_run: str) -> None:
        with self._store.lock(_key(request_id)):
            self._revise(self.get(request_id), paused_run=flow_run)

    def close(self, request_id: str) -> None:
        """Its flow has acted on the outcome."""
        self._store.update(WAITING, list[str], lambda ids: [id_ for id_ in ids or [] if id_ != request_id])

    def unclosed(self) -> list[Approval]:
        """Those that wait for an answer, or for a flow to act on it."""
        listed = (self._store.read(_key(id_), Approval) for id_ in self._store.read(WAITING, list[str]) or [])
        return [approval for approval in listed if approval]

    def is_attended(self, request_id: str) -> bool:
        """Whether a live process waits for it."""
        return self._store.is_locked(attendance(request_id))

    def _revise(self, approval: Approval, **changes: object) -> Approval:
        revised = approval.but(**changes)
        self._store.write(_key(approval.request.id), revised)
        return revised


def attendance(request_id: str) -> str:
    """The lock that a waiting process holds."""
    return f"attending/{request_id}"


def _key(request_id: str) -> str:
    return f"approvals/{request_id}"
