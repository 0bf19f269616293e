"""Issues and pull requests, each with its comments as one document."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime

from citriage.asking.index import Document, Index
from citriage.hosting.host import Host
from citriage.hosting.model import Issue

BEGINNING = "2008-01-01T00:00:00+00:00"
THREADS_A_QUESTION = 100
"""Each costs a request. The rest are indexed without their comments, which later questions fetch."""
REQUESTS_AT_ONCE = 4


class GitHubSource:
    def __init__(self, host: Host) -> None:
        self._host = host
        self.shelves: Sequence[str] = (f"github {host.address} {host.name}",)

    def refresh(self, index: Index) -> int:
        (shelf,) = self.shelves
        since, known = index.stamp(shelf) or BEGINNING, index.versions(shelf)
        listed = list(self._host.issues(datetime.fromisoformat(since)))
        changed = [issue for issue in listed if known.get(issue.link) != _version(issue)]
        put_off = [issue for issue in changed if issue.comments][THREADS_A_QUESTION:]
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            whole = list(pool.map(self._thread, [issue for issue in changed if issue not in put_off]))
        bare = [
            Document(issue.link, "", "talk", _opening(issue)) for issue in put_off if issue.link not in known
        ]
        reached = listed[0].updated.isoformat() if listed and not put_off else since
        return index.update(shelf, whole + bare, stamp=reached)

    def _thread(self, issue: Issue) -> Document:
        posts = self._host.comments(issue.number) if issue.comments else ()
        comments = (f"{post.author} on {post.created:%F}: {post.body}" for post in posts)
        return Document(issue.link, _version(issue), "talk", "\n\n".join([_opening(issue), *comments]))


def _version(issue: Issue) -> str:
    return f"{issue.updated} {issue.state} {issue.comments}"


def _opening(issue: Issue) -> str:
    state = "merged" if issue.merged else issue.state
    return f"# {issue.title}\n\n#{issue.number}, {state}. {issue.author} on {issue.created:%F}: {issue.body}"
