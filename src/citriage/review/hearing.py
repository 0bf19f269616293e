"""What one review was given, and the tools that it works with."""

from citriage.agents.loop import Agents
from citriage.logs.redact import redact_bytes
from citriage.review.diff import read_diff
from citriage.review.model import Subject
from citriage.review.secrets import find_leaks, masker
from citriage.workspace.lab import Lab
from citriage.workspace.repository import Repository


class Hearing:
    # With slots, Prefect neither walks through it nor stores it as a parameter.
    __slots__ = ("_mask", "agents", "diff", "lab", "leaks", "repository", "subject")

    def __init__(
        self, repository: Repository, subject: Subject, agents: Agents | None = None, lab: Lab | None = None
    ) -> None:
        """With no lab, `subject.no_recipe` says why no code is run."""
        self.repository, self.subject, self.agents, self.lab = repository, subject, agents, lab
        self.diff = read_diff(repository, subject)
        added = {path: file.added for path, file in self.diff.items() if file.added}
        contents = repository.read_many(subject.head, added)
        self.leaks = [leak for path in contents for leak in find_leaks(path, contents[path], added[path])]
        self._mask = masker(self.leaks)

    def safe(self, text: str) -> str:
        """Fit to show and to store. A tool may quote a secret without the name that gives it away."""
        return self._mask(redact_bytes(text.encode(errors="replace"))).decode(errors="replace")
