"""Where state, work trees and caches live."""

import os
from pathlib import Path

from platformdirs import user_data_path

from citriage.errors import InputError


def home() -> Path:
    """Absolute, because Prefect's workers run in a temporary folder."""
    folder = Path(os.environ.get("CITRIAGE_HOME") or user_data_path("citriage")).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot make {folder} ({error.strerror}): set CITRIAGE_HOME to a writable folder"
        ) from error
    return folder
