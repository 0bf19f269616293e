"""More than one machine, and a long history. It needs PostgreSQL, and SeaweedFS's `weed` on the PATH."""

import shutil

from bench.figures import conclude, scratch
from bench.scale import history, workers
from bench.storm import storm_parser

PARTS = {"storm": workers.storm, "caps": workers.caps, "death": workers.death, "history": history.figures}


def main():
    parser = storm_parser(__doc__)
    parser.add_argument("only", nargs="*", help=f"some of {', '.join(PARTS)}")
    options = parser.parse_args()
    chosen = options.only or PARTS
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"there is no part called {', '.join(unknown)}")
    if set(chosen) != {"history"} and not shutil.which("weed"):
        parser.error("`weed` is not on the PATH: conda-forge has it, in the package seaweedfs")
    with scratch() as folder:
        figures = [figure for name in chosen for figure in PARTS[name](folder / name, options)]
    conclude(figures)


main()
