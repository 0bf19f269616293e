"""A stand-in for GitHub on loopback: its REST API, its log storage and git over HTTP, with their faults.

with FakeGitHub() as github:
    shop = github.add_repository("acme/shop", Repo(...))
    run = shop.add_run("FAILED tests/test_cart.py::test_total")
    github.fail("POST /issues$", 502, after=True)
    citriage("run", run.link, env=github.env)
"""

import base64
import json
import os
import re
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from secrets import token_hex
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

import jwt
from nacl.public import PrivateKey

from support import github_reviews  # noqa: F401
from support.github_routes import ROUTES, Refusal, found
from support.github_schema import complaints
from support.github_state import FakeJob, FakeRepository
from support.loopback import HANG_UP, Loopback, Response

__all__ = ["GARBAGE", "HANG_UP", "TOKEN", "FakeGitHub", "FakeJob", "rate_limit"]

TOKEN = "github_pat_" + "0stand1in" * 9
LOGIN = "ci-account"
PERMISSIONS = (
    "actions",
    "actions_variables",
    "checks",
    "contents",
    "issues",
    "pull_requests",
    "secrets",
    "workflows",
)
GARBAGE = Response(200, b'{"id": <html>')
GIT_PATH = re.compile(r"/(?P<name>[^/]+/[^/]+)\.git(?P<rest>/.*)")
APP_PATH = re.compile(r"/app($|/)|.*/installation$")


def rate_limit(seconds, *, secondary=False):
    if secondary:
        return Response(
            429, {"message": "You have exceeded a secondary rate limit."}, {"Retry-After": seconds}
        )
    headers = {
        "X-RateLimit-Remaining": 0,
        "X-RateLimit-Limit": 5000,
        "X-RateLimit-Reset": int(time.time() + seconds),
    }
    return Response(403, {"message": "API rate limit exceeded for user ID 1."}, headers)


@dataclass
class Fault:
    method: str
    path: str
    response: Response | Callable
    after: bool
    times: float


class LogStorage(Loopback):
    """Another host, whose links last a minute and which refuses a request that carries GitHub's token."""

    def __init__(self):
        self._logs = {}

    def link_to(self, log):
        path = f"/logs?sig={token_hex()}"
        self._logs[path] = log.encode(), time.monotonic() + 60
        return self.url + path

    def answer(self, call):
        log, expires = self._logs.pop(call.path, (b"", 0))
        if "authorization" in call.headers or time.monotonic() > expires:
            return Response(403, b"AuthenticationFailed")
        return Response(200, log, {"Content-Type": "text/plain"})


