"""Names the release that broke a project which still installs, and pins below it."""

from collections.abc import Iterator, Sequence

from citriage.ecosystems.packages import closure
from citriage.ecosystems.releases import Pin
from citriage.experiments.dependencies.hunt import Hunt
from citriage.experiments.dependencies.inquiry import Inquiry, kept_study
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.outcomes import Versions
from citriage.experiments.dependencies.pinning import fixed_by, try_pins
from citriage.experiments.dependencies.search import Break
from citriage.experiments.dependencies.trials import Trials


def study_drift(inquiry: Inquiry) -> DependencyStudy | None:
    with Trials(inquiry) as trials:
        hunt = Hunt(inquiry, trials)
        breaks = hunt.breaks()
    return _conclude(inquiry, breaks, hunt.record) if breaks else None


def _conclude(inquiry: Inquiry, breaks: Sequence[Break], record: Versions) -> DependencyStudy:
    culprit, summary = breaks[0].release, " ".join(_describe(inquiry, each) for each in breaks)
    if any(each.package.name in inquiry.keep for each in breaks):
        return kept_study(culprit, summary)
    for pins in _ways_to_pin(inquiry, breaks, record):
        if any(pin.name in inquiry.keep for pin in pins):
            return kept_study(culprit, summary)
        candidate = try_pins(inquiry, pins)
        if candidate and candidate.undoes_kept:
            return kept_study(culprit, summary)
        if candidate and candidate.cures:
            title = pins[0].title + (f", and {len(pins) - 1} more" if pins[1:] else "")
            return fixed_by(inquiry, candidate, title, summary, culprit)
    ending = "No pin in the project's manifests both resolved and cured the failure."
    return DependencyStudy(culprit=culprit, summary=f"{summary} {ending}")


def _ways_to_pin(inquiry: Inquiry, breaks: Sequence[Break], record: Versions) -> Iterator[list[Pin]]:
    """Alone; then with the dependents that moved too, since those may insist on the new release."""
    pins = [each.pin for each in breaks]
    yield pins
    names = {pin.name for pin in pins}
    dependents = [
        each for each in record if each.name not in names and names & closure([each.name], inquiry.installed)
    ]
    if dependents:
        yield [
            *pins,
            *(each.pin(record[each], exact=True) for each in dependents),
        ]


def _describe(inquiry: Inquiry, found: Break) -> str:
    name, installed = found.package.name, found.package.version
    if found.needs_newer:
        return f"{name} {installed} is installed, and {found.works} is the first later release that works."
    dependents = sorted({each.name for each in inquiry.installed if name in each.requires})
    is_direct = any(entry.name == name for entry in inquiry.project.entries)
    through = f", through {', '.join(dependents[:3])}" if dependents and not is_direct else ""
    untested = f" Between them, {', '.join(found.untested)} would not install." if found.untested else ""
    return (
        f"{name} {found.breaks} is the first release that breaks, and {found.works} works "
        f"({installed} is installed{through}).{untested}"
    )
