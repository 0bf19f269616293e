"""The seam to a language model: requests and replies in the shape of the Messages API."""

from typing import Any, Protocol

from citriage.errors import ServiceError
from citriage.frozen import Frozen

Json = dict[str, Any]


class Reply(Frozen):
    content: list[Json]
    stop_reason: str | None
    usage: Json


class ModelFault(ServiceError):
    def __init__(self, message: str, *, unbilled: bool, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.unbilled = unbilled
        """True only where the service surely charged nothing."""
        self.retry_after = retry_after
        """The least wait before another try; None where none can help."""


class NoAnswer(ServiceError):
    """The model refused, ran out of turns, or gave nothing usable."""


class Model(Protocol):
    def schema(self, json_schema: Json) -> Json:
        """The nearest schema that the service accepts."""

    def send(self, request: Json) -> Reply:
        """One attempt: the caller retries, since each attempt must be reserved. Raises `ModelFault`."""
