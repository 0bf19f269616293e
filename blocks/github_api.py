"""Requests to GitHub through PyGithub, with one layer of retries and errors that say what happened."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any

import requests
from github import Auth, Github, GithubException

from citriage.errors import ServiceError
from citriage.hosting.host import NoLog, Refused
from citriage.logs.redact import redact
from citriage.state.effects import LONGEST_WAIT, RateLimited, Unclear

TIMEOUT_SECONDS = 30
PAUSES = (1.0, 2.0, 4.0)
PAGE_SIZE = 100
MAX_LOG_BYTES = 64 * 2**20
LOG_SECONDS = 300
# Besides its own errors, PyGithub lets through those of `requests`, and these for a reply that is garbage.
FAULTS = (GithubException, requests.RequestException, ValueError, AttributeError)


class Api:
    """Safe to share between threads."""

    def __init__(
        self, address: str, auth: Auth.Auth, before_write: Callable[[], None] = lambda: None
    ) -> None:
        self._address, self._auth, self._before_write = address, auth, before_write
        self._local = threading.local()

    def get(self, path: str, **query: object) -> Any:
        return self.exchange("GET", path, query)[1]

    def pages(self, path: str, field: str | None = None, **query: object) -> Iterator[Any]:
        for page in count(1):
            headers, reply = self.exchange("GET", path, {"per_page": PAGE_SIZE, "page": page, **query})
            items = reply.get(field) if field and isinstance(reply, dict) else reply
            if not isinstance(items, list):
                raise ServiceError(f"GitHub's reply to GET {path} is not a listing")
            yield from items
            if 'rel="next"' not in headers.get("link", ""):
                return

    def write(self, verb: str, path: str, **body: object) -> Any:
        self._before_write()
        return self.exchange(verb, path, body=body)[1]

    def exchange(
        self, verb: str, path: str, query: Mapping[str, object] | None = None, body: object = None
    ) -> tuple[dict[str, Any], Any]:
        """A write is sent again only after a rate limit, which is a sure sign that it was not made."""
        given = {name: value for name, value in (query or {}).items() if value}
        for pause in (*PAUSES, None):
            try:
                return self._client().requester.requestJsonAndCheck(verb, path, given, input=body)
            except FAULTS as fault:
                error, wait = _explained(f"{verb} {path}", fault), _rate_limit_wait(fault)
            if wait is not None:
                error = RateLimited(f"GitHub's rate limit holds for {wait:.0f} s more")
            elif verb == "GET" and isinstance(error, Unclear):
                wait = pause
            if pause is None or wait is None or wait > LONGEST_WAIT:
                break
            time.sleep(wait)
        raise error

    def _client(self) -> Github:
        """One for each thread: a PyGithub connection keeps the request in hand on itself."""
        if not hasattr(self._local, "client"):
            self._local.client = Github(
                auth=self._auth,
                base_url=self._address,
                user_agent="citriage",
                timeout=TIMEOUT_SECONDS,
                retry=None,  # its default sends a write eleven times
                seconds_between_requests=None,
                seconds_between_writes=None,
            )
        client: Github = self._local.client
        return client


def _explained(request: str, fault: Exception) -> ServiceError:
    if not isinstance(fault, GithubException):
        return Unclear(f"GitHub gave no usable answer to {request} ({type(fault).__name__})")
    if fault.status >= 500:
        return Unclear(f"GitHub answered {fault.status} to {request}")
    data = fault.data if isinstance(fault.data, dict) else {}
    details = [item.get("message") for item in data.get("errors") or () if isinstance(item, dict)]
    said = "; ".join(str(part) for part in (data.get("message"), *details) if part)
    if needed := (fault.headers or {}).get("x-accepted-github-permissions"):
        said += f" (the token needs {needed})"
    return Refused(
        redact(" ".join(f"GitHub refused {request}: {fault.status} {said}".split()))[:400], fault.status
    )


def _rate_limit_wait(fault: Exception) -> float | None:
    if not isinstance(fault, GithubException) or fault.status not in (403, 429):
        return None
    headers = fault.headers or {}
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(0, float(headers["x-ratelimit-reset"]) - time.time()) + 1
    return 60 if fault.status == 429 or "rate limit" in str(fault.data).lower() else None


def download_log(link: Callable[[], str]) -> str:
    """A link is to another host, lives for a minute and is a secret: it gets no token, and no error names it."""
    for pause in PAUSES:
        try:
            with requests.get(link(), stream=True, timeout=TIMEOUT_SECONDS) as response:
                if response.status_code in (404, 410):
                    raise NoLog("has expired")
                response.raise_for_status()
                return _bounded(response.iter_content(2**18)).decode("utf-8-sig", errors="replace")
        except requests.RequestException:
            time.sleep(pause)
    raise ServiceError("the host that keeps GitHub's logs does not answer")


def _bounded(chunks: Iterator[bytes]) -> bytearray:
    content, deadline = bytearray(), time.monotonic() + LOG_SECONDS
    for chunk in chunks:
        content += chunk
        if len(content) > MAX_LOG_BYTES:
            raise NoLog(f"is larger than {MAX_LOG_BYTES // 2**20} MiB")
        if time.monotonic() > deadline:
            raise NoLog(f"did not arrive in {LOG_SECONDS} seconds")
    return content
