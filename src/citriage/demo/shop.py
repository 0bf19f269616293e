"""Builds the demo's repository from `history.toml`."""

import os
import subprocess
import tomllib
import zipfile
from pathlib import Path

PACKAGE = "tinymoney"
IDENTITY = ("-c", "user.name=citriage demo", "-c", "user.email=demo@citriage.invalid")


def build_shop(folder: Path) -> None:
    story = tomllib.loads(Path(__file__).with_name("history.toml").read_text())
    (folder / "wheelhouse").mkdir(parents=True)
    for version, source in story["releases"].items():
        _write_wheel(folder / "wheelhouse", version, source)
    _git(folder, "init", "--initial-branch=main")
    for commit in story["commit"]:
        for name, content in commit["files"].items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(content)
        _git(folder, "add", "--all")
        _git(folder, "commit", "--message", commit["subject"])


def _write_wheel(wheelhouse: Path, version: str, source: str) -> None:
    info = f"{PACKAGE}-{version}.dist-info"
    files = {
        f"{PACKAGE}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {PACKAGE}\nVersion: {version}\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
    with zipfile.ZipFile(wheelhouse / f"{PACKAGE}-{version}-py3-none-any.whl", "w") as wheel:
        for name, content in files.items():
            wheel.writestr(name, content)


def _git(folder: Path, *arguments: str) -> None:
    environment = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run(
        ["git", *IDENTITY, *arguments], cwd=folder, env=environment, check=True, capture_output=True
    )
