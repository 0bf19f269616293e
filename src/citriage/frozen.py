"""The base of all typed state."""

import hashlib
from typing import Self

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json


class Frozen(BaseModel):
    """An immutable value that survives a round trip through JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True, defer_build=True)

    def but(self, **changes: object) -> Self:
        """A copy with these fields changed."""
        return self.model_copy(update=changes)


def digest(*parts: object) -> str:
    """A short, stable key for JSON-like values and models."""
    return hashlib.sha256(to_json(parts, bytes_mode="base64")).hexdigest()[:20]
