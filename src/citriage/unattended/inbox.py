"""Events that were accepted and are not yet dealt with. One file each, so a restart loses none."""

from collections import defaultdict
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from citriage.chat.clicks import Click
from citriage.frozen import Frozen, digest
from citriage.home import home
from citriage.hosting.model import Run
from citriage.state.folder import write_atomically

CLICKS = "clicks"
"""The lane of Slack's clicks. Every other lane is a repository."""


class RunEnded(Frozen):
    kind: Literal["run"] = "run"
    run: Run


class PullChanged(Frozen):
    kind: Literal["pull"] = "pull"
    repository: str
    link: str
    commit: str


class Clicked(Frozen):
    kind: Literal["click"] = "click"
    click: Click


Letter = RunEnded | PullChanged | Clicked
LETTER: TypeAdapter[Letter] = TypeAdapter(Annotated[Letter, Field(discriminator="kind")])


class Inbox:
    def __init__(self) -> None:
        self._folder = home() / "inbox"

    def put(self, letter: Letter) -> None:
        """It is on the disk when this returns. A repeat takes the place of the first."""
        lane, rank = _place(letter)
        name = f"{lane.lower().replace('/', '+')}@{rank}@{digest(letter)}.json"
        write_atomically(self._folder / name, letter.model_dump_json().encode())

    def lanes(self) -> dict[str, list[Path]]:
        """The files of each lane, in the order in which to deal with them."""
        lanes = defaultdict(list)
        for file in sorted(self._folder.glob("*@*.json")):
            lanes[file.name.partition("@")[0].replace("+", "/")].append(file)
        return lanes


def read_letter(file: Path) -> Letter:
    return LETTER.validate_json(file.read_bytes())


def _place(letter: Letter) -> tuple[str, str]:
    """Green runs come first, so that no log is read for a failure that is past; then the newest."""
    match letter:
        case RunEnded(run=run):
            return run.repository_name, "0" if run.is_green else f"1{10**19 - run.id:020}"
        case PullChanged(repository=repository):
            return repository, "0"
        case Clicked(click=click):
            return CLICKS, f"{click.at:020.6f}"
