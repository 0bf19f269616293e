"""Takes webhooks: checks each, writes it to the inbox and answers. It loads no Prefect, and calls no service."""

import os
from collections.abc import Callable
from functools import lru_cache
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from citriage.errors import InputError
from citriage.operator import Operator, load_operator, operator_file
from citriage.unattended.inbox import Inbox, Letter
from citriage.unattended.webhooks import Refusal, from_github, from_slack

MAX_BYTES = 2**20  # a run's event is about 20 kB, and a pull request's text 65,536 characters at most


def create_app() -> Starlette:
    inbox = Inbox()
    github_secret, slack_secret = (
        os.environ["GITHUB_WEBHOOK_SECRET"],
        os.environ.get("SLACK_SIGNING_SECRET", ""),
    )

    async def github(request: Request) -> Response:
        return await _take(
            request, inbox, lambda body: from_github(body, request.headers, github_secret, _operator())
        )

    async def slack(request: Request) -> Response:
        return await _take(request, inbox, lambda body: from_slack(body, request.headers, slack_secret))

    health = Route("/health", lambda _: PlainTextResponse("ok"))
    return Starlette(
        routes=[Route("/github", github, methods=["POST"]), Route("/slack", slack, methods=["POST"]), health]
    )


async def _take(request: Request, inbox: Inbox, read: Callable[[bytes], Letter | None]) -> Response:
    try:
        if letter := read(await _body(request)):
            await run_in_threadpool(inbox.put, letter)
    except Refusal as refusal:
        return PlainTextResponse(str(refusal), refusal.status)
    except ClientDisconnect:
        return Response(status_code=HTTPStatus.BAD_REQUEST)
    except (InputError, OSError):
        reason = "citriage cannot read its operator's file, or cannot write to its disk"
        return PlainTextResponse(reason, HTTPStatus.SERVICE_UNAVAILABLE)
    return PlainTextResponse("queued" if letter else "nothing to do")


async def _body(request: Request) -> bytes:
    too_large = Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the body is over {MAX_BYTES // 2**20} MiB")
    if int(request.headers.get("content-length", 0)) > MAX_BYTES:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BYTES:
            raise too_large
    return bytes(body)


def _operator() -> Operator:
    """Read again only when the file has changed."""
    file = operator_file().stat()
    return _operator_as_of(file.st_ino, file.st_mtime_ns, file.st_size)


@lru_cache(maxsize=1)
def _operator_as_of(*_: int) -> Operator:
    return load_operator()
