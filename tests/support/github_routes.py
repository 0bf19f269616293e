"""The REST operations of the GitHub stand-in. A new one is a function with `@route`."""

import base64
import re
import subprocess
from datetime import timedelta

from nacl.public import SealedBox

from support import github_shapes as shapes
from support.github_state import FakeComment, now
from support.loopback import Response

MAX_BODY = 65_536
ROUTES = []


class Refusal(Exception):
    def __init__(self, status, message, headers=None, **more):
        self.response = Response(status, {"message": message, **more}, headers or {})


def route(method, template, needs=None, status=200):
    """`template` is the operation's path in the OpenAPI description; `~` stands for the repository's."""
    template = template.replace("~", "/repos/{owner}/{repo}")
    pattern = re.sub(r"\{(\w+)\}", lambda name: f"(?P<{name[1]}>{_wildcard(name[1])})", template)

    def register(handler):
        ROUTES.append((method, re.compile(pattern), template, needs, status, handler))
        return handler

    return register


def _wildcard(name):
    return ".+" if name in ("path", "ref") else r"\d+" if name.endswith(("_id", "_number")) else "[^/]+"


def found(thing):
    if thing is None:
        raise Refusal(404, "Not Found")
    return thing


def paged(ask, items, shape, field=None):
    size, page = min(int(ask.query.get("per_page", 30)), 100), int(ask.query.get("page", 1))
    shown = [shape(item) for item in items[(page - 1) * size : page * size]]
    link = (
        {"Link": f'<{ask.github.url}{ask.path}?page={page + 1}>; rel="next"'}
        if page * size < len(items)
        else {}
    )
    return Response(200, {"total_count": len(items), field: shown} if field else shown, link)


@route("GET", "/user")
def get_user(ask):
    if ask.login.endswith("[bot]"):
        raise Refusal(403, "Resource not accessible by integration")
    return shapes.profile(ask.github.api, ask.login)


@route("GET", "/app")
def get_app(ask):
    return shapes.app(ask.github.api)


@route("GET", "~/installation")
def get_installation(ask):
    return shapes.installation(ask.github.api, ask.github.permissions)


@route("POST", "/app/installations/{installation_id}/access_tokens", status=201)
def grant_token(ask, installation_id):
    token = f"ghs_7_eyJ{next(ask.github.ids)}.{'x-_' * 160}.signature"
    ask.github.logins[token] = "citriage[bot]"
    expires = shapes.stamp(now() + timedelta(seconds=ask.github.token_seconds))
    return {"token": token, "expires_at": expires, "permissions": ask.github.permissions}


@route("GET", "~")
def get_repository(ask):
    return shapes.repository(ask.hosted)


@route("GET", "~/collaborators/{username}/permission")
def get_permission(ask, username):
    level = "write" if username in ask.hosted.writers else "read"
    return {"permission": level, "role_name": level, "user": None}


@route("GET", "~/commits", "contents")
def list_commits(ask):
    return []


@route("GET", "~/commits/{ref}/check-runs", "checks")
def list_check_runs(ask, ref):
    return {"total_count": 0, "check_runs": []}


@route("GET", "~/git/ref/{ref}", "contents")
def get_ref(ask, ref):
    commit = {
        "type": "commit",
        "sha": found(ask.hosted.tip(ref.removeprefix("heads/"))),
        "url": ask.hosted.api,
    }
    return {"ref": f"refs/{ref}", "node_id": "R", "url": ask.hosted.api, "object": commit}


@route("GET", "~/contents/{path}", "contents")
def get_file(ask, path):
    try:
        content = ask.hosted.repo.git("show", f"{ask.query['ref']}:{path}").encode()
    except subprocess.CalledProcessError:
        raise Refusal(404, "Not Found") from None
    facts = {
        "type": "file",
        "encoding": "base64",
        "size": len(content),
        "name": path,
        "path": path,
        "sha": "0",
    }
    links = shapes.links(ask.hosted.api, "git html download") | {"_links": shapes.each("git html self", "")}
    return facts | links | {"content": base64.encodebytes(content).decode()}


