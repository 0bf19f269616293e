"""`make bench-gate`; ARGS may name parts (patches, releases, speed) and, with --only, languages."""

import argparse
from pathlib import Path

from bench.figures import Figure, conclude, scratch
from bench.gate import patches, releases, speed

PARTS = ("patches", "releases", "speed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--only", default="", help="the patches whose language or name holds this text")
    parser.add_argument("--downloads", type=Path, help="keeps the releases here, for the next run")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(unknown)}")
    parts = options.parts or PARTS
    figures: list[Figure] = []
    with scratch() as folder:
        figures += patches.figures(folder / "patches", options.only) if "patches" in parts else []
        figures += releases.figures(options.downloads or folder / "releases") if "releases" in parts else []
        figures += speed.figures(folder / "speed") if "speed" in parts else []
    conclude(figures)


main()
