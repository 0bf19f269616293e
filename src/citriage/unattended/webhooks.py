"""Turns what GitHub and Slack deliver into letters for the inbox, or refuses it."""

import hmac
from collections.abc import Mapping
from http import HTTPStatus
from typing import TypeVar
from urllib.parse import parse_qs

from pydantic import BaseModel, ValidationError
from slack_sdk.signature import SignatureVerifier

from citriage.chat.clicks import Click
from citriage.hosting.model import OWN_BRANCHES, Pull, Reply, Run
from citriage.operator import Operator, Settings
from citriage.unattended.inbox import Clicked, Letter, PullChanged, RunEnded

M = TypeVar("M", bound=BaseModel)

NEW_CODE = ("opened", "reopened", "synchronize", "ready_for_review")


class Refusal(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


class RunEvent(Reply):
    workflow_run: Run


class ProposedPull(Pull):
    draft: bool = False


class PullEvent(Reply):
    action: str
    pull_request: ProposedPull


def from_github(body: bytes, headers: Mapping[str, str], secret: str, operator: Operator) -> Letter | None:
    """None for a true delivery that asks for nothing."""
    expected = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    if not hmac.compare_digest(headers.get("x-hub-signature-256", "").encode(), expected.encode()):
        raise Refusal(HTTPStatus.UNAUTHORIZED, "the signature does not match the webhook's secret")
    match headers.get("x-github-event"):
        case "workflow_run":
            run = _parsed(RunEvent, body).workflow_run
            _settings(operator, run.repository_name)
            return RunEnded(run=run) if run.is_over else None
        case "pull_request":
            event = _parsed(PullEvent, body)
            pull = event.pull_request
            wanted = _settings(operator, pull.target).review and _is_for_review(event)
            return PullChanged(repository=pull.target, link=pull.link, commit=pull.commit) if wanted else None
    return None


def from_slack(body: bytes, headers: Mapping[str, str], secret: str) -> Letter:
    if not secret:
        raise Refusal(HTTPStatus.NOT_FOUND, "no signing secret of Slack's is set")
    if not SignatureVerifier(secret).is_valid_request(body, headers):
        raise Refusal(HTTPStatus.UNAUTHORIZED, "the signature does not match, or is over five minutes old")
    return Clicked(click=_parsed(Click, body))


def _is_for_review(event: PullEvent) -> bool:
    """Not a fork's, since anyone could then spend the day's budget."""
    pull = event.pull_request
    return event.action in NEW_CODE and not (
        pull.draft or pull.is_fork or pull.branch.startswith(OWN_BRANCHES)
    )


def _settings(operator: Operator, repository: str) -> Settings:
    if (settings := operator.repositories.get(repository.lower())) is None:
        raise Refusal(HTTPStatus.FORBIDDEN, "the operator has not listed this repository")
    return settings


def _parsed(kind: type[M], body: bytes) -> M:
    """Slack sends its JSON in a form, and so does a GitHub webhook that was left at its default type."""
    form = parse_qs(body.decode(errors="replace")) if body.startswith(b"payload=") else {}
    try:
        return kind.model_validate_json(form["payload"][0] if "payload" in form else body)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "the body"
        raise Refusal(HTTPStatus.BAD_REQUEST, f"{place}: {first['msg']}") from None
