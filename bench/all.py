"""Every benchmark in turn, so that none disturbs another."""

import pkgutil
import subprocess
import sys
from pathlib import Path

NOT_BENCHMARKS = {"all", "figures"}


def main() -> None:
    folder = Path(__file__).parent
    names = {module.name for module in pkgutil.iter_modules([str(folder)])}
    names |= {main.parent.name for main in folder.glob("*/__main__.py")}
    missed = []
    for name in sorted(names - NOT_BENCHMARKS):
        print(f"\n{name}", flush=True)
        if subprocess.run([sys.executable, "-m", f"bench.{name}"], check=False).returncode:
            missed.append(name)
    sys.exit(f"\nTargets were missed in: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
