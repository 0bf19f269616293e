"""What came of each incident. GitHub forgets runs, so summaries are drawn from this."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import takewhile
from typing import Literal

from pydantic import AwareDatetime

from citriage.frozen import Frozen, digest
from citriage.hosting.docket import Incident
from citriage.state.index import Index
from citriage.state.store import Store
from citriage.triage.cause import Category

Kind = Literal["triaged", "proposed", "merged", "rejected", "withdrawn", "flake", "blip", "green"]
"""A blip passed when it was run again, and named no test: it was the infrastructure."""


class Happening(Frozen):
    kind: Kind
    at: AwareDatetime
    repository: str
    incident: str
    red_since: AwareDatetime
    category: Category
    subject: str
    """The failure's name; for a flake, the test's."""
    link: str
    """To the pull request where there is one, else to the run."""
    spend_usd: float = 0


def record(store: Store, kind: Kind, incident: Incident, **details: object) -> None:
    """Recording the same thing again adds nothing."""
    happening = Happening(
        kind=kind,
        at=datetime.now(UTC),
        repository=incident.run.repository_name,
        incident=incident.id,
        red_since=min(incident.opened, incident.run.updated),
        category=incident.category,
        subject=incident.name,
        link=incident.fix.ref.link if incident.fix else incident.run.link,
    ).but(**details)
    key = f"chronicle/{digest(kind, incident.id, happening.subject, happening.category)}"
    if store.read(key, Happening) is None:
        Index(store, "chronicle").add(key)
    store.write(key, happening)


def happenings(store: Store, since: datetime) -> Iterator[Happening]:
    """Newest first."""
    stored = (store.read(key, Happening) for key in Index(store, "chronicle").newest_first())
    return takewhile(lambda happening: happening.at >= since, filter(None, stored))
