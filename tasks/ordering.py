"""Turns a build's parameters into its order."""

import re
from pathlib import Path
from typing import Any

from citriage.errors import InputError
from citriage.hosting.hosted import Hosted
from citriage.hosting.targets import hosted_target
from citriage.plans.order import Order, keep_order, kept_order, order_for
from citriage.plans.plan import read_plan
from citriage.state.approvals import Continuation
from citriage.state.store import Store
from citriage.workspace.repository import Repository

ISSUE = re.compile(r"(?:([\w.-]+/[\w.-]+)#|#?)(\d{1,9})")


def take_order(store: Store, given: dict[str, Any]) -> tuple[Repository, Hosted | None, Order, Continuation]:
    target = hosted_target(given["target"])
    hosted = _open(store, target.repository, mode=given["mode"], named_host=target.host) if target else None
    if given["deliver"] != "branch" and bool(hosted) == (given["deliver"] == "merge"):
        raise InputError("`merge` is for a local repository; `pr` and `task-prs` are for OWNER/REPO")
    repository = (
        hosted.fetch(hosted.facts().default_branch) if hosted else Repository.open(Path(given["target"]))
    )
    order = kept_order(store, given["stored"]) if given["stored"] else None
    if order is None:
        issues = [_issue(store, name, hosted, given) for name in given["issues"] or ()]
        request = "\n\n".join([given["request"], *issues]).strip()
        if not request and not given["plan"]:
            raise InputError("say what to build: a request, issues, or a plan file")
        order = order_for(repository, request, read_plan(Path(given["plan"])) if given["plan"] else None)
    again = Continuation(flow="build", parameters=given | {"stored": keep_order(store, order)})
    return repository, hosted, order, again


def _open(store: Store, repository: str, **options: Any) -> Hosted:
    from .github import open_hosted  # PyGithub takes half a second to load

    return open_hosted(store, repository, **options)


def _issue(store: Store, name: str, hosted: Hosted | None, given: dict[str, Any]) -> str:
    found = ISSUE.fullmatch(name.strip())
    source = _open(store, found[1].lower(), mode=given["mode"]) if found and found[1] else hosted
    if not (found and source):
        raise InputError(f"name the issue {name!r} as OWNER/REPO#NUMBER")
    issue = source.host.issue(int(found[2]))
    return f"Issue {issue.number}: {issue.title}\n{issue.body}"
