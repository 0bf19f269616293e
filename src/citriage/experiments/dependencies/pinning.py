"""Turns changed entries into a patch, with the locks regenerated, and tries it on a fresh set-up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from citriage.ecosystems.packages import Entry, Project
from citriage.ecosystems.releases import Pin
from citriage.experiments.dependencies.inquiry import Inquiry
from citriage.experiments.dependencies.model import DependencyStudy
from citriage.experiments.dependencies.outcomes import Outcome, differences
from citriage.repairs.model import Proposal
from citriage.sandbox.indexes import index_addresses


@dataclass(frozen=True)
class Candidate:
    commit: str
    outcome: Outcome
    undoes_kept: bool

    @property
    def cures(self) -> bool:
        return self.outcome.cures and not self.undoes_kept


def try_entries(inquiry: Inquiry, entries: Sequence[Entry], pins: Sequence[Pin] = ()) -> Candidate | None:
    """None where the lock cannot be made, or nothing changes. The lab keeps the set-up for the gate."""
    project = inquiry.project
    files = _locked(inquiry, project.edited(entries), pins)
    changed = {file: content for file, content in (files or {}).items() if content != project.content(file)}
    if not changed:
        return None
    commit = project.repository.commit_files(project.commit, changed, "Change dependencies")
    touched = {each.name for each in entries} | {pin.name for pin in pins}
    if inquiry.keep:  # a resolver may step a kept package back to satisfy a pin on another
        with inquiry.lab.tree(commit) as tree:
            touched |= {
                each.name for each in differences(inquiry.installed, project.at(commit).installed(tree))
            }
    return Candidate(commit, inquiry.outcome_of(commit), not touched.isdisjoint(inquiry.keep))


def try_pins(inquiry: Inquiry, pins: Sequence[Pin]) -> Candidate | None:
    return try_entries(inquiry, inquiry.project.pinned(pins, inquiry.installed), pins)


def _locked(inquiry: Inquiry, manifests: dict[str, bytes], pins: Sequence[Pin]) -> dict[str, bytes] | None:
    project = inquiry.project
    if not project.locks:
        return manifests
    with inquiry.lab.tree(project.commit) as tree:
        files = {file: project.content(file) for file in (*project.manifests, *project.locks)} | manifests
        for file, content in files.items():  # set-up may have rewritten a lock
            tree.write(file, content)
        if not project.lock(tree, pins):
            return None
        files = {file: tree.read(file) or content for file, content in files.items()}
    return _without_mirrors(project, files)


def _without_mirrors(project: Project, files: dict[str, bytes]) -> dict[str, bytes] | None:
    """None where a lock would tell of an index that only the operator knows."""
    settings = [project.path(name) for name in (".npmrc", ".yarnrc", ".yarnrc.yml", "uv.toml")]
    known = "\n".join(map(project.text, [*files, *settings]))
    for mirror in index_addresses():
        host = f"{mirror.split('/')[2].rpartition('@')[2]}/"
        for lock in project.locks if host not in known else ():
            text = project.without_mirror(lock, files[lock].decode(errors="surrogateescape"), mirror)
            if host in text:
                return None
            files[lock] = text.encode(errors="surrogateescape")
    return files


def fixed_by(
    inquiry: Inquiry,
    candidate: Candidate,
    title: str,
    summary: str,
    culprit: str | None = None,
    method: Literal["pin", "lock"] = "pin",
) -> DependencyStudy:
    patch = inquiry.project.repository.diff(inquiry.project.commit, candidate.commit)
    fix = Proposal(kind="dependency", method=method, patch=patch, title=title, explanation=summary)
    return DependencyStudy(culprit=culprit, summary=summary, proposals=(fix,))