class FakeGitHub(Loopback):
    """On leaving, it fails the test if any request or reply broke GitHub's OpenAPI description."""

    def __init__(self, *, prefix="", validate=True):
        """GitHub Enterprise Server has the prefix `/api/v3`."""
        self.prefix, self.validate = prefix, validate
        self.repositories, self.ids, self.storage = {}, count(100), LogStorage()
        self.logins = {TOKEN: LOGIN}
        self.permissions = dict.fromkeys(PERMISSIONS, "write")
        self.scopes = None
        """Set it, and tokens are classic ones."""
        self.app_public_key, self.token_seconds, self.secrets_key = None, 3600, PrivateKey.generate()
        self.complaints, self._faults, self._lock = [], [], threading.RLock()

    def __enter__(self):
        super().__enter__()
        self.storage.__enter__()
        self.api = self.url + self.prefix
        self.env = {"GITHUB_TOKEN": TOKEN, "GITHUB_API_URL": self.api}
        return self

    def __exit__(self, *failure):
        self.storage.__exit__()
        super().__exit__()
        assert failure[0] or not self.complaints, "\n".join(dict.fromkeys(self.complaints))

    def add_repository(self, name, repo):
        self.repositories[name.lower()] = FakeRepository(self, name, repo)
        return self.repositories[name.lower()]

    def fail(self, request, response, *, after=False, times=1):
        """`request` is a method and a pattern for the path. With `after`, the request first takes effect.

        `response` is a status, a `Response`, or a function that returns one, such as to kill the caller.
        """
        response = Response(response, {"message": "Failed"}) if isinstance(response, int) else response
        self._faults.append(Fault(*request.split(" "), response, after, times))

    @property
    def api_calls(self):
        return [call for call in self.calls if not GIT_PATH.match(call.path)]

    @property
    def git_calls(self):
        return [call for call in self.calls if GIT_PATH.match(call.path)]

    @property
    def writes(self):
        """Each as its method and path, pushes included."""
        reads = ("/git-upload-pack", "/access_tokens")
        return [
            f"{c.method} {c.path}" for c in self.calls if c.method != "GET" and not c.path.endswith(reads)
        ]

    def answer(self, call):
        url = urlsplit(call.path)
        fault = self._fault_for(call.method, url.path)
        response = self._served(call, url) if not fault or fault.after else None
        if fault:
            return fault.response() if callable(fault.response) else fault.response
        return response

    def _fault_for(self, method, path):
        with self._lock:
            for fault in self._faults:
                if fault.times and fault.method == method and re.search(fault.path, path):
                    fault.times -= 1
                    return fault
        return None

    def _served(self, call, url):
        try:
            if git := GIT_PATH.match(url.path):
                return self._git(
                    call, found(self.repositories.get(git["name"].lower())), git["rest"], url.query
                )
            with self._lock:
                return self._rest(call, url)
        except Refusal as refusal:
            return refusal.response

    def _rest(self, call, url):
        path = unquote(url.path).removeprefix(self.prefix) if url.path.startswith(self.prefix) else ""
        fitting = ((match, row) for method, pattern, *row in ROUTES if method == call.method
                   and (match := pattern.fullmatch(path)))  # fmt: skip
        match, (template, needs, status, handler) = found(next(fitting, None))
        ask = SimpleNamespace(github=self, path=url.path, query=dict(parse_qsl(url.query)))
        ask.login, ask.body = self._login(call, path), json.loads(call.body or "{}")
        names = {
            name: int(v) if name.endswith(("_id", "_number")) else v for name, v in match.groupdict().items()
        }
        if "owner" in names:
            ask.hosted = found(self.repositories.get(f"{names.pop('owner')}/{names.pop('repo')}".lower()))
        self._require(needs, "read" if call.method == "GET" else "write")
        reply = handler(ask, **names)
        response = reply if isinstance(reply, Response) else Response(status, reply)
        if self.scopes is not None:
            response.headers["X-OAuth-Scopes"] = self.scopes
        if self.validate:
            self.complaints += complaints(
                call.method, template, ask.query, ask.body, response.status, response.body
            )
        return response

    def _login(self, call, path):
        token = call.headers.get("authorization", "").rpartition(" ")[2]
        if APP_PATH.match(path):
            try:
                return jwt.decode(token, self.app_public_key, algorithms=["RS256"])["iss"]
            except (jwt.PyJWTError, TypeError):
                raise Refusal(401, "A JSON web token could not be decoded") from None
        if token not in self.logins:
            raise Refusal(401, "Bad credentials")
        return self.logins[token]

    def _require(self, permission, level):
        if permission and self.permissions.get(permission) not in (level, "write"):
            headers = {"X-Accepted-GitHub-Permissions": f"{permission}={level}"}
            raise Refusal(403, "Resource not accessible by personal access token", headers)

    def _git(self, call, hosted, path, query):
        given = base64.b64decode(call.headers.get("authorization", "").rpartition(" ")[2]).decode()
        if given.partition(":")[2] not in self.logins:
            raise Refusal(401, "Invalid username or token", {"WWW-Authenticate": 'Basic realm="GitHub"'})
        self._require("contents", "write" if "receive-pack" in call.path else "read")
        if call.path.endswith("/git-receive-pack"):
            self._guard_workflows(hosted)
        request = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(hosted.repo.path / ".git"),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": call.headers.get("git-protocol", ""),
            "REMOTE_USER": "someone",
            "REQUEST_METHOD": call.method,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": call.headers.get("content-type", ""),
            "HTTP_CONTENT_ENCODING": call.headers.get("content-encoding", ""),
        }
        done = subprocess.run(["git", "http-backend"], input=call.body, env=request, capture_output=True)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return Response(int(headers.pop("Status", "200")[:3]), body, headers)

    def _guard_workflows(self, hosted):
        hook = hosted.repo.path / ".git/hooks/update"
        hook.parent.mkdir(exist_ok=True)
        refusal = "echo 'refusing to update a workflow without `workflows` permission'; exit 1"
        changes = 'test -z "$(git rev-list "$3" --not --all -- .github/workflows)"'
        hook.write_text(
            "#!/bin/sh\n" if "workflows" in self.permissions else f"#!/bin/sh\n{changes} || {{ {refusal}; }}"
        )
        hook.chmod(0o755)
