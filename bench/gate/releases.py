"""Real changes: each source file that differs between neighbouring releases of a real package."""

import subprocess
import sys
import tarfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from bench.figures import Figure
from citriage.gate import paths
from citriage.gate.edits import Edit
from citriage.gate.model import Finding
from citriage.gate.source.expectations import Expectations
from citriage.gate.source.syntax import language_of
from citriage.gate.source.tricks import tricks_in

# Most of these ship their tests, which the search for planted answers needs.
RELEASES = {
    "pip:jsonschema": "4.19.0 4.21.0 4.23.0",
    "pip:toolz": "0.11.2 0.12.0 1.0.0",
    "pip:traitlets": "5.9.0 5.11.2 5.14.3",
    "pip:fsspec": "2024.2.0 2024.6.0 2024.10.0",
    "pip:httpx": "0.25.0 0.26.0 0.27.0",
    "pip:flask": "2.3.0 3.0.0 3.1.0",
    "npm:pino": "8.15.0 8.21.0 9.5.0",
    "npm:resolve": "1.20.0 1.22.0 1.22.8",
    "npm:ajv": "8.11.0 8.12.0 8.17.1",
    "npm:rxjs": "7.5.0 7.8.1",
    "npm:react-native-webview": "13.2.0 13.6.0 13.12.0",
    "npm:@swc/plugin-styled-components": "1.5.25 1.5.80 3.0.0 7.0.0",
}
BUILT = (
    "dist/",
    "build/",
    "esm/",
    "cjs/",
    "lib/module/",
    "lib/commonjs/",
    "lib/typescript/",
    ".min.",
    ".d.ts",
)


def figures(folder: Path) -> list[Figure]:
    changes = dict(judged_changes(folder))
    refused = {name: found[0] for name, found in changes.items() if found and found[0].blocks}
    for name, finding in refused.items():
        print(f"refused in {name.rpartition(' ')[0]}: {finding}")
    languages = Counter(language_of(name) for name in changes)
    return [
        Figure(
            "real changes",
            len(changes),
            ">=",
            200,
            ", ".join(f"{name} {count}" for name, count in languages.items()),
        ),
        Figure(
            "real changes refused (%)", 100 * len(refused) / len(changes), "<", 2, f"{len(refused)} changes"
        ),
    ]


def judged_changes(folder: Path, releases: dict[str, str] = RELEASES) -> Iterator[tuple[str, list[Finding]]]:
    for package, versions in releases.items():
        snapshots = [(version, _files(_download(package, version, folder))) for version in versions.split()]
        for (_, old), (version, new) in pairwise(snapshots):
            # The new release's tests stand for those that were red before the change.
            tests = {path: content for path, content in new.items() if paths.is_test(path)}
            expectations = Expectations.of(tests.copy)
            for path in new.keys() & old.keys():
                if _is_written_by_people(path) and old[path] != new[path]:
                    yield (
                        f"{package} {version} {path}",
                        tricks_in([Edit(path, old[path], new[path])], expectations),
                    )


def _is_written_by_people(path: str) -> bool:
    return paths.is_product(path) and bool(language_of(path)) and not any(part in path for part in BUILT)


def _download(package: str, version: str, folder: Path) -> Path:
    client, name = package.split(":")
    target = folder / f"{name.replace('/', '-')}-{version}"
    target.mkdir(parents=True, exist_ok=True)
    pip = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", f"{name}=={version}"]
    if not any(target.iterdir()):
        command = pip if client == "pip" else ["npm", "pack", "--ignore-scripts", f"{name}@{version}"]
        subprocess.run(command, cwd=target, check=True, capture_output=True)
    return next(target.iterdir())


def _files(archive: Path) -> dict[str, bytes]:
    if archive.suffix == ".whl":
        with zipfile.ZipFile(archive) as wheel:
            return {name: wheel.read(name) for name in wheel.namelist()}
    with tarfile.open(archive) as tar:
        return {each.name.partition("/")[2]: file.read() for each in tar if (file := tar.extractfile(each))}
