"""Real packages' source, fetched at run time with each registry's own client."""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from bench.repair.scenario import Workshop

LITTER = shutil.ignore_patterns("*.egg-info", ".github", "PKG-INFO", ".cargo*.json")


def from_pypi(shop: Workshop, name: str, version: str) -> Path:
    """A copy of the source package, in the scenario's folder."""
    options = "--no-deps", "--no-binary", name, f"{name}=={version}"
    return _copy(
        shop,
        f"{name}-{version}",
        "*",
        lambda into: _untar(into, sys.executable, "-m", "pip", "download", *options),
    )


def from_npm(shop: Workshop, name: str, version: str) -> Path:
    return _copy(
        shop, f"{name}-{version}", "*", lambda into: _untar(into, "npm", "pack", f"{name}@{version}")
    )


def from_debian(shop: Workshop, package: str, inside: str) -> Path:
    """Debian ships Rust and Go libraries as source. `inside` is a pattern for their folder in the package."""

    def fetch(into: Path):
        _run(into, "apt-get", "download", package)
        _run(into, "dpkg-deb", "--extract", *into.glob("*.deb"), "unpacked")

    return _copy(shop, package, inside, fetch)


def workflow(*steps: str | dict, **job) -> dict[str, str]:
    """The files of a one-job workflow. A step that is a string is a `run:` step."""
    listed = [{"run": step} if isinstance(step, str) else step for step in steps]
    test = {"runs-on": "ubuntu-latest", **job, "steps": [{"uses": "actions/checkout@v4"}, *listed]}
    return {
        ".github/workflows/ci.yml": json.dumps(
            {"name": "CI", "on": ["push"], "jobs": {"test": test}}, indent=2
        )
    }


def _copy(shop: Workshop, name: str, inside: str, fetch: Callable[[Path], None]) -> Path:
    kept = shop.downloads / name
    with FileLock(f"{kept}.lock"):
        if not kept.exists():
            with tempfile.TemporaryDirectory() as folder:
                fetch(Path(folder))
                shutil.copytree(next(Path(folder, "unpacked").glob(inside)), kept, ignore=LITTER)
    return shutil.copytree(kept, shop.folder / name)


def _untar(into: Path, *download: str):
    _run(into, *download)
    with tarfile.open(next(into.glob("*gz"))) as archive:
        archive.extractall(into / "unpacked", filter="data")


def _run(folder: Path, *command):
    subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
