"""Prints the installed distributions as JSON. It runs inside the sandbox, on the project's Python (3.8 or later)."""

from __future__ import annotations

import json
import re
from importlib import metadata

SLOW_TO_BUILD = 2_000_000  # bytes of compiled code


def describe(distribution: metadata.Distribution) -> dict[str, object]:
    files = distribution.files or []
    code = [file for file in files if file.suffix in (".py", ".pyi", ".so", ".pyd") and file.parts[0] != ".."]
    compiled = sum(file.size or 0 for file in code if file.suffix in (".so", ".pyd"))
    needs = [line for line in distribution.requires or [] if not re.search(r"\bextra\s*==", line)]
    return {
        "name": distribution.metadata["Name"],
        "version": distribution.version,
        "modules": sorted({file.parts[0].split(".")[0] for file in code}),
        "requires": [re.split(r"[^\w.-]", line)[0] for line in needs],
        "slow_to_build": compiled > SLOW_TO_BUILD,
    }


def from_a_registry(distribution: metadata.Distribution) -> bool:
    """Neither the project itself, nor a link to a folder or a repository."""
    return bool(distribution.read_text("INSTALLER")) and not distribution.read_text("direct_url.json")


if __name__ == "__main__":
    first_on_the_path = {each.metadata["Name"]: each for each in reversed(list(metadata.distributions()))}
    print(json.dumps([describe(each) for each in first_on_the_path.values() if from_a_registry(each)]))
