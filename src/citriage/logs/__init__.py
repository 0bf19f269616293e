"""Explains CI logs, with no model, repository or server."""

from importlib import import_module
from typing import TYPE_CHECKING

from citriage.logs.model import Diagnosis, Evidence, LogCause

__all__ = ["Diagnosis", "Evidence", "LogCause", "diagnose", "diagnose_text", "read_text"]

if TYPE_CHECKING:
    from citriage.logs.diagnosing import diagnose, diagnose_text, read_text
else:

    def __getattr__(name: str) -> object:
        """Loads the reader on first use, so that `redact` alone is cheap to import."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("citriage.logs.diagnosing"), name)
