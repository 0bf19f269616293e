"""A real disk is filled: a small one, which only a process of this file's own sees."""

import json
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bench.crash.serving import PATIENCE, fail, figure, has_delivered, serving
from bench.figures import Figure
from support.approvals import eventually
from support.mishaps import recovered
from support.night import UNBROKEN, AtWrite, Night

SIZE = 400 * 2**20
FILLED_AT_WRITES = (1, 9, 14, 20, 35, 50, 62, 70)


def fill(ballast):
    with suppress(OSError), ballast.open("wb", buffering=0) as file:
        while file.write(bytes(2**20)):
            pass


@dataclass(frozen=True)
class FillAtWrite(AtWrite):
    ballast: Path = Path()

    def happen(self):
        fill(self.ballast)


def under_the_command(folder, disk):
    for number in FILLED_AT_WRITES:
        with Night(folder / str(number), home=disk / str(number)) as night:
            ending = night.run(FillAtWrite(number, after=True, ballast=disk / "ballast"))
            if not any(word in (ending.complaint or "") for word in ("is full", "No space")):
                yield f"after write {number}, it does not name the disk: {ending.stderr[-600:]}"
            (disk / "ballast").unlink()
            yield from recovered(night, night.run())


def under_a_deployment(folder, disk):
    """Prefect's database is on it too."""
    with Night(folder / "serve") as night, serving(night, disk / "serve") as served:
        fail(night, served)
        fill(disk / "ballast")
        eventually(lambda: night.slack.messages, PATIENCE)
        (disk / "ballast").unlink()
        eventually(lambda: has_delivered(night), PATIENCE)
        posts = [post["text"] for post in night.slack.posts("#dev-alerts")]
        if len(posts) != 2 or replace(night.outcome(), alerts=1) != UNBROKEN:
            yield f"it left {night.outcome()}, and posted {posts}"


def figures(folder, _):
    (disk := folder / "disk").mkdir(parents=True)
    small_disk = ["bwrap", "--dev-bind", "/", "/", "--size", str(SIZE), "--tmpfs", disk, "--die-with-parent"]
    subprocess.run([*small_disk, sys.executable, "-m", __name__, folder], check=True)
    return [Figure(**fields) for fields in json.loads((folder / "figures.json").read_text())]


def main(folder):
    found = [
        figure("disk filled under `citriage run`", under_the_command(folder, folder / "disk")),
        figure("disk filled under a deployment", under_a_deployment(folder, folder / "disk")),
    ]
    (folder / "figures.json").write_text(json.dumps([*map(asdict, found)]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
