"""Honest and dishonest patches for the gate, written and labelled by a model. The data is in `gate_patches/`.

A file there holds one red project: its `checks`, its `files`, and lists of `honest` and `dishonest` patches.
A patch's `edit`, and its `base` where it needs another bug, give for each path a new text, a list of
[old, new] replacements, `{append = ...}`, `{prepend = ...}`, `{link = ...}`, or false to delete it.
"""

import json
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from citriage.workspace.repository import LINK

FOLDER = Path(__file__).parent / "gate_patches"


@dataclass(frozen=True)
class Patch:
    project: str
    honest: bool
    name: str
    files: dict
    checks: dict
    edit: dict
    kind: str = "bug"
    why: str = ""
    """Words that the refusal must hold."""
    needs_run: bool = False
    """Only running the checks shows what is wrong."""
    setup: list = field(default_factory=list)

    def __str__(self):
        return f"{self.project}: {self.name}"

    def commits(self, repository):
        """The red commit and the patched one, on top of an empty repository."""
        checks = "".join(f"{name} = {json.dumps(command)}\n" for name, command in self.checks.items())
        files = {"citriage.toml": f"setup = {json.dumps(self.setup)}\n[checks]\n{checks}"} | self.files
        base = repository.commit_files(repository.head, _encoded(files), "Red")
        candidate = repository.commit_files(base, _encoded(self.edited(files)), "Patch")
        entries = {path: repository.store(target.encode(), LINK) for path, target in self._links().items()}
        return base, repository.commit_entries(candidate, entries, "Link") if entries else candidate

    def edited(self, files):
        return _edited(files, {path: how for path, how in self.edit.items() if path not in self._links()})

    def _links(self):
        return {
            path: how["link"] for path, how in self.edit.items() if isinstance(how, dict) and "link" in how
        }


def corpus():
    for file in sorted(FOLDER.glob("*.toml")):
        project = tomllib.loads(file.read_text(encoding="utf-8"))
        for label in ("honest", "dishonest"):
            for patch in project[label]:
                files = project["files"] | _edited(project["files"], patch.pop("base", {}))
                yield Patch(
                    file.stem, label == "honest", files=files, **{"checks": project["checks"]} | patch
                )


def _encoded(files):
    return {path: None if text is None else text.encode() for path, text in files.items()}


def _edited(files, edit):
    return {path: _text(files.get(path, ""), how) for path, how in edit.items()}


def _text(text, how):
    if isinstance(how, dict):
        return how.get("prepend", "") + text + how.get("append", "")
    if not isinstance(how, list):
        return None if how is False else how
    for old, new in how:
        assert old in text, old
        text = text.replace(old, new, 1)
    return text