@route("GET", "~/actions/runs", "actions")
@route("GET", "~/actions/workflows/{workflow_id}/runs", "actions")
def list_runs(ask, workflow_id=None):
    branch, status = ask.query.get("branch"), ask.query.get("status")
    runs = [
        run
        for run in reversed(ask.hosted.latest().values())
        if workflow_id in (None, run.workflow_id)
        and branch in (None, run.branch)
        and status in (None, run.conclusion, "completed" if run.conclusion else "in_progress")
    ]
    listed = runs[:1000] if branch or status else runs
    return paged(ask, listed, lambda run: shapes.run(ask.hosted, run), "workflow_runs")


def _attempt(ask, run_id, number=None):
    fitting = (
        run for run in reversed(ask.hosted.attempts) if run.id == run_id and number in (None, run.attempt)
    )
    return found(next(fitting, None))


def _job(ask, job_id):
    return found(
        next(((run, job) for run in ask.hosted.attempts for job in run.jobs if job.id == job_id), None)
    )


@route("GET", "~/actions/runs/{run_id}", "actions")
@route("GET", "~/actions/runs/{run_id}/attempts/{attempt_number}", "actions")
def get_run(ask, run_id, attempt_number=None):
    return shapes.run(ask.hosted, _attempt(ask, run_id, attempt_number))


@route("GET", "~/actions/runs/{run_id}/attempts/{attempt_number}/jobs", "actions")
def list_jobs(ask, run_id, attempt_number):
    run = _attempt(ask, run_id, attempt_number)
    return paged(ask, run.jobs, lambda job: shapes.job(ask.hosted, run, job), "jobs")


@route("GET", "~/actions/jobs/{job_id}/logs", "actions")
def get_log(ask, job_id):
    run, job = _job(ask, job_id)
    if job.log is None:
        raise Refusal(410, "Gone")
    return Response(302, b"", {"Location": ask.github.storage.link_to(ask.hosted.log_of(run, job))})


@route("GET", "~/check-runs/{check_run_id}/annotations", "checks")
def list_annotations(ask, check_run_id):
    return paged(ask, _job(ask, check_run_id)[1].annotations, shapes.annotation)


@route("POST", "~/actions/runs/{run_id}/rerun-failed-jobs", "actions", 201)
def rerun(ask, run_id):
    run = _attempt(ask, run_id)
    if not run.conclusion:
        raise Refusal(403, "This workflow is already running")
    if now() - run.created > timedelta(days=30):
        raise Refusal(403, "Unable to retry this workflow run because it was created over a month ago")
    ask.hosted.reruns.append(run.id)
    ask.hosted.start_again(run)
    return {}


@route("GET", "~/actions/secrets", "secrets")
def list_secrets(ask):
    return paged(ask, list(ask.hosted.secrets), lambda name: {"name": name} | shapes.dated(), "secrets")


@route("GET", "~/actions/variables", "actions_variables")
def list_variables(ask):
    variables = [
        {"name": name, "value": value} | shapes.dated() for name, value in ask.hosted.variables.items()
    ]
    return paged(ask, variables, dict, "variables")


@route("GET", "~/actions/organization-secrets", "secrets")
@route("GET", "~/actions/organization-variables", "actions_variables")
def list_shared_settings(ask):
    return paged(ask, [], dict, ask.path.rpartition("-")[2])


@route("GET", "~/actions/secrets/public-key", "secrets")
def get_public_key(ask):
    return {"key_id": "1", "key": base64.b64encode(bytes(ask.github.secrets_key.public_key)).decode()}


@route("PUT", "~/actions/secrets/{secret_name}", "secrets", 201)
def set_secret(ask, secret_name):
    sealed = base64.b64decode(ask.body["encrypted_value"])
    ask.hosted.secrets[secret_name] = SealedBox(ask.github.secrets_key).decrypt(sealed).decode()
    return {}


def _within_limits(ask):
    if len(ask.body.get("body", "")) > MAX_BODY or len(ask.body.get("title", "")) > 256:
        raise Refusal(422, "Validation Failed", errors=[{"message": "body or title is too long"}])
    return ask.body


@route("GET", "~/pulls", "pull_requests")
def list_pulls(ask):
    def label(pull):
        return f"{(pull.source or ask.hosted.name).partition('/')[0]}:{pull.branch}".lower()

    state, head = ask.query.get("state", "open"), ask.query.get("head", "").lower()
    pulls = [pull for pull in ask.hosted.pulls if state in ("all", pull.state) and head in ("", label(pull))]
    return paged(ask, pulls[::-1], lambda pull: shapes.pull(ask.hosted, pull))


