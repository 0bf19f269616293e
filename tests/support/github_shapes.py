"""GitHub's JSON for each thing that the stand-in holds, with every field that its description requires."""

from datetime import UTC, datetime
from zlib import crc32

USER_LINKS = (
    "avatar events followers following gists html organizations received_events repos starred subscriptions"
)
REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare contents contributors
    deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues keys
    labels languages merges milestones notifications pulls releases stargazers statuses subscribers subscription
    tags teams trees git ssh svn"""
REPOSITORY_COUNTS = """forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count
    network_count subscribers_count"""
REPOSITORY_FLAGS = "fork has_downloads has_projects has_wiki has_pages has_discussions archived disabled"
PULL_RELATIONS = "comments commits statuses html issue review_comments review_comment self"


def stamp(moment=None):
    return f"{moment or datetime.now(UTC):%FT%TZ}"


def each(names, value):
    return dict.fromkeys(names.split(), value)


def links(url, names):
    return {"url": url} | {f"{name}_url": f"{url}/{name}" for name in names.split()}


def identified(number):
    return {"id": number, "node_id": f"N_{number}"}


def dated(thing=None):
    return {"created_at": stamp(thing and thing.created), "updated_at": stamp(thing and thing.updated)}


def user(base, login):
    kind = "Bot" if login.endswith("[bot]") else "User"
    facts = {"login": login, "type": kind, "site_admin": False, "gravatar_id": ""}
    return identified(crc32(login.encode())) | links(f"{base}/users/{login}", USER_LINKS) | facts


def profile(base, login):
    counts = each("followers following public_gists public_repos", 0)
    return user(base, login) | dated() | counts | each("bio blog company email hireable location name", None)


def app(base):
    facts = {"slug": "citriage", "name": "citriage", "owner": user(base, "acme"), "description": None}
    return identified(7) | dated() | links(base, "external html") | facts | {"permissions": {}, "events": []}


def installation(base, permissions):
    facts = {"app_id": 7, "app_slug": "citriage", "target_id": 1, "target_type": "Organization", "events": []}
    facts |= {"repository_selection": "all", "account": None, "permissions": permissions, "id": 70}
    absent = each("single_file_name suspended_by suspended_at", None)
    return dated() | links(base, "access_tokens html repositories") | facts | absent


def repository(hosted, name=None):
    name = name or hosted.name
    owner, _, short = name.partition("/")
    return {
        **identified(crc32(name.encode())),
        **links(f"{hosted.github.api}/repos/{name}", REPOSITORY_LINKS),
        **each(REPOSITORY_COUNTS, 0),
        **each(REPOSITORY_FLAGS, False),
        **each("description homepage language mirror_url license", None),
        **each("pushed_at created_at updated_at", stamp()),
        "name": short,
        "full_name": name,
        "owner": user(hosted.github.api, owner),
        "private": True,
        "has_issues": hosted.has_issues,
        "html_url": f"{hosted.github.url}/{name}",
        "clone_url": f"{hosted.github.url}/{name}.git",
        "default_branch": "main",
        "permissions": {"admin": False, "push": True, "pull": True},
    }


def run(hosted, run):
    api = f"{hosted.api}/actions/runs/{run.id}"
    return {
        **identified(run.id),
        **links(api, "jobs logs check_suite cancel rerun artifacts workflow"),
        **dated(run),
        "name": run.workflow,
        "display_title": run.workflow,
        "path": run.path,
        "workflow_id": run.workflow_id,
        "run_number": run.id,
        "run_attempt": run.attempt,
        "event": run.event,
        "status": "completed" if run.conclusion else "in_progress",
        "conclusion": run.conclusion,
        "head_branch": run.branch,
        "head_sha": run.commit,
        "head_commit": None,
        "html_url": run.link,
        "actor": user(hosted.github.api, run.actor),
        "repository": repository(hosted),
        "head_repository": repository(hosted, run.source),
        "pull_requests": [],  # as for a fork; it need not name the pull request in any case
    }


def job(hosted, run, job):
    times = {"started_at": stamp(job.started), "completed_at": stamp(job.ended)}
    steps = [("Set up job", "success"), *((name, "success") for name in job.steps[:-1])]
    steps.append((job.steps[-1], job.conclusion))
    return {
        **identified(job.id),
        **links(f"{hosted.api}/actions/jobs/{job.id}", "run"),
        **each("runner_id runner_name runner_group_id runner_group_name", None),
        **times,
        "created_at": stamp(job.started),
        "run_id": run.id,
        "run_attempt": run.attempt,
        "head_sha": run.commit,
        "head_branch": run.branch,
        "workflow_name": run.workflow,
        "name": job.name,
        "html_url": f"{run.link}/job/{job.id}",
        "check_run_url": f"{hosted.api}/check-runs/{job.id}",
        "status": "completed",
        "conclusion": job.conclusion,
        "labels": ["ubuntu-latest"],
        "steps": [
            {"name": name, "status": "completed", "conclusion": conclusion, "number": number, **times}
            for number, (name, conclusion) in enumerate(steps, 1)
        ],
    }


def annotation(message):
    place = {"path": ".github", "blob_href": "", "start_line": 1, "end_line": 1}
    absent = each("start_column end_column title raw_details", None)
    return place | absent | {"annotation_level": "failure", "message": message}


def comment(hosted, comment):
    return {
        **identified(comment.id),
        **links(f"{hosted.api}/issues/comments/{comment.id}", "issue"),
        **dated(comment),
        "html_url": f"{hosted.link}/issues/{comment.on}#issuecomment-{comment.id}",
        "user": user(hosted.github.api, comment.author),
        "body": comment.body,
        "author_association": "NONE",
    }


def commit_comment(hosted, posted):
    return comment(hosted, posted) | each("position line path", None) | {"commit_id": posted.on}


def review(hosted, review):
    link, api = (
        f"{hosted.link}/pull/{review.on}#pullrequestreview-{review.id}",
        f"{hosted.api}/pulls/{review.on}",
    )
    return {
        **identified(review.id),
        "html_url": link,
        "pull_request_url": api,
        "_links": {"html": {"href": link}, "pull_request": {"href": api}},
        "user": user(hosted.github.api, review.author),
        "body": review.body,
        "state": "COMMENTED",
        "commit_id": review.commit,
        "submitted_at": stamp(review.created),
        "author_association": "NONE",
    }


def _issue_or_pull(hosted, issue):
    return {
        **identified(1000 + issue.number),
        **dated(issue),
        **each("assignee milestone", None),
        "number": issue.number,
        "html_url": issue.link,
        "title": issue.title,
        "body": issue.body or None,
        "state": issue.state,
        "closed_at": stamp(issue.updated) if issue.state == "closed" else None,
        "user": user(hosted.github.api, issue.author),
        "comments": len(issue.comments),
        "labels": [],
        "locked": False,
    }


def issue(hosted, issue):
    api = f"{hosted.api}/issues/{issue.number}"
    shape = _issue_or_pull(hosted, issue) | links(api, "comments events labels repository")
    if issue.branch:
        shape["pull_request"] = links(api, "diff html patch") | {"merged_at": _merged_at(issue)}
    return shape | {"state_reason": issue.state_reason}


def pull(hosted, pull):
    api = f"{hosted.api}/pulls/{pull.number}"
    return {
        **_issue_or_pull(hosted, pull),
        **links(api, "comments commits diff issue patch review_comment review_comments statuses"),
        **each("merge_commit_sha auto_merge mergeable merged_by", None),
        **each("additions changed_files commits deletions review_comments", 0),
        "_links": each(PULL_RELATIONS, {"href": api}),
        "head": _side(hosted, pull.source or hosted.name, pull.branch),
        "base": _side(hosted, hosted.name, pull.base),
        "draft": pull.draft,
        "merged": pull.merged,
        "merged_at": _merged_at(pull),
        "mergeable_state": "unknown",
        "maintainer_can_modify": False,
        "author_association": "MEMBER",
    }


def _merged_at(pull):
    return stamp(pull.updated) if pull.merged else None


def _side(hosted, name, branch):
    owner = name.partition("/")[0]
    return {
        "label": f"{owner}:{branch}",
        "ref": branch,
        "sha": hosted.tip(branch) or "0" * 40,
        "repo": repository(hosted, name),
        "user": user(hosted.github.api, owner),
    }
