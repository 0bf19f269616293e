"""Keeps tests and benchmarks away from real services and from the user's own state."""

import os
from pathlib import Path

AMBIENT = ("ANTHROPIC_", "GITHUB_", "GH_", "SLACK_", "PREFECT_", "CITRIAGE_", "VAULT_", "AWS_")
NOWHERE = "http://127.0.0.1:9"


def isolate(folder: Path):
    """Call before Prefect is imported."""
    for name in [name for name in os.environ if name.startswith(AMBIENT)]:
        del os.environ[name]
    os.environ.update(
        ANTHROPIC_BASE_URL=NOWHERE,
        GITHUB_API_URL=NOWHERE,
        SLACK_API_URL=NOWHERE,
        CITRIAGE_HOME=str(folder / "citriage"),
        PREFECT_HOME=str(folder / "prefect"),
        PREFECT_SERVER_ANALYTICS_ENABLED="false",
        DO_NOT_TRACK="1",
    )