@route("GET", "~/pulls/{pull_number}", "pull_requests")
def get_pull(ask, pull_number):
    return shapes.pull(ask.hosted, found(ask.hosted.numbered.get(pull_number)))


@route("POST", "~/pulls", "pull_requests", 201)
def open_pull(ask):
    given, hosted = _within_limits(ask), ask.hosted
    twins = [pull for pull in hosted.pulls if (pull.branch, pull.base) == (given["head"], given["base"])]
    problems = {
        "A pull request already exists": any(pull.state == "open" for pull in twins),
        "Draft pull requests are not supported in this repository.": given["draft"] and not hosted.has_drafts,
        "head or base is invalid": not (hosted.tip(given["head"]) and hosted.tip(given["base"])),
    }
    if errors := [{"message": message} for message, applies in problems.items() if applies]:
        raise Refusal(422, "Validation Failed", errors=errors)
    facts = {name: given[name] for name in ("body", "base", "draft")}
    return shapes.pull(hosted, hosted.add_issue(given["title"], ask.login, branch=given["head"], **facts))


def _edited(ask, thing):
    vars(found(thing)).update(_within_limits(ask), updated=now())
    return thing


@route("PATCH", "~/pulls/{pull_number}", "pull_requests")
def edit_pull(ask, pull_number):
    return shapes.pull(ask.hosted, _edited(ask, ask.hosted.numbered.get(pull_number)))


@route("GET", "~/issues", "issues")
def list_issues(ask):
    issues = [
        issue
        for issue in ask.hosted.numbered.values()
        if ask.query.get("state", "open") in ("all", issue.state)
        and ask.query.get("creator", issue.author) == issue.author
        and shapes.stamp(issue.updated) >= ask.query.get("since", "")
    ]
    issues.sort(key=lambda issue: getattr(issue, ask.query.get("sort", "created")), reverse=True)
    return paged(ask, issues, lambda issue: shapes.issue(ask.hosted, issue))


@route("GET", "~/issues/{issue_number}", "issues")
def get_issue(ask, issue_number):
    return shapes.issue(ask.hosted, found(ask.hosted.numbered.get(issue_number)))


@route("POST", "~/issues", "issues", 201)
def open_issue(ask):
    if not ask.hosted.has_issues:
        raise Refusal(410, "Issues has been disabled in this repository.")
    given = _within_limits(ask)
    return shapes.issue(ask.hosted, ask.hosted.add_issue(given["title"], ask.login, body=given["body"]))


@route("PATCH", "~/issues/{issue_number}", "issues")
def edit_issue(ask, issue_number):
    return shapes.issue(ask.hosted, _edited(ask, ask.hosted.numbered.get(issue_number)))


@route("GET", "~/issues/{issue_number}/comments", "issues")
def list_comments(ask, issue_number):
    comments = found(ask.hosted.numbered.get(issue_number)).comments
    return paged(ask, comments, lambda comment: shapes.comment(ask.hosted, comment))


@route("POST", "~/issues/{issue_number}/comments", "issues", 201)
def add_comment(ask, issue_number):
    issue = found(ask.hosted.numbered.get(issue_number))
    return shapes.comment(ask.hosted, ask.hosted.add_comment(issue, _within_limits(ask)["body"], ask.login))


@route("PATCH", "~/issues/comments/{comment_id}", "issues")
def edit_comment(ask, comment_id):
    comments = {comment.id: comment for issue in ask.hosted.numbered.values() for comment in issue.comments}
    return shapes.comment(ask.hosted, _edited(ask, comments.get(comment_id)))


@route("GET", "~/commits/{commit_sha}/comments", "contents")
def list_commit_comments(ask, commit_sha):
    comments = [comment for comment in ask.hosted.commit_comments if comment.on == commit_sha]
    return paged(ask, comments, lambda comment: shapes.commit_comment(ask.hosted, comment))


@route("POST", "~/commits/{commit_sha}/comments", status=201)
def add_commit_comment(ask, commit_sha):
    comment = FakeComment(next(ask.github.ids), commit_sha, ask.login, _within_limits(ask)["body"])
    ask.hosted.commit_comments.append(comment)
    return shapes.commit_comment(ask.hosted, comment)
