"""A week of CI, in a few lines."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from statistics import median

from citriage.chat import layout
from citriage.chat.model import Message
from citriage.frozen import Frozen, digest
from citriage.hosting.chronicle import Happening, Kind
from citriage.text import counted, markdown
from citriage.triage.page import links_line

WORST_FLAKES = 5
SPOT_CHECKS = 3
FATES: tuple[Kind, ...] = ("proposed", "merged", "rejected", "withdrawn")


class Summary(Frozen):
    title: str
    lines: tuple[str, ...]
    spot_checks: dict[str, str]
    """The addresses of a few fixes for a person to read, by label."""

    def as_message(self) -> Message:
        invitation = layout.prose("Spot-check these fixes:" if self.spot_checks else "")
        return layout.message(
            self.title, *map(layout.prose, self.lines), invitation, layout.links(self.spot_checks)
        )

    def as_page(self) -> str:
        checks = [f"- Spot-check these fixes: {links_line(self.spot_checks)}"] if self.spot_checks else []
        return "\n".join([f"# {self.title}\n", *(f"- {markdown(line)}" for line in self.lines), *checks])


def summarise(title: str, happenings: Sequence[Happening], still_open: int) -> Summary:
    def of(kind: Kind) -> list[Happening]:
        return [happening for happening in happenings if happening.kind == kind]

    flakes = Counter(f"{flake.subject} in {flake.repository}" for flake in of("flake"))
    lines = {
        "Failures by class": _ranked(Counter(failure.category for failure in of("triaged"))),
        "Still open": counted(still_open, "incident"),
        "Fixes": ", ".join(f"{len(of(fate))} {fate}" for fate in FATES),
        "Time to green": _times([green.at - green.red_since for green in of("green")]),
        "Worst flakes": _ranked(flakes, WORST_FLAKES),
        "Spend": f"${sum(happening.spend_usd for happening in happenings):.2f}",
    }
    return Summary(
        title=title,
        lines=tuple(f"{name}: {value}" for name, value in lines.items()),
        spot_checks=_sample([*of("proposed"), *of("merged")]),
    )


def _ranked(counts: Counter[str], most: int | None = None) -> str:
    return ", ".join(f"{name} ({count})" for name, count in counts.most_common(most)) or "none"


def _times(spans: Sequence[timedelta]) -> str:
    if not spans:
        return "no branch went from red to green"
    minutes = [span / timedelta(minutes=1) for span in spans]
    return f"median {_span(median(minutes))}, longest {_span(max(minutes))}, of {counted(len(spans), 'incident')}"


def _span(minutes: float) -> str:
    return f"{minutes:.0f} min" if minutes < 120 else f"{minutes / 60:.1f} h"


def _sample(fixes: Sequence[Happening]) -> dict[str, str]:
    """By digest, so that the choice favours nothing and is the same when it is made again."""
    labels = {fix.link: f"{fix.repository}#{fix.link.rpartition('/')[2]}: {fix.subject}" for fix in fixes}
    return {labels[link]: link for link in sorted(labels, key=digest)[:SPOT_CHECKS]}
